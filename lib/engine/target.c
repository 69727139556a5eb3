#include "target.h"

#include "failure.h"
#include "outbox.h"
#include "tree.h"
#include "wait.h"

#include <stdlib.h>
#include <string.h>

enum { QUEUED_BATCHES = 4, QUEUED_BATCHES_PER_THREAD = 2 };

typedef struct {
    ck_stack_entry_t link;
    weir_buffer owned;   /* The items that must go on to the next target, or to `drop`. */
    weir_buffer picked;  /* With `allow`, copies of those that it lets in, */
    weir_buffer numbers; /* and their numbers. */
    weir__batch batch;   /* What the target's callbacks see. */
    weir_buffer encoded;
    bool needs_release;
} parcel;

const char *weir__target_fault(const weir_target *description, bool is_last)
{
    if ((description->write == NULL) == (description->write_item == NULL))
        return "it needs exactly one of write and write_item";
    if (description->write_item != NULL && description->encode != NULL)
        return "write_item cannot take what encode makes: use write";
    if (description->takes_items && !is_last)
        return "only the last target can take its items";
    return NULL;
}

static const weir__item_type *item_type(const weir__target *target)
{
    return &target->encode->items;
}

static void recycle_parcel(weir__target *target, parcel *parcel)
{
    if (parcel->needs_release && target->description.release != NULL)
        target->description.release(&parcel->encoded, target->description.arg);
    parcel->needs_release = false;
    weir__drop(item_type(target), parcel->owned.data, parcel->owned.size / item_type(target)->size);
    parcel->owned.size = parcel->picked.size = parcel->numbers.size = parcel->encoded.size = 0;
    weir__stack_push(&target->spare_parcels, &parcel->link);
}

static void drop_parcels(void *parcels, size_t count, void *target)
{
    for (size_t i = 0; i < count; i++)
        recycle_parcel(target, ((parcel **)parcels)[i]);
}

void weir__target_free_parcels(weir__target *target)
{
    for (parcel *spare; (spare = weir__stack_pop(&target->spare_parcels)) != NULL;) {
        weir_buffer_free(&spare->owned);
        weir_buffer_free(&spare->picked);
        weir_buffer_free(&spare->numbers);
        weir_buffer_free(&spare->encoded);
        free(spare);
    }
}

static void pick(const weir__target *target, parcel *parcel, const weir__batch *batch)
{
    const weir_target *description = &target->description;
    size_t size = batch->item_size;

    for (size_t i = 0; i < batch->count; i++) {
        const char *item = batch->items + i * size;
        uint64_t number = batch->first_number + i;

        if (description->allow(item, description->arg)) {
            weir_buffer_append(&parcel->picked, item, size);
            weir_buffer_append(&parcel->numbers, &number, sizeof number);
        }
    }
    parcel->batch.items = parcel->picked.data;
    parcel->batch.count = parcel->picked.size / size;
    parcel->batch.numbers = (const uint64_t *)parcel->numbers.data;
    weir__counter_add(&target->encode->skipped, batch->count - parcel->batch.count);
}

/* Takes the batch's items. Returns NULL, having dropped them, if there is no memory. */
static parcel *pack(weir__target *target, const weir__batch *batch)
{
    parcel *parcel = weir__stack_pop(&target->spare_parcels);

    if (parcel == NULL && (parcel = weir__allocate_lines(1, sizeof *parcel)) == NULL) {
        weir__drop(item_type(target), batch->items, batch->count);
        return NULL;
    }
    weir_buffer_append(&parcel->owned, batch->items, batch->count * batch->item_size);
    parcel->batch = *batch;
    parcel->batch.items = parcel->owned.data;
    parcel->batch.numbered_from = NULL;
    if (target->description.allow != NULL)
        pick(target, parcel, batch);
    if (!parcel->owned.failed && !parcel->picked.failed && !parcel->numbers.failed)
        return parcel;

    if (parcel->owned.failed)
        weir__drop(item_type(target), batch->items, batch->count);
    recycle_parcel(target, parcel);
    return NULL;
}

