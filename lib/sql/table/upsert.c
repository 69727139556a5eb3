#include "upsert.h"

#include "sql/common/fingerprint.h"

#include <stdlib.h>
#include <string.h>

enum { KEYS_PER_LOOKUP = 32 };

typedef enum presence { UNKNOWN, MISSING, PRESENT } presence;

/* A row of the batch. */
typedef struct candidate {
    const weir_value *values;
    uint64_t hash; /* of its key */
    size_t first;  /* the first row of the batch that has this key */
    presence presence;
    bool is_updated;
} candidate;

/* For each key: null if the table lacks it, 1 if it has it, and 2 if it spells it otherwise. */
static void write_lookup(weir__upsert *upsert, weir__statement *lookup, size_t count)
{
    const weir__destination *to = &upsert->inserter->to;
    const weir__column_set *key = upsert->key;
    /* A lock finds only rows that the policies let this user update. */
    const char *lock = to->traits.hides_rows ? to->dialect->lock_rows : to->dialect->read_latest;

    lookup->dialect = to->dialect;
    for (size_t row = 0; row < count; row++) {
        weir__statement_add(lookup, "%s (SELECT CASE WHEN 1 = 0", row == 0 ? "SELECT" : ",");
        for (size_t i = 0; i < key->count; i++) {
            if (!weir__is_collated(&key->types[i]))
                continue;
            weir__statement_add(lookup, " OR ");
            weir__statement_add(lookup, to->dialect->differs_exactly, key->names[i], key->names[i]);
            while (count == 1 && !upsert->find_picks.failed &&
                   upsert->find_picks.size / sizeof(size_t) < lookup->prepared.parameter_count)
                weir_buffer_append(&upsert->find_picks, &upsert->key_ordinals.items[i],
                                   sizeof(size_t));
        }
        weir__statement_add(lookup, " THEN 2 ELSE 1 END FROM %t", to->table);
        weir__add_key_test(lookup, to->columns, &upsert->key_ordinals);
        weir__statement_add(lookup, " LIMIT 1%s)", lock);
    }
}

