#include "template.h"

#include "sql/connection/connection.h"
#include "tokens.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* A token that is not space. */
typedef struct word {
    weir__token token;
    weir_name space;              /* before it */
    const char *computed;         /* for NAME() */
    const struct word *stored_in; /* these two are for a field, as in weir__marker */
    size_t stored_at;
} word;

typedef struct parser {
    weir__sql_template *template;
    const weir__sql_template_rules *rules;
    const weir_node *node;
    weir_error *error;
    weir_buffer words;     /* the last is the end */
    const word *plain_row; /* its opening bracket, or NULL */
} parser;

static weir_status refuse(const parser *self, const char *at, const char *problem)
{
    weir_node place = *self->node;

    place.line = place.text_line == 0 ? place.line : place.text_line;
    for (const char *text = place.text; text < at; text++)
        place.line += *text == '\n';
    weir_node_refuse(&place, self->error, "%s", problem);
    return WEIR_INVALID;
}

static weir_status read_words(parser *self)
{
    const char *at = self->node->text, *space = at;
    word next = {.token.kind = WEIR__TOKEN_SPACE};

    while (next.token.kind != WEIR__TOKEN_END) {
        const char *problem = weir__token_read(at, self->rules->dialect->flags, &next.token);
        if (problem != NULL)
            return refuse(self, at, problem);
        next.space = (weir_name){space, (size_t)(at - space)};
        at += next.token.text.size;
        if (next.token.kind == WEIR__TOKEN_SPACE)
            continue;
        if (next.token.kind == WEIR__TOKEN_NAME) {
            weir_status status =
                self->rules->name(self->rules->arg, next.token.inner, &next.computed);
            if (status != WEIR_OK)
                return status;
        }
        weir_buffer_append(&self->words, &next, sizeof next);
        space = at;
    }
    return self->words.failed || self->words.data == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}

/* Whether it is one of the keywords, each of which is followed by a space. */
static bool is(const word *at, const char *keywords)
{
    weir_name text = at->token.text;

    for (const char *end; at->token.kind == WEIR__TOKEN_WORD && (end = strchr(keywords, ' '));
         keywords = end + 1) {
        if ((size_t)(end - keywords) == text.size &&
            strncasecmp(keywords, text.text, text.size) == 0)
            return true;
    }
    return false;
}

static bool is_sign(const word *at, char sign)
{
    return at->token.kind == WEIR__TOKEN_SIGN && at->token.text.text[0] == sign;
}

static bool is_name(const word *at)
{
    return at->token.kind == WEIR__TOKEN_WORD || at->token.kind == WEIR__TOKEN_QUOTED ||
           at->token.kind == WEIR__TOKEN_NAME;
}

static bool ends_clause(const word *at)
{
    return at->token.kind == WEIR__TOKEN_END || at->token.kind == WEIR__TOKEN_DO ||
           at->token.kind == WEIR__TOKEN_SKIP;
}

/* The name as the database knows it. NULL if memory ran out. */
static const char *name_of(const parser *self, const word *at)
{
    if (at->token.kind == WEIR__TOKEN_NAME)
        return at->computed;

    bool quoted = at->token.kind == WEIR__TOKEN_QUOTED;
    bool lowers = !quoted && (self->rules->dialect->flags & WEIR_DB_LOWERS_NAMES);
    char *name = weir_pool_text(self->rules->pool, at->token.inner.text, at->token.inner.size);
    char *to = name;

    for (const char *from = name; from != NULL && *from != '\0'; from++) {
        from += quoted && *from == at->token.text.text[0] && from[1] == *from;
        *to++ = lowers ? (char)tolower((unsigned char)*from) : *from;
    }
    if (to != NULL)
        *to = '\0';
    return name;
}

