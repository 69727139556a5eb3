/* Vectors that blocks point into until they are decoded, so that the source's thread copies
 * nothing.
 *
 * Only the source's thread takes a vector or adds a user to it, and only while it is a user itself.
 * So the last user to leave is alone with it, and puts it among the spare ones under the lock. */
#ifndef PQ_SHARED_VECTOR_H
#define PQ_SHARED_VECTOR_H

#include "../format/vector.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct pq_shared_vector {
    pq_vector vector;
    atomic_size_t users;
    struct pq_vector_pool *pool;
    struct pq_shared_vector *next, *next_spare;
} pq_shared_vector;

typedef struct pq_vector_pool {
    pq_shared_vector *all;
    pthread_mutex_t lock; /* guards `spare` */
    pq_shared_vector *spare;
} pq_vector_pool;

void pq_vector_pool_init(pq_vector_pool *pool);
/** Frees every vector, also those of blocks that were never decoded. */
void pq_vector_pool_free(pq_vector_pool *pool);

/** A vector whose one user is the caller, or NULL if memory ran out. It may hold old rows. */
pq_shared_vector *pq_vector_pool_take(pq_vector_pool *pool);
/** Any thread. `shared` may be NULL. */
void pq_shared_vector_leave(pq_shared_vector *shared);

#endif
