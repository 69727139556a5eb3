/* Bytes that grow at the end: in memory while the budget allows, and after that all in a temporary
 * file. One thread adds to them and then seals them. After that any number may read. */
#ifndef WEIR_STEPS_MEMORY_BYTES_H
#define WEIR_STEPS_MEMORY_BYTES_H

#include <weir/spill.h>

/** All zeros is empty, and takes no bytes until it is started. */
typedef struct weir__bytes {
    weir_spill *budget; /* which counts their memory, and may count that of others */
    weir_spill *file;   /* their own, so that they lie at its start */
    uint64_t size;
    char *memory; /* all of them, unless they have spilled */
    size_t capacity;
    size_t ready; /* how much of the capacity has been given its pages */
    bool has_spilled;
    weir_buffer unwritten;
} weir__bytes;

/** `budget` must outlive them. */
weir_status weir__bytes_start(weir_context *context, weir__bytes *bytes, weir_spill *budget);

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

/** Leaves them empty. */
void weir__bytes_free(weir__bytes *bytes);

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

    __builtin_memcpy(&size, item, sizeof size);
    return size;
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
