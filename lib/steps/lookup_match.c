/* Finding a record's matches in a store, and joining it to them. */
#include "key.h"
#include "lookup.h"
#include "reshape.h"

#include <string.h>

enum { KEYS_AT_ONCE = 32, FEW_COLUMNS = 32 };

void weir__lookup_add_key(const weir__lookup *self, const weir_record *record, weir_buffer *key)
{
    for (size_t i = 0; i < self->key.count; i++) {
        weir_value value = weir__listed_value(&self->key.items[i], record);
        weir__key_add(key, i, &value);
    }
}

/* A value as the other side would have it: text as the store's type, and any other as its text. So
 * the decimal 4.50 and the text "4.50" find each other, though the key of the first is 4.5. */
static weir_value twin_of(weir_value value, weir_value_type stored, weir_buffer *scratch)
{
    weir_value_type type = stored == WEIR_NULL ? WEIR_TEXT : stored;

    if ((value.type == WEIR_TEXT) != (stored == WEIR_NULL))
        (void)weir_value_convert(&value, type == WEIR_INTEGER ? WEIR_DECIMAL : type, NULL, scratch,
                                 NULL);
    return value;
}

bool weir__lookup_make_twin(const weir__lookup *self, weir__lookup_worker *own,
                            const weir_record *record)
{
    own->twin.size = 0;
    for (size_t i = 0; i < self->key.count; i++) {
        weir_value twin = twin_of(weir__listed_value(&self->key.items[i], record),
                                  self->store->key_types[i], &own->scratch);
        weir__key_add(&own->twin, i, &twin);
    }
    return weir_buffer_reserve(&own->twin, 0) != NULL && !own->scratch.failed;
}

static weir_status plan(weir_context *context, void *arg, const weir_columns *old,
                        weir__layout *layout)
{
    const weir__lookup *self = arg;

    (void)context;
    for (size_t i = 0; i < self->take.count; i++) {
        const char *name = self->into[i].name;
        if (weir_columns_find(old, name) < 0) {
            layout->names[layout->count] = (weir_name){name, strlen(name)};
            layout->from[layout->count++] = -1;
        }
    }
    return WEIR_OK;
}

/* Columns that are added one by one each make a list of all the names so far. */
static weir_status make_room(weir_context *context, weir__lookup *self, weir_record *record)
{
    const weir__lookup_worker *own = weir_context_worker(context);

    return self->take.count <= FEW_COLUMNS
               ? WEIR_OK
               : weir__reshape_with(context, own->plans, self, plan, self->take.count, &record, 1);
}

/* A value is copied unless it is in memory that lasts. */
static weir_status set(weir_record *record, weir_column *column, weir_value value, bool lasts)
{
    return lasts ? weir_record_set(record, column, value)
                 : weir_record_set_copy(record, column, value);
}

static weir_status take_from_values(weir__lookup *self, weir__lookup_worker *own,
                                    weir_record *record, const char *packed, bool lasts)
{
    size_t count = self->store->kept->count;
    weir_value *values = (weir_value *)weir_buffer_reserve(&own->view, count * sizeof *values);
    weir_status status = WEIR_OK;

    if (values == NULL)
        return WEIR_NO_MEMORY;
    (void)weir_values_unpack(packed, values, count);
    for (size_t i = 0; status == WEIR_OK && i < self->take.count; i++)
        status = set(record, &self->into[i], values[self->places[i]], lasts);
    return status;
}

static weir_status take_from_record(weir__lookup *self, weir__lookup_worker *own,
                                    weir_record *record, const char *packed, bool lasts)
{
    const weir_record *stored = weir_spill_view(self->store->packer, packed, &own->view);
    weir_status status = stored != NULL ? WEIR_OK : WEIR_NO_MEMORY;

    for (size_t i = 0; status == WEIR_OK && i < self->take.count; i++) {
        weir_column *from = &self->take.items[i].from;
        const weir_value *found = weir_record_get(stored, from);
        weir_value value = found != NULL ? *found : (weir_value){0};

        if (found == NULL)
            weir_record_find_path(stored, from->name, &value, &own->scratch);
        if (own->scratch.failed)
            return WEIR_NO_MEMORY;
        status = set(record, &self->into[i], value, lasts && found != NULL);
    }
    return status;
}

static weir_status take(weir__lookup *self, weir__lookup_worker *own, weir_record *record,
                        const char *packed, bool lasts)
{
    return self->store->kept != NULL ? take_from_values(self, own, record, packed, lasts)
                                     : take_from_record(self, own, record, packed, lasts);
}

