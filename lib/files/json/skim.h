/* Finds where arrays and objects end, 64 bytes at a time, by their strings and brackets alone.
 *
 * It gives up on anything unusual and leaves that to the scanner, which reports faults. What it
 * does find is what the scanner would. Any thread may call. A text must be padded as a block's is.
 */
#ifndef WEIR_FILES_JSON_SKIM_H
#define WEIR_FILES_JSON_SKIM_H

#include "files/input/ahead.h"
#include "parser.h"

/** The array or object that starts the text. Its size is 0 if the text does not close it. */
weir__stretch weir__json_skim(const char *text, size_t size);

/** Records that follow each other, in an array or at the top of a file. Each is taken to start
 *  where the one before it ends, so with the comma, if they have any. */
typedef struct weir__json_series {
    bool is_in_array;
    uint64_t max_record;
    /* How one of them starts, up to its first key. The others are likely to start so too. */
    char opening[48];
    size_t opening_size;
} weir__json_series;

/** Moves `done` over one more record of the text, and says where its value is, with a line that
 *  counts from 0. Returns false if no whole record follows. */
bool weir__json_series_next(const weir__json_series *series, const char *text, size_t size,
                            weir__stretch *done, weir__json_span *span);

/** Takes the `opening` from a record's text. */
void weir__json_series_learn(weir__json_series *series, const char *record, size_t size);

/** The series must then stay as it is until the file is closed. */
weir__record_finder weir__json_series_finder(const weir__json_series *series);

#endif