weir_status weir__upsert_plan(weir_context *context, weir__upsert *upsert)
{
    const weir__destination *to = &upsert->inserter->to;
    size_t count = upsert->key->count, *ordinals = calloc(count, sizeof *ordinals);

    if (ordinals == NULL)
        return WEIR_NO_MEMORY;
    upsert->key_ordinals = (weir__ordinals){ordinals, count};
    for (size_t i = 0; i < count; i++) {
        const char *name = upsert->key->names[i];
        ptrdiff_t ordinal = weir__column_set_find(to->columns, (weir_name){name, strlen(name)});

        if (ordinal < 0)
            return weir_context_fail(context, "no record has the key column \"%s\"", name);
        ordinals[i] = (size_t)ordinal;
    }

    write_lookup(upsert, &upsert->find_many, KEYS_PER_LOOKUP);
    write_lookup(upsert, &upsert->find_one, 1);
    weir_buffer_append(&upsert->find_picks, ordinals, count * sizeof *ordinals);
    weir__updater_make(&upsert->updater, to, &upsert->key_ordinals);
    if (upsert->connection->driver->start_with_arrays != NULL)
        weir__upsert_arrays_make(&upsert->arrays, to, &upsert->key_ordinals);
    if (to->dialect->flags & WEIR_DB_JOINS_UPDATES)
        weir__upsert_join_make(&upsert->join, to, &upsert->key_ordinals);
    return upsert->find_picks.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

static bool have_same_key(const weir__upsert *upsert, const candidate *a, const candidate *b)
{
    if (a->hash != b->hash)
        return false;
    for (size_t i = 0; i < upsert->key_ordinals.count; i++) {
        size_t ordinal = upsert->key_ordinals.items[i];
        int order;
        if (!weir_value_compare(&a->values[ordinal], &b->values[ordinal], &order) || order != 0)
            return false;
    }
    return true;
}

/* If only the table's collation makes two new keys the same, the second is refused, and the batch
 * is halved until they part. Returns NULL if memory ran out. */
static candidate *list_candidates(weir__upsert *upsert, const weir_value *values, size_t count)
{
    size_t slot_count = 2 * count + 1;
    candidate *rows = (candidate *)weir_buffer_reserve(&upsert->candidates, count * sizeof *rows);
    /* A hash table of rows, counted from 1. */
    size_t *slots = (size_t *)weir_buffer_reserve(&upsert->slots, slot_count * sizeof *slots);

    if (rows == NULL || slots == NULL)
        return NULL;
    memset(slots, 0, slot_count * sizeof *slots);
    for (size_t i = 0; i < count; i++) {
        candidate *row = &rows[i];

        *row = (candidate){.values = values + i * upsert->inserter->to.columns->count};
        for (size_t part = 0; part < upsert->key_ordinals.count; part++)
            row->hash =
                weir__hash_values(row->hash, &row->values[upsert->key_ordinals.items[part]], 1);

        size_t slot = row->hash % slot_count;
        while (slots[slot] != 0 && !have_same_key(upsert, &rows[slots[slot] - 1], row))
            slot = (slot + 1) % slot_count;
        if (slots[slot] == 0)
            slots[slot] = i + 1;
        row->first = slots[slot] - 1;
    }
    return rows;
}

typedef struct lookup {
    weir__upsert *upsert;
    candidate *const *rows;
} lookup;

static bool read_presence(void *arg, const weir_value *answers, size_t width)
{
    const lookup *asked = arg;

    for (size_t i = 0; i < width; i++) {
        bool is_present = answers[i].type != WEIR_NULL;

        asked->rows[i]->presence = is_present ? PRESENT : MISSING;
        asked->upsert->found_other_spelling |= is_present && answers[i].integer == 2;
    }
    return true;
}

/* `count` is 1 or KEYS_PER_LOOKUP. */
static weir_db_result look_up(weir__upsert *upsert, candidate *const *rows, size_t count)
{
    const size_t *picks = (const size_t *)upsert->find_picks.data;
    size_t width = upsert->find_picks.size / sizeof *picks;
    weir_value *keys =
        (weir_value *)weir_buffer_reserve(&upsert->parameters, count * width * sizeof *keys);

    if (keys == NULL)
        return weir_db_no_memory(upsert->connection->link);
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < width; i++)
            keys[row * width + i] = rows[row]->values[picks[i]];
    }
    return weir__query(upsert->connection, count == 1 ? &upsert->find_one : &upsert->find_many,
                       keys, read_presence, &(lookup){upsert, rows});
}

/* Leaves `found_by_arrays` false if the keys must be looked up in the usual way. */
static weir_db_result look_up_by_arrays(weir__upsert *upsert, candidate *rows, size_t count)
{
    const weir_value **firsts =
        (const weir_value **)weir_buffer_reserve(&upsert->rows, count * sizeof(weir_value *));
    const char *answers = NULL;
    size_t first_count = 0;

    if (firsts == NULL)
        return weir_db_no_memory(upsert->connection->link);
    for (size_t i = 0; i < count; i++) {
        firsts[first_count] = rows[i].values;
        first_count += rows[i].first == i;
    }
    weir_db_result result =
        weir__upsert_arrays_suit(&upsert->arrays, upsert->connection, firsts, first_count)
            ? weir__upsert_arrays_find(&upsert->arrays, upsert->connection, firsts, first_count,
                                       &answers)
            : WEIR_DB_OK;

    upsert->found_by_arrays = result == WEIR_DB_OK && answers != NULL;
    for (size_t i = 0; i < count && upsert->found_by_arrays; i++) {
        if (rows[i].first != i)
            continue;
        rows[i].presence = *answers == WEIR__KEY_MISSING ? MISSING : PRESENT;
        upsert->found_other_spelling |= *answers++ == WEIR__KEY_SPELLED_OTHERWISE;
    }
    return result;
}

