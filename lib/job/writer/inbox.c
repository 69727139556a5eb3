#include "inbox.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { QUEUE_SIZE = 1 << 20, STOP_CHECK_NS = 50000000, SECOND_NS = 1000000000 };

/* A record that waits. Its values, then its names, then their bytes follow it in one allocation. */
typedef struct weir__letter {
    struct weir__letter *next;
    size_t count;
    weir_name *names;
    weir_value values[];
} letter;

void weir__inbox_init(weir__inbox *inbox)
{
    *inbox = (weir__inbox){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .last = &inbox->first};
}

void weir__inbox_free(weir__inbox *inbox)
{
    for (letter *item = inbox->first, *next; item != NULL; item = next) {
        next = item->next;
        free(item);
    }
    pthread_cond_destroy(&inbox->changed);
    pthread_mutex_destroy(&inbox->lock);
}

static void announce(weir__inbox *inbox, bool *flag)
{
    pthread_mutex_lock(&inbox->lock);
    *flag = true;
    pthread_cond_broadcast(&inbox->changed);
    pthread_mutex_unlock(&inbox->lock);
}

static weir_status open_source(weir_context *context, void *self)
{
    weir__inbox *inbox = weir_context_arg(context);

    (void)self;
    announce(inbox, &inbox->opened);
    return WEIR_OK;
}

/* It waits only briefly, as nothing tells it when the flow has failed. */
static letter *take_all(weir__inbox *inbox, bool *end)
{
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + STOP_CHECK_NS) / SECOND_NS;
    until.tv_nsec = (until.tv_nsec + STOP_CHECK_NS) % SECOND_NS;

    pthread_mutex_lock(&inbox->lock);
    if (inbox->first == NULL && !inbox->complete)
        pthread_cond_timedwait(&inbox->changed, &inbox->lock, &until);
    letter *taken = inbox->first;
    inbox->first = NULL;
    inbox->last = &inbox->first;
    inbox->size = 0;
    *end = inbox->complete;
    pthread_cond_broadcast(&inbox->changed);
    pthread_mutex_unlock(&inbox->lock);
    return taken;
}

static weir_status add_record(weir__inbox *inbox, weir_block *block, const letter *item)
{
    const weir_columns *columns = weir_block_columns(block, item->names, item->count);
    weir_record *record =
        columns == NULL ? NULL : weir_block_add(block, columns, ++inbox->taken, NULL, 0);
    weir_status status = record == NULL ? WEIR_NO_MEMORY : WEIR_OK;

    for (size_t i = 0; i < item->count && status == WEIR_OK; i++) {
        record->values[i] = item->values[i];
        status = weir_record_adopt(record, &record->values[i]);
    }
    return status;
}

static weir_status read_source(weir_context *context, void *self, weir_block *block, bool *end)
{
    weir__inbox *inbox = weir_context_arg(context);
    weir_status status = weir_context_stopped(context) ? WEIR_CANCELLED : WEIR_OK;

    (void)self;
    block->file = "record";
    block->line = inbox->taken + 1;
    for (letter *item = take_all(inbox, end), *next; item != NULL; item = next) {
        next = item->next;
        if (status == WEIR_OK)
            status = add_record(inbox, block, item);
        free(item);
    }
    return status;
}

static const weir_source_type caller = {
    .about = {.name = "caller"}, .open = open_source, .read = read_source};

const weir_module weir__inbox_module = {
    WEIR_MODULE_VERSION, .sources = (const weir_source_type *const[]){&caller, NULL}};

bool weir__inbox_await_reader(weir__inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    while (!inbox->opened && !inbox->closed)
        pthread_cond_wait(&inbox->changed, &inbox->lock);
    bool open = !inbox->closed;
    pthread_mutex_unlock(&inbox->lock);
    return open;
}

static weir_status check_fields(const weir_sql_field *fields, size_t count, size_t *size,
                                weir_error *error)
{
    *size = sizeof(letter) + count * (sizeof(weir_value) + sizeof(weir_name));
    for (size_t i = 0; i < count; i++) {
        const weir_value *value = &fields[i].value;

        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(fields[earlier].name, fields[i].name) == 0)
                return weir_error_set(error, WEIR_INVALID, "field \"%s\" comes twice",
                                      fields[i].name);
        }
        if (value->type == WEIR_TEXT &&
            weir_text_valid_prefix(value->text, value->size) != value->size)
            return weir_error_set(error, WEIR_INVALID, "field \"%s\" is not UTF-8", fields[i].name);
        *size += strlen(fields[i].name) + (weir_value_has_bytes(value) ? value->size : 0);
    }
    return WEIR_OK;
}

static letter *copy_fields(const weir_sql_field *fields, size_t count, size_t size)
{
    letter *item = malloc(size);

    if (item == NULL)
        return NULL;
    *item = (letter){.count = count, .names = (weir_name *)(item->values + count)};
    char *bytes = (char *)(item->names + count);
    for (size_t i = 0; i < count; i++) {
        item->names[i] = (weir_name){bytes, strlen(fields[i].name)};
        bytes = mempcpy(bytes, fields[i].name, item->names[i].size);
        item->values[i] = fields[i].value;
        if (weir_value_has_bytes(&fields[i].value) && fields[i].value.size > 0) {
            item->values[i].text = bytes;
            bytes = mempcpy(bytes, fields[i].value.text, fields[i].value.size);
        }
    }
    return item;
}

weir_status weir__inbox_send(weir__inbox *inbox, const weir_sql_field *fields, size_t count,
                             weir_error *error)
{
    size_t size = 0;
    weir_status status = check_fields(fields, count, &size, error);

    if (status != WEIR_OK)
        return status;
    letter *item = copy_fields(fields, count, size);
    if (item == NULL)
        return weir_error_no_memory(error);

    pthread_mutex_lock(&inbox->lock);
    while (inbox->size > QUEUE_SIZE && !inbox->closed)
        pthread_cond_wait(&inbox->changed, &inbox->lock);
    if (inbox->closed) {
        status = WEIR_CANCELLED;
        free(item);
    } else {
        *inbox->last = item;
        inbox->last = &item->next;
        inbox->size += size;
        pthread_cond_broadcast(&inbox->changed);
    }
    pthread_mutex_unlock(&inbox->lock);
    return status;
}

void weir__inbox_complete(weir__inbox *inbox)
{
    announce(inbox, &inbox->complete);
}

void weir__inbox_close(weir__inbox *inbox)
{
    announce(inbox, &inbox->closed);
}
