/* Records on their way from a `memory` target's `write` to its sorter.
 *
 * Only `write` knows a record's position, but it runs on one thread. So it merely numbers each
 * block of packed records and queues it, and whichever worker encodes next does the sorting. Each
 * `encode` empties the queue, so it holds no more blocks than the flow has in flight. A lock guards
 * the lists, and a block belongs to the thread that took it off. */
#ifndef WEIR_STEPS_MEMORY_QUEUE_H
#define WEIR_STEPS_MEMORY_QUEUE_H

#include <pthread.h>
#include <weir/sorter.h>

typedef struct weir__store_queue {
    pthread_mutex_t lock;
    struct weir__queued *first, *spare;
} weir__store_queue;

/** What comes before each record's key and packed bytes in a block. */
typedef struct weir__keyed_header {
    uint32_t size; /* of all three */
    uint32_t key_size;
} weir__keyed_header;

void weir__store_queue_init(weir__store_queue *queue);
void weir__store_queue_free(weir__store_queue *queue);

/** Queues a block, whose first record is at the offset `start` and has that position. It takes the
 *  buffer's memory, and leaves other memory or none in its place. */
weir_status weir__store_queue_add(weir__store_queue *queue, weir_buffer *bytes, size_t start,
                                  uint64_t position);

/** Any worker: moves all queued records into the sorter. */
weir_status weir__store_queue_drain(weir_context *context, weir__store_queue *queue,
                                    weir_sorter_writer *writer);

#endif
