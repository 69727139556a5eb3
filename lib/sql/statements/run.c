/* Running the sql target's statements for a record. */
#include "sql/common/column_fit.h"
#include "target.h"

#include <string.h>

static weir_status evaluate_code(weir_context *context, weir__sql_job *self, weir__marker *marker,
                                 const weir_record *record, weir_value *value)
{
    if (record == NULL)
        return weir__marker_constant(context, marker, &self->pool, value);

    weir_status status =
        weir_expression_evaluate(context, marker->expression, record, value, &self->scratch);
    if (status == WEIR_FAILED && !weir_context_stopped(context)) {
        weir_error *error = weir_context_error(context);
        *value = weir_db_value(WEIR_BYTES, error->message, strlen(error->message));
        value->flags = WEIR__FAILED_VALUE;
        status = weir_record_adopt(record, value);
        *error = (weir_error){0};
        return status;
    }
    return status == WEIR_OK ? weir_record_adopt(record, value) : status;
}

weir_status weir__sql_evaluate(weir_context *context, weir__sql_job *self, weir__sql_list *list,
                               const weir_record *record, weir_value *values)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < list->count; i++) {
        weir__sql_template *template = &list->items[i].template;

        for (size_t at = 0; at < template->marker_count && status == WEIR_OK; at++, values++) {
            weir__marker *marker = &template->markers[at];
            const weir_value *field =
                marker->kind == WEIR__FIELD ? weir_record_get(record, &marker->field) : NULL;

            bool is_null =
                field == NULL || (weir__is_blank(field) && !weir__is_quoted_empty(field));

            *values = is_null ? (weir_value){0} : *field;
            if (marker->kind == WEIR__CODE)
                status = evaluate_code(context, self, marker, record, values);
        }
    }
    return status;
}

/* A statement that was sent earlier may fail too, and then that failure comes first. */
static weir_db_result drain_before(weir__connection *connection, weir_db_result result)
{
    weir_error cause = connection->link->error;
    weir_db_result earlier = weir__drain(connection);

    if (earlier != WEIR_DB_OK)
        return earlier;
    connection->link->error = cause;
    return result;
}

static weir_db_result gather(weir__sql_job *self, const weir__sql_item *item,
                             const weir__clause *clause, const weir_value *row)
{
    weir__connection *connection = self->committer.connection;

    for (size_t i = 0; i < clause->statement.prepared.parameter_count; i++) {
        const weir__marker *marker = &item->template.markers[clause->first_marker + i];
        weir_value value = marker->kind == WEIR__LAST_ID
                               ? self->ids.items[marker->last_id].value
                               : row[item->first_value + clause->first_marker + i];

        if (marker->kind == WEIR__LAST_ID && value.type == WEIR_NULL)
            return drain_before(
                connection,
                weir_db_fail(connection->link, WEIR_DB_REFUSED,
                             "LASTID has no row of \"%s\": there was no insert, or the last one "
                             "inserted nothing",
                             marker->table.name));
        if (weir__is_failed(&value))
            return drain_before(connection, weir_db_fail(connection->link, WEIR_DB_FAILED, "%.*s",
                                                         (int)value.size, value.text));
        self->parameters[i] = value;
    }
    if (self->committer.options.debug >= 2)
        weir_context_log(self->committer.context, "%s", clause->statement.text.data);
    return WEIR_DB_OK;
}

static bool is_true(const weir_value *value)
{
    weir_value zero = weir_value_integer(0);
    int order = 1;

    if (value->type == WEIR_TEXT || value->type == WEIR_BYTES)
        return value->size > 1 || (value->size == 1 && value->text[0] != '0');
    if (value->type == WEIR_BOOLEAN)
        return value->integer != 0;
    return value->type != WEIR_NULL && (!weir_value_compare(value, &zero, &order) || order != 0);
}

typedef struct verdict {
    bool given, holds;
} verdict;

static bool read_verdict(void *arg, const weir_value *row, size_t width)
{
    verdict *found = arg;

    if (!found->given)
        *found = (verdict){true, width > 0 && is_true(&row[0])};
    return true;
}

