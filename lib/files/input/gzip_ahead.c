/* The file is cut into sections. In each, a task guesses where a block starts and inflates from
 * there to symbols. The source's thread knows the exact position that the sections before have
 * reached, and **accepts** a guess only if it started at that very position. It inflates any gap
 * itself. So a wrong guess costs time, but cannot change a byte.
 *
 * To accept a section, that thread resolves only its last 32 KiB, which are the next one's window.
 * A second task resolves the rest, finds the records and computes the checksums. Those are combined
 * and compared before any of the section's text is given.
 *
 * A section belongs to its task from the start of that task until the source's thread has waited
 * for it. Tasks share only what never changes, and read by offset. */
#include "gzip_ahead.h"

#include "gzip_section.h"

#include <stdlib.h>
#include <sys/param.h>
#include <weir/tasks.h>
#include <zlib.h>

enum {
    MOST_SLOTS = 24,
    SPARE_SLOTS = 4, /* beyond one for each helper */
    LEAST_HELPERS = 2,
    SLOT_MEMORY = 10, /* at most, for each byte of text that a section aims at */
    MOST_RATIO = 64,  /* of text to stored bytes, that sections are planned for */
    FIRST_RATIO = 8,
    LEAST_RANGE = 16 << 10,
    USUAL_RANGE = 128 << 10,
};

typedef struct slot {
    weir_task task;
    weir__gzip_section section;
} slot;

struct weir__gzip_ahead {
    weir__gzip_file file;
    weir_tasks *tasks;
    size_t section_text, wanted;
    weir__record_finder finder;

    /* In the file's order: the accepted sections, then the guesses, and then the unused slots. */
    slot *queue[MOST_SLOTS];
    size_t accepted, used, most_accepted, slot_count;
    uint64_t planned;                    /* bytes of the file */
    uint64_t recent_stored, recent_text; /* whose ratio decides the size of the next section */
    uint64_t guessed_work, serial_work;

    /* After the last accepted section. */
    weir__gzip_position position;
    weir__deflate_window window;
    size_t held;
    uint64_t member_size, accepted_text;

    /* In the first section. */
    bool is_checked;
    weir__checksum member; /* up to its end */
    size_t range, taken;   /* which range is next, and how many of its bytes have been given */

    weir__gzip_progress progress;
    bool has_stopped; /* it has ended or given up */
    slot slots[];
};

static void guess(void *section)
{
    weir__gzip_section_guess(section);
}

static void resolve(void *section)
{
    weir__gzip_section_resolve(section);
}

static void start_task(weir__gzip_ahead *self, slot *one, void (*run)(void *))
{
    one->task = (weir_task){.run = run, .arg = &one->section};
    weir_tasks_start(self->tasks, &one->task);
}

static weir__gzip_section *await_section(weir__gzip_ahead *self, size_t place)
{
    weir_tasks_await(self->tasks, &self->queue[place]->task);
    return &self->queue[place]->section;
}

static void remove_at(weir__gzip_ahead *self, size_t place)
{
    slot *removed = self->queue[place];

    for (self->used--; place < self->used; place++)
        self->queue[place] = self->queue[place + 1];
    self->queue[self->used] = removed;
}

static slot *insert_at(weir__gzip_ahead *self, size_t place)
{
    slot *unused = self->queue[self->used];

    for (size_t i = self->used++; i > place; i--)
        self->queue[i] = self->queue[i - 1];
    return self->queue[place] = unused;
}

/* Guesses leave enough slots unused for every accepted section to be a gap. */
static void plan(weir__gzip_ahead *self)
{
    uint64_t size = self->section_text * self->recent_stored / self->recent_text;

    size = MIN(MAX(size, self->section_text / MOST_RATIO), self->section_text);
    if (self->used == self->accepted || self->planned < self->position.bit / 8)
        self->planned = self->position.bit / 8;
    while (self->used - self->accepted < self->slot_count - self->most_accepted &&
           self->planned < self->file.size) {
        slot *next = insert_at(self, self->used);

        next->section.from = self->planned;
        next->section.to = self->planned = MIN(self->planned + size, self->file.size);
        start_task(self, next, guess);
    }
}

