/* A row is full unless it lacks a column that has a default. Full rows go in bulk. The others are
 * listed in an INSERT with DEFAULT in their gaps, or else each gets an INSERT of its own. */
#include "inserter.h"

enum {
    FEWEST_IN_BULK = 64, /* among other rows, fewer full ones are not worth their round trips */
    MOST_LISTED = 256,
};

/* A table's own conflict clauses would drop or replace rows in silence. */
void weir__start_change(weir__statement *statement, const weir__destination *to, const char *verb,
                        const char *overriding)
{
    if (to->traits.resolves_conflicts && to->traits.has_triggers)
        weir__statement_add(statement, "%s", to->dialect->spare_triggers);
    weir__statement_add(statement, "%s", to->traits.resolves_conflicts ? overriding : verb);
}

void weir__end_change(weir__statement *statement, const weir__destination *to)
{
    if (to->traits.is_view && to->dialect->count_in_view != NULL)
        weir__statement_add(statement, "%s", to->dialect->count_in_view);
}

static void start_insert(weir__statement *insert, const weir__destination *to)
{
    weir__start_change(insert, to, "INSERT", to->dialect->insert);
    weir__statement_add(insert, " INTO %t", to->table);
}

static void start_values(weir__statement *insert, const weir__destination *to)
{
    const char *keep_ids = to->dialect->keep_ids;

    weir__statement_add(insert, "%s VALUES ", keep_ids == NULL ? "" : keep_ids);
}

static void start_listing(weir__statement *insert, const weir__destination *to)
{
    start_insert(insert, to);
    weir__statement_add(insert, " (%c)", to->columns);
    start_values(insert, to);
}

static void write_single(const void *arg, weir__shape *shape)
{
    const weir__destination *to = arg;
    weir__statement *insert = &shape->statement;
    size_t named = 0, bound = 0;

    start_insert(insert, to);
    for (size_t i = 0; i < to->columns->count; i++) {
        if (shape->has[i])
            weir__statement_add(insert, named++ == 0 ? " (%n" : ",%n", to->columns->names[i]);
    }
    if (named == 0) {
        weir__statement_add(insert, " DEFAULT VALUES");
        weir__end_change(insert, to);
        return;
    }
    weir__statement_add(insert, ")");
    start_values(insert, to);
    for (size_t i = 0; i < to->columns->count; i++) {
        if (shape->has[i])
            weir__statement_add(insert, bound++ == 0 ? "(%?" : ",%?");
        weir__shape_pick(shape, i);
    }
    weir__statement_add(insert, ")");
    weir__end_change(insert, to);
}

void weir__inserter_make(weir__inserter *inserter, weir__destination to)
{
    size_t width = to.columns->count;

    *inserter = (weir__inserter){
        .to = to,
        .into.dialect = to.dialect,
        .many.dialect = to.dialect,
        .rows_in_many =
            to.traits.one_by_one ? 1 : weir__rows_per_statement(width, to.dialect->rows_per_insert),
        .singles = {.dialect = to.dialect,
                    .width = width,
                    .optional = to.has_default,
                    .write = write_single,
                    .arg = &inserter->to}};
    weir__statement_add(&inserter->into, "%t (%c)", to.table, to.columns);
    inserter->many.prepared.stored_in = inserter->rows_in_many == 1 ? to.columns->types : NULL;
    start_listing(&inserter->many, &to);
    weir__statement_add_rows(&inserter->many, inserter->rows_in_many, width);
    weir__end_change(&inserter->many, &to);
}

static bool wants_default(const weir__inserter *inserter, const weir_value *row, size_t ordinal)
{
    return inserter->to.has_default != NULL && inserter->to.has_default[ordinal] &&
           weir__is_absent(&row[ordinal]);
}

static weir_db_result send_listed(weir__inserter *inserter, weir__connection *connection,
                                  const weir_value *values, size_t count)
{
    size_t width = inserter->to.columns->count;
    weir__statement insert = {.dialect = inserter->to.dialect, .prepared.once = true};
    weir_value *parameters =
        (weir_value *)weir_buffer_reserve(&inserter->parameters, count * width * sizeof *values);

    if (parameters == NULL)
        return weir_db_no_memory(connection->link);
    start_listing(&insert, &inserter->to);
    for (size_t row = 0; row < count; row++, values += width) {
        for (size_t i = 0; i < width; i++) {
            bool is_gap = wants_default(inserter, values, i);

            parameters[insert.prepared.parameter_count] = values[i];
            weir__statement_add(&insert, i > 0 ? "," : row > 0 ? "),(" : "(");
            weir__statement_add(&insert, is_gap ? "DEFAULT" : "%?");
        }
    }
    weir__statement_add(&insert, ")");

    weir_db_result result = weir__queue(connection, &insert, parameters, 1);
    weir__statement_free(&insert);
    return result;
}

