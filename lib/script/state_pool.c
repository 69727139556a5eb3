/* Each thread has a seat in the pool, and a seat has a state and a lock. Threads share a seat only
 * when there are more of them than seats, so the lock is nearly always free; it is held for the
 * whole of a call, and Lua never calls back into the pool. */
#include "state_pool.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { SEATS = 256, CACHE_LINE = 64 };

typedef struct seat {
    alignas(CACHE_LINE) pthread_mutex_t lock;
    weir__lua_state *state;
} seat;

struct weir__state_pool {
    seat seats[SEATS];
    unsigned code_count;
};

static void destroy_pool(void *object)
{
    weir__state_pool *pool = object;

    for (size_t i = 0; i < SEATS; i++) {
        weir__lua_state_close(pool->seats[i].state);
        pthread_mutex_destroy(&pool->seats[i].lock);
    }
    free(pool);
}

weir_status weir__state_pool_find(weir_context *context, weir__state_pool **pool)
{
    static const char name[] = "lua states";

    *pool = weir_context_shared(context, name);
    if (*pool != NULL)
        return WEIR_OK;
    weir__state_pool *made = aligned_alloc(CACHE_LINE, sizeof *made);
    if (made == NULL)
        return weir_error_no_memory(weir_context_error(context));
    made->code_count = 0;
    for (size_t i = 0; i < SEATS; i++)
        made->seats[i] = (seat){.lock = PTHREAD_MUTEX_INITIALIZER};
    if (weir_context_share(context, name, made, destroy_pool) != WEIR_OK)
        return weir_error_no_memory(weir_context_error(context));
    *pool = made;
    return WEIR_OK;
}

weir_status weir__state_pool_call(weir__state_pool *pool, const char *function, weir__call *call)
{
    static atomic_uint thread_count;
    static _Thread_local unsigned thread_number;

    if (thread_number == 0)
        thread_number = atomic_fetch_add_explicit(&thread_count, 1, memory_order_relaxed) + 1;
    seat *mine = &pool->seats[thread_number % SEATS];
    pthread_mutex_lock(&mine->lock);
    weir_status status = weir__lua_state_call(&mine->state, function, call);
    pthread_mutex_unlock(&mine->lock);
    return status;
}

unsigned weir__state_pool_number(weir__state_pool *pool)
{
    return ++pool->code_count;
}
