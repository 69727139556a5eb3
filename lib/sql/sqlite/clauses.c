/* Finding clauses in the text of a CREATE statement, which SQLite has already found valid. */
#include "copier.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || (letter & 0x80);
}

static const char *after(const char *text, const char *end)
{
    const char *found = strstr(text, end);

    return found == NULL ? text + strlen(text) : found + strlen(end);
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (isspace((unsigned char)*at))
            at++;
        else if (strncmp(at, "--", 2) == 0)
            at = after(at, "\n");
        else if (strncmp(at, "/*", 2) == 0)
            at = after(at + 2, "*/");
        else
            return at;
    }
}

/* The token that follows `before`. It is empty at the end. */
static weir_name next_token(weir_name before)
{
    const char *start = skip_blanks(before.text + before.size), *end = start;

    if (*start == '[') {
        end = after(start, "]");
    } else if (*start == '\'' || *start == '"' || *start == '`') {
        while (*end == *start)
            end = after(end + 1, (char[]){*start, '\0'});
    } else if (!is_in_word(*start)) {
        end += *start != '\0';
    } else {
        while (is_in_word(*end))
            end++;
    }
    return (weir_name){start, (size_t)(end - start)};
}

static const char *text_of(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);

    return text == NULL ? "" : text;
}

static weir_name first_token(sqlite3_value *sql)
{
    return next_token((weir_name){text_of(sql), 0});
}

static bool is(weir_name token, const char *word)
{
    return token.size == strlen(word) && strncasecmp(token.text, word, token.size) == 0;
}

/* The token, or all up to its closing bracket if it opens one. */
static weir_name with_brackets(weir_name token)
{
    weir_name last = token;

    for (int depth = is(token, "("); depth > 0 && last.size > 0;) {
        last = next_token(last);
        depth += is(last, "(") - is(last, ")");
    }
    return (weir_name){token.text, (size_t)(last.text + last.size - token.text)};
}

static void find_clauses(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    weir_name before[2] = {{"", 0}, {"", 0}};
    weir_buffer list = {0};

    (void)count;
    weir_buffer_printf(&list, "[");
    for (weir_name token = first_token(arguments[0]); token.size > 0; token = next_token(token)) {
        if (is(token, text_of(arguments[1]))) {
            weir_name item =
                is(before[0], "CONSTRAINT") ? before[1] : with_brackets(next_token(token));
            weir_buffer_printf(&list, "%s", list.size > 1 ? "," : "");
            weir_text_to_json(item.text, item.size, &list);
        }
        before[0] = before[1];
        before[1] = token;
    }
    weir_buffer_printf(&list, "]");
    if (list.failed)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_text(context, list.data, -1, SQLITE_TRANSIENT);
    weir_buffer_free(&list);
}

static void find_deferral(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    int keys_to_come = 0;
    bool is_negated = false, defers = false;
    weir_name before = {"", 0};

    (void)count;
    for (weir_name token = first_token(arguments[0]); token.size > 0; token = next_token(token))
        keys_to_come += is(token, "REFERENCES");
    for (weir_name token = first_token(arguments[0]); token.size > 0; token = next_token(token)) {
        keys_to_come -= is(token, "REFERENCES");
        if (is(token, "DEFERRABLE"))
            is_negated = is(before, "NOT");
        defers |= keys_to_come == sqlite3_value_int(arguments[1]) && !is_negated &&
                  is(before, "INITIALLY") && is(token, "DEFERRED");
        before = token;
    }
    sqlite3_result_int(context, defers);
}

static void from_bracket(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    weir_name token = first_token(arguments[0]);

    (void)count;
    while (token.size > 0 && !is(token, "("))
        token = next_token(token);
    if (token.size > 0)
        sqlite3_result_text(context, token.text, -1, SQLITE_TRANSIENT);
}

static void find_collation(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const char *collation = NULL;

    (void)count;
    if (sqlite3_table_column_metadata(sqlite3_context_db_handle(context), "main",
                                      text_of(arguments[0]), text_of(arguments[1]), NULL,
                                      &collation, NULL, NULL, NULL) == SQLITE_OK)
        sqlite3_result_text(context, collation, -1, SQLITE_TRANSIENT);
}

int weir__sqlite_add_clause_functions(sqlite3 *database)
{
    static const struct {
        const char *name;
        int count;
        void (*call)(sqlite3_context *context, int count, sqlite3_value **arguments);
    } functions[] = {{"weir_clauses", 2, find_clauses},
                     {"weir_defers", 2, find_deferral},
                     {"weir_from_bracket", 1, from_bracket},
                     {"weir_collation", 2, find_collation}};
    int code = SQLITE_OK;

    for (size_t i = 0; i < sizeof functions / sizeof *functions && code == SQLITE_OK; i++)
        code = sqlite3_create_function(database, functions[i].name, functions[i].count,
                                       SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, functions[i].call,
                                       NULL, NULL);
    return code;
}
