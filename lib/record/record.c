/* Reading, changing and copying one record. */
#include "block.h"

#include <stdlib.h>
#include <string.h>

enum { STACK_COLUMNS = 64 };

weir_origin weir_record_origin(const weir_record *record)
{
    const weir__record *whole = weir__record_of(record);
    const weir__block *block = whole->block;

    if (block == NULL)
        return ((const weir__kept_record *)record)->origin;

    const char *const *files = (const char *const *)block->files.data;
    const char *own = whole->index < block->files.size / sizeof *files ? files[whole->index] : NULL;
    return (weir_origin){.file = own != NULL ? own : block->public.file,
                         .line = whole->line,
                         .number = block->first_number + whole->index,
                         .raw = whole->raw,
                         .raw_size = whole->raw_size};
}

/* The memory is one word, the list's id above the index plus one, so that threads which share it
 * can only ever see a pair that belongs together. */
static ptrdiff_t find(const weir_columns *columns, weir_column *column)
{
    uint64_t last = __atomic_load_n(&column->last_found, __ATOMIC_RELAXED);

    if (last >> 32 == columns->id && columns->id != 0)
        return (ptrdiff_t)(uint32_t)last - 1;

    ptrdiff_t index = weir_columns_find(columns, column->name);
    __atomic_store_n(&column->last_found, (uint64_t)columns->id << 32 | (uint32_t)(index + 1),
                     __ATOMIC_RELAXED);
    return index;
}

weir_value *weir_record_get(const weir_record *record, weir_column *column)
{
    ptrdiff_t index = find(record->columns, column);

    if (index >= 0)
        return &record->values[index];
    return strchr(column->name, '.') != NULL ? weir__record_get_path(record, column->name) : NULL;
}

bool weir_record_has(const weir_record *record, weir_column *column)
{
    return find(record->columns, column) >= 0;
}

void *weir_record_alloc(const weir_record *record, size_t size)
{
    return weir__arena_take(&weir__record_of(record)->block->arena, size);
}

weir_status weir_record_adopt(const weir_record *record, weir_value *value)
{
    if (!weir_value_has_bytes(value))
        return WEIR_OK;

    char *bytes = weir_record_alloc(record, value->size);
    if (bytes == NULL)
        return WEIR_NO_MEMORY;
    value->text = value->size == 0 ? bytes : memcpy(bytes, value->text, value->size);
    return WEIR_OK;
}

const weir_columns *weir_record_columns(const weir_record *record, const weir_name *names,
                                        size_t count)
{
    return weir_block_columns(&weir__record_of(record)->block->public, names, count);
}

static const weir_columns *columns_with(const weir_record *record, const char *name)
{
    const weir_columns *columns = record->columns;
    const weir_columns *wider = weir__columns_recall_wider(columns, name);

    if (wider != NULL)
        return wider;
    if (columns->id == 0 && columns->count > 0)
        return weir__columns_extend(columns, name, &weir__record_of(record)->block->arena);

    weir_name *names = malloc((columns->count + 1) * sizeof *names);
    if (names == NULL)
        return NULL;
    for (size_t i = 0; i < columns->count; i++)
        names[i] = columns->names[i];
    names[columns->count] = (weir_name){name, strlen(name)};
    wider = weir_record_columns(record, names, columns->count + 1);
    free(names);
    if (wider != NULL)
        weir__columns_remember_wider(columns, wider);
    return wider;
}

static weir_status add_column(weir_record *record, const char *name, weir_value value)
{
    weir__record *whole = weir__record_of(record);
    const weir_columns *wider = columns_with(record, name);
    size_t count = record->columns->count;

    if (wider == NULL)
        return WEIR_NO_MEMORY;
    if (count == whole->capacity) {
        size_t capacity = count + count / 2 + 2;
        weir_value *values = weir_record_alloc(record, capacity * sizeof *values);
        if (values == NULL)
            return WEIR_NO_MEMORY;
        record->values = memcpy(values, record->values, count * sizeof *values);
        whole->capacity = (uint32_t)capacity;
    }
    record->values[count] = value;
    record->columns = wider;
    return WEIR_OK;
}

weir_status weir_record_set(weir_record *record, weir_column *column, weir_value value)
{
    ptrdiff_t index = find(record->columns, column);

    if (index < 0)
        return add_column(record, column->name, value);
    record->values[index] = value;
    return WEIR_OK;
}

weir_status weir_record_set_copy(weir_record *record, weir_column *column, weir_value value)
{
    weir_status status = weir_record_adopt(record, &value);

    return status == WEIR_OK ? weir_record_set(record, column, value) : status;
}

weir_status weir__records_set_copies(weir_record *const *records, size_t count, weir_column *column,
                                     const weir_value *values)
{
    /* What became of the last record will do for the next with the same columns. */
    const weir_columns *before = weir__no_columns, *after = before;
    weir_status status = WEIR_OK;
    size_t index = SIZE_MAX;

    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        weir_record *record = records[i];
        if (index < weir__record_of(record)->capacity && record->columns == before) {
            record->columns = after;
            record->values[index] = values[i];
            if (weir_value_has_bytes(&values[i]))
                status = weir_record_adopt(record, &record->values[index]);
            continue;
        }
        ptrdiff_t found = find(record->columns, column);
        index = found >= 0 ? (size_t)found : record->columns->count;
        before = record->columns;
        status = weir_record_set_copy(record, column, values[i]);
        after = record->columns;
        if (after->id == 0)
            index = SIZE_MAX; /* that list lasts only as long as the record's block */
    }
    return status;
}

