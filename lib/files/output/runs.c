/* The windows are used in turn. One belongs to its task from the start of that task until the
 * caller has waited for it, and otherwise to the caller. Each has a file of its own, since the
 * system lets only one thread at a time write to a file's pages. Reading takes the files in the
 * same turns. */
#include "runs.h"

#include "files/common/system.h"
#include "window.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <weir/scratch.h>

enum { WINDOW_BYTES = 8 << 20, MOST_TURNS = 8 };

typedef struct turn {
    weir__window window;
    const char *name;
    FILE *file; /* written by its descriptor; NULL until it is needed */
    weir_task task;
    weir_error fault;
} turn;

struct weir__runs {
    weir_tasks *tasks;
    const char *folder;
    size_t turn_count, stored, read; /* the last two count windows */
    weir_buffer key;
    turn turns[MOST_TURNS];
};

static void store_window(void *arg)
{
    turn *self = arg;

    (void)weir__window_store(&self->window, fileno(self->file), self->name, &self->fault);
}

static weir_status open_file(const weir__runs *runs, turn *each, weir_error *error)
{
    int descriptor = weir_scratch_open_in(runs->folder);

    if (descriptor >= 0 && (each->file = fdopen(descriptor, "r")) == NULL)
        close(descriptor);
    return each->file != NULL ? WEIR_OK : weir__system_fail(error, each->name, "write");
}

weir_status weir__runs_open(weir_tasks *tasks, const char *folder, const char *name,
                            weir__runs **made, weir_error *error)
{
    weir__runs *runs = *made = calloc(1, sizeof *runs);
    size_t width = weir_tasks_width(tasks);

    if (runs == NULL)
        return weir_error_no_memory(error);
    runs->tasks = tasks;
    runs->folder = folder;
    runs->turn_count = width == 1 ? 1 : MIN(2 + width / 3, MOST_TURNS);
    for (turn *each = runs->turns; each < runs->turns + runs->turn_count; each++) {
        each->name = name;
        each->task = (weir_task){.run = store_window, .arg = each};
    }
    return open_file(runs, runs->turns, error);
}

static turn *turn_of(weir__runs *runs, size_t window)
{
    return &runs->turns[window % runs->turn_count];
}

static weir_status wait_for(const weir__runs *runs, turn *each, weir_error *error)
{
    weir_tasks_await(runs->tasks, &each->task);
    if (each->fault.status != WEIR_OK)
        *error = each->fault;
    return each->fault.status;
}

static weir_status end_window(weir__runs *runs, weir_error *error)
{
    turn *full = turn_of(runs, runs->stored);
    weir_status status = full->file == NULL ? open_file(runs, full, error) : WEIR_OK;

    if (status != WEIR_OK)
        return status;
    weir_tasks_start(runs->tasks, &full->task);
    return wait_for(runs, turn_of(runs, ++runs->stored), error);
}

/* The size of the first rows, up to the one that fills the room. */
static size_t rows_that_fill(const char *rows, size_t size, size_t room)
{
    size_t taken = size < room ? size : 0;

    while (taken < MIN(size, room)) {
        weir__row_heading heading;
        memcpy(&heading, rows + taken, sizeof heading);
        taken += sizeof heading + heading.key_size + heading.row_size;
    }
    return taken;
}

weir_status weir__runs_add(weir__runs *runs, weir_buffer *rows, weir_error *error)
{
    weir__window *window = &turn_of(runs, runs->stored)->window;
    weir_status status = WEIR_OK;

    if (window->size + rows->size < WINDOW_BYTES)
        return weir__window_take(window, rows) ? WEIR_OK : weir_error_no_memory(error);
    for (size_t at = 0, size; at < rows->size && status == WEIR_OK; at += size) {
        window = &turn_of(runs, runs->stored)->window;
        size = rows_that_fill(rows->data + at, rows->size - at, WINDOW_BYTES - window->size);
        if (!weir__window_copy(window, rows->data + at, size))
            status = weir_error_no_memory(error);
        else if (window->size >= WINDOW_BYTES)
            status = end_window(runs, error);
    }
    rows->size = 0;
    return status;
}

weir_status weir__runs_finish(weir__runs *runs, weir_error *error)
{
    weir_status status = end_window(runs, error);

    for (turn *each = runs->turns; each < runs->turns + runs->turn_count && status == WEIR_OK;
         each++) {
        status = wait_for(runs, each, error);
        if (status == WEIR_OK && each->file != NULL && lseek(fileno(each->file), 0, SEEK_SET) != 0)
            status = weir__system_fail(error, each->name, "write");
    }
    return status;
}

weir_status weir__runs_next(weir__runs *runs, weir__key_run *run, weir_error *error)
{
    *run = (weir__key_run){0};
    for (; runs->read < runs->stored; runs->read++) {
        turn *each = turn_of(runs, runs->read);
        weir__run_heading heading;

        errno = EIO; /* if the file just ends */
        if (fread(&heading, sizeof heading, 1, each->file) != 1)
            return weir__system_fail(error, each->name, "write");
        if (heading.rows == 0)
            continue;

        char *key = weir_buffer_reserve(&runs->key, heading.key_size);
        off_t offset;
        if (key == NULL)
            return weir_error_no_memory(error);
        if (fread(key, heading.key_size, 1, each->file) != 1 || (offset = ftello(each->file)) < 0 ||
            fseeko(each->file, offset + (off_t)heading.size, SEEK_SET) != 0)
            return weir__system_fail(error, each->name, "write");
        *run =
            (weir__key_run){key, heading.rows, fileno(each->file), (uint64_t)offset, heading.size};
        break;
    }
    return WEIR_OK;
}

weir_status weir__run_read(const weir__key_run *run, const char *name, weir_buffer *out,
                           weir_error *error)
{
    char *room = weir_buffer_reserve(out, run->size);

    if (room == NULL)
        return weir_error_no_memory(error);
    for (size_t done = 0; done < run->size;) {
        errno = EIO; /* if the file just ends */

        ssize_t size =
            pread(run->descriptor, room + done, run->size - done, (off_t)(run->offset + done));
        if (size <= 0 && errno != EINTR)
            return weir__system_fail(error, name, "write");
        done += size > 0 ? (size_t)size : 0;
    }
    out->size += run->size;
    return WEIR_OK;
}

/* Giving back a large file's pages takes long enough to be shared out. */
static void free_turn(void *arg)
{
    turn *self = arg;

    weir__window_free(&self->window);
    if (self->file != NULL)
        fclose(self->file);
}

void weir__runs_close(weir__runs *runs)
{
    if (runs == NULL)
        return;
    for (turn *each = runs->turns; each < runs->turns + runs->turn_count; each++) {
        weir_tasks_await(runs->tasks, &each->task);
        each->task.run = free_turn;
        weir_tasks_start(runs->tasks, &each->task);
    }
    for (turn *each = runs->turns; each < runs->turns + runs->turn_count; each++)
        weir_tasks_await(runs->tasks, &each->task);
    weir_buffer_free(&runs->key);
    free(runs);
}