/* Reads `name` or `schema.name`, and moves `*at` past it. */
static weir_status read_table(const parser *self, const word **at, weir__table_name *table)
{
    *table = (weir__table_name){"", name_of(self, (*at)++)};
    while (table->name != NULL && is_sign(*at, '.') && is_name(*at + 1)) {
        *table = (weir__table_name){table->name, name_of(self, *at + 1)};
        *at += 2;
    }
    return table->name == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}

/* The next of these keywords outside brackets, or the clause's end. */
static const word *find_outside_brackets(const word *at, const char *keywords)
{
    for (ptrdiff_t depth = 0; !ends_clause(at) && !(depth == 0 && is(at, keywords)); at++)
        depth += is_sign(at, '(') - is_sign(at, ')');
    return at;
}

static weir__verb verb_of(const word *at)
{
    static const struct {
        const char *keywords;
        weir__verb verb;
    } verbs[] = {{"INSERT REPLACE ", WEIR__INSERTS},  {"UPDATE MERGE ", WEIR__UPDATES},
                 {"DELETE ", WEIR__DELETES},          {"SELECT ", WEIR__SELECTS},
                 {"DROP TRUNCATE ", WEIR__DROPS},     {"SET USE ", WEIR__SETS},
                 {"PRAGMA ATTACH ", WEIR__SETS_EARLY}};

    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++) {
        if (is(at, verbs[i].keywords))
            return verbs[i].verb;
    }
    if (!is(at++, "CREATE "))
        return WEIR__DOES_OTHER;
    while (is(at, "OR REPLACE GLOBAL LOCAL "))
        at++;
    return is(at, "TEMP TEMPORARY ") ? WEIR__MAKES_TEMP : WEIR__DOES_OTHER;
}

/* Whether a word that follows the verb still comes before the table's name. */
static bool is_modifier(const word *at)
{
    if (is(at, "TEMP TEMPORARY GLOBAL LOCAL "))
        return !is(at - 1, "INTO FROM UPDATE TABLE EXISTS ");
    if (is(at - 1, "OR "))
        return at->token.kind == WEIR__TOKEN_WORD;
    return is(at, "OR INTO FROM ONLY TABLE VIEW IF NOT EXISTS IGNORE LOW_PRIORITY HIGH_PRIORITY "
                  "DELAYED QUICK ");
}

static bool is_value(const word *at)
{
    return at->token.kind == WEIR__TOKEN_FIELD || at->token.kind == WEIR__TOKEN_CODE;
}

/* What follows `(item, ...)`, or NULL if `at` is not at such a list. */
static const word *skip_list(const word *at, bool (*is_item)(const word *at))
{
    if (!is_sign(at, '('))
        return NULL;
    do {
        if (!is_item(++at))
            return NULL;
    } while (is_sign(++at, ','));
    return is_sign(at, ')') ? at + 1 : NULL;
}

/* `at` follows the name of the table. */
static const word *find_plain_row(const word *at)
{
    const word *values = is_sign(at, '(') ? skip_list(at, is_name) : at;
    const word *end =
        values != NULL && is(values, "VALUES ") ? skip_list(values + 1, is_value) : NULL;

    return end != NULL && end[is_sign(end, ';')].token.kind == WEIR__TOKEN_END ? values + 1 : NULL;
}

static bool ends_value(const word *at)
{
    return ends_clause(at) || is_sign(at, ',') || is_sign(at, ')') || is_sign(at, ';') ||
           is(at, "FROM WHERE ON RETURNING ");
}

static void note_column(parser *self, const word *value, const word *name, size_t place)
{
    word *words = (word *)self->words.data;

    if (value->token.kind == WEIR__TOKEN_FIELD && ends_value(value + 1)) {
        words[value - words].stored_in = name;
        words[value - words].stored_at = place;
    }
}

