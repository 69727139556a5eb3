/* Each thread carves pieces from a stretch of its own, and takes the arena's lock only for a new
 * stretch. It finds its stretch by the arena's serial, which is never used twice, so a stretch left
 * over from before a reset can never be mistaken for a live one. */
#include "arena.h"

#include <stdlib.h>
#include <weir/record.h>

enum {
    SLAB_BYTES = 64 << 10,
    SHARED_STRETCH = 4 << 10,
    LARGE = 16 << 10,
    SPARE_SLABS = 32,
    ARENAS_PER_THREAD = 16,
};

typedef struct weir__slab {
    struct weir__slab *next;
    size_t size;
    char bytes[];
} slab;

static _Thread_local struct {
    uint64_t serial;
    weir__cursor cursor;
} stretches[ARENAS_PER_THREAD];

void weir__arena_init(weir__arena *arena)
{
    *arena = (weir__arena){0};
    pthread_mutex_init(&arena->lock, NULL);
    weir__arena_reset(arena);
}

void weir__arena_reset(weir__arena *arena)
{
    static atomic_uint_least64_t last_serial;
    size_t kept = 0;

    for (slab *spare = arena->spare; spare != NULL; spare = spare->next)
        kept++;
    for (slab *used = arena->used, *next; used != NULL; used = next) {
        next = used->next;
        if (used->size == SLAB_BYTES && kept++ < SPARE_SLABS) {
            used->next = arena->spare;
            arena->spare = used;
        } else {
            free(used);
        }
    }
    arena->used = NULL;
    arena->own = arena->shared = (weir__cursor){0};
    atomic_store_explicit(&arena->taken, 0, memory_order_relaxed);
    arena->serial = atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed) + 1;
}

void weir__arena_free(weir__arena *arena)
{
    weir__arena_reset(arena);
    for (slab *spare = arena->spare, *next; spare != NULL; spare = next) {
        next = spare->next;
        free(spare);
    }
    pthread_mutex_destroy(&arena->lock);
}

static char *add_slab(weir__arena *arena, size_t size)
{
    slab *added = arena->spare;

    if (size == SLAB_BYTES && added != NULL)
        arena->spare = added->next;
    else if ((added = malloc(sizeof *added + size + WEIR_BLOCK_PADDING)) == NULL)
        return NULL;
    *added = (slab){.next = arena->used, .size = size};
    arena->used = added;
    return added->bytes;
}

static char *cut_stretch(weir__arena *arena, size_t size)
{
    if (size > LARGE)
        return add_slab(arena, size);
    if (size > arena->shared.left) {
        char *bytes = add_slab(arena, SLAB_BYTES);
        if (bytes == NULL)
            return NULL;
        arena->shared = (weir__cursor){bytes, SLAB_BYTES};
    }
    arena->shared.left -= size;
    arena->shared.at += size;
    return arena->shared.at - size;
}

void *weir__arena_refill(weir__arena *arena, weir__cursor *cursor, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + 7) & ~(size_t)7;

    /* A piece that would use up much of a stretch gets its own, and the cursor stays. */
    size_t usual = cursor == &arena->own ? LARGE : SHARED_STRETCH;
    size_t length = size > usual / 4 ? size : usual;

    pthread_mutex_lock(&arena->lock);
    char *stretch = cut_stretch(arena, length);
    pthread_mutex_unlock(&arena->lock);
    if (stretch == NULL)
        return NULL;
    atomic_fetch_add_explicit(&arena->taken, length, memory_order_relaxed);
    if (length > size)
        *cursor = (weir__cursor){stretch + size, length - size};
    return stretch;
}

void *weir__arena_take(weir__arena *arena, size_t size)
{
    size_t slot = arena->serial % ARENAS_PER_THREAD;

    if (stretches[slot].serial != arena->serial) {
        stretches[slot].serial = arena->serial;
        stretches[slot].cursor = (weir__cursor){0};
    }
    return weir__arena_take_from(arena, &stretches[slot].cursor, size);
}
