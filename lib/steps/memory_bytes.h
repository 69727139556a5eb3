/* Bytes that grow at the end: in memory while the budget allows, and after that all in a temporary
 * file. One thread adds to them and then seals them. After that any number may read. */
#ifndef WEIR_STEPS_MEMORY_BYTES_H
#define WEIR_STEPS_MEMORY_BYTES_H

#include <string.h>
#include <weir/spill.h>

enum { WEIR__MOST_SEGMENTS = 40 };

/** Set `spill` and zero the rest. The spill must outlive them. Other bytes may share it, so that a
 *  store needs few open files. */
typedef struct weir__bytes {
    weir_spill *spill;
    uint64_t size;
    char *memory; /* all of them, unless they have spilled */
    size_t capacity;
    size_t ready; /* how much of the capacity has been given its pages */
    bool has_spilled;
    weir_buffer unwritten;
    /* In the file they lie in segments, each twice the size of the one before. */
    size_t segment_count;
    uint64_t segments[WEIR__MOST_SEGMENTS]; /* offsets */
} weir__bytes;

weir_status weir__bytes_add(weir__bytes *bytes, const void *more, size_t size, weir_error *error);

weir_status weir__bytes_make_room(weir__bytes *bytes, size_t size, char **room, weir_error *error);

/** Adds `size` bytes, at least one, which the caller must fill before its next call. */
static inline weir_status weir__bytes_extend(weir__bytes *bytes, size_t size, char **room,
                                             weir_error *error)
{
    if (bytes->size + size > bytes->ready)
        return weir__bytes_make_room(bytes, size, room, error);
    *room = bytes->memory + bytes->size;
    bytes->size += size;
    return WEIR_OK;
}

/** Moves them to the file now, if they are not there yet. */
weir_status weir__bytes_spill(weir__bytes *bytes, weir_error *error);

weir_status weir__bytes_seal(weir__bytes *bytes, weir_error *error);

/** Leaves them all zeros. Their part of the file lasts as long as the spill. */
void weir__bytes_free(weir__bytes *bytes);

/** Copies out `size` bytes, at least one, from an offset. */
weir_status weir__bytes_copy(const weir__bytes *bytes, uint64_t offset, char *into, size_t size,
                             weir_error *error);

/** One reader's copy of a stretch of a file. All zeros is none, and its owner frees `copy`. */
typedef struct weir__bytes_window {
    const weir__bytes *of;
    weir_buffer copy;
    uint64_t offset;
} weir__bytes_window;

/** The bytes are mostly items: each starts with its whole size, in 32 bits with no alignment. */
static inline uint32_t weir__item_size(const char *item)
{
    uint32_t size;

    memcpy(&size, item, sizeof size);
    return size;
}

/** Adds an item with that content. */
static inline weir_status weir__bytes_add_item(weir__bytes *bytes, weir_name content,
                                               weir_error *error)
{
    uint32_t size = (uint32_t)(sizeof size + content.size);
    char *at;
    weir_status status = weir__bytes_extend(bytes, size, &at, error);

    if (status == WEIR_OK) {
        memcpy(at, &size, sizeof size);
        memcpy(at + sizeof size, content.text, content.size);
    }
    return status;
}

weir_status weir__bytes_load(const weir__bytes *bytes, weir__bytes_window *window, uint64_t offset,
                             size_t size, const char **loaded, weir_error *error);

/** Finds `size` bytes at an offset. They are good until the window's next use, or for as long as
 *  the bytes if they have not spilled. */
static inline weir_status weir__bytes_at(const weir__bytes *bytes, weir__bytes_window *window,
                                         uint64_t offset, size_t size, const char **found,
                                         weir_error *error)
{
    if (bytes->has_spilled)
        return weir__bytes_load(bytes, window, offset, size, found, error);
    *found = bytes->memory + offset;
    return WEIR_OK;
}

/** Likewise finds a whole item. */
static inline weir_status weir__bytes_item(const weir__bytes *bytes, weir__bytes_window *window,
                                           uint64_t offset, const char **item, weir_error *error)
{
    weir_status status = weir__bytes_at(bytes, window, offset, sizeof(uint32_t), item, error);

    return status == WEIR_OK && bytes->has_spilled
               ? weir__bytes_load(bytes, window, offset, weir__item_size(*item), item, error)
               : status;
}

#endif
