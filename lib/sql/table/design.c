/* What the rows have held, on all workers and ranks, and the new table that follows from it. */
#include "table.h"

#include <stdlib.h>
#include <string.h>
#include <weir/ranks.h>

enum { RANK_SHIFT = 44 };

static void recall_findings(weir__table_target *self, weir__finding *into, size_t count)
{
    pthread_mutex_lock(&self->survey.lock);
    for (size_t i = 0; i < count && i < self->survey.findings.size / sizeof *into; i++)
        into[i] = ((const weir__finding *)self->survey.findings.data)[i];
    pthread_mutex_unlock(&self->survey.lock);
}

/* Sees that there are findings for that many columns. Returns false if memory ran out. */
static bool widen(weir__table_target *self, size_t count)
{
    weir_buffer *all = &self->survey.findings;

    while (all->size < count * sizeof(weir__finding) && !all->failed)
        weir_buffer_append(all, &(weir__finding){0}, sizeof(weir__finding));
    return !all->failed;
}

static weir_status merge_findings(weir__table_target *self, const weir_columns *columns,
                                  const weir__finding *fresh, size_t count)
{
    if (count * sizeof *fresh > self->survey.findings.size)
        self->survey.columns = columns;
    if (!widen(self, count))
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        weir__finding_merge((weir__finding *)self->survey.findings.data + i, &fresh[i]);
    return WEIR_OK;
}

static weir__choice choose_type(const weir__table_target *self, size_t index, weir_type declared)
{
    return weir__finding_choose((const weir__finding *)self->survey.findings.data + index, declared,
                                self->address.driver->dialect);
}

/* Until the table is designed, no column is. */
static bool design_holds(const weir__table_target *self)
{
    for (size_t i = 0; i < self->survey.designed_count; i++) {
        const weir__designed_column *column = &self->survey.designed[i];
        if (!weir__choices_agree(column->choice, choose_type(self, i, column->declared)))
            return false;
    }
    return true;
}

weir_status weir__table_survey(weir_context *context, void *arg, const weir_rows *rows)
{
    weir__table_target *self = arg;
    size_t count = self->is_new ? rows->columns->count : 0;

    if (rows->count == 0)
        return WEIR_OK;
    weir__finding *fresh = calloc(count + 1, sizeof *fresh);
    if (fresh == NULL)
        return WEIR_NO_MEMORY;
    if (count > 0) {
        recall_findings(self, fresh, count);
        weir__findings_add(fresh, self->address.driver->dialect, rows);
    }

    pthread_mutex_lock(&self->survey.lock);
    self->survey.rows += rows->count;
    weir_status status = merge_findings(self, rows->columns, fresh, count);
    if (status == WEIR_OK && !design_holds(self))
        weir_context_guessed_wrong(context);
    pthread_mutex_unlock(&self->survey.lock);
    free(fresh);
    if (status != WEIR_OK || self->mode->survey == NULL)
        return status;

    weir__committer_enter(context, &self->committer);
    status = self->mode->survey(context, self, rows);
    weir__committer_leave(&self->committer);
    return status;
}

/* Each rank numbers its own records, so the rank goes in front to give the order of the input. */
static void pack_sighting(weir_buffer *message, weir__sighting sighting, size_t rank)
{
    const char *file = sighting.number != 0 ? sighting.file : "";

    sighting.number |= sighting.number != 0 ? (uint64_t)rank << RANK_SHIFT : 0;
    weir_buffer_append(message, &sighting, sizeof sighting);
    weir_message_add_text(message, file, strlen(file));
}

static bool take_sighting(weir_context *context, weir_buffer *message, weir__sighting *sighting)
{
    weir_message_take(message, sighting, sizeof *sighting);
    sighting->file = weir_context_text(context, weir_message_take_text(message).text);
    return sighting->file != NULL;
}

static void pack_survey(const weir__table_target *self, size_t rank, weir_buffer *message)
{
    const weir__finding *findings = (const weir__finding *)self->survey.findings.data;

    weir_buffer_append(message, &self->survey.rows, sizeof self->survey.rows);
    for (size_t i = 0; i < self->survey.findings.size / sizeof *findings; i++) {
        weir_name name = self->survey.columns->names[i];
        weir_message_add_text(message, name.text, name.size);
        weir_buffer_append(message, &findings[i], sizeof findings[i]);
        pack_sighting(message, findings[i].number, rank);
        pack_sighting(message, findings[i].text, rank);
        pack_sighting(message, findings[i].float_loss, rank);
    }
}

