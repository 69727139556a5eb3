/* Reading a large, plain file ahead of its source, in ranges, on helper threads.
 *
 * Ranges are cut where a record is likely to start. A helper also finds the records in its range,
 * as if one began at the first byte. That is no guess: the finding is used only by a source that
 * has come to that very byte at the end of a record. Any other source looks at the bytes itself. */
#ifndef WEIR_FILES_AHEAD_H
#define WEIR_FILES_AHEAD_H

#include "raw_reader.h"

#include <weir/record.h>

/** At least so many bytes of the file follow every range. */
enum { WEIR__AHEAD_MARGIN = 64 << 10 };

/** Whole records at the start of a text. */
typedef struct weir__stretch {
    size_t size;
    uint64_t lines;
} weir__stretch;

/** Both are called on any thread, until the file is closed. */
typedef struct weir__record_finder {
    /* The text is padded as a block's is. */
    weir__stretch (*find)(const void *arg, const char *text, size_t size);
    const void *arg;
    /* Guesses the last place where a record starts, in text from anywhere in the file, or gives 0.
     * NULL stands for the start of a line. */
    size_t (*likely_start)(const void *arg, const char *text, size_t size);
} weir__record_finder;

typedef struct weir__range {
    weir_buffer bytes; /* with a block's padding to spare */
    size_t wanted;     /* the size that was asked for when it was planned */
    weir__stretch records;
} weir__range;

/** How many bytes follow the last place where a record is likely to start, or 0. */
size_t weir__after_likely_start(const weir__record_finder *finder, const char *text, size_t size);

/** Finds the records in the `size` bytes that have been put into a range, and sets its size. Only a
 *  task's last range must keep them all. Any other ends with its last whole record, if that is near
 *  its end, or else where one is likely to start. The next range starts there. */
void weir__range_find_records(weir__range *range, const weir__record_finder *finder, size_t size,
                              bool is_last);

typedef struct weir__ahead weir__ahead;

/**
 * The range that starts where a regular file stands, which is then moved past it. The caller may
 * exchange its buffer for another, until the next call. `*ahead` is NULL at first.
 *
 * Returns NULL if the caller is to read for itself: near the file's end, which it alone sees, and
 * after any fault, which it then meets too.
 */
weir__range *weir__ahead_take(weir_context *context, weir__ahead **ahead, weir__raw_reader *file,
                              size_t wanted, weir__record_finder finder);

/** One of these must come before the file is closed. After the first, the same helpers and memory
 *  can serve another file. `ahead` may be NULL. */
void weir__ahead_leave(weir__ahead *ahead);
void weir__ahead_free(weir__ahead *ahead);

#endif
