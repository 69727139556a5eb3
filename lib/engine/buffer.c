#include <weir/buffer.h>

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

static bool grow(weir_buffer *buffer, size_t more)
{
    if (more > PTRDIFF_MAX / 2 - buffer->size)
        return false;

    size_t capacity = buffer->capacity < FIRST_CAPACITY ? FIRST_CAPACITY : buffer->capacity * 2;
    if (capacity < buffer->size + more)
        capacity = buffer->size + more;
    char *data = realloc(buffer->data, capacity);
    if (data == NULL)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

char *weir_buffer_reserve(weir_buffer *buffer, size_t more)
{
    if (!buffer->failed && (buffer->data == NULL || more > buffer->capacity - buffer->size))
        buffer->failed = !grow(buffer, more);
    return buffer->failed ? NULL : buffer->data + buffer->size;
}

void weir_buffer_append(weir_buffer *buffer, const void *bytes, size_t size)
{
    char *end = size > 0 ? weir_buffer_reserve(buffer, size) : NULL;

    if (end != NULL) {
        memcpy(end, bytes, size);
        buffer->size += size;
    }
}

void weir_buffer_printf(weir_buffer *buffer, const char *format, ...)
{
    /* The first try tells how much room the second needs. */
    for (size_t needed = 1; weir_buffer_reserve(buffer, needed) != NULL;) {
        size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer->data + buffer->size, room, format, arguments);
        va_end(arguments);

        if (length >= 0 && (size_t)length < room) {
            buffer->size += (size_t)length;
            return;
        }
        buffer->data[buffer->size] = '\0';
        buffer->failed = length < 0;
        needed = (size_t)length + 1;
    }
}

void weir_buffer_free(weir_buffer *buffer)
{
    free(buffer->data);
    *buffer = (weir_buffer){0};
}
