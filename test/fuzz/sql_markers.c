/* The first byte chooses a database's quoting rules, and the rest is a statement of the sql target.
 * What is accepted must have a parameter for each marker, and no marker left in its SQL. */
#include "sql/statements/template.h"
#include "sql/statements/tokens.h"

#include <stdlib.h>

static weir_status give_name(void *arg, weir_name code, const char **name)
{
    (void)arg, (void)code;
    *name = "a\"b`c";
    return WEIR_OK;
}

static void check_sql(const char *sql, unsigned flags)
{
    weir__token token;

    /* Pieces that were valid apart need not be so once joined; the database then refuses them. */
    for (; *sql != '\0' && weir__token_read(sql, flags, &token) == NULL; sql += token.text.size) {
        if (token.text.size == 0 || token.kind == WEIR__TOKEN_FIELD ||
            token.kind == WEIR__TOKEN_CODE)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const weir_db_dialect dialects[] = {
        {.flags = WEIR_DB_BRACKETS, .quote = '"'},
        {.flags = WEIR_DB_DOLLAR_QUOTES | WEIR_DB_NUMBERED | WEIR_DB_LOWERS_NAMES, .quote = '"'},
        {.flags = WEIR_DB_BACKSLASHES, .quote = '`'}};
    weir_pool pool = {0};
    weir__sql_template template;
    size_t parameters = 0;

    if (size == 0)
        return 0;
    weir__sql_template_rules rules = {&dialects[data[0] % 3], &pool, give_name, NULL};
    weir_node node = {.text = weir_pool_text(&pool, (const char *)data + 1, size - 1)};

    if (weir__sql_template_parse(&template, &node, &rules, NULL) == WEIR_OK) {
        for (size_t i = 0; i < template.clause_count; i++) {
            parameters += template.clauses[i].statement.prepared.parameter_count;
            check_sql(template.clauses[i].statement.text.data, rules.dialect->flags);
        }
        if (parameters != template.marker_count)
            abort();
    }
    weir__sql_template_free(&template);
    weir_pool_free(&pool);
    return 0;
}
