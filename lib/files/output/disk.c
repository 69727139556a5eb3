/* A file's start goes through the page cache, where a reader will soon want a small file. The rest
 * of a large one goes straight to the disk: it must get there before the job ends anyway, and new
 * pages of cache cost as much as encoding what goes in them.
 *
 * The caller fills a ring and one thread sends it. Bytes from `sent` to `ready` are that thread's
 * and the rest are the caller's; both marks move only under the lock. A fault stops the sender, and
 * the caller's last write waits for it, so no fault goes unseen. */
#include "disk.h"

#include "files/common/system.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    WRITEBACK_STEP = 4 << 20,
    CACHED_START = 8 << 20,
    PIECE = 2 << 20, /* a large page, which is quicker to pin than many small ones */
    RING = 8 * PIECE,
    SYNC_STEP = 4 * PIECE,
};

/* Marks are positions in the file, so a piece of the ring is a whole piece of the file. */
typedef struct weir__sender {
    int descriptor;
    const char *name;
    char *ring;
    pthread_t thread;
    uint64_t filled; /* the caller's own */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t moved;
    uint64_t sent, ready;
    bool busy, ending, dismissed;
    weir_error fault;
} sender;

static weir_status write_cached(weir__disk_writer *writer, int descriptor, const char *name,
                                const char *bytes, size_t size, weir_error *error)
{
    weir_status status = weir__write_all(NULL, descriptor, name, bytes, size, error);

    /* Sets the disk going. Any fault is reported by the next sync. */
    if (writer->cached % WRITEBACK_STEP + size >= WRITEBACK_STEP)
        (void)sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    writer->cached += size;
    return status;
}

/* Whatever a direct write leaves undone is written the usual way, which names any fault. */
static weir_status send_bytes(const sender *self, const char *bytes, size_t size, weir_error *error)
{
    size_t done = 0;

    if (size >= PIECE && fcntl(self->descriptor, F_SETFL, O_DIRECT) == 0) {
        ssize_t written = write(self->descriptor, bytes, size - size % PIECE);
        done = written > 0 ? (size_t)written : 0;
        if (fcntl(self->descriptor, F_SETFL, 0) != 0)
            return weir__system_fail(error, self->name, "write");
    }
    return weir__write_all(NULL, self->descriptor, self->name, bytes + done, size - done, error);
}

static size_t next_size(const sender *self)
{
    size_t start = self->sent % RING;
    size_t most = start % PIECE != 0 ? PIECE - start % PIECE : MIN(RING - start, RING / 2);

    return MIN(self->ready - self->sent, most);
}

/* With nothing to send, it empties the disk's own cache, which would otherwise all be left to the
 * end. */
static void *keep_sending(void *arg)
{
    sender *self = arg;
    weir_error fault = {0};
    uint64_t unsynced = 0;

    pthread_mutex_lock(&self->lock);
    while (!self->dismissed && fault.status == WEIR_OK) {
        const char *bytes = self->ring + self->sent % RING;
        size_t size = next_size(self);

        if (size == 0 && (unsynced < SYNC_STEP || self->ending)) {
            pthread_cond_wait(&self->moved, &self->lock);
            continue;
        }
        self->busy = true;
        pthread_mutex_unlock(&self->lock);
        if (size > 0)
            send_bytes(self, bytes, size, &fault);
        else if (fdatasync(self->descriptor) != 0)
            weir__system_fail(&fault, self->name, "write");
        unsynced = size > 0 ? unsynced + size : 0;
        pthread_mutex_lock(&self->lock);
        self->busy = false;
        self->sent += size;
        self->fault = fault;
        pthread_cond_signal(&self->moved);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void free_sender(sender *self)
{
    pthread_cond_destroy(&self->moved);
    pthread_mutex_destroy(&self->lock);
    free(self->ring);
    free(self);
}

/* NULL if the page cache is to be used after all. Over a network, or where the file system
 * compresses, direct writes do more harm than good. */
static sender *start_sender(int descriptor, const char *name)
{
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    struct statfs system;

    if (position < 0 || fstatfs(descriptor, &system) != 0 ||
        (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC))
        return NULL;

    sender *self = malloc(sizeof *self);
    if (self == NULL)
        return NULL;
    *self = (sender){.descriptor = descriptor, .name = name, .ring = aligned_alloc(PIECE, RING)};
    self->sent = self->ready = self->filled = (uint64_t)position;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->moved, NULL);
    if (self->ring == NULL || pthread_create(&self->thread, NULL, keep_sending, self) != 0) {
        free_sender(self);
        return NULL;
    }
    (void)madvise(self->ring, RING, MADV_HUGEPAGE);
    return self;
}

/* Waits until the next piece is free or, after the last, until the sender has done all. */
static weir_status hand_over(sender *self, bool last, weir_error *error)
{
    pthread_mutex_lock(&self->lock);
    self->ready = self->filled;
    self->ending = last;
    pthread_cond_signal(&self->moved);
    while (self->fault.status == WEIR_OK && (last ? self->busy || self->sent < self->ready
                                                  : self->ready - self->sent > RING - PIECE))
        pthread_cond_wait(&self->moved, &self->lock);

    weir_status status = self->fault.status;
    if (status != WEIR_OK)
        weir_error_set(error, status, "%s", self->fault.message);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static weir_status write_direct(sender *self, const char *bytes, size_t size, weir_error *error)
{
    weir_status status = WEIR_OK;

    for (size_t at = 0, taken; at < size && status == WEIR_OK; at += taken) {
        taken = MIN(size - at, PIECE - self->filled % PIECE);
        memcpy(self->ring + self->filled % RING, bytes + at, taken);
        self->filled += taken;
        if (self->filled % PIECE == 0)
            status = hand_over(self, false, error);
    }
    return status;
}

weir_status weir__disk_write(weir__disk_writer *writer, int descriptor, const char *name,
                             const char *bytes, size_t size, bool last, weir_error *error)
{
    if (!writer->asked && writer->cached >= CACHED_START) {
        writer->asked = true;
        writer->sender = start_sender(descriptor, name);
    }
    if (writer->sender == NULL)
        return write_cached(writer, descriptor, name, bytes, size, error);

    weir_status status = write_direct(writer->sender, bytes, size, error);
    return status == WEIR_OK && last ? hand_over(writer->sender, true, error) : status;
}

void weir__disk_writer_free(weir__disk_writer *writer)
{
    sender *self = writer->sender;

    if (self == NULL)
        return;
    pthread_mutex_lock(&self->lock);
    self->dismissed = true;
    pthread_cond_signal(&self->moved);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    free_sender(self);
}
