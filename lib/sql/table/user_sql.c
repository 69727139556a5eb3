#include "user_sql.h"

#include "sql/statements/tokens.h"

#include <string.h>
#include <strings.h>
#include <weir/ranks.h>

/* The token with that number, not counting spaces and comments. */
static weir__token token_at(const weir__sql_template *template, size_t index)
{
    const weir__statement *statement = &template->clauses[0].statement;
    weir__token token;

    for (const char *at = statement->text.data;
         *at != '\0' && weir__token_read(at, statement->dialect->flags, &token) == NULL;
         at += token.text.size)
        if (token.kind != WEIR__TOKEN_SPACE && index-- == 0)
            return token;
    return (weir__token){WEIR__TOKEN_END, {"", 0}, {"", 0}};
}

static bool has_word(const weir__sql_template *template, size_t index, const char *word)
{
    weir__token token = token_at(template, index);
    weir_name text = token.kind == WEIR__TOKEN_QUOTED ? token.inner : token.text;

    return text.size == strlen(word) && strncasecmp(text.text, word, text.size) == 0;
}

static bool makes(const weir__sql_template *template, const weir__table_name *table)
{
    size_t at = has_word(template, 1, "UNLOGGED") ? 2 : 1;

    if (!has_word(template, 0, "CREATE") || !has_word(template, at++, "TABLE"))
        return false;
    at += has_word(template, at, "IF") ? 3 : 0; /* NOT EXISTS */
    if (!has_word(template, at + 1, "."))
        return table->schema[0] == '\0' && has_word(template, at, table->name);
    return has_word(template, at, table->schema) && has_word(template, at + 2, table->name);
}

bool weir__user_sql_makes(const weir__user_sql *list, const weir__table_name *table)
{
    for (size_t i = 0; i < list->texts.count; i++)
        if (makes(&list->items[i].template, table))
            return true;
    return false;
}

/* For a database whose DDL commits. What a procedure does cannot be seen from here. */
static bool commits(const weir__sql_template *template)
{
    return !weir__verb_takes_rows(template->verb) && template->verb != WEIR__SETS &&
           template->verb != WEIR__MAKES_TEMP && !has_word(template, 0, "CALL") &&
           !has_word(template, 0, "DO") && !has_word(template, 1, "TEMPORARY");
}

weir_status weir__user_sql_compile(weir_context *context, weir__user_sql *list, const char *option,
                                   const weir_db_driver *driver)
{
    unsigned flags = driver->dialect->flags;
    weir_status status = WEIR_OK;

    list->option = option;
    if (list->texts.count == 0)
        return WEIR_OK;
    list->items = weir_pool_alloc(&list->pool, list->texts.count, sizeof *list->items);
    if (list->items == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < list->texts.count && status == WEIR_OK; i++) {
        const weir_node *node = &list->texts.items[i];

        status = weir__constant_sql_compile(context, &list->items[i], node, option, driver->dialect,
                                            &list->pool);
        if (status == WEIR_OK && (flags & WEIR_DB_DDL_COMMITS) && commits(&list->items[i].template))
            status = weir_node_refuse(
                node, weir_context_error(context),
                "%s would commit at statement %zu of %s, and the load would no longer be all or "
                "nothing; run it in a document of its own, or write DELETE for TRUNCATE",
                driver->name, i + 1, option);
    }
    return status == WEIR_OK ? weir_ranks_refuse(context, "before and after run in the load's one "
                                                          "transaction, which ranks cannot share")
                             : status;
}

static bool ignore_row(void *arg, const weir_value *row, size_t width)
{
    (void)arg, (void)row, (void)width;
    return true;
}

weir_db_result weir__user_sql_run(const weir__user_sql *list, weir__connection *connection)
{
    weir_db_link *link = connection->link;

    for (size_t i = 0; i < list->texts.count; i++) {
        const weir__sql_template *template = &list->items[i].template;
        weir__statement statement = {.dialect = connection->dialect,
                                     .prepared.parameter_count = template->marker_count,
                                     .prepared.is_untyped = true};

        weir__statement_add(&statement, "%s", template->clauses[0].statement.text.data);
        weir_db_result result =
            weir__query_once(connection, &statement, list->items[i].parameters, ignore_row, NULL);
        if (result == WEIR_DB_OK)
            continue;
        if (link->error.status == WEIR_NO_MEMORY)
            return result;
        /* No record is at fault here, so a refusal fails the load. */
        return weir_db_fail(link, result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result,
                            "statement %zu of %s: %s", i + 1, list->option, link->error.message);
    }
    return WEIR_DB_OK;
}

void weir__user_sql_free(weir__user_sql *list)
{
    for (size_t i = 0; list->items != NULL && i < list->texts.count; i++)
        weir__sql_template_free(&list->items[i].template);
    weir_pool_free(&list->pool);
}