/* `columns` are those of all ranks, so each name is among them. */
static bool take_survey(weir_context *context, weir__table_target *self,
                        const weir_columns *columns, weir_buffer message)
{
    uint64_t surveyed;

    weir_message_take(&message, &surveyed, sizeof surveyed);
    self->survey.rows += surveyed;
    while (message.size > 0) {
        ptrdiff_t index = weir_columns_find(columns, weir_message_take_text(&message).text);
        weir__finding other;

        weir_message_take(&message, &other, sizeof other);
        if (!take_sighting(context, &message, &other.number) ||
            !take_sighting(context, &message, &other.text) ||
            !take_sighting(context, &message, &other.float_loss))
            return false;
        weir__finding_merge((weir__finding *)self->survey.findings.data + index, &other);
    }
    return true;
}

weir_status weir__table_join_surveys(weir_context *context, weir__table_target *self,
                                     const weir_columns *columns)
{
    const weir_buffer *received;
    weir_buffer message = {0};

    if (weir_rank_count(context) == 1)
        return WEIR_OK;
    pack_survey(self, weir_rank(context), &message);
    weir_status status = weir_ranks_gather(context, &message, &received);
    weir_buffer_free(&message);

    self->survey.rows = self->survey.findings.size = 0;
    for (size_t rank = 0; rank < weir_rank_count(context) && status == WEIR_OK; rank++)
        if (!widen(self, columns->count) || !take_survey(context, self, columns, received[rank]))
            status = WEIR_NO_MEMORY;
    return status;
}

static weir_type declared_type(const weir_schema *schema, const char *name)
{
    ptrdiff_t at = weir_schema_find(schema, name);

    return at < 0 ? WEIR_NULL : schema->columns[at].type;
}

static void explain_text(weir_context *context, const char *name, const weir__sighting *cause)
{
    if (cause->line != 0)
        weir_context_note(context, "column \"%s\" holds numbers, but is text because of %s:%ju",
                          name, cause->file, (uintmax_t)cause->line);
    else
        weir_context_note(context, "column \"%s\" holds numbers, but is text because of record %ju",
                          name, (uintmax_t)cause->number);
}

static void add_column(weir_context *context, weir__table_target *self, size_t index,
                       weir_type declared, weir_buffer *summary)
{
    weir__choice choice = choose_type(self, index, declared);
    const char *name = self->loaded.names[index], *comma = index == 0 ? "" : ", ";
    weir__statement *create = &self->create;

    weir__statement_add(create, "%s%n ", comma, name);
    size_t type_at = create->text.size;
    weir__statement_add(create, "%s", choice.type);
    if (choice.digits != 0)
        weir__statement_add(create, "(%d,%d)", choice.digits, choice.scale);
    if (!create->text.failed)
        weir_buffer_printf(summary, "%s%s %s", comma, name, create->text.data + type_at);
    if (choice.cause.number != 0)
        explain_text(context, name, &choice.cause);
    self->survey.designed[self->survey.designed_count++] =
        (weir__designed_column){declared, choice};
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
    if (self->survey.designed == NULL || !widen(self, columns->count))
        return WEIR_NO_MEMORY;

    create->dialect = dialect;
    weir__statement_add(create, "%sCREATE TABLE IF NOT EXISTS %t (",
                        dialect->before_create == NULL ? "" : dialect->before_create, self->filled);
    for (size_t i = 0; i < columns->count; i++)
        add_column(context, self, i, declared_type(&self->schema, columns->names[i].text),
                   &summary);
    weir__statement_add(create, ")%s", dialect->table_options);

    bool failed = summary.failed || create->text.failed;
    if (!failed)
        weir_context_note(context, "new table \"%s\": %s", self->table, summary.data);
    weir_buffer_free(&summary);
    return failed ? WEIR_NO_MEMORY : WEIR_OK;
}
