#include "shared_vector.h"

#include <stdlib.h>

/* Otherwise each vector would in time keep the memory of the longest value. */
enum { MOST_KEPT = 4 << 20 };

void pq_vector_pool_init(pq_vector_pool *pool)
{
    pool->all = pool->spare = NULL;
    pthread_mutex_init(&pool->lock, NULL);
}

void pq_vector_pool_free(pq_vector_pool *pool)
{
    for (pq_shared_vector *each = pool->all, *next; each != NULL; each = next) {
        next = each->next;
        pq_vector_free(&each->vector);
        free(each);
    }
    pthread_mutex_destroy(&pool->lock);
}

pq_shared_vector *pq_vector_pool_take(pq_vector_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pq_shared_vector *taken = pool->spare;
    if (taken != NULL)
        pool->spare = taken->next_spare;
    pthread_mutex_unlock(&pool->lock);

    if (taken == NULL) {
        if ((taken = calloc(1, sizeof *taken)) == NULL)
            return NULL;
        taken->pool = pool;
        taken->next = pool->all;
        pool->all = taken;
    }
    taken->users = 1;
    return taken;
}

void pq_shared_vector_leave(pq_shared_vector *shared)
{
    if (shared == NULL || atomic_fetch_sub(&shared->users, 1) > 1)
        return;
    if (pq_vector_failed(&shared->vector) || shared->vector.data.capacity > MOST_KEPT)
        pq_vector_free(&shared->vector);

    pq_vector_pool *pool = shared->pool;
    pthread_mutex_lock(&pool->lock);
    shared->next_spare = pool->spare;
    pool->spare = shared;
    pthread_mutex_unlock(&pool->lock);
}
