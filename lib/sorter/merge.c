/* The calling thread cuts slices, and helper threads fill them. Most fit in a core's cache.
 *
 * A slice belongs to its task from the start to the wait, and to the calling thread at all other
 * times. Slices are waited for in the order in which they were cut. */
#include "merge.h"

#include "cutter.h"

#include <stdlib.h>
#include <sys/param.h>

enum { GOOD_PIECE = 16 << 10, LEAST_SLICE = 1 << 10, GOOD_SLICE = 1 << 20, LEAST_SLICES = 3 };
enum { LEAST_PORTION = 4 << 10, MOST_PORTION = 256 << 10 };

typedef struct slot {
    weir_task task;
    weir__slice slice;
} slot;

struct weir__merge {
    weir__cutter cutter;
    weir_tasks *tasks;
    size_t started, given; /* slices so far */
    weir__portion *portions;
    size_t portions_left; /* of the last slice given */
    size_t slot_count;
    slot slots[]; /* a ring */
};

size_t weir__merge_need(const weir__run *run)
{
    return run->memory != NULL ? 0 : MAX(run->largest, GOOD_PIECE);
}

static slot *slot_of(weir__merge *merge, size_t number)
{
    return &merge->slots[number % merge->slot_count];
}

static void start(const weir__merge *merge, slot *slot, void (*run)(void *slice))
{
    slot->task = (weir_task){.run = run, .arg = &slot->slice};
    if (merge->tasks != NULL)
        weir_tasks_start(merge->tasks, &slot->task);
    else
        run(&slot->slice);
}

static void await(const weir__merge *merge, slot *slot)
{
    if (merge->tasks != NULL)
        weir_tasks_await(merge->tasks, &slot->task);
}

/* A slice with a huge entry may wait for its turn, but then few others do. */
static bool has_room(weir__merge *merge)
{
    size_t weight = 0;

    for (size_t i = merge->given; i < merge->started; i++)
        weight += slot_of(merge, i)->slice.weight;
    return merge->started - merge->given < merge->slot_count &&
           weight < 2 * merge->slot_count * merge->cutter.slice_weight;
}

static weir_status next_slice(weir__merge *merge, size_t wanted, weir_error *error)
{
    for (; !merge->cutter.has_ended && has_room(merge); merge->started++) {
        slot *idle = slot_of(merge, merge->started);
        weir_status status = weir__cutter_cut(&merge->cutter, &idle->slice, error);
        if (status != WEIR_OK)
            return status;
        idle->slice.wanted = MIN(MAX(wanted, LEAST_PORTION), MOST_PORTION);
        start(merge, idle, weir__slice_fill);
    }

    slot *next = slot_of(merge, merge->given++);
    await(merge, next);
    if (next->slice.status != WEIR_OK) {
        *error = next->slice.error;
        return next->slice.status;
    }
    weir__cutter_list_spent(&merge->cutter, &next->slice,
                            merge->cutter.has_ended && merge->given == merge->started);
    merge->portions = (weir__portion *)next->slice.portions.data;
    merge->portions_left = next->slice.portions.size / sizeof(weir__portion);
    return WEIR_OK;
}

weir_status weir__merge_next(weir__merge *merge, size_t wanted, weir__portion **portion,
                             weir_error *error)
{
    weir_status status = WEIR_OK;

    *portion = NULL;
    while (status == WEIR_OK && merge->portions_left == 0 &&
           !(merge->cutter.has_ended && merge->given == merge->started))
        status = next_slice(merge, wanted, error);
    if (merge->portions_left > 0) {
        *portion = merge->portions++;
        merge->portions_left--;
    }
    return status;
}

/* A slice takes twice its weight. With many runs, the slices are larger and if need be fewer, or
 * finding each piece would cost more than copying it. */
weir_status weir__merge_create(const weir__merge_plan *plan, weir__merge **made, weir_error *error)
{
    size_t count = plan->run_count, room = plan->memory / 3;
    size_t slots = plan->tasks != NULL ? weir_tasks_width(plan->tasks) + LEAST_SLICES - 1 : 1;
    size_t weight = MIN(MAX(GOOD_SLICE, count * GOOD_PIECE), room / slots);

    weight = MAX(weight, MAX(LEAST_SLICE, count * WEIR__STRETCH_SIZE));
    slots = MIN(slots, MAX(LEAST_SLICES, room / weight));

    weir__merge *merge = *made = calloc(1, sizeof *merge + slots * sizeof(slot));
    if (merge == NULL)
        return weir_error_no_memory(error);
    merge->cutter =
        (weir__cutter){plan->spill, plan->runs, count, plan->to, .slice_weight = weight};
    merge->tasks = plan->tasks;
    merge->slot_count = slots;
    for (size_t i = 0; i < slots; i++)
        merge->slots[i].slice.spill = plan->spill;
    return weir__cutter_start(&merge->cutter, plan->from, error);
}

void weir__merge_destroy(weir__merge *merge)
{
    if (merge == NULL)
        return;
    for (size_t i = 0; i < merge->slot_count; i++) {
        await(merge, &merge->slots[i]);
        start(merge, &merge->slots[i], weir__slice_free);
    }
    for (size_t i = 0; i < merge->slot_count; i++)
        await(merge, &merge->slots[i]);
    weir__cutter_free(&merge->cutter);
    free(merge);
}

weir_status weir__merge_all(const weir__merge_plan *plan, weir_entries_visitor *visit, void *arg,
                            weir_error *error)
{
    weir__merge *merge;
    weir__portion *portion;
    weir_status status = weir__merge_create(plan, &merge, error);

    while (status == WEIR_OK &&
           (status = weir__merge_next(merge, SIZE_MAX, &portion, error)) == WEIR_OK &&
           portion != NULL)
        status = visit(arg, (weir_entries){portion->bytes.data, portion->bytes.size});
    weir__merge_destroy(merge);
    return status;
}
