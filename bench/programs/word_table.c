#include "word_table.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The word points at its first use in the text. A count of 0 marks a free entry. */
typedef struct word_entry {
    word word;
    uint64_t count;
} word_entry;

piece map_text(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY);

    if (file < 0 || fstat(file, &status) != 0)
        err(1, "%s", path);
    const char *text = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (text == MAP_FAILED)
        err(1, "%s", path);
    close(file);
    return (piece){text, text + status.st_size};
}

static int is_in_word(char byte)
{
    return (unsigned char)byte > ' ';
}

piece next_piece(piece *text)
{
    piece cut = {text->begin,
                 text->end - text->begin > PIECE_SIZE ? text->begin + PIECE_SIZE : text->end};

    while (cut.end < text->end && is_in_word(*cut.end))
        cut.end++;
    text->begin = cut.end;
    return cut;
}

size_t split_words(piece text, word *words)
{
    size_t count = 0;

    for (const char *at = text.begin; at < text.end; at++) {
        const char *first = at;
        uint32_t hash = 2166136261; /* FNV-1a */

        for (; at < text.end && is_in_word(*at); at++)
            hash = (hash ^ (unsigned char)*at) * 16777619;
        if (at > first)
            words[count++] = (word){first, (uint32_t)(at - first), hash};
    }
    return count;
}

static inline void add(word_table *table, const word *found, uint64_t count)
{
    for (size_t i = found->hash;; i++) {
        word_entry *entry = &table->entries[i & (table->capacity - 1)];

        if (entry->count == 0) {
            *entry = (word_entry){*found, count};
            table->used++;
            return;
        }
        if (entry->word.hash == found->hash && entry->word.size == found->size &&
            memcmp(entry->word.text, found->text, found->size) == 0) {
            entry->count += count;
            return;
        }
    }
}

/*
 * A page of calloc() that is read before it is written faults twice, and the second fault
 * interrupts every core. That would cost all but the plain loop a tenth of their time.
 */
static word_entry *map_entries(size_t capacity)
{
    word_entry *entries = mmap(NULL, capacity * sizeof *entries, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

    if (entries == MAP_FAILED)
        err(1, "a table of words");
    return entries;
}

/* Keeps the table at most half full, even if `more` words are all new. */
static void make_room(word_table *table, size_t more)
{
    while (2 * (table->used + more) > table->capacity) {
        word_table larger = {.capacity = table->capacity > 0 ? 2 * table->capacity : 1024};

        larger.entries = map_entries(larger.capacity);
        for (size_t i = 0; i < table->capacity; i++)
            if (table->entries[i].count > 0)
                add(&larger, &table->entries[i].word, table->entries[i].count);
        free_table(table);
        *table = larger;
    }
}

void count_words(word_table *table, const word *words, size_t count)
{
    make_room(table, count);
    for (size_t i = 0; i < count; i++)
        add(table, &words[i], 1);
}

void merge_tables(word_table *into, const word_table *from)
{
    for (size_t i = 0; i < from->capacity; i++)
        if (from->entries[i].count > 0) {
            make_room(into, 1);
            add(into, &from->entries[i].word, from->entries[i].count);
        }
}

void summarize_table(const word_table *table, word_summary *summary)
{
    summary->distinct += table->used;
    for (size_t i = 0; i < table->capacity; i++) {
        const word_entry *entry = &table->entries[i];

        summary->total += entry->count;
        summary->checksum += entry->count * entry->count * entry->word.hash;
    }
}

void free_table(word_table *table)
{
    if (table->capacity > 0)
        munmap(table->entries, table->capacity * sizeof *table->entries);
}

void print_summary(const word_summary *summary)
{
    printf("%" PRIu64 " words, %" PRIu64 " distinct, checksum %" PRIx64 "\n", summary->total,
           summary->distinct, summary->checksum);
}
