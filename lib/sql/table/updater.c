#include "updater.h"

#include <string.h>

enum {
    TESTS_IN_GROUP = 32, /* SQLite limits the depth of an expression to 1,000 */
    MOST_REPEATS = 32,   /* of a key, in updates that are simply run */
    TRIAL_PARTS = 8,
};

static void add_key_column(weir__statement *statement, size_t index, const char *name)
{
    weir__statement_add(statement, " %s %n = %?", index == 0 ? "WHERE" : "AND", name);
}

void weir__add_key_test(weir__statement *statement, const weir__column_set *columns,
                        const weir__ordinals *key)
{
    for (size_t i = 0; i < key->count; i++)
        add_key_column(statement, i, columns->names[key->items[i]]);
}

bool weir__is_key(const weir__ordinals *key, size_t ordinal)
{
    for (size_t i = 0; i < key->count; i++) {
        if (key->items[i] == ordinal)
            return true;
    }
    return false;
}

bool weir__is_collated(const weir_db_column *column)
{
    return column->type == WEIR_TEXT || column->type == WEIR_NULL;
}

bool weir__has_spellings(const weir_db_column *column)
{
    if (column->type == WEIR_DECIMAL)
        return column->scale == WEIR_DB_ANY_SCALE && !(column->traits & WEIR_DB_INEXACT);
    return column->type == WEIR_NULL || column->type == WEIR_TEXT || column->type == WEIR_JSON ||
           column->type == WEIR_FLOAT;
}

static bool is_set(const weir__updater *updater, const weir__shape *shape, bool sets_key,
                   size_t ordinal)
{
    if (weir__is_key(updater->key, ordinal))
        return sets_key && weir__has_spellings(&updater->to->columns->types[ordinal]);
    return shape->has[ordinal];
}

static void add_change_test(const weir__updater *updater, weir__shape *shape, bool sets_key)
{
    const weir__column_set *columns = updater->to->columns;
    const weir_db_dialect *dialect = updater->to->dialect;
    weir__statement *update = &shape->statement;

    for (size_t i = 0, tests = 0; i < columns->count; i++) {
        if (!is_set(updater, shape, sets_key, i))
            continue;
        weir__statement_add(update, tests == 0                    ? " AND (("
                                    : tests % TESTS_IN_GROUP == 0 ? ") OR ("
                                                                  : " OR ");
        if (shape->is_general) {
            weir__statement_add(update, "%? AND ");
            weir__shape_pick_presence(shape, i);
        }
        weir__statement_add(update,
                            weir__has_spellings(&columns->types[i]) ? dialect->differs_exactly
                                                                    : dialect->differs,
                            columns->names[i], columns->names[i]);
        weir__shape_pick(shape, i);
        tests++;
    }
    weir__statement_add(update, "))");
}

static void add_assignment(weir__shape *shape, size_t ordinal, const char *name)
{
    weir__statement_add(&shape->statement, "%n = ", name);
    if (shape->is_general) {
        weir__statement_add(&shape->statement, "CASE WHEN NOT %? THEN %n ELSE ", name);
        weir__shape_pick_presence(shape, ordinal);
    }
    weir__statement_add(&shape->statement, shape->is_general ? "%? END" : "%?");
    weir__shape_pick(shape, ordinal);
}

static void write_update(const weir__updater *updater, weir__shape *shape, bool sets_key)
{
    const weir__destination *to = updater->to;
    weir__statement *update = &shape->statement;
    size_t set = 0;

    for (size_t i = 0; i < to->columns->count; i++) {
        if (!is_set(updater, shape, sets_key, i))
            continue;
        if (set++ == 0) {
            weir__start_change(update, to, "UPDATE", to->dialect->update);
            weir__statement_add(update, " %t SET ", to->table);
        } else {
            weir__statement_add(update, ", ");
        }
        add_assignment(shape, i, to->columns->names[i]);
    }
    if (set == 0)
        return;
    for (size_t i = 0; i < updater->key->count; i++) {
        add_key_column(update, i, to->columns->names[updater->key->items[i]]);
        weir__shape_pick(shape, updater->key->items[i]);
    }
    if (to->dialect->differs != NULL)
        add_change_test(updater, shape, sets_key);
    weir__end_change(update, to);
}

static void write_keeping_key(const void *updater, weir__shape *shape)
{
    write_update(updater, shape, false);
}

static void write_setting_key(const void *updater, weir__shape *shape)
{
    write_update(updater, shape, true);
}

void weir__updater_make(weir__updater *updater, const weir__destination *to,
                        const weir__ordinals *key)
{
    size_t width = to->columns->count;
    /* A trigger can tell which columns a statement sets. */
    bool general = (to->dialect->flags & WEIR_DB_EXACT_CASE) && !to->traits.has_triggers;
    weir__shapes shapes = {
        .dialect = to->dialect, .width = width, .arg = updater, .may_generalize = general};

    *updater = (weir__updater){.to = to, .key = key, .keeping_key = shapes, .setting_key = shapes};
    updater->keeping_key.write = write_keeping_key;
    updater->setting_key.write = write_setting_key;
}

