/* The calling thread cuts the runs into slices, such that no key of a slice comes after any key of
 * the next. Helper threads then fill the slices, most of which fit in a core's cache.
 *
 * To cut a slice, it passes the marks of all runs in the order of their keys, until it has passed
 * enough. The last is the slice's upper bound. In every other run, that bound falls between the
 * last mark passed and the next one. So the calling thread reads no entry, and the size of a slice
 * does not depend on how the keys are spread.
 *
 * A slice belongs to its task from the start to the wait, and to the calling thread at all other
 * times. Slices are waited for in order. After that, nothing before their last stretches is read
 * again, so a later task may discard it. A merge of a range of keys spares the stretches in which
 * the range starts and ends, as the merges beside it read those too. */
#include "merge.h"

#include <endian.h>
#include <stdlib.h>
#include <sys/param.h>

enum { GOOD_PIECE = 16 << 10, LEAST_SLICE = 1 << 10, GOOD_SLICE = 1 << 20, LEAST_SLICES = 3 };
enum { LEAST_PORTION = 4 << 10, MOST_PORTION = 256 << 10, DISCARDED_AT_ONCE = 2 << 20 };

/* How far the merge has come in one run. */
typedef struct cursor {
    weir__mark_reader next; /* the first mark that is not passed */
    uint64_t digits[2];     /* the start of its key, which settles most comparisons */
    weir__run_place passed;
    weir__stretch cut;  /* in which the last slice ended */
    uint64_t discarded; /* the end of what has been, or is not this merge's to discard */
} cursor;

typedef struct slot {
    weir_task task;
    weir__slice slice;
} slot;

