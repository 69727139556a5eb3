/* Writing ranges of a file on helper threads.
 *
 * A file's start goes through the page cache, where a reader will soon want a small file. The rest
 * of a large one goes straight to the disk: it must get there before the job ends anyway, and new
 * pages of cache cost as much as encoding what goes in them.
 *
 * The slots are used in turn. One belongs to its task from the start of that task until the caller
 * has waited for it, and otherwise to the caller, so nothing is shared. Each wait looks at the
 * slot's fault, and draining waits for all, so no fault goes unseen. */
#include "files/common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <weir/disk.h>
#include <weir/tasks.h>

enum {
    CACHED_START = 8 << 20,
    SYNC_STEP = 32 << 20,
    LARGE_PAGE = 2 << 20, /* which is quicker to pin than many small ones */
    MOST_KEPT = 4 << 20,  /* a slot gives back larger memory after use */
    SMALL_BUFFER = 8 << 10,
    MOST_BUFFERS = WEIR_DISK_RANGE / SMALL_BUFFER + 2, /* with a small one at either end */
    MOST_SLOTS = 8,
};

typedef struct slot {
    const weir_disk *disk;
    weir_task task;
    weir_buffer buffers[MOST_BUFFERS];
    size_t count;
    weir_disk_range range;
    weir_buffer attached; /* small ranges, each followed by its bytes */
    int direct;           /* the descriptor for direct writes, or -1 */
    char *bytes;
    size_t capacity;
    weir_error fault;
} slot;

struct weir_disk {
    int descriptor, direct;
    bool asked; /* whether the file takes direct writes */
    const char *name;
    weir_disk_filler *fill;
    weir_tasks *tasks;
    size_t slot_count, next;
    slot slots[];
};

static weir_status write_at(const weir_disk *disk, uint64_t offset, const char *bytes, size_t size,
                            weir_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(disk->descriptor, bytes + done, size - done, (off_t)(offset + done));

        if (written < 0 && errno != EINTR)
            return weir__system_fail(error, disk->name, "write");
        done += written > 0 ? (size_t)written : 0;
    }
    return WEIR_OK;
}

weir_status weir_disk_write(weir_disk *disk, uint64_t offset, const char *bytes, size_t size,
                            weir_error *error)
{
    return write_at(disk, offset, bytes, size, error);
}

weir_status weir_disk_attach(weir_disk *disk, uint64_t offset, const char *bytes, size_t size,
                             weir_error *error)
{
    weir_buffer *attached = &disk->slots[disk->next].attached;
    weir_disk_range range = {.offset = offset, .size = size};

    weir_buffer_append(attached, &range, sizeof range);
    weir_buffer_append(attached, bytes, size);
    return attached->failed ? weir_error_no_memory(error) : WEIR_OK;
}

static void write_attached(slot *self)
{
    weir_disk_range range;

    for (size_t at = 0; at < self->attached.size && self->fault.status == WEIR_OK;
         at += range.size) {
        memcpy(&range, self->attached.data + at, sizeof range);
        at += sizeof range;
        (void)write_at(self->disk, range.offset, self->attached.data + at, range.size,
                       &self->fault);
    }
    self->attached.size = 0;
}

static bool make_room(slot *self)
{
    size_t size = self->range.size;

    if (self->bytes != NULL && size <= self->capacity)
        return true;
    free(self->bytes);

    size_t unit = size < LARGE_PAGE / 4 ? WEIR_DISK_PAGE : LARGE_PAGE;
    self->capacity = roundup(MAX(size, 1), unit);
    self->bytes = aligned_alloc(unit, self->capacity);
    if (self->bytes != NULL && unit == LARGE_PAGE)
        (void)madvise(self->bytes, self->capacity, MADV_HUGEPAGE);
    return self->bytes != NULL;
}