static weir_db_result look_up_all(weir__upsert *upsert, candidate *rows, size_t count)
{
    candidate *waiting[KEYS_PER_LOOKUP];
    size_t waiting_count = 0;
    weir_db_result result = look_up_by_arrays(upsert, rows, count);

    for (size_t i = 0; i < count && result == WEIR_DB_OK && !upsert->found_by_arrays; i++) {
        if (rows[i].first == i)
            waiting[waiting_count++] = &rows[i];
        if (waiting_count == KEYS_PER_LOOKUP) {
            result = look_up(upsert, waiting, waiting_count);
            waiting_count = 0;
        }
    }
    for (size_t i = 0; i < waiting_count && result == WEIR_DB_OK; i++)
        result = look_up(upsert, &waiting[i], 1);

    /* A new key that comes again will be present by then, unless a trigger sees to it. */
    for (size_t i = 0; i < count; i++) {
        if (rows[i].first != i &&
            (rows[rows[i].first].presence == PRESENT || !upsert->inserter->to.traits.has_triggers))
            rows[i].presence = PRESENT;
    }
    return result;
}

static weir_db_result insert_missing(weir__upsert *upsert, const candidate *rows, size_t count,
                                     uint64_t *inserted)
{
    size_t width = upsert->inserter->to.columns->count, missing = 0;
    weir_value *values =
        (weir_value *)weir_buffer_reserve(&upsert->parameters, count * width * sizeof *values);

    if (values == NULL)
        return weir_db_no_memory(upsert->connection->link);
    for (size_t i = 0; i < count; i++) {
        if (rows[i].presence == MISSING)
            memcpy(values + missing++ * width, rows[i].values, width * sizeof *values);
    }
    return weir__inserter_run(upsert->inserter, upsert->connection, values, missing, inserted);
}

/* Before a row is rejected, it looks again: another transaction may have just added the key. */
static weir_db_result insert_alone(weir__upsert *upsert, candidate *row, uint64_t *inserted)
{
    weir__connection *connection = upsert->connection;
    weir_db_result result = weir__savepoint(connection);

    if (result != WEIR_DB_OK)
        return result;
    result = insert_missing(upsert, row, 1, inserted);
    weir_db_result ended = weir__savepoint_end(connection, result);
    if (ended != WEIR_DB_OK || result == WEIR_DB_OK)
        return ended;

    weir_error refusal = connection->link->error;
    *inserted = 0;
    result = look_up(upsert, &row, 1);
    if (result != WEIR_DB_OK || row->presence == PRESENT)
        return result;
    connection->link->error = refusal;
    return WEIR_DB_REFUSED;
}

static bool is_full(const weir__upsert *upsert, const candidate *row)
{
    for (size_t i = 0; i < upsert->inserter->to.columns->count; i++) {
        if (weir__is_absent(&row->values[i]))
            return false;
    }
    return true;
}

/* Tries to update at once each full row that is the first with its key, and marks those rows. */
static weir_db_result update_at_once(weir__upsert *upsert, candidate *rows, size_t count,
                                     uint64_t *updated)
{
    const weir_value **values =
        (const weir_value **)weir_buffer_reserve(&upsert->rows, count * sizeof(weir_value *));
    bool is_done = upsert->found_by_arrays;
    size_t chosen = 0;

    if (values == NULL)
        return weir_db_no_memory(upsert->connection->link);
    if (!(upsert->found_by_arrays || upsert->join.is_usable) || upsert->found_other_spelling)
        return WEIR_DB_OK;
    for (size_t i = 0; i < count; i++) {
        rows[i].is_updated =
            rows[i].presence == PRESENT && rows[i].first == i && is_full(upsert, &rows[i]);
        values[chosen] = rows[i].values;
        chosen += rows[i].is_updated;
    }
    if (chosen == 0)
        return WEIR_DB_OK;

    weir_db_result result = upsert->found_by_arrays
                                ? weir__upsert_arrays_update(&upsert->arrays, upsert->connection,
                                                             values, chosen, updated)
                                : weir__upsert_join_update(&upsert->join, upsert->connection,
                                                           values, chosen, updated, &is_done);
    for (size_t i = 0; i < count; i++)
        rows[i].is_updated &= is_done;
    return result;
}

