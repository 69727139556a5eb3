/* Allocations that are freed together. One thread uses a pool at a time. */
#ifndef WEIR_POOL_H
#define WEIR_POOL_H

#include <weir/options.h>

#ifdef __cplusplus
extern "C" {
#endif

/** All zeros is an empty pool. Each call that allocates gives NULL if memory ran out. */
typedef struct weir_pool {
    struct weir_pooled *newest;
} weir_pool;

/** Allocates `count` zeroed items. `count` may be 0. */
WEIR_API void *weir_pool_alloc(weir_pool *pool, size_t count, size_t size);

/** A copy of the bytes, with a NUL after them. */
WEIR_API char *weir_pool_text(weir_pool *pool, const char *text, size_t size);
WEIR_API char *weir_pool_format(weir_pool *pool, const char *format, ...) WEIR_PRINTF(2, 3);

/** Adds a copy of `item` to a list or map, and returns the copy. Any items that `parent` has must
 *  have been added by this function, and they may move. */
WEIR_API weir_node *weir_node_append(weir_pool *pool, weir_node *parent, weir_node item);

/** Frees everything, and leaves the pool empty. */
WEIR_API void weir_pool_free(weir_pool *pool);

#ifdef __cplusplus
}
#endif

#endif