static weir_db_result run_each(weir__updater *updater, weir__connection *connection,
                               weir__updates updates, uint64_t *updated)
{
    connection->link->changed = 0;

    weir_db_result result =
        weir__shapes_queue(updates.sets_key ? &updater->setting_key : &updater->keeping_key,
                           connection, updates.rows, updates.count);
    if (result == WEIR_DB_OK)
        result = weir__drain(connection);
    *updated += connection->link->changed;
    return result;
}

/* Keys that repeat.
 *
 * Where each update leaves a version of its row that later ones must step over, the updates of one
 * key take quadratic time. Versions that were rolled back cost nothing. So such updates are tried
 * in parts under a savepoint, which shows what each changes and whether one is refused. They are
 * then rolled back, and one update for each key takes their place. */

/* A number for each key, which is zero for the keys of these updates. */
static size_t *clear_tallies(weir__updater *updater, weir__updates updates)
{
    size_t *tallies = (size_t *)updater->tallies.data;

    for (size_t i = 0; i < updates.count; i++)
        tallies[updates.key_numbers[i]] = 0;
    return tallies;
}

static bool repeats_often(weir__updater *updater, weir__updates updates)
{
    size_t *repeats = clear_tallies(updater, updates);

    for (size_t i = 0; i < updates.count; i++) {
        if (++repeats[updates.key_numbers[i]] > MOST_REPEATS)
            return true;
    }
    return false;
}

static weir_db_result run_merged(weir__updater *updater, weir__connection *connection,
                                 weir__updates updates)
{
    size_t width = updater->to->columns->count, count = 0;
    size_t *ordinals = clear_tallies(updater, updates);
    weir_value *cells =
        (weir_value *)weir_buffer_reserve(&updater->merged, updates.count * width * sizeof *cells);
    weir_value **merged = (weir_value **)weir_buffer_reserve(&updater->merged_rows,
                                                             updates.count * sizeof(weir_value *));

    if (cells == NULL || merged == NULL)
        return weir_db_no_memory(connection->link);
    for (size_t row = 0; row < updates.count; row++) {
        const weir_value *values = updates.rows[row];
        size_t *ordinal = &ordinals[updates.key_numbers[row]];

        if (*ordinal == 0) {
            merged[count] = memcpy(cells + count * width, values, width * sizeof *cells);
            *ordinal = ++count;
        }
        for (size_t i = 0; i < width; i++) {
            if (!weir__is_absent(&values[i]))
                merged[*ordinal - 1][i] = values[i];
        }
    }
    updates.rows = (const weir_value *const *)merged;
    updates.count = count;
    return run_each(updater, connection, updates, &(uint64_t){0});
}

static weir_db_result run_repeating(weir__updater *updater, weir__connection *connection,
                                    weir__updates updates, uint64_t *updated)
{
    if (!repeats_often(updater, updates))
        return run_each(updater, connection, updates, updated);

    size_t step =
        updates.count / TRIAL_PARTS > MOST_REPEATS ? updates.count / TRIAL_PARTS + 1 : MOST_REPEATS;
    weir_db_result result = weir__savepoint(connection);
    if (result != WEIR_DB_OK)
        return result;
    for (size_t done = 0; done < updates.count && result == WEIR_DB_OK; done += step) {
        weir__updates part = updates;

        part.rows += done;
        part.key_numbers += done;
        part.count = updates.count - done < step ? updates.count - done : step;
        result = run_repeating(updater, connection, part, updated);
    }

    weir_db_result undone =
        weir__savepoint_end(connection, result == WEIR_DB_OK ? WEIR_DB_REFUSED : result);
    if (undone != WEIR_DB_OK)
        return undone;
    return result == WEIR_DB_OK ? run_merged(updater, connection, updates) : result;
}

weir_db_result weir__updater_run(weir__updater *updater, weir__connection *connection,
                                 weir__updates updates, uint64_t *updated)
{
    /* A trigger must see every update. */
    if (!(updater->to->dialect->flags & WEIR_DB_KEEPS_VERSIONS) || updater->to->traits.has_triggers)
        return run_each(updater, connection, updates, updated);
    if (weir_buffer_reserve(&updater->tallies, updates.key_limit * sizeof(size_t)) == NULL)
        return weir_db_no_memory(connection->link);
    return run_repeating(updater, connection, updates, updated);
}

void weir__updater_free(weir__updater *updater)
{
    weir__shapes_free(&updater->keeping_key);
    weir__shapes_free(&updater->setting_key);
    weir_buffer_free(&updater->tallies);
    weir_buffer_free(&updater->merged);
    weir_buffer_free(&updater->merged_rows);
}