static weir__gzip_section *inflate_gap(weir__gzip_ahead *self, uint64_t stop_bit)
{
    weir__gzip_section *gap = &insert_at(self, self->accepted)->section;

    gap->start = self->position;
    gap->from = gap->start.bit / 8;
    gap->to = MIN(howmany(stop_bit, 8), gap->from + self->section_text);
    weir__gzip_section_inflate(gap, stop_bit);
    self->serial_work += gap->inflated.count + gap->end.bit / 8 - gap->from;
    return gap;
}

/* Puts the section that starts at the position after the accepted ones. The position must be
 * before the file's end, so that some guess ends after it. */
static weir__gzip_section *find_next(weir__gzip_ahead *self)
{
    uint64_t bit = self->position.bit;
    weir__gzip_section *next;

    for (plan(self); 8 * (next = await_section(self, self->accepted))->to <= bit; plan(self))
        remove_at(self, self->accepted);
    if (next->is_inflated && next->start.bit > bit)
        return inflate_gap(self, next->start.bit);
    if (!next->is_inflated || next->start.bit < bit || self->position.state != WEIR__AT_BLOCK)
        return inflate_gap(self, 8 * next->to);
    self->guessed_work += next->inflated.count + next->end.bit / 8 - bit / 8;
    return next;
}

/* Text of a member that has ended is not held back, so that its checksum can be compared. */
static void pass_window(weir__gzip_ahead *self, weir__gzip_section *next)
{
    size_t symbols = next->inflated.count, count;
    const weir__member_end *ends = weir__gzip_section_ends(next, &count);

    next->window = self->window;
    weir__resolve(&next->window, next->inflated.symbols + symbols - WEIR__WINDOW, WEIR__WINDOW,
                  self->window.text);
    self->member_size = count > 0 ? symbols - ends[count - 1].symbols : self->member_size + symbols;

    size_t unfinished = weir__after_likely_start(&self->finder, self->window.text, WEIR__WINDOW);
    next->held_before = self->held;
    self->held = unfinished <= MIN(self->member_size, self->held + symbols) ? unfinished : 0;
    next->held_after = self->held;
}

/* The library is faster for a file whose blocks are huge, or cannot be found. It would have to
 * start from the top, so that only pays near the top. */
static bool is_mostly_serial(const weir__gzip_ahead *self)
{
    return self->serial_work > 2 * self->file.room && self->guessed_work < 2 * self->file.room;
}

static bool accept_next(weir__gzip_ahead *self)
{
    weir__gzip_section *next = find_next(self);

    if (!next->is_inflated || next->inflated.reach > self->member_size || is_mostly_serial(self))
        return false;
    self->position = next->end;
    self->recent_stored = self->recent_stored / 2 + (next->end.bit - next->start.bit) / 8;
    self->recent_text = self->recent_text / 2 + next->inflated.count + 1;
    pass_window(self, next);
    self->accepted_text += weir__gzip_section_text_size(next);
    next->wanted = self->wanted;
    next->finder = self->finder;
    start_task(self, self->queue[self->accepted++], resolve);
    return true;
}

static bool check_members(weir__checksum *member, const weir__gzip_section *section)
{
    const weir__checksum *sums = (const weir__checksum *)section->checksums.data;
    size_t count;
    const weir__member_end *ends = weir__gzip_section_ends(section, &count);

    for (size_t i = 0;; i++) {
        member->crc = (uint32_t)crc32_combine(member->crc, sums[i].crc, (z_off_t)sums[i].size);
        member->size += sums[i].size;
        if (i == count)
            return true;
        if (member->crc != ends[i].crc || (uint32_t)member->size != ends[i].size)
            return false;
        *member = (weir__checksum){0};
    }
}

/* Returns false at the end too. */
static bool check_first(weir__gzip_ahead *self)
{
    while (self->accepted < self->most_accepted && self->position.bit < 8 * self->file.size) {
        if (!accept_next(self))
            return false;
    }
    if (self->accepted == 0) {
        self->progress.has_ended = self->position.state == WEIR__AT_MEMBER;
        return false;
    }
    plan(self);

    const weir__gzip_section *first = await_section(self, 0);
    self->progress.stored = first->end.bit / 8;
    self->range = 0;
    return first->is_resolved && check_members(&self->member, first);
}

