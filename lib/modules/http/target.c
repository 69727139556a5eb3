/* The http target: cuts the stream into batches of its own size, whatever the blocks were, and
 * finds the records that a server refuses. */
#include "client.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <weir/component.h>
#include <weir/json.h>
#include <weir/position.h>
#include <weir/ranks.h>
#include <xxhash.h>

enum { AS_ARRAY, AS_LINES };

/* A record of the batch that is being gathered. */
typedef struct entry {
    weir_record *record;
    size_t start, size; /* of its line in `lines` */
    bool owned;         /* a copy, since the record's block has gone */
} entry;

typedef struct http_target {
    http_client client;
    int format;
    uint64_t batch_size, max_body;
    const char *key_seed;

    bool as_table;
    uint64_t seed, records_before;
    weir_buffer entries, lines, body;
} http_target;

static entry *batch_of(const http_target *target, size_t *count)
{
    *count = target->entries.size / sizeof(entry);
    return (entry *)target->entries.data;
}

/* Frees the records that the batch owns, and forgets those that it only points to. */
static void empty_batch(http_target *target)
{
    size_t count;
    entry *batch = batch_of(target, &count);

    for (size_t i = 0; i < count; i++)
        if (batch[i].owned)
            free(batch[i].record);
    target->records_before += count;
    target->entries.size = target->lines.size = 0;
}

static void fill_body(http_target *target, const entry *first, size_t count)
{
    weir_buffer *body = &target->body;

    body->size = 0;
    for (size_t i = 0; i < count; i++) {
        if (target->format == AS_ARRAY)
            weir_buffer_append(body, i == 0 ? "[" : ",", 1);
        weir_buffer_append(body, target->lines.data + first[i].start,
                           first[i].size - (target->format == AS_ARRAY));
    }
    if (target->format == AS_ARRAY)
        weir_buffer_append(body, "]", 1);
}

/* The idempotency key depends on the batch's offset in the stream, so that a server does not take
 * two equal batches for a repeat. */
static weir_status post(weir_context *context, http_target *target, const entry *first,
                        size_t count, long *code)
{
    fill_body(target, first, count);
    if (target->body.failed)
        return WEIR_NO_MEMORY;

    uint64_t first_record =
        target->records_before + (uint64_t)(first - (entry *)target->entries.data);
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(target->body.data, target->body.size, target->seed + first_record);
    char key[sizeof hash * 2 + 1];
    snprintf(key, sizeof key, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);

    http_request request = {
        .content_type = target->format == AS_ARRAY ? "application/json" : "application/x-ndjson",
        .key = key,
        .body = &target->body,
    };
    return http_client_post(context, &target->client, &request, code);
}

static weir_status deliver(weir_context *context, http_target *target, const entry *first,
                           size_t count)
{
    long code = 0;
    weir_status status = post(context, target, first, count, &code);

    if (status == WEIR_OK)
        weir_context_delivered(context, count);
    if (status != WEIR_FAILED)
        return status;

    bool too_large = code == 413;
    bool set_aside = weir_context_settings(context)->rejects &&
                     (too_large || code == 400 || code == 409 || code == 422);
    if (count > 1 && (too_large || set_aside)) {
        status = deliver(context, target, first, count / 2);
        return status != WEIR_OK ? status
                                 : deliver(context, target, first + count / 2, count - count / 2);
    }

    weir_error cause = *weir_context_error(context);
    if (set_aside)
        return weir_record_reject(context, first->record, "%s", cause.message);
    if (count == 1)
        return weir_record_fail(context, first->record, "%s", cause.message);
    return weir_record_fail(context, first->record, "%s, for the %zu records that start here",
                            cause.message, count);
}

static weir_status send_batch(weir_context *context, void *self)
{
    http_target *target = self;
    size_t count;
    const entry *batch = batch_of(target, &count);
    weir_status status = count > 0 ? deliver(context, target, batch, count) : WEIR_OK;

    empty_batch(target);
    return status;
}

static weir_status gather(weir_context *context, http_target *target, weir_record *record,
                          const char *line, size_t size)
{
    if (target->lines.size + size >= target->max_body) {
        weir_status status = send_batch(context, target);
        if (status != WEIR_OK)
            return status;
    }

    entry added = {.record = record, .start = target->lines.size, .size = size};
    weir_buffer_append(&target->entries, &added, sizeof added);
    weir_buffer_append(&target->lines, line, size);
    if (target->entries.failed || target->lines.failed)
        return WEIR_NO_MEMORY;
    return target->entries.size / sizeof added < target->batch_size ? WEIR_OK
                                                                    : send_batch(context, target);
}

static weir_status keep_waiting_records(http_target *target)
{
    size_t count;
    entry *batch = batch_of(target, &count);

    for (size_t i = count; i > 0 && !batch[i - 1].owned; i--) {
        weir_record *copy = weir_record_keep(batch[i - 1].record);
        if (copy == NULL)
            return WEIR_NO_MEMORY;
        batch[i - 1].record = copy;
        batch[i - 1].owned = true;
    }
    return WEIR_OK;
}

