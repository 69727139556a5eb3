#include "chunk.h"

#include <stdlib.h>

enum { BUNDLE = 4, LARGE_CHUNK = 32 * 1024 };

/* A thread that hoarded large chunks would make the others allocate, and fault in, new ones. */
static unsigned bundle_size(const weir__chunk *chunk)
{
    return weir__chunk_bytes(chunk) >= LARGE_CHUNK ? 1 : BUNDLE;
}

static weir__chunk *take_spare(weir__depot *depot, weir__cache *cache, unsigned size_class)
{
    bool cached = cache != NULL && size_class < CACHED_CLASSES;

    if (cached && cache->spares[size_class] != NULL) {
        weir__chunk *spare = cache->spares[size_class];
        cache->spares[size_class] = spare->next;
        cache->counts[size_class]--;
        return spare;
    }

    weir__chunk *first = weir__stack_pop(&depot->bundles[size_class]);
    if (first == NULL || first->next == NULL)
        return first;
    if (cached) {
        cache->spares[size_class] = first->next;
        for (weir__chunk *spare = first->next; spare != NULL; spare = spare->next)
            cache->counts[size_class]++;
    } else {
        weir__stack_push(&depot->bundles[size_class], &first->next->link);
    }
    return first;
}

weir__chunk *weir__chunk_get(weir__depot *depot, weir__cache *cache, size_t bytes)
{
    unsigned size_class = 0;

    while ((size_t)SMALLEST_CHUNK << size_class < bytes)
        if (++size_class == SIZE_CLASSES)
            return NULL;

    weir__chunk *chunk = take_spare(depot, cache, size_class);
    if (chunk == NULL)
        chunk = aligned_alloc(CACHE_LINE, sizeof *chunk + ((size_t)SMALLEST_CHUNK << size_class));
    if (chunk != NULL) {
        chunk->next = NULL;
        chunk->begin = chunk->count = 0;
        chunk->size_class = size_class;
    }
    return chunk;
}

void weir__chunk_put(weir__depot *depot, weir__cache *cache, weir__chunk *chunk)
{
    unsigned size_class = chunk->size_class, bundle = bundle_size(chunk);

    if (cache == NULL || size_class >= CACHED_CLASSES) {
        chunk->next = NULL;
        weir__stack_push(&depot->bundles[size_class], &chunk->link);
        return;
    }

    chunk->next = cache->spares[size_class];
    cache->spares[size_class] = chunk;
    if (++cache->counts[size_class] < 2 * bundle)
        return;

    /* The newest stay, as they are the likeliest to be in this core's cache. */
    for (unsigned kept = 1; kept < bundle; kept++)
        chunk = chunk->next;
    weir__stack_push(&depot->bundles[size_class], &chunk->next->link);
    chunk->next = NULL;
    cache->counts[size_class] = bundle;
}

weir__chunk *weir__chunks_reverse(weir__chunk *head)
{
    weir__chunk *reversed = NULL;

    while (head != NULL) {
        weir__chunk *chunk = head;
        head = chunk->next;
        chunk->next = reversed;
        reversed = chunk;
    }
    return reversed;
}

weir__chunk *weir__chunks_pop_all(weir__stack *stack)
{
    weir__chunk *oldest = NULL;

    for (ck_stack_entry_t *entry = weir__stack_pop_all(stack); entry != NULL; entry = entry->next) {
        ((weir__chunk *)entry)->next = oldest;
        oldest = (weir__chunk *)entry;
    }
    return oldest;
}

static void free_list(weir__chunk *head)
{
    while (head != NULL) {
        weir__chunk *chunk = head;
        head = chunk->next;
        free(chunk);
    }
}

void weir__cache_free(weir__cache *cache)
{
    for (size_t i = 0; i < CACHED_CLASSES; i++)
        free_list(cache->spares[i]);
    *cache = (weir__cache){0};
}

void weir__depot_free(weir__depot *depot)
{
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        for (weir__chunk *bundle; (bundle = weir__stack_pop(&depot->bundles[i])) != NULL;)
            free_list(bundle);
}
