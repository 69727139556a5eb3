/* Inflating a regular gzip file ahead of its source, on helper threads.
 *
 * It gives the file's text from the first byte. It reports no fault, but **gives up** before the
 * text that has one, and also where it gains nothing. The serial reader must then go on from the
 * same byte of text, so that reader alone says what is wrong with a file. */
#ifndef WEIR_FILES_GZIP_AHEAD_H
#define WEIR_FILES_GZIP_AHEAD_H

#include "ahead.h"

typedef struct weir__gzip_ahead weir__gzip_ahead;

typedef struct weir__gzip_progress {
    uint64_t text;   /* bytes that have been given */
    uint64_t stored; /* bytes of the file that they came from, roughly */
    bool has_ended;  /* the whole file has been given, and is valid */
} weir__gzip_progress;

/** Each task aims at `section_text` bytes, which must be 256 or more. The file must stay open.
 *  Returns NULL if half of `max_memory` is too little, or if memory or threads ran out. */
weir__gzip_ahead *weir__gzip_ahead_start(weir_context *context, const weir__raw_reader *file,
                                         size_t section_text);

/** Copies the next text, or with NULL skips it. Gives 0 at the end, or if it has given up. */
size_t weir__gzip_ahead_read(weir__gzip_ahead *ahead, char *into, size_t room);

/** The next text as weir__ahead_take() gives it, or NULL if the caller is to read it instead. */
weir__range *weir__gzip_ahead_take(weir__gzip_ahead *ahead, size_t wanted,
                                   weir__record_finder finder);

weir__gzip_progress weir__gzip_ahead_progress(const weir__gzip_ahead *ahead);

/** `ahead` may be NULL. */
void weir__gzip_ahead_free(weir__gzip_ahead *ahead);

#endif
