#include "shapes.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { MAX_KEPT = 256, MAX_KEPT_COLUMNS = 16384 };

typedef struct pick {
    size_t ordinal;
    bool presence;
} pick;

static void add_picks(weir__shape *shape, pick next)
{
    size_t wanted = shape->statement.prepared.parameter_count * sizeof next;

    while (shape->picks.size < wanted && !shape->picks.failed)
        weir_buffer_append(&shape->picks, &next, sizeof next);
}

void weir__shape_pick(weir__shape *shape, size_t ordinal)
{
    add_picks(shape, (pick){ordinal, false});
}

void weir__shape_pick_presence(weir__shape *shape, size_t ordinal)
{
    add_picks(shape, (pick){ordinal, true});
}

static bool has(const weir__shapes *shapes, const weir_value *row, size_t ordinal)
{
    return !weir__is_absent(&row[ordinal]) ||
           (shapes->optional != NULL && !shapes->optional[ordinal]);
}

static bool is_of_shape(const weir__shapes *shapes, const weir_value *row, const weir__shape *shape)
{
    for (size_t i = 0; i < shapes->width; i++) {
        if (has(shapes, row, i) != shape->has[i])
            return false;
    }
    return true;
}

static void free_shape(weir__shape *shape)
{
    weir__statement_free(&shape->statement);
    weir_buffer_free(&shape->picks);
    free(shape);
}

static weir__shape *find_kept(const weir__shapes *shapes, const weir__shape *wanted)
{
    weir__shape *const *kept = (weir__shape *const *)shapes->kept.data;

    for (size_t i = 0; i < shapes->kept.size / sizeof(weir__shape *); i++) {
        if (kept[i]->hash == wanted->hash && memcmp(kept[i]->has, wanted->has, shapes->width) == 0)
            return kept[i];
    }
    return NULL;
}

static bool is_full(const weir__shapes *shapes)
{
    return shapes->kept.size == MAX_KEPT * sizeof(weir__shape *) ||
           shapes->kept_size >= MAX_KEPT_COLUMNS;
}

static bool keep(weir__shapes *shapes, weir__shape *shape)
{
    if (is_full(shapes))
        return false;
    weir_buffer_append(&shapes->kept, &shape, sizeof(weir__shape *));
    shapes->kept_size += shapes->width;
    return !shapes->kept.failed;
}

/* The caller frees it if its statement is to be used once. NULL if memory ran out. */
static weir__shape *shape_of(weir__shapes *shapes, const weir_value *row)
{
    weir__shape *shape = calloc(1, sizeof *shape + shapes->width);

    if (shape == NULL)
        return NULL;
    for (size_t i = 0; i < shapes->width; i++)
        shape->has[i] = has(shapes, row, i);
    shape->hash = XXH3_64bits(shape->has, shapes->width);

    weir__shape *known = find_kept(shapes, shape);
    if (known != NULL || shapes->general != NULL) {
        free(shape);
        return known != NULL ? known : shapes->general;
    }
    if (is_full(shapes) && shapes->may_generalize) {
        memset(shape->has, true, shapes->width);
        shape->is_general = true;
        shapes->general = shape;
    }
    shape->statement.dialect = shapes->dialect;
    shapes->write(shapes->arg, shape);
    shape->statement.prepared.once = !shape->is_general && !keep(shapes, shape);
    return shape;
}

static weir_db_result queue_alike(weir__shapes *shapes, weir__connection *connection,
                                  weir__shape *shape, const weir_value *const *rows, size_t count)
{
    const pick *picks = (const pick *)shape->picks.data;
    size_t width = shape->picks.size / sizeof *picks;
    weir_value *parameters = (weir_value *)weir_buffer_reserve(
        &shapes->parameters, (count * width + 1) * sizeof *parameters);

    if (parameters == NULL || shape->picks.failed || shape->statement.text.failed)
        return weir_db_no_memory(connection->link);
    if (shape->statement.text.size == 0)
        return WEIR_DB_OK;
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < width; i++)
            parameters[row * width + i] =
                picks[i].presence ? weir_value_boolean(has(shapes, rows[row], picks[i].ordinal))
                                  : rows[row][picks[i].ordinal];
    }
    return weir__queue(connection, &shape->statement, parameters, count);
}

weir_db_result weir__shapes_queue(weir__shapes *shapes, weir__connection *connection,
                                  const weir_value *const *rows, size_t count)
{
    weir_db_result result = WEIR_DB_OK;

    for (size_t first = 0, end = 1; first < count && result == WEIR_DB_OK; first = end++) {
        weir__shape *shape = shape_of(shapes, rows[first]);

        if (shape == NULL)
            return weir_db_no_memory(connection->link);
        while (end < count && is_of_shape(shapes, rows[end], shape))
            end++;
        result = queue_alike(shapes, connection, shape, rows + first, end - first);
        if (shape->statement.prepared.once)
            free_shape(shape);
    }
    return result;
}

void weir__shapes_free(weir__shapes *shapes)
{
    weir__shape **kept = (weir__shape **)shapes->kept.data;

    for (size_t i = 0; i < shapes->kept.size / sizeof(weir__shape *); i++)
        free_shape(kept[i]);
    if (shapes->general != NULL)
        free_shape(shapes->general);
    weir_buffer_free(&shapes->kept);
    weir_buffer_free(&shapes->parameters);
}
