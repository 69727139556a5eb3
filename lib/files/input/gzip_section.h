/* A section of a gzip file, and the two heavy things that any thread can do with it: inflating it
 * to symbols, and, once the text before it is known, resolving those into ranges of text. */
#ifndef WEIR_FILES_GZIP_SECTION_H
#define WEIR_FILES_GZIP_SECTION_H

#include "ahead.h"
#include "files/common/inflate.h"

/** What all sections of a file share. It never changes. */
typedef struct weir__gzip_file {
    weir__raw_reader raw; /* a copy, whose offset is not used */
    uint64_t size;
    size_t overlap; /* bytes that a section reads beyond its end, to finish its last block */
    size_t room;    /* for a section's symbols */
} weir__gzip_file;

typedef struct weir__checksum {
    uint32_t crc;
    uint64_t size;
} weir__checksum;

typedef struct weir__gzip_section {
    const weir__gzip_file *file;

    /* Inflating */
    uint64_t from, to; /* bytes of the file */
    weir_buffer stored;
    weir__gzip_position start, end;
    weir__inflated inflated;
    bool is_inflated;

    /* Resolving. A record that two sections share is **held** back for the second. */
    weir__deflate_window window;
    size_t held_before, held_after;
    size_t wanted;
    weir__record_finder finder; /* `find` may be NULL */
    weir_buffer ranges; /* of weir__range; those past `range_count` only keep their memory */
    size_t range_count;
    weir_buffer checksums; /* of the text up to each member's end, and then of the rest */
    bool is_resolved;
} weir__gzip_section;

/** Inflates from what looks like the first block between `from` and `to`, up to the next such
 *  block after them. */
void weir__gzip_section_guess(weir__gzip_section *section);

/** Inflates from `start`, up to the first such block at `stop_bit` or later. Like a guess, it ends
 *  sooner if it runs out of room or overlap. */
void weir__gzip_section_inflate(weir__gzip_section *section, uint64_t stop_bit);

void weir__gzip_section_resolve(weir__gzip_section *section);

void weir__gzip_section_free(weir__gzip_section *section);

static inline const weir__member_end *weir__gzip_section_ends(const weir__gzip_section *section,
                                                              size_t *count)
{
    *count = section->inflated.ends.size / sizeof(weir__member_end);
    return (const weir__member_end *)section->inflated.ends.data;
}

static inline size_t weir__gzip_section_text_size(const weir__gzip_section *section)
{
    return section->held_before + section->inflated.count - section->held_after;
}

#endif
