#include "key_ranks.h"

#include <stdlib.h>
#include <weir/ranks.h>
#include <xxhash.h>

/* With a seed of its own: keys whose table hashes agree would crowd their owner's table. */
static size_t owner_of(weir_name key, size_t rank_count)
{
    return XXH3_64bits_withSeed(key.text, key.size, 1) % rank_count;
}

static void empty(weir_buffer *messages, size_t count)
{
    for (size_t rank = 0; rank < count; rank++)
        weir_buffer_free(&messages[rank]);
}

static void ask(const weir__key_table *table, const weir__exchange *how, weir_buffer *messages,
                size_t rank_count)
{
    for (size_t i = 0; i < table->count; i++) {
        weir_name key = weir__key_table_key(table, i);
        weir_buffer *message = &messages[owner_of(key, rank_count)];

        weir_message_add_text(message, key.text, key.size);
        if (how->pack != NULL)
            how->pack(how->arg, weir__key_table_at(table, i), message);
    }
}

/* Adds to `firsts`, for each entry in the message, whether its key is new. */
static weir_status merge(weir_context *context, weir__key_table *owned, const weir__exchange *how,
                         weir_buffer message, weir_buffer *firsts)
{
    weir_status status = WEIR_OK;

    while (status == WEIR_OK && message.size > 0) {
        weir_name bytes = weir_message_take_text(&message);
        weir__key key = weir__key_of(bytes.text, bytes.size);
        void *payload = NULL;
        bool added = false;

        status = weir__key_table_enter(context, owned, NULL, &key, &payload, &added);
        if (status == WEIR_OK && how->merge != NULL)
            status = how->merge(context, how->arg, owned, payload, &message);
        weir_buffer_append(firsts, &added, sizeof added);
    }
    return status == WEIR_OK && firsts->failed ? WEIR_NO_MEMORY : status;
}

/* A table keeps its order of arrival, so the new keys come up in it in the order of `firsts`. */
static void reply(const weir__key_table *owned, const weir__exchange *how, weir_buffer *firsts,
                  size_t *next)
{
    weir_buffer message = {0};

    for (size_t i = 0; i < firsts->size; i++) {
        weir_buffer_append(&message, &firsts->data[i], sizeof(bool));
        if (firsts->data[i] && how->pack != NULL)
            how->pack(how->arg, weir__key_table_at(owned, (*next)++), &message);
    }
    weir_buffer_free(firsts);
    *firsts = message;
}

static weir_status answer(weir_context *context, size_t payload_size, const weir__exchange *how,
                          const weir_buffer *received, weir_buffer *messages)
{
    weir__key_table owned = {.payload_size = how->merge != NULL ? payload_size : 0};
    size_t count = weir_rank_count(context), next = 0;
    weir_status status = WEIR_OK;

    for (size_t rank = 0; rank < count && status == WEIR_OK; rank++)
        status = merge(context, &owned, how, received[rank], &messages[rank]);
    for (size_t rank = 0; rank < count && status == WEIR_OK; rank++)
        reply(&owned, how, &messages[rank], &next);
    weir__key_table_free(&owned);
    return status;
}

static weir_status settle(weir_context *context, weir__key_table *table, const weir__exchange *how,
                          weir_buffer *answers)
{
    size_t count = weir_rank_count(context);
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < table->count && status == WEIR_OK; i++) {
        weir_buffer *message = &answers[owner_of(weir__key_table_key(table, i), count)];
        bool is_first;

        weir_message_take(message, &is_first, sizeof is_first);
        status = how->settle(context, how->arg, weir__key_table_at(table, i), is_first, message);
    }
    return status;
}

weir_status weir__exchange_keys(weir_context *context, weir__key_table *table,
                                const weir__exchange *how)
{
    size_t count = weir_rank_count(context);
    weir_buffer *messages = calloc(count, sizeof *messages);
    const weir_buffer *received;

    if (messages == NULL)
        return WEIR_NO_MEMORY;
    ask(table, how, messages, count);
    weir_status status = weir_ranks_exchange(context, messages, &received);
    empty(messages, count);
    if (status == WEIR_OK)
        status = answer(context, table->payload_size, how, received, messages);
    if (status == WEIR_OK)
        status = weir_ranks_exchange(context, messages, &received);
    empty(messages, count);

    for (size_t rank = 0; rank < count && status == WEIR_OK; rank++)
        messages[rank] = received[rank];
    if (status == WEIR_OK)
        status = settle(context, table, how, messages);
    free(messages);
    return status;
}
