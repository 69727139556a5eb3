/* What several steps ask of a single value. */
#ifndef WEIR_STEPS_VALUES_H
#define WEIR_STEPS_VALUES_H

#include <string.h>
#include <weir/schema.h>

/** weir_buffer_append(), without a call where the buffer has room. */
static inline void weir__append(weir_buffer *out, const void *bytes, size_t size)
{
    if (size > 0 && size <= out->capacity - out->size) {
        memcpy(out->data + out->size, bytes, size);
        out->size += size;
    } else {
        weir_buffer_append(out, bytes, size);
    }
}

/** Adds `size` bytes for the caller to fill, and returns them, or NULL if memory ran out. */
static inline char *weir__extend(weir_buffer *out, size_t size)
{
    if (size > out->capacity - out->size && weir_buffer_reserve(out, size) == NULL)
        return NULL;
    out->size += size;
    return out->data + out->size - size;
}

/** Null, or text with nothing but spaces. */
static inline bool weir__is_blank(const weir_value *value)
{
    const char *text = value->text;
    size_t size = value->size;

    if (value->type != WEIR_TEXT)
        return value->type == WEIR_NULL;
    weir_text_trim(&text, &size);
    return size == 0;
}

static inline bool weir__is_computed(const weir_schema *schema, const char *column)
{
    ptrdiff_t index = weir_schema_find(schema, column);

    return index >= 0 && schema->columns[index].computed;
}

/** How to read a column's text as a number. */
static inline weir_spelling weir__marks_in(const weir_schema *schema, const char *column)
{
    return schema->marks_vary || weir__is_computed(schema, column) ? (weir_spelling){0}
                                                                   : schema->marks;
}

/** Appends a value for a message. */
static inline void weir__value_quote(const weir_value *value, weir_buffer *out)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);

    if (value->type == WEIR_NULL)
        weir_buffer_printf(out, "null");
    else
        weir_text_quote(text, size, out);
}

#endif
