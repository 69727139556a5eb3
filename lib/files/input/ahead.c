/* Ranges are read in batches, since waking a helper costs as much as a tenth of a range. The
 * batches form a queue, and follow each other in the file. A batch belongs to its task from the
 * start of that task until the source's thread has waited for it. Tasks share only what never
 * changes, and read by offset.
 *
 * The source's thread plans a seam between two batches without looking at the file. The tasks on
 * either side both move it back to a record's likely start, and agree since they see the same
 * bytes. The source still takes a batch only if it starts where the last one ended. */
#include "ahead.h"

#include "files/common/line_ends.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <weir/tasks.h>

enum {
    LEAST_FILE = 512 << 10,
    LEAST_RANGE = 16 << 10,
    PROBE = LEAST_RANGE / 4,
    BATCH_RANGES = 16,
    MOST_BATCHES = 8,
};

typedef struct batch {
    const weir__ahead *ahead;
    weir_task task;
    uint64_t from, to; /* as planned */
    bool starts_at_seam;
    size_t wanted, count;
    uint64_t start; /* of the first range */
    weir__range ranges[BATCH_RANGES];
    bool is_read;
    size_t taken;
} batch;

struct weir__ahead {
    weir__raw_reader file; /* a copy, whose offset is not used */
    weir__record_finder finder;
    bool has_file;
    weir_tasks *tasks; /* NULL if nothing is read ahead */
    uint64_t offset;   /* of the next range, if there is a batch */
    size_t length;     /* of the next batch, in ranges */
    size_t first, count, most;
    batch batches[MOST_BATCHES];
};

size_t weir__after_likely_start(const weir__record_finder *finder, const char *text, size_t size)
{
    size_t before = finder->likely_start != NULL ? finder->likely_start(finder->arg, text, size)
                                                 : weir__whole_lines(text, size, true);

    return before > 0 ? size - before : 0;
}

void weir__range_find_records(weir__range *range, const weir__record_finder *finder, size_t size,
                              bool is_last)
{
    weir_buffer *bytes = &range->bytes;
    size_t probe = MIN(PROBE, size / 2);

    range->records = finder->find(finder->arg, bytes->data, size);
    if (is_last)
        bytes->size = size;
    else if (range->records.size >= size / 2)
        bytes->size = range->records.size;
    else
        bytes->size = size - weir__after_likely_start(finder, bytes->data + size - probe, probe);
}

static bool move_seam(const weir__ahead *ahead, uint64_t *seam)
{
    char text[PROBE];

    if (pread(ahead->file.descriptor, text, PROBE, (off_t)(*seam - PROBE)) != PROBE)
        return false;
    *seam -= weir__after_likely_start(&ahead->finder, text, PROBE);
    return true;
}

static bool read_range(batch *self, uint64_t from, size_t index)
{
    const weir__ahead *ahead = self->ahead;
    weir__range *range = &self->ranges[index];
    weir_buffer *bytes = &range->bytes;
    bool is_last = index + 1 == self->count;
    uint64_t to = from + (self->to - from) / (self->count - index);

    if (is_last && !move_seam(ahead, &to))
        return false;

    size_t size = (size_t)(to - from);
    bytes->size = 0;
    if (weir_buffer_reserve(bytes, size + WEIR_BLOCK_PADDING) == NULL ||
        pread(ahead->file.descriptor, bytes->data, size, (off_t)from) != (ssize_t)size)
        return false;
    range->wanted = self->wanted;
    weir__range_find_records(range, &ahead->finder, size, is_last);
    return true;
}

static void read_batch(void *arg)
{
    batch *self = arg;
    uint64_t from = self->from;
    weir_error unused;

    if (self->starts_at_seam && !move_seam(self->ahead, &from))
        return;
    self->start = from;
    for (size_t i = 0; i < self->count; i++) {
        if (!read_range(self, from, i))
            return;
        from += self->ranges[i].bytes.size;
    }
    self->is_read = weir__raw_check(&self->ahead->file, &unused) == WEIR_OK;
}

static batch *batch_at(weir__ahead *self, size_t place)
{
    return &self->batches[(self->first + place) % self->most];
}

static uint64_t end_of(const weir__raw_reader *file)
{
    return MIN(file->end, (uint64_t)file->expected.st_size);
}

