/* A file's start goes through the page cache, where a reader will soon want a small file. The rest
 * of a large one goes straight to the disk: it must get there before the job ends anyway, and new
 * pages of cache cost as much as encoding what goes in them.
 *
 * One stretch is filled while a thread writes and syncs the other. Each sender is joined before the
 * next starts, so stretches reach the file in order and no fault goes unseen. */
#include "disk.h"

#include "system.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { WRITEBACK_STEP = 4 << 20, CACHED_START = 8 << 20, STRETCH = 8 << 20, HUGE_PAGE = 2 << 20 };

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

/* Over a network, or where the file system compresses, direct writes do more harm than good. */
static void try_going_direct(weir__disk_writer *writer, int descriptor)
{
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    struct statfs system;

    writer->asked = true;
    if (position < 0 || fstatfs(descriptor, &system) != 0 ||
        (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC))
        return;
    writer->due = HUGE_PAGE - (size_t)(position % HUGE_PAGE);
    writer->filling = writer->stretches = aligned_alloc(HUGE_PAGE, 2 * (size_t)STRETCH);
    if (writer->stretches != NULL) /* large pages are quicker to pin */
        (void)madvise(writer->stretches, 2 * (size_t)STRETCH, MADV_HUGEPAGE);
}

/* Whatever a direct write leaves undone is written the usual way, which names any fault. The sync
 * empties the disk's own cache, which would otherwise all be left to the end. */
static void *send_stretch(void *arg)
{
    weir__disk_errand *errand = arg;
    int descriptor = errand->descriptor;
    size_t done = 0;

    if (errand->size == STRETCH && fcntl(descriptor, F_SETFL, O_DIRECT) == 0) {
        ssize_t written = write(descriptor, errand->bytes, errand->size);
        done = written > 0 ? (size_t)written : 0;
        if (fcntl(descriptor, F_SETFL, 0) != 0) {
            weir__system_fail(&errand->error, errand->name, "write");
            return NULL;
        }
    }
    if (weir__write_all(NULL, descriptor, errand->name, errand->bytes + done, errand->size - done,
                        &errand->error) == WEIR_OK &&
        errand->size == STRETCH && fdatasync(descriptor) != 0)
        weir__system_fail(&errand->error, errand->name, "write");
    return NULL;
}

static weir_status wait_for_sender(weir__disk_writer *writer, weir_error *error)
{
    const weir_error *fault = &writer->errand.error;

    if (writer->sending)
        pthread_join(writer->sender, NULL);
    writer->sending = false;
    return fault->status == WEIR_OK ? WEIR_OK
                                    : weir_error_set(error, fault->status, "%s", fault->message);
}

static weir_status hand_over(weir__disk_writer *writer, int descriptor, const char *name, bool last,
                             weir_error *error)
{
    weir_status status = wait_for_sender(writer, error);

    if (status != WEIR_OK)
        return status;
    writer->errand = (weir__disk_errand){
        .descriptor = descriptor, .name = name, .bytes = writer->filling, .size = writer->used};
    writer->filling = writer->stretches + (writer->filling == writer->stretches ? STRETCH : 0);
    writer->used = 0;
    writer->due = STRETCH;
    writer->sending =
        !last && pthread_create(&writer->sender, NULL, send_stretch, &writer->errand) == 0;
    if (writer->sending)
        return WEIR_OK;
    send_stretch(&writer->errand);
    return wait_for_sender(writer, error);
}

weir_status weir__disk_write(weir__disk_writer *writer, int descriptor, const char *name,
                             const char *bytes, size_t size, bool last, weir_error *error)
{
    weir_status status = WEIR_OK;

    if (!writer->asked && writer->cached >= CACHED_START)
        try_going_direct(writer, descriptor);
    if (writer->stretches == NULL)
        return write_cached(writer, descriptor, name, bytes, size, error);

    for (size_t at = 0, taken; at < size && status == WEIR_OK; at += taken) {
        taken = size - at < writer->due - writer->used ? size - at : writer->due - writer->used;
        memcpy(writer->filling + writer->used, bytes + at, taken);
        writer->used += taken;
        if (writer->used == writer->due)
            status = hand_over(writer, descriptor, name, false, error);
    }
    return status == WEIR_OK && last ? hand_over(writer, descriptor, name, true, error) : status;
}

void weir__disk_writer_free(weir__disk_writer *writer)
{
    (void)wait_for_sender(writer, NULL);
    free(writer->stretches);
}
