/* What kind of value a cell holds, as far as that tells a header from a record. */
#ifndef WEIR_FILES_FINDER_CELL_H
#define WEIR_FILES_FINDER_CELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum weir__cell_kind {
    WEIR__CELL_MISSING, /* NA, a dash and the like, which may stand in any column */
    WEIR__CELL_WORDS,
    WEIR__CELL_NUMBER,  /* with any sign, separators, currency or per cent */
    WEIR__CELL_DATE,    /* or other groups of digits: a time, a range, a telephone number */
    WEIR__CELL_ADDRESS, /* of e-mail or a web page */
    WEIR__CELL_CODE,    /* mostly digits, with some letters */
    WEIR__CELL_TRUTH,
    WEIR__CELL_KINDS,
} weir__cell_kind;

/** Rows that have what the row above them lacks set it off. */
enum {
    WEIR__TRAIT_DIGIT = 1,
    WEIR__TRAIT_CAPITAL = 2,
    WEIR__TRAIT_SMALL = 4,
    WEIR__TRAIT_QUOTES = 8
};

typedef struct weir__cell {
    uint32_t hash;
    uint32_t stem; /* the same for words that differ only in their numbers, as 5 kg and 12 kg do */
    int32_t whole; /* the number, if it is a few digits and nothing else; otherwise -1 */
    uint16_t column;
    uint8_t kind, traits;
    bool is_unit; /* or a type or the like, as a second row of a header has them */
    char initial; /* its first byte, or 0 for any digit */
} weir__cell;

/** The text is trimmed, and not empty. */
weir__cell weir__cell_of(const char *text, size_t size);

static inline bool weir__cell_is_year(const weir__cell *cell)
{
    return cell->whole >= 1800 && cell->whole <= 2150;
}

enum { WEIR__WORDS_IN_A_SENTENCE = 4 };

size_t weir__count_words(const char *text, size_t size);

/** The size of the first of the words that the text starts with, in any letter case, or 0. The list
 *  ends with NULL. */
size_t weir__starts_with(const char *text, size_t size, const char *const *words);

#endif
