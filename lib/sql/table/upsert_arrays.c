/* The SQL is PostgreSQL's. `t` is the table, and `u` has the rows, with a column cN for ordinal N.
 */
#include "upsert_arrays.h"

#include "updater.h"

#include <endian.h>
#include <string.h>

enum { FEWEST_ROWS = 16, MOST_COLUMNS = 800, MOST_BYTES = 64 << 20 };

/* Reading this many neighbours in an index costs about as much as one search of it. */
enum { IDS_PER_SEARCH = 4 };

/* A type that weir does not know goes as text, and is cast. Such a cast would cut a value to the
 * type's length, where an assignment refuses it. The catalog adds an example to money's name. */
static bool can_be_cast(const weir_db_column *column)
{
    return column->type != WEIR_NULL ||
           (strchr(column->declared, '(') == NULL && strstr(column->declared, "money") == NULL &&
            strstr(column->declared, "char") == NULL);
}

static bool may_use_arrays(const weir__destination *to)
{
    const weir__table_traits *traits = &to->traits;
    bool may = !traits->is_view && !traits->has_triggers && !traits->hides_rows &&
               !traits->one_by_one && to->columns->count <= MOST_COLUMNS;

    for (size_t i = 0; may && i < to->columns->count; i++)
        may = can_be_cast(&to->columns->types[i]);
    return may;
}

/* Where the database counts bytes, text that weir finds short enough could be cut likewise. */
static const char *type_for_cast(const weir_db_column *column)
{
    if (column->type != WEIR_TEXT || strchr(column->declared, '(') == NULL)
        return column->declared;
    return strstr(column->declared, "varying") != NULL ? "varchar" : "bpchar";
}

/* With `ordinals` NULL, it takes every column. Functions in a select list run side by side. */
static void add_rows(weir__statement *sql, const weir__column_set *columns,
                     const weir__ordinals *ordinals)
{
    for (size_t i = 0; i < (ordinals == NULL ? columns->count : ordinals->count); i++) {
        size_t ordinal = ordinals == NULL ? i : ordinals->items[i];
        const weir_db_column *column = &columns->types[ordinal];

        weir__statement_add(sql, i == 0 ? "(SELECT " : ", ");
        weir__statement_add(sql,
                            column->type == WEIR_NULL ? "unnest(%?::text[])::%s AS c%d"
                                                      : "unnest(%?::%s[]) AS c%d",
                            type_for_cast(column), (int)ordinal);
    }
    weir__statement_add(sql, ") u");
}

/* Comparing text is exact for any type, but printing a decimal is slow. */
static void add_difference(weir__statement *sql, const weir__column_set *columns, size_t ordinal)
{
    const char *name = columns->names[ordinal];
    const weir_db_column *column = &columns->types[ordinal];
    bool by_text = weir__has_spellings(column) && column->type != WEIR_DECIMAL;

    weir__statement_add(sql,
                        by_text ? " OR t.%n::text COLLATE \"C\" IS DISTINCT FROM u.c%d::text"
                                : " OR t.%n IS DISTINCT FROM u.c%d",
                        name, (int)ordinal);
    if (weir__has_spellings(column) && !by_text)
        weir__statement_add(sql, " OR scale(t.%n) <> scale(u.c%d)", name, (int)ordinal);
}

/* The answer is null if two keys are the same. Integers have one spelling, so weir has seen that.
 * To count the keys, PostgreSQL 16 sorts the rows, so their order must be asked for. */
