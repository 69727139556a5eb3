#include "horizon.h"

#include "sql/common/fingerprint.h"

#include <float.h>
#include <stdio.h>
#include <time.h>

enum { POLL_MS = 25, WESTMOST_SECONDS = 12 * 3600 };

/* Up to this many rows with stray numbers are found among the newest. */
enum { MOST_STRAYS = 1000 };

/* The values of the cursor column, on a connection of their own. */
typedef struct reading {
    weir__connection *connection;
    weir__selection selection;
    weir_db_output output;
    weir_pool pool;
    weir_value value;
    bool has_ended;
} reading;

static weir_status connect_reading(weir_context *context, const weir__relation *relation,
                                   reading *values)
{
    weir_status status = weir__connection_open(context, relation->address, &values->connection);

    if (status == WEIR_OK)
        values->connection->link->context = context;
    return status;
}

static weir_status next_value(weir_context *context, reading *values)
{
    weir__connection *connection = values->connection;

    return weir__connection_status(context, connection,
                                   connection->driver->fetch(connection->link,
                                                             &values->selection.statement.prepared,
                                                             &values->value, &values->has_ended));
}

static weir_status first_value(weir_context *context, reading *values)
{
    weir__connection *connection = values->connection;
    weir__statement *statement = &values->selection.statement;
    weir_db_result result = weir__prepare(connection, statement);

    if (result == WEIR_DB_OK)
        result = connection->driver->declare(connection->link, &statement->prepared, &values->pool,
                                             &values->output);
    if (result == WEIR_DB_OK)
        result = weir__selection_run(&values->selection, connection);
    return result == WEIR_DB_OK ? next_value(context, values)
                                : weir__connection_status(context, connection, result);
}

static void close_reading(reading *values)
{
    weir__selection_free(&values->selection);
    weir__connection_close(values->connection);
    weir_pool_free(&values->pool);
}

static weir_status refuse_value(weir_context *context, const weir__relation *relation,
                                const weir_value *value)
{
    weir_buffer quoted = {0};

    weir_text_quote(value->text, value->size, &quoted);
    weir_status status = quoted.failed
                             ? WEIR_NO_MEMORY
                             : weir_context_fail(context,
                                                 "column \"%s\" holds the text %s; an incremental "
                                                 "column must hold numbers, or times such as "
                                                 "2024-05-31 13:00:00",
                                                 relation->column, quoted.data);
    weir_buffer_free(&quoted);
    return status;
}

/* Reads the greatest value for which the condition holds. Up to `more` further ones follow it. */
static weir_status find_greatest(weir_context *context, const weir__relation *relation,
                                 const char *condition, unsigned more, reading *values,
                                 weir__bound *greatest)
{
    const char *column = relation->column;
    char limit[WEIR_VALUE_ROOM];

    (void)snprintf(limit, sizeof limit, "%u", more + 1);
    *greatest = (weir__bound){0};
    weir__selection_free(&values->selection);
    values->selection = (weir__selection){0};
    weir__selection_start(&values->selection, relation, values->connection->dialect, true);
    weir__statement_add(&values->selection.statement, " WHERE %n %s ORDER BY %n DESC LIMIT %s",
                        column, condition, column, limit);

    weir_status status = first_value(context, values);
    if (status == WEIR_OK && !values->has_ended)
        *greatest = weir__bound_at(&values->value);
    return status;
}

/* Finds the newest value that is in the past in every time zone, since the zone of a time that is
 * held as text may not be known. */
static weir_status find_newest_past(weir_context *context, const weir__relation *relation,
                                    reading *values, weir__bound *newest)
{
    weir__bound past = weir__bound_at_second(time(NULL) - WESTMOST_SECONDS);
    char room[WEIR_VALUE_ROOM + 1], condition[2 * WEIR_VALUE_ROOM];

    (void)snprintf(condition, sizeof condition, "< '%s'", weir__bound_print(&past, room));
    weir_status status = find_greatest(context, relation, condition, 0, values, newest);
    if (!newest->is_text)
        *newest = (weir__bound){0};
    else if (weir__bound_is_below(&past, newest))
        newest->value = past.value;
    return status == WEIR_OK && !values->has_ended ? next_value(context, values) : status;
}

/* Reads the rest of the newest values, and finds the one below the lowest wide gap among them. If
 * they are all that the column has, its least may be a stray too, so zero follows them. */
static weir_status find_trusted(weir_context *context, weir__overlap overlap, reading *values,
                                weir__horizon_outlook *outlook)
{
    weir__bound above = outlook->trusted = outlook->newest;
    weir_status status = WEIR_OK;

    for (size_t count = 1; status == WEIR_OK && !values->has_ended; count++) {
        status = next_value(context, values);
        if (status != WEIR_OK || (values->has_ended && count > MOST_STRAYS))
            break;

        weir__bound here = values->has_ended ? (weir__bound){weir_value_integer(0), false}
                                             : weir__bound_at(&values->value);
        if (weir__bounds_are_apart(&here, &above, overlap))
            outlook->trusted = here;
        above = weir__bound_exists(&here) ? here : above;
    }
    return status;
}

static weir_status find_newest(weir_context *context, const weir__relation *relation,
                               weir__horizon_outlook_request request, reading *values,
                               weir__horizon_outlook *outlook)
{
    weir__bound *newest = &outlook->newest;
    weir_status status =
        request.is_timestamp
            ? find_greatest(context, relation, "<= CURRENT_TIMESTAMP", 0, values, newest)
            : find_greatest(context, relation, "IS NOT NULL", MOST_STRAYS, values, newest);

    if (status != WEIR_OK || values->has_ended)
        return status;
    if (!weir__bound_exists(newest) && !request.is_timestamp &&
        weir_value_has_bytes(&values->value) && values->value.size > 0)
        return refuse_value(context, relation, &values->value);
    status = find_trusted(context, request.overlap, values, outlook);

    weir__bound now = weir__bound_at_second(time(NULL));
    if (status == WEIR_OK && newest->is_text && weir__bound_is_below(&now, newest))
        status = find_newest_past(context, relation, values, newest);
    if (!weir__bound_exists(newest) || weir__bound_is_time(newest))
        outlook->trusted = *newest;
    return status;
}