static weir_status write_rows(weir_context *context, void *self, const weir_rows *rows)
{
    const char *line = rows->encoded->data;

    for (size_t i = 0; i < rows->count; i++) {
        size_t size = (size_t)((const char *)rawmemchr(line, '\n') + 1 - line);
        weir_status status = gather(context, self, rows->records[i], line, size);
        if (status != WEIR_OK)
            return status;
        line += size;
    }
    return keep_waiting_records(self);
}

static weir_status encode_rows(weir_context *context, void *self, const weir_rows *rows)
{
    const http_target *target = self;

    for (size_t i = 0; i < rows->count; i++)
        weir_json_encode(weir_context_worker(context),
                         target->as_table ? rows->columns : rows->records[i]->columns,
                         target->as_table ? rows->values[i] : rows->records[i]->values, '\n',
                         rows->encoded);
    return rows->encoded->failed ? WEIR_NO_MEMORY : WEIR_OK;
}

static weir_status open_target(weir_context *context, void *self, const weir_schema *schema,
                               unsigned *needs)
{
    http_target *target = self;

    target->as_table = schema->settled && !schema->sparse;
    *needs = target->as_table ? WEIR_NEEDS_TABLE : 0;
    if (target->key_seed != NULL)
        target->seed =
            XXH3_64bits_withSeed(target->key_seed, strlen(target->key_seed), weir_rank(context));
    else if (getentropy(&target->seed, sizeof target->seed) != 0)
        return weir_context_fail(context, "cannot make idempotency keys: %s", strerror(errno));
    return WEIR_OK;
}

static weir_status configure(weir_context *context, void *self)
{
    http_target *target = self;

    weir_target_declare(context, WEIR_TARGET_APPENDS);
    target->client.rate_limit /= (double)weir_rank_count(context); /* it is the server's limit */
    if (target->batch_size == 0)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "batch_size must be at least 1");
    return http_client_configure(context, &target->client);
}

static void destroy(void *self)
{
    http_target *target = self;

    empty_batch(target);
    weir_buffer_free(&target->entries);
    weir_buffer_free(&target->lines);
    weir_buffer_free(&target->body);
    http_client_destroy(&target->client);
}

#define FIELD(name) offsetof(http_target, name)

static const weir_option options[] = {
    {"url", WEIR_OPTION_TEXT, FIELD(client.url), "where each batch is sent by POST",
     .flags = WEIR_OPTION_REQUIRED | WEIR_OPTION_MAIN | WEIR_OPTION_SECRET},
    {"headers", WEIR_OPTION_NODE, FIELD(client.headers), "a map of headers for every request",
     .flags = WEIR_OPTION_SECRET},
    {"format", WEIR_OPTION_CHOICE, FIELD(format), "the body: an array, or one object per line",
     .initial = "json", .choices = (const char *const[]){"json", "jsonl", NULL}},
    {"batch_size", WEIR_OPTION_COUNT, FIELD(batch_size), "records in a request", .initial = "500"},
    {"max_body", WEIR_OPTION_COUNT, FIELD(max_body),
     "a batch ends early rather than pass this many bytes", .initial = "8MiB"},
    {"timeout", WEIR_OPTION_NUMBER, FIELD(client.timeout), "seconds that one request may take",
     .initial = "30", .flags = WEIR_OPTION_TUNING},
    {"retries", WEIR_OPTION_COUNT, FIELD(client.retries),
     "further tries after a failure that may pass", .initial = "5", .flags = WEIR_OPTION_TUNING},
    {"retry_wait", WEIR_OPTION_NUMBER, FIELD(client.retry_wait),
     "seconds before the first retry; it doubles each time", .initial = "0.5",
     .flags = WEIR_OPTION_TUNING},
    {"max_wait", WEIR_OPTION_NUMBER, FIELD(client.max_wait),
     "the longest wait before a retry, also if Retry-After asks for more", .initial = "300",
     .flags = WEIR_OPTION_TUNING},
    {"rate_limit", WEIR_OPTION_NUMBER, FIELD(client.rate_limit),
     "the most requests per second, retries included", .flags = WEIR_OPTION_TUNING},
    {"idempotency_header", WEIR_OPTION_TEXT, FIELD(client.key_header),
     "the header that carries each batch's key", .initial = "Idempotency-Key"},
    {"idempotency_seed", WEIR_OPTION_TEXT, FIELD(key_seed),
     "runs with the same seed give the same batch the same key", .initial = NULL},
    {0},
};

static const weir_target_type http_target_type = {
    .about = {.name = "http",
              .help = "sends batches of records as JSON by POST, at least once",
              .options = options,
              .size = sizeof(http_target),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy,
              .worker_open = weir_json_encoder_open,
              .worker_close = weir_json_encoder_close},
    .open = open_target,
    .encode = encode_rows,
    .write = write_rows,
    .finish = send_batch,
};

WEIR_MODULE(.targets = (const weir_target_type *const[]){&http_target_type, NULL});
