/* The calling thread cuts the runs into slices, such that no key of a slice comes after any key of
 * the next. Helper threads then fill and sort the slices, each of which fits in a core's cache.
 *
 * To cut a slice, it looks at a short stretch at the start of each run. It takes the stretch whose
 * last key is least, looks at that run's next stretch, and so on until the slice is large enough.
 * The last key taken is the slice's bound. Every stretch that is left ends at or after the bound,
 * so whatever else comes before the bound lies in those stretches, and is taken too.
 *
 * So the calling thread compares about one key for each stretch, the file is read in order within
 * each run, and the size of a slice does not depend on how the keys are spread. A slice belongs to
 * its task from the start to the wait, and to the calling thread at all other times. */
#include "merge.h"

#include "pieces.h"
#include "stretch.h"

#include <stdlib.h>

enum { LEAST_BUFFER = 16 << 10, MOST_BUFFER = 256 << 10 };
enum { LEAST_SLICE = 1 << 10, MOST_SLICE = 1 << 20, MOST_STRETCH = 8 << 10 };

typedef weir__stretch stretch;

typedef struct slice {
    weir_task task;
    weir_spill *spill;
    weir__pieces pieces;           /* that `cut` lacks until the task has run */
    const weir__entry_ref *refs;   /* to the sorted entries, if it is mixed */
    weir__entry_batch cut, sorted; /* `sorted` is only room for the result */
    const weir__run *run;          /* that the last entries came from */
    bool is_mixed;                 /* some came from another, so it needs sorting */
} slice;

/* Where a slice's bound is: in a run's memory, or else at an offset in the slice. */
typedef struct bound {
    const char *entry;
    size_t offset;
} bound;

struct weir__merge {
    weir_spill *spill;
    weir_tasks *tasks;
    weir__run *runs;
    size_t run_count;
    stretch *heap; /* of the runs that have not ended, by their stretches' last keys */
    size_t heap_count;
    size_t slice_weight, stretch_size;
    size_t started, given; /* slices so far */
    size_t slice_count;
    slice slices[]; /* a ring */
};

static size_t clamp(size_t size, size_t least, size_t most)
{
    return size < least ? least : size > most ? most : size;
}

size_t weir__merge_need(const weir__run *run)
{
    return run->memory != NULL ? 0 : clamp(run->largest, LEAST_BUFFER, SIZE_MAX);
}

static bool ends_before(const stretch *a, const stretch *b)
{
    return weir__key_precedes(weir__entry_key(a->last), weir__entry_key(b->last));
}