static void write_find(weir__upsert_arrays *self)
{
    const weir__column_set *columns = self->to->columns;
    const weir__ordinals *key = self->key;
    weir__statement *sql = &self->find;
    bool all_integers = true;

    weir__statement_add(sql, "SELECT string_agg(coalesce((SELECT CASE WHEN false");
    for (size_t i = 0; i < key->count; i++) {
        all_integers &= columns->types[key->items[i]].type == WEIR_INTEGER;
        if (weir__is_collated(&columns->types[key->items[i]]))
            add_difference(sql, columns, key->items[i]);
    }
    weir__statement_add(sql, " THEN '2' ELSE '1' END FROM %t t", self->to->table);
    for (size_t i = 0; i < key->count; i++)
        weir__statement_add(sql, " %s t.%n = u.c%d", i == 0 ? "WHERE" : "AND",
                            columns->names[key->items[i]], (int)key->items[i]);
    weir__statement_add(sql, " LIMIT 1), '0'), '' ORDER BY u.n)"
                             " FROM (SELECT *, row_number() OVER () AS n FROM ");
    add_rows(sql, columns, key);
    weir__statement_add(sql, ") u");
    for (size_t i = 0; i < key->count && !all_integers; i++)
        weir__statement_add(sql, "%su.c%d%s", i == 0 ? " HAVING count(DISTINCT (" : ", ",
                            (int)key->items[i], i + 1 == key->count ? ")) = count(*)" : "");
}

static void write_find_in_range(weir__upsert_arrays *self)
{
    const weir__column_set *columns = self->to->columns;
    size_t ordinal = self->key->items[0];

    if (self->key->count == 1 && columns->types[ordinal].type == WEIR_INTEGER)
        weir__statement_add(&self->find_in_range,
                            "SELECT string_agg(int8send(%n), '') FROM %t"
                            " WHERE %n BETWEEN %?::bigint AND %?::bigint",
                            columns->names[ordinal], self->to->table, columns->names[ordinal]);
}

/* It stays empty if the key is all that there is. With a plain `=`, a plan that was made while the
 * table was small could read all of it for each batch. ANY allows only a search of the index. */
static void write_update(weir__upsert_arrays *self)
{
    const weir__column_set *columns = self->to->columns;
    const weir__ordinals *key = self->key;
    weir__statement *sql = &self->update;

    for (size_t i = 0; i < columns->count; i++) {
        if (weir__is_key(key, i))
            continue;
        weir__statement_add(sql, sql->text.size == 0 ? "UPDATE %t t SET" : ",", self->to->table);
        weir__statement_add(sql, " %n = u.c%d", columns->names[i], (int)i);
    }
    if (sql->text.size == 0)
        return;
    weir__statement_add(sql, " FROM ");
    add_rows(sql, columns, NULL);
    for (size_t i = 0; i < key->count; i++)
        weir__statement_add(sql, " %s t.%n = ANY (ARRAY[u.c%d])", i == 0 ? "WHERE" : "AND",
                            columns->names[key->items[i]], (int)key->items[i]);
    weir__statement_add(sql, " AND (false");
    for (size_t i = 0; i < columns->count; i++) {
        if (!weir__is_key(key, i))
            add_difference(sql, columns, i);
    }
    weir__statement_add(sql, ")");
}

void weir__upsert_arrays_make(weir__upsert_arrays *self, const weir__destination *to,
                              const weir__ordinals *key)
{
    *self = (weir__upsert_arrays){.to = to,
                                  .key = key,
                                  .find.dialect = to->dialect,
                                  .find_in_range.dialect = to->dialect,
                                  .update.dialect = to->dialect};
    /* ANY would search an array's elements. */
    for (size_t i = 0; i < key->count; i++) {
        if (strchr(to->columns->types[key->items[i]].declared, '[') != NULL)
            return;
    }
    if (!may_use_arrays(to))
        return;
    write_find(self);
    write_find_in_range(self);
    write_update(self);
}

bool weir__upsert_arrays_suit(const weir__upsert_arrays *self, const weir__connection *connection,
                              const weir_value *const *rows, size_t count)
{
    size_t size = 0;

    if (connection->driver->start_with_arrays == NULL || self->find.text.size == 0 ||
        count < FEWEST_ROWS)
        return false;
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < self->to->columns->count; i++)
            size += weir_value_has_bytes(&rows[row][i]) ? rows[row][i].size : 0;
    }
    return size <= MOST_BYTES;
}

static bool read_answer(void *answer, const weir_value *row, size_t width)
{
    (void)width;
    if (row->type != WEIR_NULL)
        weir_buffer_append(answer, row->text, row->size);
    return !((weir_buffer *)answer)->failed;
}

