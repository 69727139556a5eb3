#include "upsert.h"

#include "sql/common/fingerprint.h"

#include <stdlib.h>
#include <string.h>

enum { KEYS_PER_LOOKUP = 32 };

/* A row of the batch. */
typedef struct candidate {
    uint64_t hash; /* of its key */
    const weir_value *values;
    bool is_present;
} candidate;

static void pick(weir_buffer *picks, size_t place)
{
    weir_buffer_append(picks, &place, sizeof place);
}

static void add_key_test(const weir__upsert *upsert, weir__statement *statement)
{
    for (size_t i = 0; i < upsert->key->count; i++)
        weir__statement_add(statement, " %s %n = %?", i == 0 ? "WHERE" : "AND",
                            upsert->key->names[i]);
}

static void write_lookup(weir__upsert *upsert, weir__statement *lookup, size_t count)
{
    lookup->dialect = upsert->connection->dialect;
    for (size_t i = 0; i < count; i++) {
        weir__statement_add(lookup, "%s (SELECT 1 FROM %t", i == 0 ? "SELECT" : ",", upsert->table);
        add_key_test(upsert, lookup);
        weir__statement_add(lookup, " LIMIT 1%s)", lookup->dialect->read_latest);
    }
}

static bool is_key(const weir__upsert *upsert, size_t place)
{
    for (size_t i = 0; i < upsert->key->count; i++) {
        if (upsert->key_places[i] == place)
            return true;
    }
    return false;
}

static void write_update(weir__upsert *upsert)
{
    weir__statement *update = &upsert->update;
    const weir_db_dialect *dialect = update->dialect;
    const char *separator = "SET";

    weir__statement_add(update, "%s %t", dialect->update, upsert->table);
    for (size_t i = 0; i < upsert->columns->count; i++) {
        if (is_key(upsert, i))
            continue;
        weir__statement_add(update, " %s %n = %?", separator, upsert->columns->names[i]);
        pick(&upsert->update_picks, i);
        separator = ",";
    }
    add_key_test(upsert, update);
    for (size_t i = 0; i < upsert->key->count; i++)
        pick(&upsert->update_picks, upsert->key_places[i]);
    if (dialect->differs == NULL)
        return;

    separator = " AND (";
    for (size_t i = 0; i < upsert->columns->count; i++) {
        weir_value_type type = upsert->columns->types[i].type;
        const char *name = upsert->columns->names[i];
        if (is_key(upsert, i))
            continue;
        weir__statement_add(update, "%s", separator);
        weir__statement_add(update,
                            type == WEIR_NULL || type == WEIR_JSON ? dialect->differs_untyped
                                                                   : dialect->differs,
                            name, name);
        pick(&upsert->update_picks, i);
        separator = " OR ";
    }
    weir__statement_add(update, ")");
}

weir_status weir__upsert_plan(weir_context *context, weir__upsert *upsert)
{
    upsert->key_places = calloc(upsert->key->count, sizeof(size_t));
    if (upsert->key_places == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < upsert->key->count; i++) {
        const char *name = upsert->key->names[i];
        ptrdiff_t place = weir__column_set_find(upsert->columns, (weir_name){name, strlen(name)});

        if (place < 0)
            return weir_context_fail(context, "no record has the key column \"%s\"", name);
        upsert->key_places[i] = (size_t)place;
    }

    write_lookup(upsert, &upsert->find_many, KEYS_PER_LOOKUP);
    write_lookup(upsert, &upsert->find_one, 1);
    upsert->update.dialect = upsert->connection->dialect;
    if (upsert->columns->count > upsert->key->count)
        write_update(upsert);
    return upsert->update_picks.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

/* Lists the values at `places`, or the first ones if that is NULL, of each row that is or is not
 * present. Returns how many rows those are. */
static size_t gather(weir__upsert *upsert, const candidate *rows, size_t count, bool present,
                     const size_t *places, size_t width)
{
    weir_value *out = (weir_value *)upsert->parameters.data;
    size_t found = 0;

    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < width && rows[row].is_present == present; i++)
            *out++ = rows[row].values[places == NULL ? i : places[i]];
        found += rows[row].is_present == present;
    }
    return found;
}

static bool read_presence(void *arg, const weir_value *answers, size_t width)
{
    candidate *rows = arg;

    for (size_t i = 0; i < width; i++)
        rows[i].is_present = answers[i].type != WEIR_NULL;
    return true;
}

static weir_db_result look_up(weir__upsert *upsert, candidate *rows, size_t count)
{
    weir_db_result result = WEIR_DB_OK;

    for (size_t done = 0, step; done < count && result == WEIR_DB_OK; done += step) {
        step = count - done >= KEYS_PER_LOOKUP ? KEYS_PER_LOOKUP : 1;
        gather(upsert, rows + done, step, false, upsert->key_places, upsert->key->count);
        result =
            weir__query(upsert->connection, step == 1 ? &upsert->find_one : &upsert->find_many,
                        (const weir_value *)upsert->parameters.data, read_presence, rows + done);
    }
    return result;
}

