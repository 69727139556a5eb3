#include "flattener.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>
#include <weir/nested.h>

/* The mark before a name. */
enum { OLD = 'o', NEW = 'n' };

static bool has_members(const weir_value *value)
{
    if (value->type != WEIR_JSON || weir_nested_opening(value) != '{')
        return false;

    const char *inside = (const char *)memchr(value->text, '{', value->size) + 1;
    while ((unsigned char)*inside <= ' ')
        inside++;
    return *inside != '}';
}

/* A column that was named is known to be one of objects, so a null or an empty one there gives no
 * column. Otherwise a table would get a column with nothing in it. */
static bool is_chosen(const weir__flattening *how, const weir_record *record, size_t index)
{
    const weir_value *value = &record->values[index];

    if (how->count == 0)
        return has_members(value);
    if (value->type != WEIR_NULL && weir_nested_opening(value) != '{')
        return false;
    for (size_t i = 0; i < how->count; i++)
        if (weir_record_has(record, &how->columns[i]) &&
            weir_record_get(record, &how->columns[i]) == value)
            return true;
    return false;
}

static weir_status add_column(weir_context *context, weir__flattener *self, char mark,
                              weir_name name, const weir_value *value)
{
    const weir_settings *limits = weir_context_settings(context);
    char *room = weir_buffer_reserve(&self->names, name.size + 2);

    weir_buffer_append(&self->values, value, sizeof *value);
    if (room == NULL || self->values.failed || self->path.failed)
        return WEIR_NO_MEMORY;
    *room = mark;
    *(char *)mempcpy(room + 1, name.text, name.size) = '\0';
    self->names.size += name.size + 2;
    if (self->values.size / sizeof *value > limits->max_columns)
        return weir_error_set(weir_context_error(context), WEIR_INVALID,
                              "flattened, it has more than %" PRIu64
                              " columns; max_columns raises the limit",
                              limits->max_columns);
    if (self->names.size > limits->max_record)
        return weir_error_set(weir_context_error(context), WEIR_INVALID,
                              "flattened, its names take more than %" PRIu64
                              " bytes; max_record raises the limit",
                              limits->max_record);
    return WEIR_OK;
}

/* `path` is the object's name. */
static weir_status add_members(weir_context *context, weir__flattener *self,
                               const weir_record *record, const weir_value *object, uint64_t level)
{
    weir_buffer *path = &self->path, *scratch = &self->scratch;
    weir_status status = WEIR_OK;
    weir_value key, value;

    if (object->type == WEIR_NULL)
        return WEIR_OK;
    weir_buffer_append(path, self->how->separator, strlen(self->how->separator));
    for (size_t at = 0, start = path->size;
         status == WEIR_OK && weir_nested_next(object, &at, &key, scratch);) {
        if (scratch->size > 0 && memchr(key.text, '\0', key.size) != NULL)
            return weir_error_set(weir_context_error(context), WEIR_INVALID,
                                  "a key holds \\u0000, which a column's name cannot");
        path->size = start;
        weir_buffer_append(path, key.text, key.size);
        if (!weir_nested_next(object, &at, &value, scratch) ||
            (scratch->size > 0 && weir_record_adopt(record, &value) != WEIR_OK))
            return WEIR_NO_MEMORY;
        status = level != self->how->depth && has_members(&value)
                     ? add_members(context, self, record, &value, level + 1)
                     : add_column(context, self, NEW, (weir_name){path->data, path->size}, &value);
    }
    return scratch->failed ? WEIR_NO_MEMORY : status;
}

/* Lists the names that have a mark, and the place of each among all. */
static size_t list_names(const weir_buffer *marked, char mark, weir_name *names, size_t *places)
{
    size_t count = 0;

    for (size_t at = 0, place = 0, size; at < marked->size; at += size + 2, place++) {
        size = strlen(marked->data + at + 1);
        if (marked->data[at] == mark) {
            names[count] = (weir_name){marked->data + at + 1, size};
            places[count++] = place;
        }
    }
    return count;
}