static weir_db_result test_conditions(weir__sql_job *self, weir__sql_item *item,
                                      const weir_value *row, bool *runs)
{
    weir_db_result result = WEIR_DB_OK;

    *runs = true;
    for (size_t i = 1; i < item->template.clause_count && *runs && result == WEIR_DB_OK; i++) {
        weir__clause *condition = &item->template.clauses[i];
        verdict found = {0};

        result = gather(self, item, condition, row);
        if (result == WEIR_DB_OK)
            result = weir__query(self->committer.connection, &condition->statement,
                                 self->parameters, read_verdict, &found);
        *runs = result != WEIR_DB_OK || found.holds != condition->skips;
    }
    return result;
}

/* The ids of one INSERT, which are the last columns that it returns. They wait here until it has
 * ended, as its parameters may point into the ids that they replace. */
typedef struct returned {
    weir__last_id ids[WEIR__MAX_LAST_IDS];
    size_t count;
} returned;

static bool read_ids(void *arg, const weir_value *row, size_t width)
{
    returned *found = arg;

    for (size_t i = 0; i < found->count && width >= found->count; i++) {
        if (!weir__last_id_set(&found->ids[i], &row[width - found->count + i]))
            return false;
    }
    return true;
}

static weir_db_result insert_for_ids(weir__sql_job *self, weir__sql_item *item)
{
    returned found;

    found.count = (size_t)__builtin_popcountll(item->feeds);
    memset(found.ids, 0, found.count * sizeof *found.ids);
    weir_db_result result =
        self->committer.connection->dialect->numbered_query != NULL
            ? weir__sql_insert_and_find(self, item, found.ids)
            : weir__query(self->committer.connection, &item->template.clauses[0].statement,
                          self->parameters, read_ids, &found);

    weir__last_id *fresh = found.ids;
    for (size_t i = 0; i < self->ids.count; i++) {
        if (item->feeds >> i & 1U) {
            weir_buffer_free(&self->ids.items[i].bytes);
            self->ids.items[i].bytes = fresh->bytes;
            self->ids.items[i].value = fresh++->value;
        }
    }
    return result;
}

weir_db_result weir__sql_run_item(weir__sql_job *self, weir__sql_item *item, const weir_value *row,
                                  uint64_t *skipped)
{
    weir__connection *connection = self->committer.connection;
    weir__clause *clause = &item->template.clauses[0];
    bool runs;
    weir_db_result result = test_conditions(self, item, row, &runs);

    *skipped |= runs ? 0 : item->feeds;
    if (result != WEIR_DB_OK || !runs)
        return result;
    result = gather(self, item, clause, row);
    if (result != WEIR_DB_OK)
        return result;
    if (item->feeds != 0)
        return insert_for_ids(self, item);
    /* Not every statement can be prepared. */
    if (!weir__verb_takes_rows(item->template.verb) &&
        clause->statement.prepared.parameter_count == 0)
        return weir__execute(connection, clause->statement.text.data);
    return weir__queue(connection, &clause->statement, self->parameters, 1);
}

weir_db_result weir__sql_recall_ids(weir__sql_job *self)
{
    return weir__last_ids_read(&self->ids, &self->committer.memory)
               ? WEIR_DB_OK
               : weir_db_no_memory(self->committer.connection->link);
}

weir_db_result weir__sql_apply(void *arg, const weir_value *values, size_t count,
                               weir__effects *effects)
{
    weir__sql_job *self = arg;
    weir__sql_list *queries = &self->queries;
    weir_db_result result = weir__sql_recall_ids(self);
    uint64_t skipped = 0;
    size_t folded = 0;

    if (result == WEIR_DB_OK)
        result = weir__sql_settle_empty_text(self, &values, count);
    if (result == WEIR_DB_OK)
        result = weir__sql_fold(self, values, count, &folded);
    for (size_t row = folded; row < count && result == WEIR_DB_OK; row++) {
        for (size_t i = 0; i < queries->count && result == WEIR_DB_OK; i++)
            result = weir__sql_run_item(self, &queries->items[i], values + row * queries->width,
                                        &skipped);
    }
    if (result == WEIR_DB_OK)
        result = weir__drain(self->committer.connection);
    if (result == WEIR_DB_OK)
        weir__last_ids_write(&self->ids, &self->committer.memory);
    effects->spoiled = queries->feeds & ~skipped;
    return result;
}

/* Later records must not attach to the row before the one that was rejected. */
void weir__sql_spoil(void *arg, uint64_t spoiled)
{
    weir__sql_job *self = arg;

    self->committer.memory.failed |= !weir__last_ids_read(&self->ids, &self->committer.memory);
    weir__last_ids_clear(&self->ids, spoiled);
    weir__last_ids_write(&self->ids, &self->committer.memory);
}