static int by_place(const void *a, const void *b)
{
    const candidate *x = a, *y = b;

    return (x->values > y->values) - (x->values < y->values);
}

static int by_hash(const void *a, const void *b)
{
    const candidate *x = a, *y = b;

    return x->hash != y->hash ? (x->hash > y->hash ? 1 : -1) : by_place(a, b);
}

static bool have_same_key(const weir__upsert *upsert, const candidate *a, const candidate *b)
{
    for (size_t i = 0; i < upsert->key->count; i++) {
        size_t place = upsert->key_places[i];
        int order;
        if (!weir_value_compare(&a->values[place], &b->values[place], &order) || order != 0)
            return false;
    }
    return true;
}

/* A new key that comes again will be present by then. If only the table's collation makes two keys
 * the same, the second is refused, and the batch is halved until they part. */
static void mark_repeats(const weir__upsert *upsert, candidate *rows, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < upsert->key->count; i++)
            rows[row].hash =
                weir__hash_values(rows[row].hash, &rows[row].values[upsert->key_places[i]], 1);
    }
    qsort(rows, count, sizeof *rows, by_hash);
    for (size_t i = 1; i < count; i++)
        rows[i].is_present |=
            rows[i].hash == rows[i - 1].hash && have_same_key(upsert, &rows[i - 1], &rows[i]);
    qsort(rows, count, sizeof *rows, by_place);
}

static weir_db_result insert_absent(weir__upsert *upsert, const candidate *rows, size_t count,
                                    uint64_t *inserted)
{
    size_t absent = gather(upsert, rows, count, false, NULL, upsert->columns->count);

    return weir__inserter_run(upsert->inserter, upsert->connection,
                              (const weir_value *)upsert->parameters.data, absent, inserted);
}

/* Before a row is rejected, it looks again: another transaction may have just added the key. */
static weir_db_result insert_alone(weir__upsert *upsert, candidate *row, uint64_t *inserted)
{
    weir__connection *connection = upsert->connection;
    weir_db_result result = weir__savepoint(connection);

    if (result != WEIR_DB_OK)
        return result;
    result = insert_absent(upsert, row, 1, inserted);
    weir_db_result ended = weir__savepoint_end(connection, result);
    if (ended != WEIR_DB_OK || result == WEIR_DB_OK)
        return ended;

    weir_error refusal = connection->link->error;
    *inserted = 0;
    result = look_up(upsert, row, 1);
    if (result != WEIR_DB_OK || row->is_present)
        return result;
    connection->link->error = refusal;
    return WEIR_DB_REFUSED;
}

static weir_db_result update_present(weir__upsert *upsert, const candidate *rows, size_t count,
                                     uint64_t *updated)
{
    weir__connection *connection = upsert->connection;
    size_t present = gather(upsert, rows, count, true, (const size_t *)upsert->update_picks.data,
                            upsert->update_picks.size / sizeof(size_t));

    connection->link->changed = 0;
    weir_db_result result = weir__queue(connection, &upsert->update,
                                        (const weir_value *)upsert->parameters.data, present);
    if (result == WEIR_DB_OK)
        result = weir__drain(connection);
    *updated = connection->link->changed;
    return result;
}

weir_db_result weir__upsert_apply(weir__upsert *upsert, const weir_value *values, size_t count,
                                  weir__effects *effects)
{
    weir__connection *connection = upsert->connection;
    const char *use_indexes = connection->dialect->use_indexes;
    candidate *rows = (candidate *)weir_buffer_reserve(&upsert->candidates, count * sizeof *rows);

    /* An update names each column at most twice. */
    if (rows == NULL || !weir_buffer_reserve(&upsert->parameters,
                                             2 * count * upsert->columns->count * sizeof *values))
        return weir_db_no_memory(connection->link);
    for (size_t i = 0; i < count; i++)
        rows[i] = (candidate){.values = values + i * upsert->columns->count};

    weir_db_result result =
        use_indexes == NULL ? WEIR_DB_OK : weir__execute(connection, use_indexes);
    if (result == WEIR_DB_OK)
        result = look_up(upsert, rows, count);
    if (result != WEIR_DB_OK)
        return result;
    mark_repeats(upsert, rows, count);
    result = count == 1 && !rows->is_present
                 ? insert_alone(upsert, rows, &effects->inserted)
                 : insert_absent(upsert, rows, count, &effects->inserted);
    if (result != WEIR_DB_OK || upsert->update_picks.size == 0)
        return result;
    return update_present(upsert, rows, count, &effects->updated);
}

void weir__upsert_free(weir__upsert *upsert)
{
    weir__statement_free(&upsert->find_many);
    weir__statement_free(&upsert->find_one);
    weir__statement_free(&upsert->update);
    weir_buffer_free(&upsert->update_picks);
    weir_buffer_free(&upsert->candidates);
    weir_buffer_free(&upsert->parameters);
    free(upsert->key_places);
}
