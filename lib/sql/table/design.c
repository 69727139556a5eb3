/* The columns of a new table: as the source declares them, or else as the survey finds them. */
#include "narrow.h"

#include <string.h>
#include <weir/ranks.h>

static const weir_schema_column *source_of(const weir_schema *schema, const char *name)
{
    ptrdiff_t at = weir_schema_find(schema, name);

    return at < 0 ? NULL : &schema->columns[at];
}

bool weir__table_is_declared(const weir__table_target *self)
{
    bool known = self->schema.settled && !weir__table_may_be_too_wide(self, self->schema.count);

    for (size_t i = 0; known && i < self->schema.count; i++)
        known = weir_survey_knows(self->survey.types, &self->schema.columns[i]);
    return known;
}

static bool is_own(const weir__table_target *self, const weir_declaration *declared)
{
    return declared != NULL && declared->system != NULL &&
           strcmp(declared->system, self->address.driver->dialect->storage.system) == 0;
}

bool weir__table_has_own_type(const weir__table_target *self, const char *name,
                              const weir_db_column *column)
{
    const weir_schema_column *source = source_of(&self->schema, name);

    if (source == NULL || !is_own(self, source->declared))
        return false;

    size_t size = strlen(source->declared->name);
    return strncmp(column->declared, source->declared->name, size) == 0 &&
           (column->declared[size] == '\0' || strcmp(column->declared + size, " not null") == 0);
}

/* A key column stays text if a numeric type would merge keys such as 1 and 1.0. */
static weir_finding choose(const weir__table_target *self, size_t index,
                           const weir_schema_column *source, bool is_key)
{
    weir_finding finding = weir_survey_choose(self->survey.types, index, source);

    if (is_key && finding.may_merge)
        finding.declared = (weir_declaration){.type = WEIR_TEXT};
    return finding;
}

/* Running out of memory counts as a difference, which costs only a second pass. */
static bool have_one_name(const weir_db_driver *driver, const weir_finding *a,
                          const weir_finding *b)
{
    weir_buffer first = {0}, second = {0};

    if (weir_declarations_equal(&a->declared, &b->declared))
        return true;
    if (!a->surveyed || !b->surveyed)
        return false;
    driver->name_type(&(weir_db_new_column){a->declared, .surveyed = true}, &first);
    driver->name_type(&(weir_db_new_column){b->declared, .surveyed = true}, &second);
    bool same = !first.failed && !second.failed && strcmp(first.data, second.data) == 0;
    weir_buffer_free(&first);
    weir_buffer_free(&second);
    return same;
}

/* Whether the types that were chosen from a sample still fit all the rows surveyed. Before the
 * table is designed there are no columns to compare. Keys need no care here, since a table with a
 * key is never designed from a sample. A narrowed table must not be, so its design never holds. */
static bool design_holds(const weir__table_target *self)
{
    for (size_t i = 0; i < self->survey.designed_count; i++) {
        const weir__designed_column *column = &self->survey.designed[i];
        weir_finding now = choose(self, i, column->source, false);

        if (now.cause.number != column->finding.cause.number ||
            !have_one_name(self->address.driver, &now, &column->finding))
            return false;
    }
    return !self->survey.is_narrowed;
}

weir_status weir__table_survey(weir_context *context, void *arg, const weir_rows *rows)
{
    weir__table_target *self = arg;

    if (rows->count == 0)
        return WEIR_OK;
    weir_status status =
        self->survey.finds_types ? weir_survey_add(self->survey.types, rows) : WEIR_OK;
    self->survey.rows += rows->count;
    weir__table_measure(self, rows);
    if (status == WEIR_OK && !design_holds(self))
        weir_context_guessed_wrong(context);
    if (status != WEIR_OK || self->mode->survey == NULL || self->is_preview)
        return status;

    weir__committer_enter(context, &self->committer);
    status = self->mode->survey(context, self, rows);
    weir__committer_leave(&self->committer);
    return status;
}

weir_status weir__table_join_surveys(weir_context *context, weir__table_target *self,
                                     const weir_columns *columns)
{
    uint64_t rows = self->survey.rows;
    const weir_buffer *received;

    if (weir_rank_count(context) == 1)
        return WEIR_OK;
    weir_status status = weir_ranks_gather(
        context, &(weir_buffer){.data = (char *)&rows, .size = sizeof rows}, &received);
    self->survey.rows = 0;
    for (size_t rank = 0; rank < weir_rank_count(context) && status == WEIR_OK; rank++)
        self->survey.rows += *(const uint64_t *)received[rank].data;
    if (status == WEIR_OK)
        status = weir__table_join_measures(context, self);
    return status == WEIR_OK ? weir_survey_join(context, self->survey.types, columns) : status;
}

static void explain_text(weir_context *context, const char *name, const weir_origin *cause)
{
    if (cause->line != 0)
        weir_context_note(context, "column \"%s\" holds numbers, but is text because of %s:%ju",
                          name, cause->file, (uintmax_t)cause->line);
    else
        weir_context_note(context, "column \"%s\" holds numbers, but is text because of record %ju",
                          name, (uintmax_t)cause->number);
}

