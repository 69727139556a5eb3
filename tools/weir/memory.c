#include "memory.h"

#include "terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static weir_pool pool;

static void *checked(void *memory)
{
    if (memory == NULL) {
        fputs("weir: out of memory\n", stderr);
        exit(EXIT_FAILED);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return checked(weir_pool_alloc(&pool, count, size));
}

char *format_text(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    checked(size < 0 ? NULL : text);
    return take_text(&(weir_buffer){.data = text, .size = (size_t)size});
}

char *take_text(weir_buffer *buffer)
{
    char *text = buffer->failed ? NULL : weir_pool_text(&pool, buffer->data, buffer->size);

    weir_buffer_free(buffer);
    return checked(text);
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
    return checked(weir_node_append(&pool, parent, item));
}

void free_memory(void)
{
    weir_pool_free(&pool);
}
