/* The slots are used in turn. One belongs to its task from the start of that task until the caller
 * has waited for it. No run is added while another is on its way to the same file. Files are
 * compared by inode, since two keys lead to one file where the file system ignores letter case. */
#include "appender.h"

#include "files/common/gzip.h"
#include "files/common/system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { LONG_RUN = 16 << 10, LONG_GZIP_RUN = 2 << 10, PORTION = 256 << 10, MOST_SLOTS = 8 };

typedef struct slot {
    weir_task task;
    weir__key_run run;
    int descriptor;
    bool starts_writeback;
    weir__gzip *gzip;                /* may be NULL */
    weir_buffer path, bytes, packed; /* `bytes` starts as the lead-in */
    weir_error fault;
    struct stat file; /* which only the caller uses */
} slot;

struct weir__appender {
    weir_tasks *tasks;
    bool is_gzip;
    size_t slot_count, next; /* each slot keeps a file open, so there are few */
    slot own, slots[MOST_SLOTS];
};

static weir_status write_bytes(slot *self, bool last)
{
    weir_buffer *final = self->gzip != NULL ? &self->packed : &self->bytes;

    if (self->gzip != NULL)
        weir__gzip_pack(self->gzip, self->bytes.data, self->bytes.size, last, final);

    weir_status status = final->failed ? weir_error_no_memory(&self->fault)
                                       : weir__write_all(NULL, self->descriptor, self->path.data,
                                                         final->data, final->size, &self->fault);
    self->bytes.size = self->packed.size = 0;
    return status;
}

static void append(void *arg)
{
    slot *self = arg;
    const char *path = self->path.data;
    weir_status status = WEIR_OK;

    for (size_t at = 0; at < self->run.size && status == WEIR_OK; at += PORTION) {
        weir__key_run part = self->run;

        part.offset += at;
        part.size = MIN(part.size - at, PORTION);
        status = weir__run_read(&part, path, &self->bytes, &self->fault);
        if (status == WEIR_OK)
            status = write_bytes(self, false);
    }
    if (status == WEIR_OK)
        status = write_bytes(self, true);
    /* The last sync reports any fault of this. */
    if (self->starts_writeback && self->run.size >= LONG_RUN)
        (void)sync_file_range(self->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    if (close(self->descriptor) != 0 && status == WEIR_OK)
        weir__system_fail(&self->fault, path, "write");
}

weir__appender *weir__appender_create(weir_tasks *tasks, bool is_final, bool is_gzip)
{
    weir__appender *self = calloc(1, sizeof *self);
    size_t width = weir_tasks_width(tasks);

    if (self == NULL)
        return NULL;
    self->tasks = tasks;
    self->is_gzip = is_gzip;
    self->slot_count = width == 1 ? 0 : MIN(width + 1, MOST_SLOTS);
    for (slot *each = self->slots; each < self->slots + self->slot_count; each++) {
        each->task = (weir_task){.run = append, .arg = each};
        each->starts_writeback = is_final;
    }
    self->own.starts_writeback = is_final;
    return self;
}

static weir_status wait_for(const weir__appender *self, slot *each, weir_error *error)
{
    weir_tasks_await(self->tasks, &each->task);
    if (each->fault.status != WEIR_OK)
        *error = each->fault;
    return each->fault.status;
}

static weir_status prepare(weir__appender *self, slot *chosen, const weir_buffer *lead_in,
                           int descriptor, const char *path, weir_error *error)
{
    weir_status status = WEIR_OK;
    struct stat file;

    if (fstat(descriptor, &file) != 0)
        return weir__system_fail(error, path, "write");
    for (slot *each = self->slots; each < self->slots + self->slot_count && status == WEIR_OK;
         each++) {
        if (each == chosen || weir__same_file(&each->file, &file))
            status = wait_for(self, each, error);
    }
    if (status != WEIR_OK)
        return status;
    if (self->is_gzip && chosen->gzip == NULL && (chosen->gzip = weir__gzip_create(NULL)) == NULL)
        return weir_error_no_memory(error);
    chosen->file = file;
    chosen->descriptor = descriptor;
    chosen->path.size = 0;
    weir_buffer_append(&chosen->path, path, strlen(path) + 1);
    weir_buffer_append(&chosen->bytes, lead_in->data, lead_in->size);
    return chosen->path.failed || lead_in->failed || chosen->bytes.failed
               ? weir_error_no_memory(error)
               : WEIR_OK;
}

weir_status weir__appender_add(weir__appender *self, const weir_buffer *lead_in,
                               const weir__key_run *run, int descriptor, const char *path,
                               weir_error *error)
{
    bool is_own = run->size < (self->is_gzip ? LONG_GZIP_RUN : LONG_RUN) || self->slot_count == 0;
    slot *chosen = is_own ? &self->own : &self->slots[self->next++ % self->slot_count];
    weir_status status = prepare(self, chosen, lead_in, descriptor, path, error);

    if (status != WEIR_OK) {
        close(descriptor);
        return status;
    }
    chosen->run = *run;
    if (!is_own) {
        weir_tasks_start(self->tasks, &chosen->task);
        return WEIR_OK;
    }
    append(chosen);
    return wait_for(self, chosen, error);
}

weir_status weir__appender_drain(weir__appender *self, weir_error *error)
{
    weir_status status = WEIR_OK;

    for (slot *each = self->slots; each < self->slots + self->slot_count && status == WEIR_OK;
         each++)
        status = wait_for(self, each, error);
    return status;
}

static void free_slot(const weir__appender *self, slot *each)
{
    weir_tasks_await(self->tasks, &each->task);
    weir_buffer_free(&each->path);
    weir_buffer_free(&each->bytes);
    weir_buffer_free(&each->packed);
    weir__gzip_destroy(each->gzip);
}

void weir__appender_destroy(weir__appender *self)
{
    if (self == NULL)
        return;
    for (slot *each = self->slots; each < self->slots + self->slot_count; each++)
        free_slot(self, each);
    free_slot(self, &self->own);
    free(self);
}