static weir_status join(weir_context *context, weir__lookup *self, weir_record *record,
                        weir__matches matches)
{
    const weir__memory_table *table = &self->store->table;
    weir__lookup_worker *own = weir_context_worker(context);
    bool lasts = !table->has_spilled;

    for (size_t i = 0; self->take_node == NULL && i < self->take.count; i++) {
        if (weir_record_has(record, &self->into[i])) {
            weir__lookup_refuse_clash(context, self, self->into[i].name);
            return weir_record_fail(context, record, "%s", weir_context_error(context)->message);
        }
    }

    weir_status status = make_room(context, self, record);
    if (status == WEIR_OK)
        status = take(self, own, record, matches.record, lasts);
    while (status == WEIR_OK && matches.next < matches.end) {
        weir_record *copy = weir_record_copy(context, record);
        status = copy != NULL ? weir__matches_advance(context, table, &own->cursor, &matches)
                              : WEIR_NO_MEMORY;
        if (status == WEIR_OK)
            status = take(self, own, copy, matches.record, lasts);
    }
    return status;
}

static weir_status miss(weir_context *context, weir__lookup *self, weir_record *record)
{
    if (self->missing == WEIR__MISSING_REJECT) {
        weir_error after;
        weir_error_set(&after, WEIR_NOT_FOUND, " is not in %s", self->from);
        return weir__key_reject(context, record, &self->key, "", after.message);
    }
    if (self->missing == WEIR__MISSING_DROP) {
        weir_record_drop(record);
        return WEIR_OK;
    }
    weir_status status = make_room(context, self, record);
    for (size_t i = 0; status == WEIR_OK && i < self->take.count; i++)
        if (!weir_record_has(record, &self->into[i]))
            status = weir_record_set(record, &self->into[i], (weir_value){0});
    return status;
}

weir_status weir__lookup_apply(weir_context *context, weir__lookup *self, weir_record *record,
                               weir__matches matches)
{
    return matches.record != NULL ? join(context, self, record, matches)
                                  : miss(context, self, record);
}

static weir_status search_one(weir_context *context, weir__lookup *self, weir__lookup_worker *own,
                              weir_record *record, weir__table_key key)
{
    const weir__memory_table *table = &self->store->table;
    const char *entry = NULL;
    weir_status status = weir__memory_table_find(context, table, &own->cursor, key, &entry);

    if (status == WEIR_OK && entry == NULL) {
        if (!weir__lookup_make_twin(self, own, record))
            return WEIR_NO_MEMORY;
        key = weir__table_key_of(own->twin.data, own->twin.size);
        status = weir__memory_table_find(context, table, &own->cursor, key, &entry);
    }
    if (status != WEIR_OK)
        return status;
    return entry != NULL ? join(context, self, record, weir__matches_of(entry))
                         : miss(context, self, record);
}

static bool make_keys(const weir__lookup *self, weir_record *const *records, size_t count,
                      weir_buffer *bytes, weir__table_key *keys)
{
    size_t starts[KEYS_AT_ONCE + 1] = {0};

    bytes->size = 0;
    for (size_t i = 0; i < count; i++) {
        weir__lookup_add_key(self, records[i], bytes);
        starts[i + 1] = bytes->size;
    }
    if (weir_buffer_reserve(bytes, 0) == NULL)
        return false;
    for (size_t i = 0; i < count; i++)
        keys[i] = weir__table_key_of(bytes->data + starts[i], starts[i + 1] - starts[i]);
    return true;
}

weir_status weir__lookup_search(weir_context *context, weir__lookup *self, weir_record **records,
                                size_t count)
{
    weir__lookup_worker *own = weir_context_worker(context);
    weir_status status = WEIR_OK;

    for (size_t at = 0; status == WEIR_OK && at < count; at += KEYS_AT_ONCE) {
        size_t some = count - at < KEYS_AT_ONCE ? count - at : KEYS_AT_ONCE;
        weir__table_key keys[KEYS_AT_ONCE];

        if (!make_keys(self, records + at, some, &own->keys, keys))
            return WEIR_NO_MEMORY;
        weir__memory_table_prefetch(&self->store->table, keys, some);
        for (size_t i = 0; status == WEIR_OK && i < some; i++)
            status = search_one(context, self, own, records[at + i], keys[i]);
    }
    return status;
}
