/* A spill's one temporary file. Threads take their space from an atomic counter, and then read and
 * write at their own offsets, so only opening the file and discarding need a lock. */
#include "spill.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <weir/scratch.h>

enum { DISK_BLOCK = 4 << 10, FREED_AT_ONCE = 2 << 20 };

static weir_status fail(weir_error *error, const char *action)
{
    return weir_error_set(error, WEIR_FAILED,
                          "cannot %s a temporary file in %s: %m; TMPDIR chooses the folder", action,
                          weir_scratch_folder());
}

static weir_status open_file(weir_spill *spill, weir_error *error)
{
    weir_status status = WEIR_OK;
    int file;

    pthread_mutex_lock(&spill->lock);
    if (spill->file < 0 && (status = weir_scratch_open(&file, error)) == WEIR_OK)
        spill->file = file;
    pthread_mutex_unlock(&spill->lock);
    return status;
}

uint64_t weir_spill_extend(weir_spill *spill, uint64_t size)
{
    return atomic_fetch_add_explicit(&spill->file_size, size, memory_order_relaxed);
}

weir_status weir_spill_write(weir_spill *spill, uint64_t offset, const void *bytes, size_t size,
                             weir_error *error)
{
    weir_status status = spill->file < 0 && size > 0 ? open_file(spill, error) : WEIR_OK;

    for (size_t done = 0; status == WEIR_OK && done < size;) {
        ssize_t more =
            pwrite(spill->file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (more >= 0)
            done += (size_t)more;
        else if (errno != EINTR)
            status = fail(error, "write");
    }
    return status;
}

weir_status weir_spill_read(weir_spill *spill, uint64_t offset, void *into, size_t size,
                            weir_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t more = pread(spill->file, (char *)into + done, size - done, (off_t)(offset + done));
        if (more == 0)
            errno = ENODATA;
        if (more > 0)
            done += (size_t)more;
        else if (errno != EINTR)
            return fail(error, "read");
    }
    return WEIR_OK;
}

static weir__extent take_discarded(weir_spill *spill, size_t index)
{
    weir__extent *at = &spill->discarded[index], taken = *at;

    memmove(at, at + 1, (--spill->discarded_count - index) * sizeof *at);
    return taken;
}

/* Freeing may wait for the disk, so a small extent waits a while for its neighbours. Returns the
 * extent to free now, which may be empty. */
static weir__extent add_discarded(weir_spill *spill, weir__extent added)
{
    for (size_t i = spill->discarded_count; i-- > 0;) {
        weir__extent other = spill->discarded[i];
        if (other.offset + other.size == added.offset ||
            added.offset + added.size == other.offset) {
            added.offset = other.offset < added.offset ? other.offset : added.offset;
            added.size += take_discarded(spill, i).size;
        }
    }
    if (added.size >= FREED_AT_ONCE)
        return added;

    bool is_full = spill->discarded_count == WEIR__WAITING_EXTENTS;
    weir__extent oldest = is_full ? take_discarded(spill, 0) : (weir__extent){0};
    spill->discarded[spill->discarded_count++] = added;
    return oldest;
}

/* A file system that cannot make holes frees the space when the file is closed. */
void weir_spill_discard(weir_spill *spill, uint64_t offset, uint64_t size)
{
    if (spill->file < 0 || size == 0)
        return;
    pthread_mutex_lock(&spill->lock);
    weir__extent freed = add_discarded(spill, (weir__extent){offset, size});
    pthread_mutex_unlock(&spill->lock);

    /* The file system would have to read and write a block to free a part of it. */
    uint64_t start = (freed.offset + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
    uint64_t end = (freed.offset + freed.size) / DISK_BLOCK * DISK_BLOCK;
    if (start < end)
        (void)fallocate(spill->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                        (off_t)(end - start));
}
