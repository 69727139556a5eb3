/* Turning a template's words into SQL, with a parameter in place of each marker. */
#include "template_words.h"

#include "sql/connection/connection.h"

/* `*at` is at LASTID, and is left at the closing bracket. */
static weir_status read_last_id(parser *self, const word **at, weir__marker *marker)
{
    const word *next = *at + 2;
    weir_status status =
        is_name(next) ? weir__words_read_table(self, &next, &marker->table) : WEIR_OK;

    if (status != WEIR_OK)
        return status;
    if (marker->table.name == NULL || !is_sign(next, ',') || !is_name(next + 1) ||
        !is_sign(next + 2, ')'))
        return weir__words_refuse(self, (*at)->token.text.text, "expected LASTID(TABLE,COLUMN)");

    weir__statement column = {.dialect = self->rules->dialect};
    const char *name = weir__word_name(self, next + 1);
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
            (marker->stored_in = weir__word_name(self, (*at)->stored_in)) == NULL)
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
            return weir__words_refuse(
                self, next->token.text.text,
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
    return statement->text.size == 0
               ? weir__words_refuse(self, first->token.text.text, "expected a statement")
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

    weir_status status = weir__template_find_effect(self, at);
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
    weir_status status = weir__words_read(&self);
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