weir_status weir__horizon_find_below(weir_context *context, const weir__relation *relation,
                                     double limit, weir__bound *greatest)
{
    char condition[DBL_MAX_10_EXP + WEIR_VALUE_ROOM];
    reading values = {0};
    weir_status status = connect_reading(context, relation, &values);

    /* A whole number lets the database use an index on a column of any type. */
    (void)snprintf(condition, sizeof condition, "< %.0f", limit);
    if (status == WEIR_OK)
        status = find_greatest(context, relation, condition, 0, &values, greatest);
    close_reading(&values);
    return status;
}

static bool add_transaction(void *bag, const weir_value *row, size_t width)
{
    weir__hash_bag_add(bag, weir__hash_values(0, row, width));
    return true;
}

/* The first call lists the open transactions, and later ones strike out those that have ended. */
static weir_db_result poll_transactions(weir__connection *connection, weir_buffer *list,
                                        bool is_first)
{
    weir__hash_bag open = {0};
    weir_db_result result = weir__ask(connection, connection->dialect->transactions_query, NULL, 0,
                                      add_transaction, &open);

    if (is_first && open.hashes.size > 0)
        weir_buffer_append(list, open.hashes.data, open.hashes.size);
    if (result == WEIR_DB_OK && (!weir__hash_bag_seal(&open) || list->failed))
        result = weir_db_no_memory(connection->link);

    uint64_t *hashes = (uint64_t *)list->data;
    size_t kept = 0;
    for (size_t i = 0; result == WEIR_DB_OK && i < list->size / sizeof *hashes; i++)
        if (weir__hash_bag_count(&open, hashes[i]) > 0)
            hashes[kept++] = hashes[i];
    list->size = kept * sizeof *hashes;
    weir__hash_bag_free(&open);
    return result;
}

static weir_db_result await_transactions(weir__connection *connection, unsigned wait_ms,
                                         weir_buffer *list)
{
    weir_db_result result = poll_transactions(connection, list, true);

    for (unsigned waited = 0; result == WEIR_DB_OK && list->size > 0 && waited < wait_ms;
         waited += POLL_MS) {
        result = weir__connection_pause(connection, POLL_MS);
        if (result == WEIR_DB_OK)
            result = poll_transactions(connection, list, false);
    }
    return result;
}

weir_status weir__horizon_outlook_take(weir_context *context, const weir__relation *relation,
                                       weir__horizon_outlook_request request,
                                       weir__horizon_outlook *outlook)
{
    reading values = {0};
    weir_status status = connect_reading(context, relation, &values);

    if (status == WEIR_OK)
        status = find_newest(context, relation, request, &values, outlook);
    if (status == WEIR_OK && request.wait_ms > 0 && weir__bound_exists(&outlook->newest) &&
        values.connection->dialect->transactions_query != NULL)
        status = weir__connection_status(
            context, values.connection,
            await_transactions(values.connection, request.wait_ms, &outlook->transactions));
    close_reading(&values);
    return status;
}

static weir_status read_in_order(weir_context *context, const weir__relation *relation,
                                 const weir__bound *floor, bool uncommitted, reading *values)
{
    weir_status status = connect_reading(context, relation, values);

    if (status != WEIR_OK)
        return status;
    weir__selection_start(&values->selection, relation, values->connection->dialect, true);
    weir__selection_end(&values->selection, relation, floor);
    if (uncommitted)
        status = weir__connection_status(
            context, values->connection,
            weir__execute(values->connection, values->connection->dialect->read_uncommitted));
    return status == WEIR_OK ? first_value(context, values) : status;
}

/* Moves past the values before `wanted`, and past one that equals it if there is one. */
static weir_status find_value(weir_context *context, reading *values, const weir__bound *wanted,
                              bool *found)
{
    weir_status status = WEIR_OK;

    *found = false;
    while (status == WEIR_OK && !values->has_ended && !*found) {
        weir__bound here = weir__bound_at(&values->value);
        if (weir__bound_is_below(wanted, &here))
            break;
        *found = weir__bound_exists(&here) && !weir__bound_is_below(&here, wanted);
        status = next_value(context, values);
    }
    return status;
}

weir_status weir__horizon_mind_uncommitted(weir_context *context, const weir__relation *relation,
                                           const weir__bound *floor, weir__bound *horizon)
{
    if (relation->address->driver->dialect->read_uncommitted == NULL ||
        !weir__bound_exists(horizon))
        return WEIR_OK;

    reading committed = {0}, all = {0};
    weir_status status = read_in_order(context, relation, floor, false, &committed);

    if (status == WEIR_OK)
        status = read_in_order(context, relation, floor, true, &all);
    while (status == WEIR_OK && !all.has_ended) {
        weir__bound value = weir__bound_at(&all.value);
        bool is_committed = true;

        if (weir__bound_exists(&value) && !weir__bound_is_below(&value, horizon))
            break;
        if (weir__bound_exists(&value))
            status = find_value(context, &committed, &value, &is_committed);
        if (!is_committed) {
            *horizon = value;
            break;
        }
        if (status == WEIR_OK)
            status = weir_context_stopped(context) ? WEIR_CANCELLED : next_value(context, &all);
    }
    close_reading(&all);
    close_reading(&committed);
    return status;
}
