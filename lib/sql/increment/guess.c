#include "guess.h"

#include "sql/common/fingerprint.h"

#include <strings.h>

/* So many of a run's rows are searched for a repeat in the first column. */
enum { SAMPLED_ROWS = 1 << 17 };

enum { REPEATS = 'r', UNIQUE = 'u' };

void weir__key_guess_start(weir__key_guess *guess, const char *first, const char *cursor)
{
    guess->first_is_id = strcasecmp(first, "id") == 0;
    guess->cursor_is_id = strcasecmp(cursor, "id") == 0;
}

void weir__key_guess_read(weir__key_guess *guess, const char *word)
{
    guess->first_repeats = word[0] == REPEATS;
    guess->cursor_repeats = word[0] != '\0' && word[1] == REPEATS;
}

void weir__key_guess_watch(weir__key_guess *guess, const weir_value *first,
                           const weir_value *cursor)
{
    if (!guess->first_repeats && guess->rows < SAMPLED_ROWS)
        weir__hash_bag_add(&guess->firsts, weir__hash_values(0, first, 1));
    if (!guess->cursor_repeats) {
        uint64_t hash = weir__hash_values(0, cursor, 1);

        guess->cursor_repeats = guess->rows > 0 && hash == guess->last_cursor;
        guess->last_cursor = hash;
    }
    guess->rows++;
}

bool weir__key_guess_settle(weir__key_guess *guess)
{
    bool is_sealed = weir__hash_bag_seal(&guess->firsts);

    guess->first_repeats |= weir__hash_bag_has_repeats(&guess->firsts);
    weir__hash_bag_free(&guess->firsts);
    return is_sealed;
}

void weir__key_guess_spell(const weir__key_guess *guess, weir_buffer *text)
{
    weir_buffer_printf(text, "%c%c", guess->first_repeats ? REPEATS : UNIQUE,
                       guess->cursor_repeats ? REPEATS : UNIQUE);
}

void weir__key_guess_free(weir__key_guess *guess)
{
    weir__hash_bag_free(&guess->firsts);
}