static void plan(weir__ahead *self, size_t wanted)
{
    uint64_t end = end_of(&self->file) - WEIR__AHEAD_MARGIN;

    while (self->count < self->most && wanted >= LEAST_RANGE) {
        uint64_t from = self->count == 0 ? self->offset : batch_at(self, self->count - 1)->to;

        if (from + LEAST_RANGE > end)
            return;

        batch *next = batch_at(self, self->count);
        next->starts_at_seam = self->count++ > 0;
        next->from = from;
        next->to = MIN(from + self->length * wanted, end);
        next->count = howmany(next->to - from, wanted);
        next->wanted = wanted;
        next->is_read = false;
        next->taken = 0;
        weir_tasks_start(self->tasks, &next->task);
    }
}

/* Batches then start short again, so that a source which often reads for itself wastes little. */
static void drop_batches(weir__ahead *self)
{
    self->length = 1;
    for (; self->count > 0; self->count--)
        weir_tasks_await(self->tasks, &batch_at(self, self->count - 1)->task);
}

static void stop(weir__ahead *self)
{
    drop_batches(self);
    weir_tasks_destroy(self->tasks);
    self->tasks = NULL;
}

/* A source that can have no helpers reads for itself. */
static weir__ahead *create(weir_context *context)
{
    weir__ahead *self = calloc(1, sizeof *self);

    if (self == NULL)
        return NULL;
    for (batch *each = self->batches; each < self->batches + MOST_BATCHES; each++)
        *each = (batch){.ahead = self, .task = {.run = read_batch, .arg = each}};
    self->tasks = weir_tasks_try_create(context, MOST_BATCHES);
    if (self->tasks == NULL || weir_tasks_width(self->tasks) == 1)
        stop(self);
    else
        self->most = MAX(2, 3 * weir_tasks_width(self->tasks) / 4);
    return self;
}

/* A short file is shared among the batches. */
static void start_file(weir__ahead *self, const weir__raw_reader *file, size_t wanted,
                       weir__record_finder finder)
{
    self->file = *file;
    self->finder = finder;
    self->has_file = true;
    self->offset = file->offset;
    self->length = MIN(howmany(end_of(file) - file->offset, self->most * wanted), BATCH_RANGES);
}

weir__range *weir__ahead_take(weir_context *context, weir__ahead **ahead, weir__raw_reader *file,
                              size_t wanted, weir__record_finder finder)
{
    bool is_worth_it = wanted >= LEAST_RANGE && file->offset + LEAST_FILE <= end_of(file);

    if (*ahead == NULL && is_worth_it)
        *ahead = create(context);

    weir__ahead *self = *ahead;
    if (self == NULL || self->tasks == NULL || !(self->has_file || is_worth_it))
        return NULL;
    if (!self->has_file)
        start_file(self, file, wanted, finder);

    /* The source may have read on by itself, or its blocks may have had to shrink. */
    if (self->offset != file->offset || (self->count > 0 && batch_at(self, 0)->wanted > 2 * wanted))
        drop_batches(self);
    self->offset = file->offset;
    plan(self, wanted);
    if (self->count == 0)
        return NULL;

    batch *next = batch_at(self, 0);
    if (next->taken == 0) {
        weir_tasks_await(self->tasks, &next->task);
        if (!next->is_read || next->start != self->offset) {
            stop(self);
            return NULL;
        }
    }

    weir__range *range = &next->ranges[next->taken++];
    if (next->taken == next->count) {
        self->first = (self->first + 1) % self->most;
        self->count--;
        self->length = MIN(2 * self->length, BATCH_RANGES);
    }
    self->offset = file->offset += range->bytes.size;
    file->is_shared = true; /* the descriptor's own offset is left behind */
    return range;
}

void weir__ahead_leave(weir__ahead *ahead)
{
    if (ahead == NULL)
        return;
    drop_batches(ahead);
    ahead->has_file = false;
}

void weir__ahead_free(weir__ahead *ahead)
{
    if (ahead == NULL)
        return;
    stop(ahead);
    for (size_t i = 0; i < MOST_BATCHES; i++) {
        for (size_t range = 0; range < BATCH_RANGES; range++)
            weir_buffer_free(&ahead->batches[i].ranges[range].bytes);
    }
    free(ahead);
}
