/* A spill's one temporary file. Threads take their space from an atomic counter, and then read and
 * write at their own offsets, so only opening the file needs a lock. */
#include "spill.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <weir/scratch.h>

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

    pthread_mutex_lock(&spill->opening);
    if (spill->file < 0 && (status = weir_scratch_open(&file, error)) == WEIR_OK)
        spill->file = file;
    pthread_mutex_unlock(&spill->opening);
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

/* A file system that cannot make holes frees the space when the file is closed. */
void weir_spill_discard(weir_spill *spill, uint64_t offset, uint64_t size)
{
    if (spill->file >= 0 && size > 0)
        (void)fallocate(spill->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                        (off_t)size);
}