/* Whatever a direct write leaves undone is written the usual way, which names any fault. */
static void write_range(slot *self)
{
    const weir_disk *disk = self->disk;
    uint64_t offset = self->range.offset;
    size_t size = self->range.size, done = 0;

    if (self->direct >= 0 && offset % WEIR_DISK_PAGE == 0) {
        ssize_t written =
            pwrite(self->direct, self->bytes, size - size % WEIR_DISK_PAGE, (off_t)offset);
        done = written > 0 ? (size_t)written : 0;
    }
    if (write_at(disk, offset + done, self->bytes + done, size - done, &self->fault) != WEIR_OK)
        return;
    /* These keep the disk going and empty its own cache, so that little is left for the last sync,
     * which reports any fault of the first. */
    if (done == 0)
        (void)sync_file_range(disk->descriptor, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
    else if (offset % SYNC_STEP + size >= SYNC_STEP && fdatasync(self->direct) != 0)
        weir__system_fail(&self->fault, disk->name, "write");
}

static void run_slot(void *arg)
{
    slot *self = arg;

    if (make_room(self)) {
        self->disk->fill(self->range, self->buffers, self->count, self->bytes);
        write_range(self);
        write_attached(self);
    } else {
        weir_error_no_memory(&self->fault);
    }
    if (self->capacity > MOST_KEPT) {
        free(self->bytes);
        self->bytes = NULL;
    }
    for (; self->count > 0; self->count--) {
        weir_buffer *buffer = &self->buffers[self->count - 1];

        buffer->size = 0;
        if (buffer->capacity > MOST_KEPT)
            weir_buffer_free(buffer);
    }
}

weir_status weir_disk_open(weir_context *context, int descriptor, const char *name,
                           weir_disk_filler *fill, weir_disk **made)
{
    weir_tasks *tasks;
    weir_status status = weir_tasks_create_up_to(context, MOST_SLOTS, &tasks);

    *made = NULL;
    if (status != WEIR_OK)
        return status;

    size_t width = weir_tasks_width(tasks), count = width == 1 ? 1 : MIN(width + 2, MOST_SLOTS);
    weir_disk *disk = calloc(1, sizeof *disk + count * sizeof *disk->slots);
    if (disk == NULL) {
        weir_tasks_destroy(tasks);
        return weir_error_no_memory(weir_context_error(context));
    }
    /* With no helper, the caller itself would wait for each direct write. */
    *disk = (weir_disk){.descriptor = descriptor,
                        .direct = -1,
                        .asked = width == 1,
                        .name = name,
                        .fill = fill,
                        .tasks = tasks,
                        .slot_count = count};
    for (slot *each = disk->slots; each < disk->slots + count; each++) {
        each->disk = disk;
        each->task = (weir_task){.run = run_slot, .arg = each};
    }
    *made = disk;
    return WEIR_OK;
}

weir_status weir_disk_add(weir_disk *disk, weir_buffer *buffer, weir_error *error)
{
    slot *next = &disk->slots[disk->next];

    /* A buffer that is mostly unused would hold much memory for few bytes. */
    bool is_copied = buffer->size < SMALL_BUFFER || buffer->size < buffer->capacity / 4;
    if (next->count == 0 || (!is_copied && next->count < MOST_BUFFERS))
        next->count++;

    weir_buffer *last = &next->buffers[next->count - 1];
    if (is_copied || last->size > 0) {
        weir_buffer_append(last, buffer->data, buffer->size);
        buffer->size = 0;
    } else {
        weir_buffer spare = *last;
        *last = *buffer;
        *buffer = spare;
    }
    return last->failed ? weir_error_no_memory(error) : WEIR_OK;
}

/* Over a network, or where the file system compresses, direct writes do more harm than good.
 * Where memory or the disk has larger pages than ours, a cached write could share one with a direct
 * write that is under way, and later put stale bytes in its place. */
static int open_direct(int descriptor)
{
    char path[sizeof "/proc/self/fd/-2147483648"];
    struct statfs system;

    if (sysconf(_SC_PAGESIZE) > WEIR_DISK_PAGE || fstatfs(descriptor, &system) != 0 ||
        system.f_bsize > WEIR_DISK_PAGE ||
        (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC))
        return -1;
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return open(path, O_WRONLY | O_DIRECT | O_CLOEXEC);
}

static weir_status wait_for(weir_disk *disk, slot *used, weir_error *error)
{
    weir_tasks_await(disk->tasks, &used->task);
    return used->fault.status == WEIR_OK
               ? WEIR_OK
               : weir_error_set(error, used->fault.status, "%s", used->fault.message);
}

weir_status weir_disk_send(weir_disk *disk, weir_disk_range range, weir_error *error)
{
    slot *full = &disk->slots[disk->next];

    if (!disk->asked && range.offset >= CACHED_START) {
        disk->asked = true;
        disk->direct = open_direct(disk->descriptor);
    }
    full->range = range;
    full->direct = disk->direct;
    weir_tasks_start(disk->tasks, &full->task);
    disk->next = (disk->next + 1) % disk->slot_count;
    return wait_for(disk, &disk->slots[disk->next], error);
}

weir_status weir_disk_drain(weir_disk *disk, weir_error *error)
{
    weir_status status = WEIR_OK;

    write_attached(&disk->slots[disk->next]);
    for (size_t i = 0; i < disk->slot_count && status == WEIR_OK; i++)
        status = wait_for(disk, &disk->slots[i], error);
    return status;
}

static void free_slot(void *arg)
{
    slot *self = arg;

    for (size_t i = 0; i < MOST_BUFFERS; i++)
        weir_buffer_free(&self->buffers[i]);
    weir_buffer_free(&self->attached);
    free(self->bytes);
}

void weir_disk_close(weir_disk *disk)
{
    if (disk == NULL)
        return;
    for (slot *each = disk->slots; each < disk->slots + disk->slot_count; each++) {
        weir_tasks_await(disk->tasks, &each->task);
        each->task.run = free_slot;
        weir_tasks_start(disk->tasks, &each->task);
    }
    for (slot *each = disk->slots; each < disk->slots + disk->slot_count; each++)
        weir_tasks_await(disk->tasks, &each->task);
    weir_tasks_destroy(disk->tasks);
    if (disk->direct >= 0)
        close(disk->direct);
    free(disk);
}
