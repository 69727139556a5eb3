#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weir/pool.h>

struct weir_pooled {
    struct weir_pooled *older;
    max_align_t bytes[];
};

void *weir_pool_alloc(weir_pool *pool, size_t count, size_t size)
{
    if (size != 0 && count > (SIZE_MAX - sizeof(struct weir_pooled)) / size)
        return NULL;
    struct weir_pooled *pooled = calloc(1, sizeof *pooled + count * size);
    if (pooled == NULL)
        return NULL;
    pooled->older = pool->newest;
    pool->newest = pooled;
    return pooled->bytes;
}

char *weir_pool_text(weir_pool *pool, const char *text, size_t size)
{
    char *copy = weir_pool_alloc(pool, size + 1, 1);
    if (copy != NULL && size > 0)
        memcpy(copy, text, size);
    return copy;
}

char *weir_pool_format(weir_pool *pool, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        return NULL;
    char *copy = weir_pool_text(pool, text, (size_t)size);
    free(text);
    return copy;
}

void weir_pool_free(weir_pool *pool)
{
    while (pool->newest != NULL) {
        struct weir_pooled *pooled = pool->newest;
        pool->newest = pooled->older;
        free(pooled);
    }
}
