/* The window: the rows from the cursor's floor on, which the next run will read again.
 *
 * Each row is remembered by two hashes. Its content is a hash of all its values, and a row with a
 * known content is not loaded again. Contents are counted, so a second, identical row is still
 * loaded. Its identity is a hash of its key and its cursor value. A known identity with a new
 * content means that the row has changed without a new cursor value. An upsert wants such a row,
 * and an append must not take it for a new one. */
#ifndef WEIR_SQL_WINDOW_H
#define WEIR_SQL_WINDOW_H

#include "guess.h"

#include <weir/context.h>
#include <weir/pool.h>

typedef struct weir__row_window_column {
    uint64_t name;           /* a hash */
    bool is_key;             /* or it is the cursor column */
    bool was_key, was_there; /* in the last run */
} weir__row_window_column;

/** Set the first five fields, and each column's `name` and `is_key`, and zero the rest. */
typedef struct weir__row_window {
    weir__row_window_column *columns;
    size_t width, cursor; /* the ordinal of that column */
    bool knows_key;       /* else it is guessed */
    bool is_edited;       /* so the same rows may have other values than in the last run */

    weir__key_guess guess;
    bool is_all_key; /* so a row cannot change, and one that differs is another */

    /* Of the last run. */
    bool drops_changes; /* a changed row is not loaded again */
    bool knew_key, lost_column, lost_key;
    bool held_key; /* its identities held the whole of the key that is known now */
    weir__hash_bag contents, identities;

    /* Rows that have a known identity and a new content wait here until all others are read. */
    weir_buffer doubtful;
    weir__hash_bag doubted;
    size_t next_doubtful;
    weir_pool pool;

    weir_buffer new_contents, new_identities; /* as text */
    uint64_t size;                            /* of what it holds, in bytes */
    uint64_t known, changed;                  /* rows that were left out */
} weir__row_window;

enum { WEIR__WINDOW_WORDS = 5 }; /* in a cursor */

/** Takes up what weir__row_window_spell() wrote in the last run. Returns false if memory ran out.
 */
bool weir__row_window_recall(weir__row_window *window, const char *text, bool drops_changes);

/** The row's identity if `by_key` is set and no part of its key is null, and else its content. Any
 *  thread may call it, as it reads only each column's `name` and `is_key`. */
uint64_t weir__row_window_hash(const weir__row_window_column *columns, size_t width,
                               const weir_value *row, bool by_key);

/** Remembers a row for the next run. */
void weir__row_window_remember(weir__row_window *window, const weir_value *row);

/** Decides whether a row is to be loaded now. */
weir_status weir__row_window_judge(weir__row_window *window, const weir_value *row, bool *is_new);

/** After the last row: gives the next that was held back and has proved new, or NULL. `*is_sure` is
 *  cleared if it may instead be a changed one. */
weir_status weir__row_window_next_doubtful(weir__row_window *window, const weir_value **row,
                                           bool *is_sure);

/** Appends what was remembered, as words with a space before each. */
void weir__row_window_spell(weir__row_window *window, weir_buffer *text);
void weir__row_window_free(weir__row_window *window);

/** The word after the one that `text` starts with, or the empty text at its end. */
const char *weir__next_word(const char *text);

#endif