static weir_db_result run(weir__upsert_arrays *self, weir__connection *connection,
                          weir__statement *statement, const weir_value *const *rows, size_t count)
{
    size_t width = statement->prepared.parameter_count;
    weir_db_array *arrays =
        (weir_db_array *)weir_buffer_reserve(&self->arrays, width * sizeof *arrays);

    if (arrays == NULL)
        return weir_db_no_memory(connection->link);
    for (size_t i = 0; i < width; i++) {
        size_t ordinal = statement == &self->find ? self->key->items[i] : i;
        arrays[i] = (weir_db_array){&self->to->columns->types[ordinal], rows, count, ordinal};
    }
    self->answer.size = 0;
    return weir__query_with_arrays(connection, statement, arrays, read_answer, &self->answer);
}

/* Whether the keys are ids that lie close together, as those of a sorted extract do. */
static bool find_range(const weir__upsert_arrays *self, const weir_value *const *rows, size_t count,
                       int64_t *least, int64_t *most)
{
    *least = INT64_MAX;
    *most = INT64_MIN;
    if (self->find_in_range.text.size == 0)
        return false;
    for (size_t row = 0; row < count; row++) {
        const weir_value *id = &rows[row][self->key->items[0]];

        if (id->type != WEIR_INTEGER)
            return false;
        *least = id->integer < *least ? id->integer : *least;
        *most = id->integer > *most ? id->integer : *most;
    }
    return (uint64_t)*most - (uint64_t)*least < count * IDS_PER_SEARCH;
}

static weir_db_result find_in_range(weir__upsert_arrays *self, weir__connection *connection,
                                    const weir_value *const *rows, size_t count, int64_t least,
                                    int64_t most)
{
    const weir_value ends[] = {weir_value_integer(least), weir_value_integer(most)};
    size_t span = (size_t)(most - least) + 1;

    self->ids.size = self->answer.size = 0;
    weir_db_result result =
        weir__query(connection, &self->find_in_range, ends, read_answer, &self->ids);
    if (result != WEIR_DB_OK)
        return result;
    /* An answer for each row is followed by one for each id in the range. */
    char *by_row = weir_buffer_reserve(&self->answer, count + span);
    if (by_row == NULL)
        return weir_db_no_memory(connection->link);

    char *by_id = memset(by_row + count, WEIR__KEY_MISSING, span);
    for (size_t at = 0; at + sizeof(uint64_t) <= self->ids.size; at += sizeof(uint64_t)) {
        uint64_t id;
        memcpy(&id, self->ids.data + at, sizeof id);
        if (be64toh(id) - (uint64_t)least < span)
            by_id[be64toh(id) - (uint64_t)least] = WEIR__KEY_PRESENT;
    }
    for (size_t row = 0; row < count; row++)
        by_row[row] = by_id[rows[row][self->key->items[0]].integer - least];
    self->answer.size = count;
    return WEIR_DB_OK;
}

weir_db_result weir__upsert_arrays_find(weir__upsert_arrays *self, weir__connection *connection,
                                        const weir_value *const *rows, size_t count,
                                        const char **answers)
{
    int64_t least, most;
    weir_db_result result = find_range(self, rows, count, &least, &most)
                                ? find_in_range(self, connection, rows, count, least, most)
                                : run(self, connection, &self->find, rows, count);

    *answers = self->answer.size == count ? self->answer.data : NULL;
    return result;
}

weir_db_result weir__upsert_arrays_update(weir__upsert_arrays *self, weir__connection *connection,
                                          const weir_value *const *rows, size_t count,
                                          uint64_t *updated)
{
    if (self->update.text.size == 0 && !self->update.text.failed)
        return WEIR_DB_OK;
    connection->link->changed = 0;

    weir_db_result result = run(self, connection, &self->update, rows, count);
    *updated += connection->link->changed;
    return result;
}

void weir__upsert_arrays_free(weir__upsert_arrays *self)
{
    weir__statement_free(&self->find);
    weir__statement_free(&self->find_in_range);
    weir__statement_free(&self->update);
    weir_buffer_free(&self->ids);
    weir_buffer_free(&self->arrays);
    weir_buffer_free(&self->answer);
}
