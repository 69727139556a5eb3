/* The batches are used in turn. One belongs to its task from the start of that task until the
 * source's thread has waited for it. Tasks share only the list of files, which does not change.
 *
 * A helper makes the guess that the source would make first, from the same bytes. It reports
 * nothing, and leaves a file to the source at any fault. So notes and errors come from one thread,
 * in the order of the files. */
#include "guess_ahead.h"

#include <stdlib.h>
#include <weir/tasks.h>

enum { LEAST_FILES = 16, BATCH_FILES = 8, MOST_HELPERS = 6, SPARE_BATCHES = 2 };

typedef struct slot {
    weir__csv_file_top file;
    weir_buffer text;
    bool is_guessed;
} slot;

typedef struct batch {
    weir_task task;
    size_t count, taken;
    slot slots[BATCH_FILES];
} batch;

struct weir__csv_guess_ahead {
    weir_context *context;
    weir_input *input;
    weir__csv_options options;
    weir__csv_is_wanted *is_wanted;
    const void *arg;
    weir_tasks *tasks;
    size_t next_file, turn, batch_count;
    batch batches[MOST_HELPERS + SPARE_BATCHES];
};

static void guess_batch(void *arg)
{
    batch *self = arg;

    for (slot *each = self->slots; each < self->slots + self->count; each++)
        each->is_guessed = weir__csv_try_guess(&each->file, &each->text);
}

/* A slot keeps its old guess, so that a helper frees it. */
static void start_batch(weir__csv_guess_ahead *self, batch *next)
{
    next->count = next->taken = 0;
    for (; self->next_file < weir_input_count(self->input) && next->count < BATCH_FILES;
         self->next_file++) {
        if (!self->is_wanted(self->context, self->arg, self->next_file))
            continue;

        weir__csv_file_top *file = &next->slots[next->count++].file;
        weir__csv_guess old = file->guess;
        *file = weir__csv_file_top_of(self->context, self->input, self->next_file, self->options);
        file->guess = old;
    }
    next->task = (weir_task){.run = guess_batch, .arg = next};
    if (next->count > 0)
        weir_tasks_start(self->tasks, &next->task);
}

weir__csv_guess_ahead *weir__csv_guess_ahead_start(weir_context *context, weir_input *input,
                                                   weir__csv_options options,
                                                   weir__csv_is_wanted *is_wanted, const void *arg)
{
    size_t wanted = 0;

    for (size_t i = 0; i < weir_input_count(input) && wanted < LEAST_FILES; i++)
        wanted += is_wanted(context, arg, i);
    /* Only one thread at a time may match `until`. */
    if (wanted < LEAST_FILES || options.until != NULL)
        return NULL;

    weir__csv_guess_ahead *self = malloc(sizeof *self);
    if (self == NULL)
        return NULL;
    *self = (weir__csv_guess_ahead){context, input, options, is_wanted, .arg = arg};
    self->tasks = weir_tasks_try_create(context, MOST_HELPERS);
    if (self->tasks == NULL || weir_tasks_width(self->tasks) == 1) {
        weir__csv_guess_ahead_free(self);
        return NULL;
    }
    self->batch_count = weir_tasks_width(self->tasks) + SPARE_BATCHES;
    for (size_t i = 0; i < self->batch_count; i++)
        start_batch(self, &self->batches[i]);
    return self;
}

weir__csv_file_top *weir__csv_guess_ahead_take(weir__csv_guess_ahead *ahead, size_t index)
{
    if (ahead == NULL)
        return NULL;

    batch *next = &ahead->batches[ahead->turn];
    if (next->taken == next->count) {
        start_batch(ahead, next);
        ahead->turn = (ahead->turn + 1) % ahead->batch_count;
        next = &ahead->batches[ahead->turn];
    }
    if (next->taken == 0)
        weir_tasks_await(ahead->tasks, &next->task);
    if (next->taken == next->count)
        return NULL;

    slot *own = &next->slots[next->taken++];
    return own->is_guessed && own->file.index == index ? &own->file : NULL;
}

void weir__csv_guess_ahead_free(weir__csv_guess_ahead *ahead)
{
    if (ahead == NULL)
        return;
    for (batch *each = ahead->batches; each < ahead->batches + ahead->batch_count; each++) {
        weir_tasks_await(ahead->tasks, &each->task);
        for (size_t i = 0; i < BATCH_FILES; i++) {
            weir__csv_guess_free(&each->slots[i].file.guess);
            weir_buffer_free(&each->slots[i].text);
        }
    }
    weir_tasks_destroy(ahead->tasks);
    free(ahead);
}
