#include "memory_bytes.h"

#include <string.h>
#include <sys/param.h>

enum { LEAST_GROWTH = 1 << 10, WRITE_SIZE = 256 << 10, READY_AHEAD = 256 << 10 };
enum { LEAST_READ = 1 << 10, MOST_READ = 128 << 10 };
enum { FIRST_SEGMENT = 16 << 10 };

static bool grow(weir__bytes *bytes, size_t needed)
{
    size_t capacity = needed + needed / 8 + LEAST_GROWTH;

    if (!weir_spill_reserve(bytes->spill, capacity - bytes->capacity))
        return false;

    char *memory = weir_spill_remap(bytes->memory, bytes->capacity, capacity);
    if (memory == NULL) {
        weir_spill_release(bytes->spill, capacity - bytes->capacity);
        return false;
    }
    bytes->memory = memory;
    bytes->capacity = capacity;
    return true;
}

static uint64_t segment_start(size_t index)
{
    return ((uint64_t)FIRST_SEGMENT << index) - FIRST_SEGMENT;
}

/* Finds as much of `size` bytes as lies in one segment, and returns its size. */
static size_t locate(const weir__bytes *bytes, uint64_t offset, size_t size, uint64_t *in_file)
{
    size_t index = (size_t)(63 - __builtin_clzll(offset / FIRST_SEGMENT + 1));

    *in_file = bytes->segments[index] + (offset - segment_start(index));
    return MIN(size, segment_start(index + 1) - offset);
}

/* Writes the last `size` bytes. */
static weir_status write_out(weir__bytes *bytes, const char *data, size_t size, weir_error *error)
{
    weir_status status = WEIR_OK;
    uint64_t in_file;

    for (size_t *count = &bytes->segment_count; segment_start(*count) < bytes->size; ++*count)
        bytes->segments[*count] =
            weir_spill_extend(bytes->spill, (uint64_t)FIRST_SEGMENT << *count);
    for (size_t done = 0, some; status == WEIR_OK && done < size; done += some) {
        some = locate(bytes, bytes->size - size + done, size - done, &in_file);
        status = weir_spill_write(bytes->spill, in_file, data + done, some, error);
    }
    return status;
}

weir_status weir__bytes_copy(const weir__bytes *bytes, uint64_t offset, char *into, size_t size,
                             weir_error *error)
{
    weir_status status = WEIR_OK;
    uint64_t in_file;

    if (!bytes->has_spilled) {
        memcpy(into, bytes->memory + offset, size);
        return WEIR_OK;
    }
    for (size_t done = 0, some; status == WEIR_OK && done < size; done += some) {
        some = locate(bytes, offset + done, size - done, &in_file);
        status = weir_spill_read(bytes->spill, in_file, into + done, some, error);
    }
    return status;
}

weir_status weir__bytes_spill(weir__bytes *bytes, weir_error *error)
{
    if (bytes->has_spilled)
        return WEIR_OK;

    weir_status status = write_out(bytes, bytes->memory, bytes->size, error);
    weir_spill_unmap(bytes->memory, bytes->capacity);
    weir_spill_release(bytes->spill, bytes->capacity);
    bytes->memory = NULL;
    bytes->capacity = bytes->ready = 0;
    bytes->has_spilled = true;
    return status;
}

static weir_status flush(weir__bytes *bytes, weir_error *error)
{
    size_t size = bytes->unwritten.size;

    bytes->unwritten.size = 0;
    return bytes->unwritten.failed ? WEIR_NO_MEMORY
                                   : write_out(bytes, bytes->unwritten.data, size, error);
}

static void make_ready(weir__bytes *bytes, size_t needed)
{
    size_t end = bytes->capacity - needed > READY_AHEAD ? needed + READY_AHEAD : bytes->capacity;

    weir_spill_populate(bytes->memory + bytes->ready, end - bytes->ready);
    bytes->ready = end;
}

weir_status weir__bytes_make_room(weir__bytes *bytes, size_t size, char **room, weir_error *error)
{
    weir_status status = WEIR_OK;

    if (!bytes->has_spilled && bytes->size + size > bytes->capacity &&
        !grow(bytes, bytes->size + size))
        status = weir__bytes_spill(bytes, error);
    if (status == WEIR_OK && bytes->unwritten.size >= WRITE_SIZE)
        status = flush(bytes, error);
    if (status != WEIR_OK)
        return status;
    if (bytes->has_spilled) {
        if ((*room = weir_buffer_reserve(&bytes->unwritten, size)) == NULL)
            return WEIR_NO_MEMORY;
        bytes->unwritten.size += size;
    } else {
        make_ready(bytes, bytes->size + size);
        *room = bytes->memory + bytes->size;
    }
    bytes->size += size;
    return WEIR_OK;
}

weir_status weir__bytes_add(weir__bytes *bytes, const void *more, size_t size, weir_error *error)
{
    if (size == 0)
        return WEIR_OK;

    char *room;
    weir_status status = weir__bytes_extend(bytes, size, &room, error);
    if (status == WEIR_OK)
        memcpy(room, more, size);
    return status;
}

weir_status weir__bytes_seal(weir__bytes *bytes, weir_error *error)
{
    weir_status status = bytes->has_spilled ? flush(bytes, error) : WEIR_OK;

    weir_buffer_free(&bytes->unwritten);
    return status;
}

void weir__bytes_free(weir__bytes *bytes)
{
    weir_spill_unmap(bytes->memory, bytes->capacity);
    if (bytes->capacity > 0)
        weir_spill_release(bytes->spill, bytes->capacity);
    weir_buffer_free(&bytes->unwritten);
    *bytes = (weir__bytes){0};
}

/* A reader that goes on from about where it was gets twice as much each time. */
static weir_status cover(const weir__bytes *bytes, weir__bytes_window *window, uint64_t offset,
                         size_t size, weir_error *error)
{
    weir_buffer *copy = &window->copy;
    bool is_ahead = window->of == bytes && offset >= window->offset;

    if (is_ahead && offset + size <= window->offset + copy->size)
        return WEIR_OK;

    size_t wanted = is_ahead && offset < window->offset + 2 * copy->size ? 2 * copy->size : 0;
    wanted = wanted < LEAST_READ ? LEAST_READ : wanted > MOST_READ ? MOST_READ : wanted;
    wanted = wanted < size ? size : wanted > bytes->size - offset ? bytes->size - offset : wanted;
    copy->size = 0;
    if (weir_buffer_reserve(copy, wanted) == NULL)
        return WEIR_NO_MEMORY;
    window->of = bytes;
    window->offset = offset;
    copy->size = wanted;
    return weir__bytes_copy(bytes, offset, copy->data, wanted, error);
}

weir_status weir__bytes_load(const weir__bytes *bytes, weir__bytes_window *window, uint64_t offset,
                             size_t size, const char **loaded, weir_error *error)
{
    weir_status status = cover(bytes, window, offset, size, error);

    if (status == WEIR_OK)
        *loaded = window->copy.data + (offset - window->offset);
    return status;
}
