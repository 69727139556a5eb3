#include "sequences.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <weir/ranks.h>

/* It is empty if `low` is above `high`. */
typedef struct range {
    int64_t low, high;
} range;

static const range no_ids = {INT64_MAX, INT64_MIN};

typedef struct sequence {
    const char *name; /* as SQL */
    size_t ordinal;   /* of its column in a row */
    bool may_move, rises;
    range bounds; /* an id outside them can never be handed out */
    range seen;   /* since the last move */
} sequence;

static sequence *items_of(const weir__sequences *sequences, size_t *count)
{
    *count = sequences->list.size / sizeof(sequence);
    return (sequence *)sequences->list.data;
}

static void widen(range *ids, range more)
{
    ids->low = more.low < ids->low ? more.low : ids->low;
    ids->high = more.high > ids->high ? more.high : ids->high;
}

typedef struct search {
    weir__sequences *sequences;
    const weir__column_set *columns;
    weir_pool *pool;
} search;

static bool read_sequence(void *arg, const weir_value *row, size_t width)
{
    const search *job = arg;
    const char *column = weir__pool_value(job->pool, &row[0]);
    sequence found = {.name = weir__pool_value(job->pool, &row[1]),
                      .may_move = row[2].integer != 0,
                      .rises = row[3].integer != 0,
                      .bounds = {row[4].integer, row[5].integer},
                      .seen = no_ids};

    (void)width;
    if (column == NULL || found.name == NULL)
        return false;
    ptrdiff_t ordinal = weir__column_set_find(job->columns, (weir_name){column, strlen(column)});
    found.ordinal = (size_t)ordinal;
    if (ordinal >= 0)
        weir_buffer_append(&job->sequences->list, &found, sizeof found);
    return !job->sequences->list.failed;
}

weir_db_result weir__sequences_find(weir__sequences *sequences, weir__connection *connection,
                                    const weir__table_name *table, const weir__column_set *columns,
                                    weir_pool *pool)
{
    sequences->list.size = 0;
    sequences->width = columns->count;
    return weir__catalog_ask(connection, connection->dialect->sequences_query, table, read_sequence,
                             &(search){sequences, columns, pool});
}

void weir__sequences_watch(weir__sequences *sequences, const weir_value *values, size_t count)
{
    size_t sequence_count;
    sequence *items = items_of(sequences, &sequence_count);

    for (size_t i = 0; i < sequence_count; i++) {
        for (size_t row = 0; row < count; row++) {
            const weir_value *id = &values[row * sequences->width + items[i].ordinal];

            if (id->type == WEIR_INTEGER && id->integer >= items[i].bounds.low &&
                id->integer <= items[i].bounds.high)
                widen(&items[i].seen, (range){id->integer, id->integer});
        }
    }
}

weir_status weir__sequences_join(weir_context *context, weir__sequences *sequences)
{
    size_t count;
    sequence *items = items_of(sequences, &count);
    const weir_buffer *received;
    weir_buffer message = {0};

    if (weir_rank_count(context) == 1)
        return WEIR_OK;
    for (size_t i = 0; i < count; i++)
        weir_buffer_append(&message, &items[i].seen, sizeof(range));
    weir_status status = weir_ranks_gather(context, &message, &received);
    weir_buffer_free(&message);

    for (size_t rank = 0; rank < weir_rank_count(context) && status == WEIR_OK; rank++) {
        weir_buffer theirs = received[rank];

        for (size_t i = 0; i < count && theirs.size > 0; i++) {
            range seen;
            weir_message_take(&theirs, &seen, sizeof seen);
            widen(&items[i].seen, seen);
        }
    }
    return status;
}

static weir_db_result move(weir__connection *connection, const sequence *item, int64_t id)
{
    weir__statement statement = {.dialect = connection->dialect};
    char number[WEIR_VALUE_ROOM];

    snprintf(number, sizeof number, "%" PRId64, id);
    weir__statement_add(&statement, connection->dialect->move_sequence, item->name, number);
    return weir__execute_once(connection, &statement);
}

weir_db_result weir__sequences_move(weir_context *context, weir__sequences *sequences,
                                    weir__connection *connection)
{
    size_t count;
    sequence *items = items_of(sequences, &count);
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < count && result == WEIR_DB_OK; i++) {
        sequence *item = &items[i];

        if (item->seen.low > item->seen.high)
            continue;
        if (item->may_move)
            result = move(connection, item, item->rises ? item->seen.high : item->seen.low);
        else
            weir_context_note(context,
                              "this user may not update sequence %s, so it may hand out ids that "
                              "were loaded",
                              item->name);
        if (result == WEIR_DB_OK)
            item->seen = no_ids;
    }
    return result;
}

void weir__sequences_free(weir__sequences *sequences)
{
    weir_buffer_free(&sequences->list);
}