static weir__range *next_range(weir__gzip_ahead *self)
{
    while (!self->has_stopped) {
        const weir__gzip_section *first = &self->queue[0]->section;

        if (self->is_checked && self->range < first->range_count)
            return (weir__range *)first->ranges.data + self->range;
        if (self->is_checked) {
            remove_at(self, 0);
            self->accepted--;
        }
        self->is_checked = check_first(self);
        self->has_stopped = !self->is_checked;
    }
    return NULL;
}

static void advance(weir__gzip_ahead *self, const weir__range *range, size_t size)
{
    self->progress.text += size;
    self->taken = (self->taken + size) % range->bytes.size;
    self->range += self->taken == 0;
}

size_t weir__gzip_ahead_read(weir__gzip_ahead *ahead, char *into, size_t room)
{
    const weir__range *range = next_range(ahead);

    if (range == NULL)
        return 0;

    size_t size = MIN(room, range->bytes.size - ahead->taken);
    if (into != NULL)
        memcpy(into, range->bytes.data + ahead->taken, size);
    advance(ahead, range, size);
    return size;
}

weir__range *weir__gzip_ahead_take(weir__gzip_ahead *ahead, size_t wanted,
                                   weir__record_finder finder)
{
    ahead->wanted = MAX(wanted, LEAST_RANGE);
    ahead->finder = finder;

    weir__range *range = next_range(ahead);
    size_t size = range != NULL ? range->bytes.size - ahead->taken : 0;
    if (range == NULL || size > 2 * wanted ||
        ahead->progress.text + size + WEIR__AHEAD_MARGIN > ahead->accepted_text)
        return NULL;
    if (ahead->taken > 0 || ahead->queue[0]->section.finder.find == NULL) {
        memmove(range->bytes.data, range->bytes.data + ahead->taken, size);
        range->bytes.size = size;
        range->wanted = wanted;
        range->records = finder.find(finder.arg, range->bytes.data, size);
        ahead->taken = 0;
    }
    advance(ahead, range, size);
    return range;
}

weir__gzip_progress weir__gzip_ahead_progress(const weir__gzip_ahead *ahead)
{
    return ahead->progress;
}

static weir__gzip_ahead *create(weir_tasks *tasks, const weir__raw_reader *file,
                                size_t section_text)
{
    size_t count = weir_tasks_width(tasks) + SPARE_SLOTS;
    weir__gzip_ahead *self = calloc(1, sizeof *self + count * sizeof *self->slots);

    if (self == NULL)
        return NULL;
    self->file = (weir__gzip_file){.raw = *file,
                                   .size = MIN(file->end, (uint64_t)file->expected.st_size),
                                   .overlap = section_text / 4,
                                   .room = 3 * section_text};
    self->tasks = tasks;
    self->section_text = section_text;
    self->wanted = USUAL_RANGE;
    self->slot_count = count;
    self->most_accepted = MAX(2, count / 3);
    self->recent_stored = section_text / FIRST_RATIO;
    self->recent_text = section_text;
    weir__deflate_window_init(&self->window);
    for (size_t i = 0; i < count; i++) {
        self->queue[i] = &self->slots[i];
        self->slots[i].section.file = &self->file;
    }
    return self;
}

weir__gzip_ahead *weir__gzip_ahead_start(weir_context *context, const weir__raw_reader *file,
                                         size_t section_text)
{
    uint64_t memory = weir_context_settings(context)->max_memory / 2;
    size_t slots = (size_t)MIN(memory / (SLOT_MEMORY * section_text), MOST_SLOTS);

    if (slots < SPARE_SLOTS + LEAST_HELPERS)
        return NULL;
    weir_tasks *tasks = weir_tasks_try_create(context, slots - SPARE_SLOTS);
    weir__gzip_ahead *self = tasks != NULL ? create(tasks, file, section_text) : NULL;
    if (self == NULL)
        weir_tasks_destroy(tasks);
    return self;
}

void weir__gzip_ahead_free(weir__gzip_ahead *ahead)
{
    if (ahead == NULL)
        return;
    for (size_t i = 0; i < ahead->slot_count; i++)
        weir__gzip_section_free(await_section(ahead, i));
    weir_tasks_destroy(ahead->tasks);
    free(ahead);
}
