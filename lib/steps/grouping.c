/* A merge does not depend on its order, so neither does the result depend on which worker, table or
 * rank met which record. The stage changes only in `plan`, while no other call runs. */
#include "grouping.h"

#include <pthread.h>
#include <stdlib.h>
#include <weir/ranks.h>
#include <weir/weir.h>

enum {
    WRITERS_PART = 5, /* of the allowance, for all the workers' tables */
    LEAST_WRITER_SIZE = 8 << 10,
    MOST_WRITER_SIZE = 8 << 20,
    MESSAGES_PART = 16, /* of max_memory, for the messages of one exchange */
    MOST_MESSAGES_SIZE = 32 << 20,
    GATHERED_PART = 8,   /* of the size of a table */
    TABLES_SKIPPED = 16, /* before the table is tried again */
    HASHED_AT_ONCE = 256,
    LEAVING_AT_ONCE = 256 << 10,
};

typedef enum stage { ADDING, FLUSHING, SHARING, EVICTING, DRAINING, RETURNING, DONE } stage;

/* If its table has filled up with hardly any key repeated, a writer goes round it for a while, and
 * only gathers groups until they are worth a visit to the store. */
struct weir__grouping_writer {
    weir__group_table table;
    size_t added; /* groups, since the table was last empty */
    weir_buffer gathered;
    size_t left_to_gather; /* bytes */
};

struct weir__grouping {
    weir__grouping_use use;
    weir_spill *spill;
    weir__group_store *store;
    weir__group_store *leaving; /* merged groups that belong to other ranks, or NULL */
    stage stage;
    bool is_sending;      /* this rank has groups for others in the exchange that is under way */
    bool any_was_sending; /* some rank had */
    pthread_mutex_t lock;
    weir_buffer writers; /* pointers, added under the lock */
};