weir_status weir_record_reshape(weir_record *record, const weir_columns *columns,
                                const ptrdiff_t *from)
{
    static const weir_value null;
    weir__record *whole = weir__record_of(record);
    const weir_value *old = record->values;
    size_t count = columns->count;
    weir_value few[STACK_COLUMNS];
    bool in_place = count <= whole->capacity && count <= STACK_COLUMNS;
    weir_value *values = in_place ? few : weir_record_alloc(record, count * sizeof *values);

    if (values == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        values[i] = *(from != NULL && from[i] >= 0 ? &old[from[i]] : &null);
    if (in_place) {
        memcpy(record->values, few, count * sizeof *few);
    } else {
        record->values = values;
        whole->capacity = (uint32_t)count;
    }
    record->columns = columns;
    return WEIR_OK;
}

weir_status weir_records_reshape(weir_record *const *records, size_t count,
                                 const weir_columns *columns, const ptrdiff_t *from)
{
    size_t width = columns->count, unmoved = 0;
    bool leftwards = from != NULL;
    weir_status status = WEIR_OK;

    for (size_t at = 0; leftwards && at < width; at++) {
        leftwards = from[at] >= (ptrdiff_t)at;
        unmoved += unmoved == at && from[at] == (ptrdiff_t)at;
    }
    for (size_t i = 0; !leftwards && i < count && status == WEIR_OK; i++)
        status = weir_record_reshape(records[i], columns, from);
    /* If values only move left, none is overwritten before it has moved. */
    for (size_t i = 0; leftwards && i < count; i++) {
        weir_value *values = records[i]->values;
        for (size_t at = unmoved; at < width; at++)
            values[at] = values[from[at]];
        records[i]->columns = columns;
    }
    return status;
}

weir__record *weir__record_clone(const weir__record *record, weir__record *after)
{
    size_t count = record->public.columns->count;
    size_t capacity = count + record->block->kind->spare_columns;
    weir__record *copy =
        weir_record_alloc(&record->public, sizeof *copy + capacity * sizeof(weir_value));

    if (copy == NULL)
        return NULL;
    *copy = (weir__record){.public = {record->public.columns, (weir_value *)(copy + 1)},
                           .block = record->block,
                           .next = weir__record_next(after),
                           .raw = record->raw,
                           .line = record->line,
                           .raw_size = record->raw_size,
                           .index = record->index,
                           .capacity = (uint32_t)capacity,
                           .hops = record->hops,
                           .gates_passed = record->gates_passed};
    memcpy(copy->public.values, record->public.values, count * sizeof(weir_value));
    if (record->block->kind->counts_copies)
        atomic_fetch_add_explicit(&record->block->copies, 1, memory_order_relaxed);
    /* Release pairs with the acquire in weir__record_next(). */
    atomic_store_explicit(&after->next, copy, memory_order_release);
    return copy;
}

void weir__record_end(weir__record *record, weir__mark mark)
{
    if (record->mark == WEIR__ARRIVED && record->block != NULL)
        record->block->marked_again = true;
    record->mark = (uint8_t)mark;
}

size_t weir__list_onward(weir_record *const *records, size_t count, weir_buffer *array)
{
    size_t listed = 0;

    array->size = 0;
    weir_record **list = (weir_record **)weir_buffer_reserve(array, count * sizeof(weir_record *));
    for (size_t i = 0; list != NULL && i < count; i++)
        if (weir__record_of(records[i])->mark == WEIR__ONWARD)
            list[listed++] = records[i];
    array->size = listed * sizeof(weir_record *);
    return listed;
}

void weir_record_drop(weir_record *record)
{
    weir__record_end(weir__record_of(record), WEIR__DROPPED);
}

void weir_record_hold(weir_record *record)
{
    weir__record_end(weir__record_of(record), WEIR__HELD);
}

void weir_record_retract(weir_record *record)
{
    weir__record_end(weir__record_of(record), WEIR__RETRACTED);
}

static const char *move_bytes(char **to, const char *bytes, size_t size)
{
    char *start = *to;

    if (size > 0)
        *to = mempcpy(start, bytes, size);
    return start;
}

weir_record *weir_record_keep(const weir_record *record)
{
    const weir_columns *columns = record->columns;
    weir_origin origin = weir_record_origin(record);
    size_t columns_size = columns->id != 0 ? 0 : weir__columns_size(columns->names, columns->count);
    size_t size = sizeof(weir__kept_record) + columns->count * sizeof(weir_value) + columns_size +
                  origin.raw_size;

    for (size_t i = 0; i < columns->count; i++)
        size += weir_value_has_bytes(&record->values[i]) ? record->values[i].size : 0;

    weir__kept_record *kept = malloc(size);
    if (kept == NULL)
        return NULL;

    weir_value *values = (weir_value *)(kept + 1);
    char *bytes = (char *)(values + columns->count);
    if (columns->id == 0)
        columns = weir__columns_place(bytes, columns->names, columns->count);
    bytes += columns_size;
    for (size_t i = 0; i < columns->count; i++) {
        values[i] = record->values[i];
        if (weir_value_has_bytes(&values[i]))
            values[i].text = move_bytes(&bytes, values[i].text, values[i].size);
    }
    if (origin.raw != NULL)
        origin.raw = move_bytes(&bytes, origin.raw, origin.raw_size);
    *kept = (weir__kept_record){
        .record = {.public = {columns, values}, .flags = weir__record_of(record)->flags},
        .origin = origin};
    return &kept->record.public;
}
