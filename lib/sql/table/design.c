/* What the rows have held, on all workers and ranks, and the new table that follows from it. */
#include "table.h"

#include <weir/ranks.h>

enum { MICROSECOND_DIGITS = 6 };

weir_survey *weir__table_create_survey(const weir_db_driver *driver)
{
    const weir_db_dialect *dialect = driver->dialect;

    return weir_survey_create(
        (weir_storage){.second_digits = dialect->types[WEIR_DATE] != NULL ? MICROSECOND_DIGITS : 0,
                       .offsets = dialect->zoned_type != NULL,
                       .nan = dialect->flags & WEIR_DB_NAN,
                       .max_digits = dialect->max_digits,
                       .max_scale = dialect->max_scale});
}

static const char *name_of(const weir_declaration *declared, const weir_db_dialect *dialect)
{
    if (declared->zoned && dialect->zoned_type)
        return dialect->zoned_type;
    if (declared->type == WEIR_TIMESTAMP && declared->scale > 0 && dialect->fraction_type)
        return dialect->fraction_type;
    return dialect->types[dialect->types[declared->type] != NULL ? declared->type : WEIR_TEXT];
}

/* Until the table is designed, no column is. */
static bool design_holds(const weir__table_target *self)
{
    const weir_db_dialect *dialect = self->address.driver->dialect;

    for (size_t i = 0; i < self->survey.designed_count; i++) {
        const weir__designed_column *column = &self->survey.designed[i];
        weir_finding now = weir_survey_choose(self->survey.types, i, column->source);
        if (name_of(&now.declared, dialect) != name_of(&column->finding.declared, dialect) ||
            now.cause.number != column->finding.cause.number ||
            (dialect->sized_decimals &&
             !weir_declarations_equal(&now.declared, &column->finding.declared)))
            return false;
    }
    return true;
}

weir_status weir__table_survey(weir_context *context, void *arg, const weir_rows *rows)
{
    weir__table_target *self = arg;

    if (rows->count == 0)
        return WEIR_OK;
    weir_status status = self->is_new ? weir_survey_add(self->survey.types, rows) : WEIR_OK;
    self->survey.rows += rows->count;
    if (status == WEIR_OK && !design_holds(self))
        weir_context_guessed_wrong(context);
    if (status != WEIR_OK || self->mode->survey == NULL)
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
    return status == WEIR_OK ? weir_survey_join(context, self->survey.types, columns) : status;
}

static const weir_schema_column *source_of(const weir_schema *schema, const char *name)
{
    ptrdiff_t at = weir_schema_find(schema, name);

    return at < 0 ? NULL : &schema->columns[at];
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

static void add_column(weir_context *context, weir__table_target *self, size_t index,
                       const weir_schema_column *source, weir_buffer *summary)
{
    const weir_db_dialect *dialect = self->address.driver->dialect;
    weir_finding finding = weir_survey_choose(self->survey.types, index, source);
    const char *name = self->loaded.names[index], *comma = index == 0 ? "" : ", ";
    weir__statement *create = &self->create;

    weir__statement_add(create, "%s%n ", comma, name);
    size_t type_at = create->text.size;
    weir__statement_add(create, "%s", name_of(&finding.declared, dialect));
    if (finding.declared.type == WEIR_DECIMAL && dialect->sized_decimals)
        weir__statement_add(create, "(%d,%d)", finding.declared.precision, finding.declared.scale);
    if (!create->text.failed)
        weir_buffer_printf(summary, "%s%s %s", comma, name, create->text.data + type_at);
    if (finding.cause.number != 0)
        explain_text(context, name, &finding.cause);
    self->survey.designed[self->survey.designed_count++] = (weir__designed_column){source, finding};
}

weir_status weir__table_design(weir_context *context, weir__table_target *self,
                               const weir_columns *columns)
{
    const weir_db_dialect *dialect = self->address.driver->dialect;
    weir__statement *create = &self->create;
    weir_buffer summary = {0};

    if (columns->count == 0) {
        weir_context_note(context, "table \"%s\" was not made: the input has no columns",
                          self->table);
        return WEIR_OK;
    }
    self->survey.designed =
        weir_pool_alloc(&self->pool, columns->count, sizeof *self->survey.designed);
    if (self->survey.designed == NULL)
        return WEIR_NO_MEMORY;

    create->dialect = dialect;
    weir__statement_add(create, "%sCREATE TABLE IF NOT EXISTS %t (",
                        dialect->before_create == NULL ? "" : dialect->before_create, self->filled);
    for (size_t i = 0; i < columns->count; i++)
        add_column(context, self, i, source_of(&self->schema, columns->names[i].text), &summary);
    weir__table_add_key(self, columns);
    weir__statement_add(create, ")%s", dialect->table_options);

    bool failed = summary.failed || create->text.failed;
    if (!failed)
        weir_context_note(context, "new table \"%s\": %s", self->table, summary.data);
    weir_buffer_free(&summary);
    return failed ? WEIR_NO_MEMORY : WEIR_OK;
}