/* `at` follows the name of an INSERT's table. */
static void find_listed_columns(parser *self, const word *at)
{
    const word *names = is_sign(at, '(') ? at : NULL;
    const word *values = names != NULL ? skip_list(names, is_name) : at;

    if (values == NULL || !is(values, "VALUES SELECT "))
        return;
    at = values + (is(values, "VALUES ") && is_sign(values + 1, '('));
    for (size_t place = 1; place == 1 || is_sign(at, ','); place++) {
        const word *name = names != NULL ? names + 2 * place - 1 : NULL;
        if (name != NULL && name >= values)
            return;
        note_column(self, ++at, name, place);
        for (ptrdiff_t depth = 0; !ends_clause(at) && (depth > 0 || !ends_value(at)); at++)
            depth += is_sign(at, '(') - is_sign(at, ')');
    }
}

static void find_assigned_columns(parser *self, const word *at)
{
    for (; !ends_clause(at); at++) {
        if ((is(at, "SET UPDATE ") || is_sign(at, ',')) && is_name(at + 1) && is_sign(at + 2, '='))
            note_column(self, at + 3, at + 1, 0);
    }
}

static bool names_a_table(weir__verb verb)
{
    return verb == WEIR__INSERTS || verb == WEIR__UPDATES || verb == WEIR__DELETES ||
           verb == WEIR__DROPS || verb == WEIR__MAKES_TEMP;
}

static weir_status read_first_words(parser *self, const word *at)
{
    weir__sql_template *template = self->template;
    bool is_bare_insert = is(at, "INSERT ") && is(at + 1, "INTO ");

    if (is(at, "BEGIN START COMMIT END ROLLBACK ABORT "))
        return refuse(self, at->token.text.text,
                      "weir begins and ends the transactions itself; see commit_every");
    if (is(at, "WITH "))
        at = find_outside_brackets(at, "INSERT REPLACE UPDATE MERGE DELETE SELECT ");
    template->verb = verb_of(at);
    template->has_returning = !ends_clause(find_outside_brackets(at, "RETURNING "));
    if (!names_a_table(template->verb))
        return WEIR_OK;

    for (at++; is_modifier(at);)
        at++;
    if (!is_name(at))
        return WEIR_OK;

    weir_status status = read_table(self, &at, &template->table);
    self->plain_row = is_bare_insert ? find_plain_row(at) : NULL;
    if (template->verb == WEIR__INSERTS)
        find_listed_columns(self, at);
    find_assigned_columns(self, at);
    return status;
}

/* `*at` is at LASTID, and is left at the closing bracket. */
static weir_status read_last_id(parser *self, const word **at, weir__marker *marker)
{
    const word *next = *at + 2;
    weir_status status = is_name(next) ? read_table(self, &next, &marker->table) : WEIR_OK;

    if (status != WEIR_OK)
        return status;
    if (marker->table.name == NULL || !is_sign(next, ',') || !is_name(next + 1) ||
        !is_sign(next + 2, ')'))
        return refuse(self, (*at)->token.text.text, "expected LASTID(TABLE,COLUMN)");

    weir__statement column = {.dialect = self->rules->dialect};
    const char *name = name_of(self, next + 1);
    if (name != NULL)
        weir__statement_add(&column, "%n", name);
    if (name != NULL && !column.text.failed)
        marker->column = weir_pool_text(self->rules->pool, column.text.data, column.text.size);
    weir__statement_free(&column);
    *at = next + 2;
    return marker->column == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}

static weir_status add_marker(parser *self, const word **at, weir__statement *statement)
{
    weir__marker *marker = &self->template->markers[self->template->marker_count++];
    const weir__token *token = &(*at)->token;

    weir__statement_add(statement, "%?");
    if (token->kind == WEIR__TOKEN_CODE) {
        *marker = (weir__marker){.kind = WEIR__CODE, .code = token->inner};
        return WEIR_OK;
    }
    if (token->kind == WEIR__TOKEN_FIELD) {
        marker->field.name =
            weir_pool_text(self->rules->pool, token->inner.text, token->inner.size);
        marker->stored_at = (*at)->stored_at;
        if ((*at)->stored_in != NULL &&
            (marker->stored_in = name_of(self, (*at)->stored_in)) == NULL)
            return WEIR_NO_MEMORY;
        return marker->field.name == NULL ? WEIR_NO_MEMORY : WEIR_OK;
    }
    marker->kind = WEIR__LAST_ID;
    return read_last_id(self, at, marker);
}

