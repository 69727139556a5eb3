#include "memory_queue.h"

#include "memory_build.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_KEPT = 1 << 20 };

typedef struct weir__queued {
    struct weir__queued *next;
    uint64_t position;
    size_t start;
    weir_buffer bytes;
} queued;

void weir__store_queue_init(weir__store_queue *queue)
{
    queue->first = queue->spare = NULL;
    pthread_mutex_init(&queue->lock, NULL);
}

static queued *take(weir__store_queue *queue, queued **list)
{
    pthread_mutex_lock(&queue->lock);
    queued *block = *list;
    if (block != NULL)
        *list = block->next;
    pthread_mutex_unlock(&queue->lock);
    return block;
}

static void put(weir__store_queue *queue, queued **list, queued *block)
{
    pthread_mutex_lock(&queue->lock);
    block->next = *list;
    *list = block;
    pthread_mutex_unlock(&queue->lock);
}

void weir__store_queue_free(weir__store_queue *queue)
{
    for (queued *block; (block = take(queue, &queue->first)) != NULL ||
                        (block = take(queue, &queue->spare)) != NULL;
         free(block))
        weir_buffer_free(&block->bytes);
    pthread_mutex_destroy(&queue->lock);
}

weir_status weir__store_queue_add(weir__store_queue *queue, weir_buffer *bytes, size_t start,
                                  uint64_t position)
{
    queued *block = take(queue, &queue->spare);

    if (block == NULL && (block = calloc(1, sizeof *block)) == NULL)
        return WEIR_NO_MEMORY;

    weir_buffer spare = block->bytes;
    *block = (queued){.position = position, .start = start, .bytes = *bytes};
    *bytes = spare;
    put(queue, &queue->first, block);
    return WEIR_OK;
}

weir_status weir__store_queue_drain(weir_context *context, weir__store_queue *queue,
                                    weir_sorter_writer *writer)
{
    weir_buffer scratch = {0};
    weir_status status = WEIR_OK;

    for (queued *block; status == WEIR_OK && (block = take(queue, &queue->first)) != NULL;) {
        weir_buffer *bytes = &block->bytes;
        weir__keyed_header header;
        for (size_t at = block->start; status == WEIR_OK && at < bytes->size; at += header.size) {
            memcpy(&header, bytes->data + at, sizeof header);

            weir_name key = {bytes->data + at + sizeof header, header.key_size};
            weir_name record = {key.text + key.size, header.size - sizeof header - key.size};
            status = weir__store_sort(context, writer, key, block->position++, record, &scratch);
        }
        bytes->size = 0;
        if (bytes->capacity > MOST_KEPT)
            weir_buffer_free(bytes);
        put(queue, &queue->spare, block);
    }
    weir_buffer_free(&scratch);
    return status;
}
