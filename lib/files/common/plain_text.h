/* Copying text while looking for the few bytes that a format must quote or escape. Text goes in
 * whole pieces, which spares a call, and branches on its size that could not be predicted.
 *
 * An encoder's loop is written once, and compiled for each processor with its own copier. */
#ifndef WEIR_FILES_PLAIN_TEXT_H
#define WEIR_FILES_PLAIN_TEXT_H

#include "processor.h"

#include <stdint.h>
#include <string.h>
#include <weir/buffer.h>

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier)
#endif

enum { TEXT_PIECE = 32 };

/** Two bytes, and all up to a third. */
typedef struct special_bytes {
    unsigned char one, other, up_to;
} special_bytes;

/** Copies a whole piece. Returns whether its first `size` bytes, at most all, are plain. */
typedef bool piece_copier(char *to, const char *from, size_t size, special_bytes special);

static inline bool copy_piece(char *to, const char *from, size_t size, special_bytes special)
{
    typedef unsigned char lanes __attribute__((vector_size(16)));
    typedef uint64_t words __attribute__((vector_size(16)));
    lanes places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, bytes;
    words found = {0};

    for (size_t at = 0; at < TEXT_PIECE; at += sizeof bytes, places += sizeof bytes) {
        memcpy(&bytes, from + at, sizeof bytes);
        memcpy(to + at, &bytes, sizeof bytes);
        found |=
            (words)(((bytes == special.one) | (bytes == special.other) | (bytes <= special.up_to)) &
                    (places < (unsigned char)size));
    }
    return (found[0] | found[1]) == 0;
}

#ifdef AVX2
AVX2 static inline bool avx2_copy_piece(char *to, const char *from, size_t size,
                                        special_bytes special)
{
    typedef unsigned char lanes __attribute__((vector_size(TEXT_PIECE)));
    lanes bytes;

    memcpy(&bytes, from, sizeof bytes);
    memcpy(to, &bytes, sizeof bytes);
    __m256i found =
        (__m256i)((bytes == special.one) | (bytes == special.other) | (bytes <= special.up_to));
    return _tzcnt_u32((uint32_t)_mm256_movemask_epi8(found)) >= size;
}
#endif

/* As in the C library's string functions, reading on within a page cannot fault, and what is read
 * there is never used. The start of a page is left out, as empty text may point to none. */
static inline bool may_read_on(const char *text, size_t size)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
    (void)text, (void)size;
    return false;
#else
    enum { SMALLEST_PAGE = 4096 };

    return ((uintptr_t)text + size - 1) % SMALLEST_PAGE < SMALLEST_PAGE - TEXT_PIECE;
#endif
}

/** Copies the text, unless it returns false: then there is a special byte in it. `to` needs room
 * for TEXT_PIECE bytes more. */
SHARED bool copy_plain(piece_copier *copy, char *to, const char *text, size_t size,
                       special_bytes special)
{
    if (__builtin_expect(!may_read_on(text, size), 0))
        text = size > 0 ? memcpy(to, text, size) : to;
    for (; __builtin_expect(size > TEXT_PIECE, 0); size -= TEXT_PIECE) {
        if (!copy(to, text, TEXT_PIECE, special))
            return false;
        to += TEXT_PIECE;
        text += TEXT_PIECE;
    }
    return copy(to, text, size, special);
}

/** The end of a buffer, kept in registers: a store of bytes might otherwise change the buffer
 *  itself, for all that the compiler knows. */
typedef struct cursor {
    char *at, *end;
} cursor;

/** Returns false if memory ran out. */
static inline bool take_cursor(cursor *to, weir_buffer *out, size_t room)
{
    if (out->capacity - out->size < room && weir_buffer_reserve(out, room) == NULL)
        return false;
    *to = (cursor){out->data + out->size, out->data + out->capacity};
    return true;
}

static inline void leave_cursor(cursor to, weir_buffer *out)
{
    out->size = (size_t)(to.at - out->data);
}

static inline bool make_room(cursor *to, weir_buffer *out, size_t room)
{
    if (__builtin_expect((size_t)(to->end - to->at) >= room, 1))
        return true;
    leave_cursor(*to, out);
    return take_cursor(to, out, room);
}

#endif