static weir_db_result update_present(weir__upsert *upsert, const candidate *rows, size_t count,
                                     size_t batch_size, uint64_t *updated)
{
    const weir_value **values =
        (const weir_value **)weir_buffer_reserve(&upsert->rows, count * sizeof(weir_value *));
    size_t *numbers = (size_t *)weir_buffer_reserve(&upsert->key_numbers, count * sizeof *numbers);
    weir__updates updates = {values, numbers, 0, batch_size, upsert->found_other_spelling};

    if (values == NULL || numbers == NULL)
        return weir_db_no_memory(upsert->connection->link);
    for (size_t i = 0; i < count; i++) {
        values[updates.count] = rows[i].values;
        numbers[updates.count] = rows[i].first;
        updates.count += rows[i].presence == PRESENT && !rows[i].is_updated;
    }
    return weir__updater_run(&upsert->updater, upsert->connection, updates, updated);
}

/* Inserts the missing ones among some rows of a batch, and then updates the others. */
static weir_db_result apply_together(weir__upsert *upsert, candidate *rows, size_t count,
                                     size_t batch_size, weir__effects *effects)
{
    weir_db_result result = batch_size == 1 && rows->presence == MISSING
                                ? insert_alone(upsert, rows, &effects->inserted)
                                : insert_missing(upsert, rows, count, &effects->inserted);

    if (result == WEIR_DB_OK)
        result = update_at_once(upsert, rows, count, &effects->updated);
    return result == WEIR_DB_OK ? update_present(upsert, rows, count, batch_size, &effects->updated)
                                : result;
}

static weir_db_result apply_in_order(weir__upsert *upsert, candidate *rows, size_t count,
                                     weir__effects *effects)
{
    weir_db_result result = WEIR_DB_OK;

    for (size_t first = 0, end = 1; first < count && result == WEIR_DB_OK; first = end++) {
        candidate *row = &rows[first];

        if (row->presence == UNKNOWN)
            result = look_up(upsert, &row, 1);
        while (end < count && rows[end].presence == row->presence)
            end++;
        if (result == WEIR_DB_OK)
            result = apply_together(upsert, row, end - first, count, effects);
    }
    return result;
}

weir_db_result weir__upsert_apply(weir__upsert *upsert, const weir_value *values, size_t count,
                                  weir__effects *effects)
{
    weir__connection *connection = upsert->connection;
    const char *use_indexes = connection->dialect->use_indexes;
    candidate *rows = list_candidates(upsert, values, count);

    if (rows == NULL)
        return weir_db_no_memory(connection->link);
    upsert->found_other_spelling = false;

    weir_db_result result =
        use_indexes == NULL ? WEIR_DB_OK : weir__execute(connection, use_indexes);
    if (result == WEIR_DB_OK)
        result = look_up_all(upsert, rows, count);
    if (result != WEIR_DB_OK)
        return result;
    return upsert->inserter->to.traits.has_triggers
               ? apply_in_order(upsert, rows, count, effects)
               : apply_together(upsert, rows, count, count, effects);
}

void weir__upsert_free(weir__upsert *upsert)
{
    weir__statement_free(&upsert->find_many);
    weir__statement_free(&upsert->find_one);
    weir__updater_free(&upsert->updater);
    weir__upsert_arrays_free(&upsert->arrays);
    weir__upsert_join_free(&upsert->join);
    weir_buffer_free(&upsert->find_picks);
    weir_buffer_free(&upsert->candidates);
    weir_buffer_free(&upsert->slots);
    weir_buffer_free(&upsert->parameters);
    weir_buffer_free(&upsert->rows);
    weir_buffer_free(&upsert->key_numbers);
    free(upsert->key_ordinals.items);
}