weir_status weir__grouping_create(weir_context *context, const weir__grouping_use *use,
                                  weir__grouping **made)
{
    weir__grouping *self = *made = calloc(1, sizeof *self);
    size_t ranks = weir_rank_count(context);

    if (self == NULL)
        return WEIR_NO_MEMORY;
    self->use = *use;
    pthread_mutex_init(&self->lock, NULL);

    weir_status status = weir_spill_create(context, &self->spill);
    if (status != WEIR_OK)
        return status;
    self->store = weir__group_store_create(context, self->spill, use->merger, 0);
    if (self->store == NULL || ranks == 1 || use->on_any_rank)
        return self->store != NULL ? WEIR_OK : WEIR_NO_MEMORY;
    self->leaving = weir__group_store_create(context, self->spill, use->merger, ranks);
    return self->leaving != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static size_t writer_count(const weir__grouping *self)
{
    return self->writers.size / sizeof(weir__grouping_writer *);
}

static weir__grouping_writer *writer_at(const weir__grouping *self, size_t index)
{
    return ((weir__grouping_writer **)(void *)self->writers.data)[index];
}

void weir__grouping_destroy(weir__grouping *self)
{
    if (self == NULL)
        return;
    for (size_t i = 0; i < writer_count(self); i++) {
        weir__group_table_free(&writer_at(self, i)->table);
        weir_buffer_free(&writer_at(self, i)->gathered);
        free(writer_at(self, i));
    }
    weir_buffer_free(&self->writers);
    weir__group_store_destroy(self->store);
    weir__group_store_destroy(self->leaving);
    weir_spill_destroy(self->spill);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static weir__grouping_writer *add_writer(weir_context *context, weir__grouping *self)
{
    const weir_settings *settings = weir_context_settings(context);
    size_t threads = settings->threads > 0 ? (size_t)settings->threads : weir_cpu_count();
    uint64_t share = weir_spill_allowance(self->spill) / WRITERS_PART / threads;
    size_t size = share < LEAST_WRITER_SIZE  ? LEAST_WRITER_SIZE
                  : share < MOST_WRITER_SIZE ? share
                                             : MOST_WRITER_SIZE;
    weir__grouping_writer *writer = calloc(1, sizeof *writer);

    if (writer == NULL)
        return NULL;
    writer->table = (weir__group_table){.spill = self->spill, .assured = size, .most = size};
    pthread_mutex_lock(&self->lock);
    weir_buffer_append(&self->writers, &writer, sizeof(weir__grouping_writer *));
    bool failed = self->writers.failed;
    pthread_mutex_unlock(&self->lock);
    if (failed)
        free(writer);
    return failed ? NULL : writer;
}

static weir_status flush(weir_context *context, weir__grouping *self, weir__grouping_writer *writer)
{
    weir_status status =
        weir__group_store_add(context, self->store, weir__group_table_groups(&writer->table));

    if (status == WEIR_OK)
        status = weir__group_store_add(context, self->store, weir__groups_in(&writer->gathered));
    weir__group_table_clear(&writer->table);
    writer->added = writer->gathered.size = 0;
    return status;
}

static weir_status gather(weir_context *context, weir__grouping *self,
                          weir__grouping_writer *writer, weir__groups groups)
{
    writer->left_to_gather -=
        groups.size < writer->left_to_gather ? groups.size : writer->left_to_gather;
    weir_buffer_append(&writer->gathered, groups.bytes, groups.size);
    if (writer->gathered.failed)
        return WEIR_NO_MEMORY;
    return writer->gathered.size >= writer->table.most / GATHERED_PART
               ? flush(context, self, writer)
               : WEIR_OK;
}

static weir_status merge(weir_context *context, weir__grouping *self, weir__grouping_writer *writer,
                         weir__groups *groups)
{
    weir__hashed items[HASHED_AT_ONCE];
    size_t count = weir__groups_hash(groups, items, HASHED_AT_ONCE);
    weir__group_table *table = &writer->table;
    weir_status status = WEIR_OK;

    writer->added += count;
    for (size_t done = 0; done < count && status == WEIR_OK;) {
        status = weir__group_table_merge(table, &self->use.merger, items, count, &done);
        if (status != WEIR__FULL)
            continue;
        if (table->count > writer->added / 4 * 3)
            writer->left_to_gather = TABLES_SKIPPED * table->most;
        status = flush(context, self, writer);
    }
    return status;
}

weir_status weir__grouping_add(weir_context *context, weir__grouping *self,
                               weir__grouping_writer **writer, weir_buffer *buffer)
{
    weir__groups groups = weir__groups_in(buffer);
    weir_status status = WEIR_OK;

    if (buffer->failed || (*writer == NULL && (*writer = add_writer(context, self)) == NULL))
        return WEIR_NO_MEMORY;
    buffer->size = 0;
    while (groups.size > 0 && status == WEIR_OK) {
        if ((*writer)->left_to_gather > 0)
            return gather(context, self, *writer, groups);
        status = merge(context, self, *writer, &groups);
    }
    return status;
}

static void describe_stage(weir_context *context, const weir__grouping *self, weir_round *round)
{
    if (self->stage == FLUSHING)
        round->tasks = writer_count(self);
    else if (self->stage == SHARING)
        round->exchanges = weir_rank_count(context) > 1;
    else if (self->stage == RETURNING)
        round->exchanges = self->leaving != NULL;
    else if (self->stage == DRAINING ||
             (self->stage == EVICTING && weir__group_store_has_spilled(self->store)))
        round->tasks = weir__group_store_partitions(self->store);
}

/* A rank owns the partitions whose number, modulo the count of ranks, is its own. */
static weir__group_store *store_to_send(const weir__grouping *self)
{
    return self->stage == SHARING ? self->store : self->leaving;
}

static bool has_groups_for_others(const weir_context *context, const weir__group_store *store)
{
    for (size_t i = 0; i < weir__group_store_partitions(store); i++)
        if (i % weir_rank_count(context) != weir_rank(context) &&
            !weir__group_store_is_empty(store, i))
            return true;
    return false;
}

/* Messages are kept small, so an exchange is repeated until no rank had anything to send. Every
 * rank hears that from every other, so all of them stop after the same exchange. */
bool weir__grouping_plan(weir_context *context, weir__grouping *self, weir_round *round)
{
    round->exchanges = self->any_was_sending;
    self->any_was_sending = false;
    while (!round->exchanges && round->tasks == 0 && self->stage != DONE) {
        self->stage++;
        describe_stage(context, self, round);
    }
    self->is_sending = round->exchanges && has_groups_for_others(context, store_to_send(self));
    return self->stage != DONE;
}

typedef struct draining {
    weir__grouping *self;
    weir_buffer leaving;
} draining;

static weir_status take_or_send(weir_context *context, void *arg, const weir__group *group)
{
    draining *work = arg;
    const weir__grouping *self = work->self;

    if (group->position >> WEIR_POSITION_RANK_SHIFT == weir_rank(context))
        return self->use.take(context, self->use.arg, group);
    weir_buffer_append(&work->leaving, group, weir__group_size(group));
    if (work->leaving.failed || work->leaving.size < LEAVING_AT_ONCE)
        return work->leaving.failed ? WEIR_NO_MEMORY : WEIR_OK;

    weir__groups groups = weir__groups_in(&work->leaving);
    work->leaving.size = 0;
    return weir__group_store_add(context, self->leaving, groups);
}

static weir_status drain(weir_context *context, weir__grouping *self, size_t partition)
{
    draining work = {.self = self};

    if (self->leaving == NULL)
        return weir__group_store_drain(context, self->store, partition, self->use.take,
                                       self->use.arg);

    weir_status status =
        weir__group_store_drain(context, self->store, partition, take_or_send, &work);
    if (status == WEIR_OK)
        status = weir__group_store_add(context, self->leaving, weir__groups_in(&work.leaving));
    weir_buffer_free(&work.leaving);
    return status;
}

weir_status weir__grouping_combine(weir_context *context, weir__grouping *self, size_t task)
{
    if (self->stage == EVICTING)
        return weir__group_store_evict(context, self->store, task);
    if (self->stage == DRAINING)
        return drain(context, self, task);

    weir__grouping_writer *writer = writer_at(self, task);
    weir_status status = flush(context, self, writer);
    weir__group_table_free(&writer->table);
    weir_buffer_free(&writer->gathered);
    return status;
}

/* A message is groups, and then a byte that says whether its sender had any for any rank. */
weir_status weir__grouping_pack(weir_context *context, weir__grouping *self, size_t rank,
                                weir_buffer *message)
{
    weir__group_store *from = store_to_send(self);
    uint64_t part = weir_context_settings(context)->max_memory / MESSAGES_PART;
    size_t ranks = weir_rank_count(context), count = weir__group_store_partitions(from);
    size_t enough = (part < MOST_MESSAGES_SIZE ? part : MOST_MESSAGES_SIZE) / ranks;
    weir_status status = WEIR_OK;

    for (size_t at = rank; at < count && rank != weir_rank(context); at += ranks)
        while (status == WEIR_OK && message->size <= enough &&
               !weir__group_store_is_empty(from, at))
            status = weir__group_store_take(context, from, at, message);
    weir_buffer_append(message, &self->is_sending, 1);
    return status;
}

weir_status weir__grouping_unpack(weir_context *context, weir__grouping *self, weir_buffer message)
{
    weir_buffer aligned = {0};
    weir_status status = WEIR_OK;

    weir_buffer_append(&aligned, message.data, message.size);
    if (aligned.failed)
        return WEIR_NO_MEMORY;
    self->any_was_sending |= aligned.data[--aligned.size] != 0;

    weir__groups groups = weir__groups_in(&aligned);
    if (self->stage == SHARING)
        status = weir__group_store_add(context, self->store, groups);
    else
        for (const weir__group *group; status == WEIR_OK && (group = weir__groups_next(&groups));)
            status = self->use.take(context, self->use.arg, group);
    weir_buffer_free(&aligned);
    return status;
}