/* Makes a parcel's items the ones that the stage's figures and messages speak of. */
static weir__frame *show(const parcel *parcel)
{
    weir__top_frame()->batch = parcel->batch;
    return weir__top_frame();
}

static weir_status pass_on(weir_instance *self, parcel *parcel)
{
    weir__frame *frame = weir__top_frame();

    frame->items_out += parcel->batch.count;
    weir__outbox_add(frame, self->drain, (const char *)&parcel, 1);
    return WEIR_OK;
}

static weir_status encode_batch(weir_instance *self, void *items, size_t count, void *arg)
{
    weir__target *target = arg;
    const weir_target *description = &target->description;
    parcel *parcel = pack(target, &weir__top_frame()->batch);

    (void)items, (void)count;
    if (parcel == NULL)
        return weir__fail_memory(self);
    show(parcel);
    if (description->encode != NULL && parcel->batch.count > 0) {
        parcel->needs_release = true;
        weir__check(self, "encode",
                    description->encode(self, parcel->batch.items, parcel->batch.count,
                                        &parcel->encoded, description->arg));
        if (parcel->encoded.failed)
            weir__fail_memory(self);
    }
    return pass_on(self, parcel); /* After a failure nothing runs, and the halt drops it. */
}

static void call_batch_hook(weir_instance *self, const char *name, weir_batch_hook *hook,
                            const parcel *parcel, void *arg)
{
    if (hook != NULL && parcel->batch.count > 0 && !weir__stopped(self->pipeline))
        weir__check(self, name, hook(self, parcel->batch.items, parcel->batch.count, arg));
}

/* Only this stage sends to the consumer, so the room that it waits for stays its own. */
static weir_status hand_over(weir_instance *self, void *parcels, size_t count, void *arg)
{
    const weir_target *description = &((weir__target *)arg)->description;
    parcel *parcel = *(void **)parcels;
    weir__frame *frame = show(parcel);

    (void)count;
    call_batch_hook(self, "on_loading", description->on_loading, parcel, description->arg);
    weir__wait_for_room(frame, self->drain);
    call_batch_hook(self, "on_loaded", description->on_loaded, parcel, description->arg);
    return pass_on(self, parcel);
}

/* Returns how many items the target was given. */
static size_t call_write(weir_instance *self, const weir_target *description, parcel *parcel)
{
    const weir__batch *batch = &parcel->batch;
    weir__batch *shown = &show(parcel)->batch;
    size_t given = 0;

    if (description->write != NULL && batch->count > 0) {
        weir__check(self, "write",
                    description->write(self, batch->items, batch->count, &parcel->encoded,
                                       description->arg));
        return batch->count;
    }
    for (; given < batch->count && !weir__stopped(self->pipeline); given++) {
        *shown = (weir__batch){batch->items + given * batch->item_size,
                               1,
                               batch->item_size,
                               batch->first_number + given,
                               batch->numbers != NULL ? batch->numbers + given : NULL,
                               NULL};
        weir__check(self, "write_item",
                    description->write_item(self, shown->items, description->arg));
    }
    show(parcel);
    return given;
}

/* Removes from the parcel's items the first `taken` of those that the target saw. */
static void disown(parcel *parcel, size_t taken)
{
    const weir__batch *batch = &parcel->batch;
    size_t size = batch->item_size, left = 0;

    if (batch->numbers == NULL && taken == batch->count && taken > 0) {
        parcel->owned.size = 0;
        return;
    }
    for (size_t i = 0, seen = 0; i < parcel->owned.size / size; i++) {
        if (seen < taken &&
            (batch->numbers == NULL || batch->numbers[seen] == batch->first_number + i))
            seen++;
        else
            memmove(parcel->owned.data + left++ * size, parcel->owned.data + i * size, size);
    }
    parcel->owned.size = left * size;
}