static weir_db_result send_singly(weir__inserter *inserter, weir__connection *connection,
                                  const weir_value *values, size_t count)
{
    const weir_value **rows = (const weir_value **)weir_buffer_reserve(
        &inserter->rows, (count + 1) * sizeof(weir_value *));

    if (rows == NULL)
        return weir_db_no_memory(connection->link);
    for (size_t i = 0; i < count; i++)
        rows[i] = values + i * inserter->to.columns->count;
    return weir__shapes_queue(&inserter->singles, connection, rows, count);
}

static weir_db_result send_sparse(weir__inserter *inserter, weir__connection *connection,
                                  const weir_value *values, size_t count)
{
    size_t width = inserter->to.columns->count, step = weir__rows_per_statement(width, MOST_LISTED);
    weir_db_result result = WEIR_DB_OK;

    if (inserter->to.traits.one_by_one || !(inserter->to.dialect->flags & WEIR_DB_LISTS_DEFAULT))
        return send_singly(inserter, connection, values, count);
    for (size_t done = 0; done < count && result == WEIR_DB_OK; done += step)
        result = send_listed(inserter, connection, values + done * width,
                             count - done < step ? count - done : step);
    return result;
}

static weir_db_result send_full(weir__inserter *inserter, weir__connection *connection,
                                const weir_value *values, size_t count)
{
    const weir__column_set *columns = inserter->to.columns;

    if (connection->driver->copy != NULL && !inserter->to.traits.one_by_one)
        return weir__copy(connection, &(weir_db_rows){inserter->into.text.data, columns->types,
                                                      columns->count, count, values});

    size_t rest = count % inserter->rows_in_many;
    weir_db_result result =
        weir__queue(connection, &inserter->many, values, count / inserter->rows_in_many);
    return result == WEIR_DB_OK
               ? send_sparse(inserter, connection, values + (count - rest) * columns->count, rest)
               : result;
}

/* How many of the first rows are full. */
static size_t count_full(const weir__inserter *inserter, const weir_value *values, size_t count)
{
    size_t width = inserter->to.columns->count;

    for (size_t row = 0; row < count && inserter->to.has_default != NULL; row++) {
        for (size_t i = 0; i < width; i++) {
            if (wants_default(inserter, values + row * width, i))
                return row;
        }
    }
    return count;
}

/* How many rows come before the next stretch that is worth sending in bulk. */
static size_t count_sparse(const weir__inserter *inserter, const weir_value *values, size_t count)
{
    size_t width = inserter->to.columns->count;

    for (size_t row = 0, full; row < count; row += full + 1) {
        full = count_full(inserter, values + row * width, count - row);
        if (full >= FEWEST_IN_BULK)
            return row;
    }
    return count;
}

weir_db_result weir__inserter_send(weir__inserter *inserter, weir__connection *connection,
                                   const weir_value *values, size_t count)
{
    size_t width = inserter->to.columns->count;
    weir_db_result result =
        inserter->into.text.failed ? weir_db_no_memory(connection->link) : WEIR_DB_OK;

    for (size_t done = 0, step; done < count && result == WEIR_DB_OK; done += step) {
        const weir_value *rest = values + done * width;

        step = count_full(inserter, rest, count - done);
        if (step >= FEWEST_IN_BULK || step == count - done) {
            result = send_full(inserter, connection, rest, step);
        } else {
            step = count_sparse(inserter, rest, count - done);
            result = send_sparse(inserter, connection, rest, step);
        }
        /* A driver must finish one way of sending before it starts another. */
        if (result == WEIR_DB_OK && done + step < count)
            result = weir__drain(connection);
    }
    return result;
}

weir_db_result weir__inserter_run(weir__inserter *inserter, weir__connection *connection,
                                  const weir_value *values, size_t count, uint64_t *inserted)
{
    connection->link->changed = 0;

    weir_db_result result = weir__inserter_send(inserter, connection, values, count);
    if (result == WEIR_DB_OK)
        result = weir__drain(connection);
    *inserted += connection->link->changed;
    return result;
}

void weir__inserter_free(weir__inserter *inserter)
{
    weir__statement_free(&inserter->into);
    weir__statement_free(&inserter->many);
    weir__shapes_free(&inserter->singles);
    weir_buffer_free(&inserter->rows);
    weir_buffer_free(&inserter->parameters);
}
