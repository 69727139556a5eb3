#include "cutter.h"

#include <endian.h>
#include <stdlib.h>
#include <sys/param.h>

enum { DISCARDED_AT_ONCE = 2 << 20 };

/* How far the cutter has come in one run. */
typedef struct weir__run_cursor {
    weir__mark_reader next; /* the first mark that is not passed */
    uint64_t digits[2];     /* the start of its key, which settles most comparisons */
    weir__run_place passed;
    weir__run_stretch cut; /* in which the last slice ended */
    uint64_t discarded;    /* the end of what has been, or is not this cutter's to discard */
} cursor;

static bool comes_first(const cursor *a, const cursor *b)
{
    size_t word = a->digits[0] == b->digits[0];

    if (a->digits[word] != b->digits[word])
        return a->digits[word] < b->digits[word];
    return a < b ? !weir__key_precedes(b->next.key, a->next.key)
                 : weir__key_precedes(a->next.key, b->next.key);
}

static void sift_down(weir__cutter *self, size_t at)
{
    cursor **heap = self->heap, *moved = heap[at];

    for (size_t child; (child = 2 * at + 1) < self->heap_count; at = child) {
        child += child + 1 < self->heap_count && comes_first(heap[child + 1], heap[child]);
        if (!comes_first(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static weir__run *run_of(const weir__cutter *self, const cursor *cursor)
{
    return &self->runs[cursor - self->cursors];
}

static weir_status pass_mark(const weir__cutter *self, cursor *cursor, weir_error *error)
{
    weir__mark_reader *next = &cursor->next;
    uint64_t start[2] = {0};

    cursor->passed = next->place;

    weir_status status = weir__run_next_mark(run_of(self, cursor), self->spill, next, error);
    if (next->key.size > 0)
        memcpy(start, next->key.text, MIN(next->key.size, sizeof start));
    cursor->digits[0] = be64toh(start[0]);
    cursor->digits[1] = be64toh(start[1]);
    weir__entry_prefetch(next->rest.bytes, 2 * (size_t)WEIR__ENTRY_CACHE_LINE);
    return status;
}

static weir__run_stretch stretch_of(const cursor *cursor)
{
    return (weir__run_stretch){cursor->passed, cursor->next.place.offset};
}

static bool set_bound(weir__bound *bound, const char *key, size_t size, const weir__run *run)
{
    bound->key.size = 0;
    bound->run = run;
    weir_buffer_append(&bound->key, key, size);
    return !bound->key.failed;
}

/* Sets the bound, and `*exact` to the cursor whose next mark that is, if it is a mark. A stretch
 * counts from its first mark on, so that a huge entry is never in a slice before its weight is. */
static weir_status pass_marks(weir__cutter *self, size_t *weight, const cursor **exact,
                              weir_error *error)
{
    weir_name key = self->to;
    weir_status status = WEIR_OK;

    *weight = 0;
    *exact = NULL;
    while (status == WEIR_OK && self->heap_count > 0 &&
           (self->to.text == NULL || weir__key_precedes(self->heap[0]->next.key, self->to))) {
        cursor *least = self->heap[0];
        if (*weight >= self->slice_weight) {
            *exact = least;
            key = least->next.key;
            break;
        }
        status = pass_mark(self, least, error);
        *weight += weir__entry_batch_weight(least->next.place.offset - least->passed.offset,
                                            least->next.place.count - least->passed.count);
        if (least->next.key.text == NULL)
            self->heap[0] = self->heap[--self->heap_count];
        sift_down(self, 0);
    }
    *weight = MAX(*weight, self->slice_weight);
    self->has_ended = *exact == NULL;
    return set_bound(&self->bound, key.text, key.size,
                     self->has_ended ? self->runs : run_of(self, *exact))
               ? status
               : weir_error_no_memory(error);
}

weir_status weir__cutter_cut(weir__cutter *self, weir__slice *slice, weir_error *error)
{
    const weir__bound *bound = &self->bound;
    const cursor *exact;

    if (!set_bound(&slice->lower, bound->key.data, bound->key.size, bound->run))
        return weir_error_no_memory(error);

    weir_status status = pass_marks(self, &slice->weight, &exact, error);
    if (status != WEIR_OK)
        return status;
    slice->pieces.size = 0;
    for (cursor *each = self->cursors; each < self->cursors + self->run_count; each++) {
        weir__piece piece = {run_of(self, each), each->cut, stretch_of(each)};
        if (each == exact)
            piece.last.start = each->next.place;
        if (piece.last.end > piece.first.start.offset)
            weir_buffer_append(&slice->pieces, &piece, sizeof piece);
        each->cut = piece.last;
    }
    return set_bound(&slice->upper, bound->key.data, bound->key.size, bound->run) &&
                   !slice->pieces.failed
               ? WEIR_OK
               : weir_error_no_memory(error);
}

/* A part that cannot be listed only keeps its space for longer. */
void weir__cutter_list_spent(weir__cutter *self, weir__slice *slice, bool is_last)
{
    const weir__piece *pieces = (const weir__piece *)slice->pieces.data;

    for (size_t i = 0; i < slice->pieces.size / sizeof *pieces; i++) {
        weir__run *run = pieces[i].run;
        uint64_t *start = &self->cursors[run - self->runs].discarded;
        uint64_t end = pieces[i].last.start.offset;

        end -= is_last || end == run->size ? 0 : end % DISCARDED_AT_ONCE;
        if (end > *start) {
            weir__spent_part spent = {run, {*start, end - *start}};
            weir_buffer_append(&slice->spent, &spent, sizeof spent);
            *start = end;
        }
    }
}

weir_status weir__cutter_start(weir__cutter *self, weir_name from, weir_error *error)
{
    weir_status status = WEIR_OK;

    self->has_ended = self->run_count == 0;
    self->cursors = calloc(self->run_count + 1, sizeof(cursor));
    self->heap = calloc(self->run_count + 1, sizeof(cursor *));
    if (self->cursors == NULL || self->heap == NULL ||
        !set_bound(&self->bound, from.text, from.size, self->runs))
        return weir_error_no_memory(error);
    for (size_t i = 0; status == WEIR_OK && i < self->run_count; i++) {
        cursor *each = &self->cursors[i];
        do
            status = pass_mark(self, each, error);
        while (each->next.key.text != NULL && weir__key_precedes(each->next.key, from));
        each->cut = stretch_of(each);
        each->discarded = each->cut.end;
        if (each->next.key.text != NULL)
            self->heap[self->heap_count++] = each;
    }
    for (size_t i = self->heap_count / 2; i-- > 0;)
        sift_down(self, i);
    return status;
}

void weir__cutter_free(weir__cutter *self)
{
    for (size_t i = 0; self->cursors != NULL && i < self->run_count; i++)
        weir_buffer_free(&self->cursors[i].next.page);
    weir_buffer_free(&self->bound.key);
    free(self->cursors);
    free(self->heap);
}