static weir_status write_parcel(weir_instance *self, void *parcels, size_t count, void *arg)
{
    weir__target *target = arg;
    const weir_target *description = &target->description;
    parcel *parcel = *(void **)parcels;
    size_t given = call_write(self, description, parcel);

    (void)count;
    call_batch_hook(self, "on_write", description->on_write, parcel, description->arg);
    if (description->takes_items)
        disown(parcel, given);
    if (self->drain != NULL) {
        weir__outbox_add(weir__top_frame(), self->drain, parcel->owned.data,
                         parcel->owned.size / item_type(target)->size);
        parcel->owned.size = 0;
    }
    weir__top_frame()->batch.numbers = NULL; /* The parcel is about to be another thread's. */
    recycle_parcel(target, parcel);
    return WEIR_OK;
}

static weir_status open_worker(weir_instance *self, void **state, void *arg)
{
    const weir_target *description = &((weir__target *)arg)->description;

    return description->worker_open != NULL
               ? description->worker_open(self, state, description->arg)
               : WEIR_OK;
}

static void close_worker(void *state, void *arg)
{
    const weir_target *description = &((weir__target *)arg)->description;

    if (description->worker_open != NULL && description->worker_close != NULL)
        description->worker_close(state, description->arg);
}

/* Each stage takes one batch at a time, and hands it over when it has finished with it. */
static weir_instance *add_stage(weir__target *target, weir__pipeline *pipeline,
                                weir__stages *stages, weir_stage_kind kind, weir_segment segment)
{
    const weir_target *description = &target->description;

    segment.arg = target;
    weir_instance *stage = weir__instance_create(
        pipeline, &segment, kind, kind == WEIR_STAGE_WRITE ? NULL : description->label);
    if (stage == NULL)
        return NULL;

    stage->takes = stage->gives = pipeline->root->gives;
    stage->items = *stage->takes;
    stage->single = true;
    stage->eager = kind == WEIR_STAGE_WRITE;
    if (kind != WEIR_STAGE_ENCODE) {
        stages->at[stages->count - 1]->drain = stage;
        stage->capacity.is_guarded = stages->at[stages->count - 1]->kind == WEIR_STAGE_HAND_OVER;
        stage->gatherer = target->encode;
        stage->items =
            (weir__item_type){.size = sizeof(parcel *), .drop = drop_parcels, .arg = target};
        stage->capacity.fixed =
            description->queue_batches != 0
                ? description->queue_batches
                : QUEUED_BATCHES + QUEUED_BATCHES_PER_THREAD * pipeline->threads;
    }
    stages->at[stages->count++] = stage;
    return stage;
}

bool weir__target_build(weir__target *target, weir__pipeline *pipeline, weir__stages *stages)
{
    const weir_target *description = &target->description;
    const weir_segment encode = {.label = "encode",
                                 .handler = encode_batch,
                                 .batch_size = description->batch_size,
                                 .workers = description->encode != NULL ? WEIR_ALL_WORKERS : 1,
                                 .linger_ms = description->linger_ms != 0
                                                  ? description->linger_ms
                                                  : pipeline->root->segment.linger_ms,
                                 .queue_limit = pipeline->root->segment.queue_limit,
                                 .worker_open = open_worker,
                                 .worker_close = close_worker};
    const weir_segment hooks = {.label = "hand-over", .handler = hand_over, .batch_size = 1};
    const weir_segment write = {
        .label = description->label, .handler = write_parcel, .batch_size = 1, .blocking = true};

    target->encode = add_stage(target, pipeline, stages, WEIR_STAGE_ENCODE, encode);
    if (target->encode == NULL)
        return false;
    if ((description->on_loading != NULL || description->on_loaded != NULL) &&
        add_stage(target, pipeline, stages, WEIR_STAGE_HAND_OVER, hooks) == NULL)
        return false;
    target->write = add_stage(target, pipeline, stages, WEIR_STAGE_WRITE, write);
    return target->write != NULL;
}