static bool is_marker(const word *at)
{
    return is_value(at) || (is(at, "LASTID ") && is_sign(at + 1, '('));
}

/* Leaves out what follows the last word, so that more SQL can be appended. */
static weir_status read_clause(parser *self, const word **at, weir__statement *statement)
{
    const word *first = *at;
    bool has_body = false; /* as a trigger has, with semicolons of its own */
    weir_status status = WEIR_OK;

    for (; !ends_clause(*at) && status == WEIR_OK; ++*at) {
        const word *next = *at;

        has_body |= is(first, "CREATE ") && is(next, "BEGIN RULE ");
        if (is_sign(next, ';') && ends_clause(next + 1))
            continue;
        if (is_sign(next, ';') && !has_body)
            return refuse(self, next->token.text.text,
                          "a second statement starts here; write a list, with one in each item");
        weir__statement_append(statement, next->space.text, next == first ? 0 : next->space.size);
        if (next == self->plain_row)
            self->template->plain_row_at = statement->text.size;
        if (is_marker(next))
            status = add_marker(self, at, statement);
        else if (next->token.kind == WEIR__TOKEN_NAME)
            weir__statement_add(statement, "%n", next->computed);
        else
            weir__statement_append(statement, next->token.text.text, next->token.text.size);
    }
    if (status != WEIR_OK || statement->text.failed)
        return status != WEIR_OK ? status : WEIR_NO_MEMORY;
    return statement->text.size == 0 ? refuse(self, first->token.text.text, "expected a statement")
                                     : WEIR_OK;
}

static weir_status read_clauses(parser *self)
{
    weir__sql_template *template = self->template;
    const word *at = (const word *)self->words.data;
    size_t clauses = 0, markers = 0;

    for (size_t i = 0; i < self->words.size / sizeof *at; i++) {
        clauses += ends_clause(&at[i]);
        markers += is_marker(&at[i]);
    }
    template->clauses = weir_pool_alloc(self->rules->pool, clauses, sizeof(weir__clause));
    template->markers = weir_pool_alloc(self->rules->pool, markers, sizeof(weir__marker));
    if (template->clauses == NULL || template->markers == NULL)
        return WEIR_NO_MEMORY;

    weir_status status = read_first_words(self, at);
    for (bool skips = false; status == WEIR_OK; skips = at++->token.kind == WEIR__TOKEN_SKIP) {
        weir__clause *clause = &template->clauses[template->clause_count++];

        *clause = (weir__clause){{.dialect = self->rules->dialect}, skips, template->marker_count};
        status = read_clause(self, &at, &clause->statement);
        if (status != WEIR_OK || at->token.kind == WEIR__TOKEN_END)
            break;
    }
    return status;
}

weir_status weir__sql_template_parse(weir__sql_template *template, const weir_node *node,
                                     const weir__sql_template_rules *rules, weir_error *error)
{
    parser self = {.template = template, .rules = rules, .node = node, .error = error};

    *template = (weir__sql_template){0};
    weir_status status = read_words(&self);
    if (status == WEIR_OK)
        status = read_clauses(&self);
    weir_buffer_free(&self.words);
    return status;
}

void weir__sql_template_free(weir__sql_template *template)
{
    for (size_t i = 0; i < template->clause_count; i++)
        weir__statement_free(&template->clauses[i].statement);
    for (size_t i = 0; i < template->marker_count; i++)
        weir_expression_free(template->markers[i].expression);
    *template = (weir__sql_template){0};
}
