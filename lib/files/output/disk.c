/* The caller writes a file's start itself, so a small file needs no threads. The rest is cut into
 * ranges that end where a page does, and helper threads write those. */
#include "disk.h"

#include "files/common/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { WRITEBACK_STEP = 4 << 20, OWN_START = 1 << 20, PORTION = 256 << 10 };

static weir_status write_own(weir__disk_writer *writer, const char *bytes, size_t size,
                             weir_error *error)
{
    weir_status status =
        weir__write_all(NULL, writer->descriptor, writer->name, bytes, size, error);

    /* Sets the disk going. Any fault is reported by the next sync. */
    if (writer->written % WRITEBACK_STEP + size >= WRITEBACK_STEP)
        (void)sync_file_range(writer->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    writer->written += size;
    return status;
}

static void join(weir_disk_range range, const weir_buffer *buffers, size_t count, char *bytes)
{
    (void)range;
    for (size_t i = 0; i < count; i++) {
        if (buffers[i].size > 0)
            bytes = mempcpy(bytes, buffers[i].data, buffers[i].size);
    }
}

static weir_status start_ranges_if_large(weir_context *context, weir__disk_writer *writer,
                                         weir_error *error)
{
    if (writer->ranges != NULL || writer->written < OWN_START || context == NULL)
        return WEIR_OK;

    off_t position = lseek(writer->descriptor, 0, SEEK_CUR);
    if (position < 0)
        return weir__system_fail(error, writer->name, "write");
    writer->range.offset = (uint64_t)position;

    weir_status status =
        weir_disk_open(context, writer->descriptor, writer->name, join, &writer->ranges);
    if (status != WEIR_OK)
        *error = *weir_context_error(context);
    return status;
}

static weir_status send_range(weir__disk_writer *writer, weir_error *error)
{
    weir_disk_range full = writer->range;

    writer->range = (weir_disk_range){.offset = full.offset + full.size};
    return weir_disk_send(writer->ranges, full, error);
}

static weir_status add(weir__disk_writer *writer, weir_buffer *bytes, weir_error *error)
{
    writer->range.size += bytes->size;
    return bytes->failed ? weir_error_no_memory(error)
                         : weir_disk_add(writer->ranges, bytes, error);
}

/* The bytes after a full range's last page start the next range. */
static weir_status gather(weir__disk_writer *writer, weir_buffer *bytes, weir_error *error)
{
    size_t size = writer->range.size + bytes->size;
    size_t over = (writer->range.offset + size) % WEIR_DISK_PAGE;
    char rest[WEIR_DISK_PAGE];

    if (size < WEIR_DISK_RANGE || over >= bytes->size)
        return add(writer, bytes, error);
    bytes->size -= over;
    memcpy(rest, bytes->data + bytes->size, over);

    weir_status status = add(writer, bytes, error);
    if (status == WEIR_OK)
        status = send_range(writer, error);
    if (status != WEIR_OK)
        return status;
    weir_buffer_append(&writer->spare, rest, over);
    return add(writer, &writer->spare, error);
}

weir_status weir__disk_hand_over(weir_context *context, weir__disk_writer *writer,
                                 weir_buffer *bytes, weir_error *error)
{
    /* A range is held twice, so it is kept small even where the buffers are not. */
    if (writer->ranges == NULL || bytes->size > WEIR_DISK_RANGE)
        return weir__disk_write(context, writer, bytes->data, bytes->size, error);
    return gather(writer, bytes, error);
}

weir_status weir__disk_write(weir_context *context, weir__disk_writer *writer, const char *bytes,
                             size_t size, weir_error *error)
{
    weir_status status = start_ranges_if_large(context, writer, error);

    if (status == WEIR_OK && writer->ranges == NULL)
        return write_own(writer, bytes, size, error);
    for (size_t at = 0; at < size && status == WEIR_OK; at += PORTION) {
        weir_buffer_append(&writer->spare, bytes + at, MIN(size - at, PORTION));
        status = gather(writer, &writer->spare, error);
    }
    return status;
}

weir_status weir__disk_finish(weir__disk_writer *writer, weir_error *error)
{
    if (writer->ranges == NULL)
        return WEIR_OK;

    weir_status status = send_range(writer, error);
    return status == WEIR_OK ? weir_disk_drain(writer->ranges, error) : status;
}

void weir__disk_writer_free(weir__disk_writer *writer)
{
    weir_disk_close(writer->ranges);
    weir_buffer_free(&writer->spare);
}
