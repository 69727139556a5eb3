/* The guess at a key, for a source that has none: its first column together with the cursor column.
 *
 * An append leaves out a row that has the key of a loaded row which is gone, so a wrong guess would
 * lose that row. That a column has not repeated so far does not make it a key. The guess therefore
 * stands only if one of the two columns is called `id`, and has never been seen to repeat. */
#ifndef WEIR_SQL_GUESS_H
#define WEIR_SQL_GUESS_H

#include "sql/common/hash_bag.h"

#include <weir/value.h>

typedef struct weir__key_guess {
    bool first_is_id, cursor_is_id;
    bool first_repeats, cursor_repeats; /* in this run or an earlier one */
    weir__hash_bag firsts;
    uint64_t rows, last_cursor;
} weir__key_guess;

/** Gives a zeroed guess the names of the two columns. */
void weir__key_guess_start(weir__key_guess *guess, const char *first, const char *cursor);
/** Takes up the word that weir__key_guess_spell() wrote. */
void weir__key_guess_read(weir__key_guess *guess, const char *word);
/** For each row, in the cursor's order. */
void weir__key_guess_watch(weir__key_guess *guess, const weir_value *first,
                           const weir_value *cursor);
/** After the last row; it may be repeated. Returns false if memory ran out. */
bool weir__key_guess_settle(weir__key_guess *guess);
void weir__key_guess_spell(const weir__key_guess *guess, weir_buffer *text);
void weir__key_guess_free(weir__key_guess *guess);

static inline bool weir__key_guess_stands(const weir__key_guess *guess)
{
    return (guess->first_is_id && !guess->first_repeats) ||
           (guess->cursor_is_id && !guess->cursor_repeats);
}

#endif
