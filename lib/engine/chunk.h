/*
 * Chunks: the arrays in which items travel, many batches at a time.
 *
 * A chunk has one owner at any moment. A spent one goes to its thread's own cache, and from there,
 * several at a time, to a lock-free depot. So memory is allocated only when a backlog reaches a
 * new high, and threads seldom meet at the depot.
 */
#ifndef WEIR_ENGINE_CHUNK_H
#define WEIR_ENGINE_CHUNK_H

#include "cache_line.h"
#include "stack.h"

#include <stdint.h>
#include <weir/segment.h>

/* Large enough to hide a hand-over, small enough to stay in cache. Stress builds shrink it. */
#ifndef CHUNK_BYTES
#define CHUNK_BYTES ((size_t)64 * 1024)
#endif

enum {
    SMALLEST_CHUNK = 512,
    CACHED_CLASSES = 8, /* Those up to CHUNK_BYTES. */
    SIZE_CLASSES = 48
};

typedef struct weir__chunk {
    ck_stack_entry_t link;    /* While it is on a stack. */
    struct weir__chunk *next; /* While it is in its owner's list. */
    weir_instance *to;        /* While it is in an outbox. */
    size_t begin, count;      /* In items. */
    size_t limit;             /* The count at which an outbox hands it over. */
    uint64_t arrived_ns;      /* When it joined a lingering queue. */
    unsigned size_class;
    _Alignas(CACHE_LINE) char bytes[];
} weir__chunk;

typedef struct {
    weir__stack bundles[SIZE_CLASSES]; /* Each entry heads a list of spare chunks. */
} weir__depot;

typedef struct {
    weir__chunk *spares[CACHED_CLASSES];
    unsigned counts[CACHED_CLASSES];
} weir__cache;

/* An empty chunk of at least `bytes`, or NULL. A thread with no cache passes NULL for it. */
weir__chunk *weir__chunk_get(weir__depot *depot, weir__cache *cache, size_t bytes);
void weir__chunk_put(weir__depot *depot, weir__cache *cache, weir__chunk *chunk);

/* Turns a list round, and returns its new head. */
weir__chunk *weir__chunks_reverse(weir__chunk *head);

/* Empties a stack of chunks into a list, oldest first. */
weir__chunk *weir__chunks_pop_all(weir__stack *stack);

void weir__cache_free(weir__cache *cache);
void weir__depot_free(weir__depot *depot);

static inline size_t weir__chunk_bytes(const weir__chunk *chunk)
{
    return (size_t)SMALLEST_CHUNK << chunk->size_class;
}

static inline char *weir__chunk_item(weir__chunk *chunk, size_t index, size_t item_size)
{
    return chunk->bytes + (chunk->begin + index) * item_size;
}

#endif