/* The first to have a name keeps it, so the record's own columns go first. */
static const weir_columns *make_columns(weir_context *context, const weir__flattener *self,
                                        const weir_record *record, size_t count)
{
    weir_name *names = calloc(2 * count + 1, sizeof *names);
    size_t *places = calloc(count + 1, sizeof *places);
    const weir_columns *columns = NULL;
    weir_buffer storage = {0};

    if (names != NULL && places != NULL) {
        weir_name *placed = names + count;
        size_t old = list_names(&self->names, OLD, names, places);

        list_names(&self->names, NEW, names + old, places + old);
        for (size_t i = 0; i < count; i++)
            placed[places[i]] = names[i];
        if (weir_header_names(names, count, false, &storage) == WEIR_OK) {
            for (size_t i = 0; i < count; i++) {
                if (names[i].size != placed[places[i]].size)
                    weir_context_note(context, "a flattened name that its record has already is "
                                               "kept with _2, _3 after it");
                placed[places[i]] = names[i];
            }
            columns = weir_record_columns(record, placed, count);
        }
    }
    weir_buffer_free(&storage);
    free(names);
    free(places);
    return columns;
}

static weir_status replace_columns(weir_context *context, weir__flattener *self,
                                   weir_record *record)
{
    const weir_columns *columns = self->last_columns;
    weir_buffer names = self->names;

    if (columns == NULL || names.size != self->last_names.size ||
        (names.size > 0 && memcmp(names.data, self->last_names.data, names.size) != 0)) {
        columns = make_columns(context, self, record, self->values.size / sizeof(weir_value));
        if (columns == NULL)
            return WEIR_NO_MEMORY;
        self->last_columns = columns->id != 0 ? columns : NULL;
        self->names = self->last_names;
        self->last_names = names;
    }

    weir_status status = weir_record_reshape(record, columns, NULL);
    if (status == WEIR_OK && columns->count > 0)
        memcpy(record->values, self->values.data, self->values.size);
    return status;
}

weir_status weir__flatten(weir_context *context, weir__flattener *self, weir_record *record)
{
    const weir_columns *columns = record->columns;
    weir_status status = WEIR_OK;
    size_t first = 0;

    while (first < columns->count && !is_chosen(self->how, record, first))
        first++;
    if (first == columns->count)
        return WEIR_OK;

    self->values.size = self->names.size = 0;
    for (size_t i = 0; status == WEIR_OK && i < columns->count; i++) {
        if (i >= first && is_chosen(self->how, record, i)) {
            self->path.size = 0;
            weir_buffer_append(&self->path, columns->names[i].text, columns->names[i].size);
            status = add_members(context, self, record, &record->values[i], 1);
        } else {
            status = add_column(context, self, OLD, columns->names[i], &record->values[i]);
        }
    }
    if (status == WEIR_INVALID)
        return weir_record_reject(context, record, "%s", weir_context_error(context)->message);
    return status == WEIR_OK ? replace_columns(context, self, record) : status;
}

void weir__flattener_free(weir__flattener *self)
{
    weir_buffer_free(&self->path);
    weir_buffer_free(&self->scratch);
    weir_buffer_free(&self->values);
    weir_buffer_free(&self->names);
    weir_buffer_free(&self->last_names);
}

weir_status weir__flatten_all(weir_context *context, const weir__flattening *how,
                              weir_record **records, size_t count)
{
    weir__flattener flattener = {.how = how};
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < count; i++)
        status = weir__flatten(context, &flattener, records[i]);
    weir__flattener_free(&flattener);
    return status;
}

/* Which columns an object gives shows only in the records. */
static void bind_column(weir_schema *schema, weir_schema_column *column)
{
    if (column->type != WEIR_NULL && column->type != WEIR_JSON)
        return;
    schema->closed = schema->settled = false;
    if (column->type == WEIR_JSON)
        weir_schema_forget(column);
}

weir_status weir__flattening_bind(weir_context *context, const weir__flattening *how,
                                  weir_schema *schema)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; how->count == 0 && i < schema->count; i++)
        bind_column(schema, &schema->columns[i]);
    for (size_t i = 0; status == WEIR_OK && i < how->count; i++) {
        ptrdiff_t index;
        status = weir_schema_require(context, schema, NULL, how->columns[i].name, &index);
        if (index >= 0)
            bind_column(schema, &schema->columns[index]);
        else if (weir_schema_find_holder(schema, how->columns[i].name) >= 0)
            schema->closed = schema->settled = false;
    }
    return status;
}
