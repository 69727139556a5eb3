/* Memory that is handed out in small pieces and taken back all at once. */
#ifndef WEIR_RECORD_ARENA_H
#define WEIR_RECORD_ARENA_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/** The unused end of a stretch that one thread carves up. */
typedef struct weir__cursor {
    char *at;
    size_t left;
} weir__cursor;

typedef struct weir__arena {
    weir__cursor own;
    uint64_t serial;      /* new after each reset, and unique in the process */
    atomic_size_t taken;  /* bytes given to cursors and to large requests since the reset */
    pthread_mutex_t lock; /* guards the rest */
    weir__cursor shared;
    struct weir__slab *used, *spare;
} weir__arena;

void weir__arena_init(weir__arena *arena);
void weir__arena_free(weir__arena *arena);

/** Takes everything back, and keeps some of it for the next use. No other call may be under way. */
void weir__arena_reset(weir__arena *arena);

/** Any thread. Pieces are aligned to 8, and a little past their end may be read. */
void *weir__arena_take(weir__arena *arena, size_t size);

void *weir__arena_refill(weir__arena *arena, weir__cursor *cursor, size_t size);

static inline void *weir__arena_take_from(weir__arena *arena, weir__cursor *cursor, size_t size)
{
    /* What is left is a multiple of 8, so a smaller size can be rounded up without overflow. */
    if (size >= cursor->left)
        return weir__arena_refill(arena, cursor, size);

    void *piece = cursor->at;
    size = (size + 7) & ~(size_t)7;
    cursor->at += size;
    cursor->left -= size;
    return piece;
}

/** The same, faster, for the one thread that is filling the arena's block. */
static inline void *weir__arena_take_own(weir__arena *arena, size_t size)
{
    return weir__arena_take_from(arena, &arena->own, size);
}

#endif
