/* A file's start goes through the page cache, where a reader will soon want a small file. The rest
 * of a large one goes straight to the disk: it must get there before the job ends anyway, and new
 * pages of cache cost as much as encoding what goes in them. The disk has a cache of its
 * own, which a thread empties meanwhile, so that the last fsync does not wait for the whole file.
 */
#include "disk.h"

#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    WRITEBACK_STEP = 4 << 20,
    CACHED_START = 16 << 20,
    STRETCH = 2 << 20,
    FLUSH_STEP = 16 << 20
};

static weir_status write_cached(weir__disk_writer *writer, int descriptor, const char *name,
                                const char *bytes, size_t size, weir_error *error)
{
    weir_status status = weir__write_all(NULL, descriptor, name, bytes, size, error);

    /* Sets the disk going. Any fault is reported by the final fsync. */
    if (writer->cached % WRITEBACK_STEP + size >= WRITEBACK_STEP)
        (void)sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    writer->cached += size;
    return status;
}

/* Over a network, or where the file system compresses, direct writes do more harm than good. */
static void try_going_direct(weir__disk_writer *writer, int descriptor)
{
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    struct statfs system;

    writer->asked = true;
    if (position < 0 || fstatfs(descriptor, &system) != 0 ||
        (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC))
        return;
    writer->due = STRETCH - (size_t)(position % STRETCH);
    writer->stretch = aligned_alloc(STRETCH, STRETCH);
    if (writer->stretch != NULL)
        (void)madvise(writer->stretch, STRETCH, MADV_HUGEPAGE); /* one page is quicker to pin */
}

/* Whatever a direct write leaves undone is written the usual way, which names any fault. */
static weir_status write_stretch(weir__disk_writer *writer, int descriptor, const char *name,
                                 weir_error *error)
{
    size_t size = writer->used, done = 0;

    writer->used = 0;
    writer->due = STRETCH;
    if (size == STRETCH && fcntl(descriptor, F_SETFL, O_DIRECT) == 0) {
        ssize_t written = write(descriptor, writer->stretch, size);
        done = written > 0 ? (size_t)written : 0;
        if (fcntl(descriptor, F_SETFL, 0) != 0)
            return weir__system_fail(error, name, "write");
    }
    return write_cached(writer, descriptor, name, writer->stretch + done, size - done, error);
}

static void *flush(void *arg)
{
    weir__disk_writer *writer = arg;

    if (fdatasync(writer->descriptor) != 0)
        writer->flush_error = errno;
    return NULL;
}

/* The system reports a fault to one sync only, so the flusher's must not be lost. If no thread can
 * be had, the last fsync does all the work. */
static weir_status keep_flushing(weir__disk_writer *writer, int descriptor, const char *name,
                                 bool last, weir_error *error)
{
    if (!last && writer->unflushed < FLUSH_STEP)
        return WEIR_OK;
    if (writer->flushing && (last ? pthread_join : pthread_tryjoin_np)(writer->flusher, NULL) != 0)
        return WEIR_OK;
    writer->flushing = false;
    if (writer->flush_error != 0) {
        errno = writer->flush_error;
        return weir__system_fail(error, name, "write");
    }
    writer->unflushed = 0;
    writer->descriptor = descriptor;
    writer->flushing = !last && pthread_create(&writer->flusher, NULL, flush, writer) == 0;
    return WEIR_OK;
}

static weir_status write_bytes(weir__disk_writer *writer, int descriptor, const char *name,
                               const char *bytes, size_t size, bool last, weir_error *error)
{
    weir_status status = WEIR_OK;

    if (!writer->asked && writer->cached >= CACHED_START)
        try_going_direct(writer, descriptor);
    if (writer->stretch == NULL)
        return write_cached(writer, descriptor, name, bytes, size, error);

    for (size_t at = 0, taken; at < size && status == WEIR_OK; at += taken) {
        taken = size - at < writer->due - writer->used ? size - at : writer->due - writer->used;
        memcpy(writer->stretch + writer->used, bytes + at, taken);
        writer->used += taken;
        if (writer->used == writer->due)
            status = write_stretch(writer, descriptor, name, error);
    }
    return status == WEIR_OK && last ? write_stretch(writer, descriptor, name, error) : status;
}

weir_status weir__disk_write(weir__disk_writer *writer, int descriptor, const char *name,
                             const char *bytes, size_t size, bool last, weir_error *error)
{
    weir_status status = write_bytes(writer, descriptor, name, bytes, size, last, error);

    writer->unflushed += size;
    return status == WEIR_OK ? keep_flushing(writer, descriptor, name, last, error) : status;
}

void weir__disk_writer_free(weir__disk_writer *writer)
{
    if (writer->flushing)
        pthread_join(writer->flusher, NULL);
    free(writer->stretch);
}
