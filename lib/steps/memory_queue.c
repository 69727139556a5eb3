#include "memory_queue.h"

#include "memory_build.h"

#include <stdlib.h>
#include <string.h>

typedef struct weir__queued {
    struct weir__queued *next;
    uint64_t position;
    size_t size;
    char bytes[];
} queued;

void weir__store_queue_init(weir__store_queue *queue)
{
    queue->first = NULL;
    pthread_mutex_init(&queue->lock, NULL);
}

static queued *take(weir__store_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queued *block = queue->first;
    if (block != NULL)
        queue->first = block->next;
    pthread_mutex_unlock(&queue->lock);
    return block;
}

void weir__store_queue_free(weir__store_queue *queue)
{
    for (queued *block; (block = take(queue)) != NULL;)
        free(block);
    pthread_mutex_destroy(&queue->lock);
}

weir_status weir__store_queue_add(weir__store_queue *queue, const char *bytes, size_t size,
                                  uint64_t position)
{
    queued *block = malloc(sizeof *block + size);

    if (block == NULL)
        return WEIR_NO_MEMORY;
    block->position = position;
    block->size = size;
    memcpy(block->bytes, bytes, size);
    pthread_mutex_lock(&queue->lock);
    block->next = queue->first;
    queue->first = block;
    pthread_mutex_unlock(&queue->lock);
    return WEIR_OK;
}

weir_status weir__store_queue_drain(weir_context *context, weir__store_queue *queue,
                                    weir_sorter_writer *writer)
{
    weir_buffer scratch = {0};
    weir_status status = WEIR_OK;

    for (queued *block; status == WEIR_OK && (block = take(queue)) != NULL; free(block)) {
        weir__keyed_header header;
        for (size_t at = 0; status == WEIR_OK && at < block->size; at += header.size) {
            memcpy(&header, block->bytes + at, sizeof header);

            weir_name key = {block->bytes + at + sizeof header, header.key_size};
            weir_name record = {key.text + key.size, header.size - sizeof header - key.size};
            status = weir__store_sort(context, writer, key, block->position++, record, &scratch);
        }
    }
    weir_buffer_free(&scratch);
    return status;
}
