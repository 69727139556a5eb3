/* The work of a word count, which every contestant shares. A failure ends the program. */
#ifndef BENCH_WORD_TABLE_H
#define BENCH_WORD_TABLE_H

#include <stddef.h>
#include <stdint.h>

enum { PIECE_SIZE = 16 * 1024, MOST_WORDS = PIECE_SIZE / 2 + 1 };

/* Some text that does not end inside a word. It has no more than MOST_WORDS. */
typedef struct {
    const char *begin, *end;
} piece;

typedef struct {
    const char *text;
    uint32_t size, hash;
} word;

/* All zeros is an empty table. */
typedef struct {
    struct word_entry *entries;
    size_t capacity, used;
} word_table;

/* Does not depend on the order of the words, or on how they are shared among tables. */
typedef struct {
    uint64_t distinct, total, checksum;
} word_summary;

/* Maps a file into memory for the rest of the program. */
piece map_text(const char *path);

/* Cuts the next piece from the front of `text`. */
piece next_piece(piece *text);

/* Returns how many words it found. */
size_t split_words(piece text, word *words);

void count_words(word_table *table, const word *words, size_t count);
void merge_tables(word_table *into, const word_table *from);
void summarize_table(const word_table *table, word_summary *summary);
void free_table(word_table *table);
void print_summary(const word_summary *summary);

#endif