static bool is_key(const weir__table_target *self, const weir_columns *columns, size_t index)
{
    for (size_t i = 0; i < self->options.key.count; i++)
        if (weir_columns_find(columns, self->options.key.items[i].text) == (ptrdiff_t)index)
            return true;
    return false;
}

/* Leaves the source's name for the type only if this database has it. Another database of the same
 * system may lack an enum or an extension. */
static weir_db_result check_name(const weir__table_target *self, weir_declaration *declared)
{
    weir__connection *connection = self->committer.connection;
    const char *query = connection->dialect->type_query;
    bool exists = is_own(self, declared);
    weir_db_result result = WEIR_DB_OK;

    if (exists && query != NULL && declared->kind == WEIR_KIND_OTHER) {
        weir_buffer answer = {0};
        result = weir__ask_text(connection, query, &declared->name, 1, &answer);
        exists = answer.data != NULL;
        weir_buffer_free(&answer);
    }
    if (!exists)
        declared->name = declared->system = NULL;
    return result;
}

static weir_status design_column(weir_context *context, weir__table_target *self,
                                 const weir_columns *columns, size_t index,
                                 weir__designed_column *designed)
{
    *designed =
        (weir__designed_column){.name = columns->names[index].text,
                                .source = source_of(&self->schema, columns->names[index].text),
                                .is_key = is_key(self, columns, index)};
    designed->finding = choose(self, index, designed->source, designed->is_key);
    designed->declared = designed->finding.declared;
    if (designed->finding.cause.number != 0)
        explain_text(context, self->loaded.names[index], &designed->finding.cause);
    return weir__connection_status(context, self->committer.connection,
                                   check_name(self, &designed->declared));
}

static void write_column(const weir__table_target *self, const weir__designed_column *designed,
                         const char *name, weir_db_new_column *column, weir__statement *sql,
                         weir_buffer *summary)
{
    /* The rows that a table holds have no value for a column that it gains. */
    bool not_null = self->is_new && designed->source != NULL && designed->source->not_null;

    *column = (weir_db_new_column){designed->declared, designed->finding.surveyed, not_null,
                                   column->row_size};
    weir__statement_add(sql, "%n ", name);
    size_t type_at = sql->text.size;
    self->address.driver->name_type(column, &sql->text);
    weir__statement_add(sql, column->not_null ? " NOT NULL" : "");
    if (!sql->text.failed)
        weir_buffer_printf(summary, "%s %s", name, sql->text.data + type_at);
}

weir_status weir__table_define_column(weir_context *context, weir__table_target *self,
                                      const weir_columns *columns, size_t index,
                                      weir_db_new_column *column, weir__statement *sql,
                                      weir_buffer *summary)
{
    weir__designed_column designed;
    weir_status status = design_column(context, self, columns, index, &designed);

    if (status == WEIR_OK)
        write_column(self, &designed, self->loaded.names[index], column, sql, summary);
    return status;
}

static weir_status design_columns(weir_context *context, weir__table_target *self,
                                  const weir_columns *columns)
{
    weir__designed_column *designed =
        weir_pool_alloc(&self->pool, columns->count, sizeof *designed);
    weir_status status = designed == NULL ? WEIR_NO_MEMORY : WEIR_OK;

    for (size_t i = 0; i < columns->count && status == WEIR_OK; i++)
        status = design_column(context, self, columns, i, &designed[i]);
    if (status != WEIR_OK)
        return status;
    self->survey.designed = designed;
    self->survey.designed_count = columns->count;
    return weir__table_narrow(context, self);
}

weir_status weir__table_design(weir_context *context, weir__table_target *self,
                               const weir_columns *columns)
{
    const weir_db_dialect *dialect = self->address.driver->dialect;
    weir__statement *create = &self->create;
    weir_db_new_column column = {0};
    weir_buffer summary = {0};

    if (columns->count == 0) {
        weir_context_note(context, "table \"%s\" was not made: the input has no columns",
                          self->table);
        return WEIR_OK;
    }
    weir_status status = design_columns(context, self, columns);
    if (status != WEIR_OK)
        return status;

    create->dialect = dialect;
    weir__statement_add(create, "%sCREATE TABLE IF NOT EXISTS %t (",
                        dialect->before_create == NULL ? "" : dialect->before_create, self->filled);
    for (size_t i = 0; i < columns->count; i++) {
        weir__statement_add(create, i == 0 ? "" : ", ");
        weir_buffer_printf(&summary, "%s", i == 0 ? "" : ", ");
        write_column(self, &self->survey.designed[i], self->loaded.names[i], &column, create,
                     &summary);
    }
    weir__table_add_key(self, columns);
    weir__statement_add(create, ")%s", dialect->table_options);

    if (summary.failed || create->text.failed)
        status = WEIR_NO_MEMORY;
    if (status == WEIR_OK)
        weir_context_note(context, "new table \"%s\": %s", self->table, summary.data);
    weir_buffer_free(&summary);
    return status;
}

weir_status weir__table_advise(weir_context *context, const weir__table_target *self)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < self->survey.designed_count && status == WEIR_OK; i++) {
        const weir__designed_column *column = &self->survey.designed[i];
        status = weir_survey_advise(context, self->survey.types, i, column->name, column->source);
    }
    return status;
}