struct weir__merge {
    weir__merge_plan plan;
    cursor *cursors; /* one for each run */
    cursor **heap;   /* of those with marks left, by the next mark's key and then by run */
    size_t heap_count;
    weir__bound bound; /* at which the last slice ended */
    bool is_cut;       /* to the end */
    size_t slice_weight;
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

static bool comes_first(const cursor *a, const cursor *b)
{
    size_t word = a->digits[0] == b->digits[0];

    if (a->digits[word] != b->digits[word])
        return a->digits[word] < b->digits[word];
    return a < b ? !weir__key_precedes(b->next.key, a->next.key)
                 : weir__key_precedes(a->next.key, b->next.key);
}

static void sift_down(weir__merge *merge, size_t at)
{
    cursor **heap = merge->heap, *moved = heap[at];

    for (size_t child; (child = 2 * at + 1) < merge->heap_count; at = child) {
        child += child + 1 < merge->heap_count && comes_first(heap[child + 1], heap[child]);
        if (!comes_first(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static weir__run *run_of(const weir__merge *merge, const cursor *cursor)
{
    return &merge->plan.runs[cursor - merge->cursors];
}

static weir_status pass_mark(const weir__merge *merge, cursor *cursor, weir_error *error)
{
    weir__mark_reader *next = &cursor->next;
    uint64_t start[2] = {0};

    cursor->passed = next->place;

    weir_status status = weir__run_next_mark(run_of(merge, cursor), merge->plan.spill, next, error);
    if (next->key.size > 0)
        memcpy(start, next->key.text, MIN(next->key.size, sizeof start));
    cursor->digits[0] = be64toh(start[0]);
    cursor->digits[1] = be64toh(start[1]);
    weir__entry_prefetch(next->rest.bytes, 2 * (size_t)WEIR__ENTRY_CACHE_LINE);
    return status;
}

static weir__stretch stretch_of(const cursor *cursor)
{
    return (weir__stretch){cursor->passed, cursor->next.place.offset};
}

static bool set_bound(weir__bound *bound, const char *key, size_t size, const weir__run *run)
{
    bound->key.size = 0;
    bound->run = run;
    weir_buffer_append(&bound->key, key, size);
    return !bound->key.failed;
}

/* Sets the merge's bound, and `*exact` to the cursor whose mark that is, if it is a mark. */
static weir_status pass_marks(weir__merge *merge, size_t *weight, const cursor **exact,
                              weir_error *error)
{
    weir_name to = merge->plan.to;
    weir_status status = WEIR_OK;

    *weight = 0;
    for (*exact = NULL; status == WEIR_OK && *exact == NULL; sift_down(merge, 0)) {
        cursor *least = merge->heap[0];
        const weir__mark_reader *mark = &least->next;

        merge->is_cut =
            merge->heap_count == 0 || (to.text != NULL && !weir__key_precedes(mark->key, to));
        if (merge->is_cut) {
            (void)set_bound(&merge->bound, to.text, to.size, merge->plan.runs);
            break;
        }
        *weight += weir__entry_batch_weight(mark->place.offset - least->passed.offset,
                                            mark->place.count - least->passed.count);
        if (*weight >= merge->slice_weight) {
            (void)set_bound(&merge->bound, mark->key.text, mark->key.size, run_of(merge, least));
            *exact = least;
        }
        status = pass_mark(merge, least, error);
        if (mark->key.text == NULL)
            merge->heap[0] = merge->heap[--merge->heap_count];
    }
    return merge->bound.key.failed ? weir_error_no_memory(error) : status;
}

static weir_status cut_slice(weir__merge *merge, weir__slice *slice, weir_error *error)
{
    const weir__bound *bound = &merge->bound;
    const cursor *exact;

    if (!set_bound(&slice->lower, bound->key.data, bound->key.size, bound->run))
        return weir_error_no_memory(error);

    weir_status status = pass_marks(merge, &slice->weight, &exact, error);
    if (status != WEIR_OK)
        return status;
    slice->pieces.size = 0;
    for (cursor *each = merge->cursors; each < merge->cursors + merge->plan.run_count; each++) {
        weir__piece piece = {run_of(merge, each), each->cut, stretch_of(each)};
        if (each == exact)
            piece.last.end = piece.last.start.offset;
        if (piece.last.end > piece.first.start.offset)
            weir_buffer_append(&slice->pieces, &piece, sizeof piece);
        each->cut = piece.last;
    }
    return set_bound(&slice->upper, bound->key.data, bound->key.size, bound->run) &&
                   !slice->pieces.failed
               ? WEIR_OK
               : weir_error_no_memory(error);
}

static slot *slot_of(weir__merge *merge, size_t number)
{
    return &merge->slots[number % merge->slot_count];
}

static void start(const weir__merge *merge, slot *slot, void (*run)(void *slice))
{
    slot->task = (weir_task){.run = run, .arg = &slot->slice};
    if (merge->plan.tasks != NULL)
        weir_tasks_start(merge->plan.tasks, &slot->task);
    else
        run(&slot->slice);
}

static void await(const weir__merge *merge, slot *slot)
{
    if (merge->plan.tasks != NULL)
        weir_tasks_await(merge->plan.tasks, &slot->task);
}

/* A slice with a huge entry may wait for its turn, but then few others do. */
static bool has_room(weir__merge *merge)
{
    size_t weight = 0;

    for (size_t i = merge->given; i < merge->started; i++)
        weight += slot_of(merge, i)->slice.weight;
    return merge->started - merge->given < merge->slot_count &&
           weight < 2 * merge->slot_count * merge->slice_weight;
}

/* Lists what the slice has left behind. Failing to only keeps the space for longer. */
static void list_spent(weir__merge *merge, weir__slice *slice, bool is_last)
{
    const weir__piece *pieces = (const weir__piece *)slice->pieces.data;

    for (size_t i = 0; i < slice->pieces.size / sizeof *pieces; i++) {
        weir__run *run = pieces[i].run;
        uint64_t *start = &merge->cursors[run - merge->plan.runs].discarded;
        uint64_t end = pieces[i].last.start.offset;

        end -= is_last || end == run->size ? 0 : end % DISCARDED_AT_ONCE;
        if (end > *start) {
            weir__spent_part spent = {run, {*start, end - *start}};
            weir_buffer_append(&slice->spent, &spent, sizeof spent);
            *start = end;
        }
    }
}

static weir_status next_slice(weir__merge *merge, size_t wanted, weir_error *error)
{
    for (; !merge->is_cut && has_room(merge); merge->started++) {
        slot *free = slot_of(merge, merge->started);
        weir_status status = cut_slice(merge, &free->slice, error);
        if (status != WEIR_OK)
            return status;
        free->slice.wanted = MIN(MAX(wanted, LEAST_PORTION), MOST_PORTION);
        start(merge, free, weir__slice_fill);
    }

    slot *next = slot_of(merge, merge->given++);
    await(merge, next);
    if (next->slice.status != WEIR_OK) {
        *error = next->slice.error;
        return next->slice.status;
    }
    list_spent(merge, &next->slice, merge->is_cut && merge->given == merge->started);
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
           !(merge->is_cut && merge->given == merge->started))
        status = next_slice(merge, wanted, error);
    if (merge->portions_left > 0) {
        *portion = merge->portions++;
        merge->portions_left--;
    }
    return status;
}

static weir_status start_cursors(weir__merge *merge, weir_error *error)
{
    const weir__merge_plan *plan = &merge->plan;
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < plan->run_count; i++) {
        cursor *each = &merge->cursors[i];
        do
            status = pass_mark(merge, each, error);
        while (each->next.key.text != NULL && weir__key_precedes(each->next.key, plan->from));
        each->cut = stretch_of(each);
        each->discarded = each->cut.end;
        if (each->next.key.text != NULL)
            merge->heap[merge->heap_count++] = each;
    }
    for (size_t i = merge->heap_count / 2; i-- > 0;)
        sift_down(merge, i);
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
    *merge = (weir__merge){.plan = *plan,
                           .cursors = calloc(count + 1, sizeof(cursor)),
                           .heap = calloc(count + 1, sizeof(cursor *)),
                           .is_cut = count == 0,
                           .slice_weight = weight,
                           .slot_count = slots};
    for (size_t i = 0; i < slots; i++)
        merge->slots[i].slice.spill = plan->spill;
    if (merge->cursors == NULL || merge->heap == NULL ||
        !set_bound(&merge->bound, plan->from.text, plan->from.size, plan->runs))
        return weir_error_no_memory(error);
    merge->heap[0] = merge->cursors;
    return start_cursors(merge, error);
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
    for (size_t i = 0; merge->cursors != NULL && i < merge->plan.run_count; i++)
        weir_buffer_free(&merge->cursors[i].next.page);
    weir_buffer_free(&merge->bound.key);
    free(merge->cursors);
    free(merge->heap);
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