static void sift_down(weir__merge *merge, size_t at)
{
    stretch *heap = merge->heap, moved = heap[at];

    for (size_t child; (child = 2 * at + 1) < merge->heap_count; at = child) {
        child += child + 1 < merge->heap_count && ends_before(&heap[child + 1], &heap[child]);
        if (!ends_before(&heap[child], &moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* Moves a run's next `count` entries, which end at `end`, into the slice. */
static bool take(weir__merge *merge, slice *slice, weir__run *run, const char *end, size_t count)
{
    weir__entry_batch *cut = &slice->cut;
    size_t size = (size_t)(end - run->at);
    size_t weight = weir__entry_batch_weight(cut->size + size, cut->count + count);

    if (count == 0)
        return true;
    if (weight > cut->capacity &&
        !weir__entry_batch_resize(cut, merge->spill, weight + merge->slice_weight))
        return false;
    if (run->memory == NULL)
        memcpy(cut->bytes + cut->size, run->at, size);
    else if (!weir__pieces_add(&slice->pieces, run, size, cut->size))
        return false;
    slice->is_mixed |= cut->count > 0 && slice->run != run;
    slice->run = run;
    cut->size += size;
    cut->count += count;
    run->at = end;
    run->index += count;
    return true;
}

/* Sets `*bound` to the stretch's last entry. */
static weir_status take_least_stretch(weir__merge *merge, slice *slice, bound *bound,
                                      weir_error *error)
{
    stretch *least = merge->heap;
    size_t last_size = weir__entry_size(least->last);

    if (!take(merge, slice, least->run, least->last + last_size, least->count))
        return weir_error_no_memory(error);
    bound->entry = least->run->memory != NULL ? least->last : NULL;
    bound->offset = slice->cut.size - last_size;

    weir_status status =
        weir__stretch_find(least->run, merge->spill, merge->stretch_size, least, error);
    if (status != WEIR_OK)
        return status;
    if (least->count == 0) {
        if (least->run->memory == NULL)
            weir__run_free(least->run, merge->spill);
        *least = merge->heap[--merge->heap_count];
    }
    sift_down(merge, 0);
    return WEIR_OK;
}

/* No stretch loses its last entry here, so the heap stays in order. */
static bool take_before(weir__merge *merge, slice *slice, bound bound)
{
    for (stretch *each = merge->heap; each < merge->heap + merge->heap_count; each++) {
        if (each + 1 < merge->heap + merge->heap_count)
            weir__stretch_prefetch(each + 1);

        weir_name key =
            weir__entry_key(bound.entry != NULL ? bound.entry : slice->cut.bytes + bound.offset);
        size_t count;
        const char *end = weir__stretch_seek(each, key, &count);
        if (!take(merge, slice, each->run, end, count))
            return false;
        each->count -= count;
    }
    return true;
}

static void finish_slice(void *arg)
{
    slice *slice = arg;

    weir__pieces_copy(&slice->pieces, slice->spill, slice->cut.bytes);
    if (!slice->is_mixed)
        return;
    slice->refs = weir__entry_batch_sort(&slice->cut);
    weir__entry_batch_gather(&slice->cut, slice->refs, slice->cut.count, slice->sorted.bytes);
}

static weir_status start_slice(weir__merge *merge, slice *slice, weir_error *error)
{
    weir__entry_batch *cut = &slice->cut;
    weir_status status = WEIR_OK;
    bound bound = {0};

    cut->size = cut->count = 0;
    slice->is_mixed = false;
    slice->refs = NULL;
    slice->spill = merge->spill;
    while (status == WEIR_OK && merge->heap_count > 0 &&
           weir__entry_batch_weight(cut->size, cut->count) < merge->slice_weight)
        status = take_least_stretch(merge, slice, &bound, error);
    if (status != WEIR_OK)
        return status;
    if (!take_before(merge, slice, bound))
        return weir_error_no_memory(error);
    if (slice->is_mixed && slice->sorted.capacity < cut->size &&
        !weir__entry_batch_resize(&slice->sorted, merge->spill, cut->capacity))
        return weir_error_no_memory(error);
    slice->task = (weir_task){.run = finish_slice, .arg = slice};
    weir_tasks_start(merge->tasks, &slice->task);
    return WEIR_OK;
}

/* A slice with a huge entry may wait for its turn, but then few others do. */
static bool has_room(const weir__merge *merge)
{
    size_t size = 0;

    for (size_t i = merge->given; i < merge->started; i++)
        size += merge->slices[i % merge->slice_count].cut.size;
    return merge->started - merge->given < merge->slice_count &&
           size < 2 * merge->slice_count * merge->slice_weight;
}

weir_status weir__merge_next(weir__merge *merge, weir_entries *entries,
                             const weir__entry_ref **refs, weir_error *error)
{
    slice *used = &merge->slices[(merge->given + merge->slice_count - 1) % merge->slice_count];
    weir_status status = WEIR_OK;

    *entries = (weir_entries){0};
    *refs = NULL;
    if (used->cut.capacity > 4 * MOST_SLICE) {
        weir__entry_batch_free(&used->cut, merge->spill);
        weir__entry_batch_free(&used->sorted, merge->spill);
    }
    while (status == WEIR_OK && merge->heap_count > 0 && has_room(merge))
        status = start_slice(merge, &merge->slices[merge->started++ % merge->slice_count], error);
    if (status != WEIR_OK || merge->given == merge->started)
        return status;

    slice *next = &merge->slices[merge->given++ % merge->slice_count];
    weir_tasks_await(merge->tasks, &next->task);
    weir__pieces_retire(&next->pieces, merge->spill);
    *refs = next->refs;
    *entries =
        (weir_entries){next->is_mixed ? next->sorted.bytes : next->cut.bytes, next->cut.size};
    return WEIR_OK;
}

weir_status weir__merge_create(weir_spill *spill, weir_tasks *tasks, weir__run *runs, size_t count,
                               size_t memory, weir__merge **made, weir_error *error)
{
    size_t slice_count = weir_tasks_width(tasks) + 2;
    weir__merge *merge = *made = calloc(1, sizeof *merge + slice_count * sizeof(slice));

    if (merge == NULL)
        return weir_error_no_memory(error);
    *merge = (weir__merge){.spill = spill,
                           .tasks = tasks,
                           .runs = runs,
                           .run_count = count,
                           .heap = calloc(count + 1, sizeof(stretch)),
                           .slice_weight = clamp(memory / 8 / slice_count, LEAST_SLICE, MOST_SLICE),
                           .slice_count = slice_count};
    merge->stretch_size = clamp(merge->slice_weight / (count + 1), 0, MOST_STRETCH);
    if (merge->heap == NULL)
        return weir_error_no_memory(error);

    size_t buffer_size = clamp(memory / 2 / (count + 1), LEAST_BUFFER, MOST_BUFFER);
    for (size_t i = 0; i < count; i++) {
        stretch *first = &merge->heap[merge->heap_count];
        if (weir__run_open(&runs[i], spill, buffer_size) != WEIR_OK)
            return weir_error_no_memory(error);
        weir_status status =
            weir__stretch_find(&runs[i], merge->spill, merge->stretch_size, first, error);
        if (status != WEIR_OK)
            return status;
        merge->heap_count += first->count > 0;
    }
    for (size_t i = merge->heap_count / 2; i-- > 0;)
        sift_down(merge, i);
    return WEIR_OK;
}

void weir__merge_destroy(weir__merge *merge)
{
    if (merge == NULL)
        return;
    for (size_t i = 0; i < merge->slice_count; i++) {
        weir_tasks_wait(merge->tasks, &merge->slices[i].task);
        weir__pieces_free(&merge->slices[i].pieces, merge->spill);
        weir__entry_batch_free(&merge->slices[i].cut, merge->spill);
        weir__entry_batch_free(&merge->slices[i].sorted, merge->spill);
    }
    for (size_t i = 0; i < merge->run_count; i++)
        weir__run_free(&merge->runs[i], merge->spill);
    free(merge->heap);
    free(merge);
}
