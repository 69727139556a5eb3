#include "memory.h"

#include "terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static weir_buffer pointers;

static void *keep(void *memory)
{
    weir_buffer_append(&pointers, &memory, sizeof memory);
    if (memory == NULL || pointers.failed) {
        fputs("weir: out of memory\n", stderr);
        exit(EXIT_FAILED);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return keep(calloc(count > 0 ? count : 1, size));
}

char *format_text(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return keep(size < 0 ? NULL : text);
}

char *take_text(weir_buffer *buffer)
{
    weir_buffer_append(buffer, "", 1);
    char *text = keep(buffer->failed ? NULL : buffer->data);
    *buffer = (weir_buffer){0};
    return text;
}

char *replace_all(const char *text, const char *from, const char *to)
{
    weir_buffer out = {0};

    for (const char *at; (at = strstr(text, from)) != NULL; text = at + strlen(from))
        weir_buffer_printf(&out, "%.*s%s", (int)(at - text), text, to);
    weir_buffer_printf(&out, "%s", text);
    return take_text(&out);
}

weir_node *add_node(weir_node *parent, weir_node item)
{
    weir_node *items = (weir_node *)parent->items;
    size_t count = parent->count++;

    /* The capacity is the next power of two. */
    if ((count & (count - 1)) == 0) {
        items = allocate(2 * count, sizeof *items);
        for (size_t i = 0; i < count; i++)
            items[i] = parent->items[i];
        parent->items = items;
    }
    items[count] = item;
    return &items[count];
}

void free_memory(void)
{
    for (size_t i = 0; i < pointers.size / sizeof(void *); i++)
        free(((void **)pointers.data)[i]);
    weir_buffer_free(&pointers);
}
