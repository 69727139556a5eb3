/* Reading text from left to right, whatever the locale. A take that fails moves nothing. */
#ifndef WEIR_VALUE_CURSOR_H
#define WEIR_VALUE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    const char *at, *end;
} cursor;

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* The byte `ahead` places on, or NUL past the end. */
static inline char cursor_peek(const cursor *text, size_t ahead)
{
    return (size_t)(text->end - text->at) > ahead ? text->at[ahead] : '\0';
}

static inline size_t cursor_count_digits(const cursor *text)
{
    size_t count = 0;

    while (is_digit(cursor_peek(text, count)))
        count++;
    return count;
}

static inline bool cursor_take_bytes(cursor *text, const char *bytes, size_t size)
{
    if (size == 0 || (size_t)(text->end - text->at) < size || memcmp(text->at, bytes, size) != 0)
        return false;
    text->at += size;
    return true;
}

static inline bool cursor_take(cursor *text, const char *literal)
{
    return cursor_take_bytes(text, literal, strlen(literal));
}

/* Takes a word of small ASCII letters, written in any case, unless more letters follow it. */
static inline bool cursor_take_word(cursor *text, const char *word)
{
    size_t size = 0;

    for (; word[size] != '\0'; size++) {
        if ((cursor_peek(text, size) | 0x20) != word[size])
            return false;
    }
    if (is_letter(cursor_peek(text, size)))
        return false;
    text->at += size;
    return true;
}

/* A hyphen, or the minus sign that typesetting puts in its place. */
static inline bool cursor_take_minus(cursor *text)
{
    return cursor_take(text, "-") || cursor_take(text, "\u2212");
}

/* A space, or one of those that programs put within numbers and times to keep them on one line. */
static inline bool cursor_take_space(cursor *text)
{
    return cursor_take(text, " ") || cursor_take(text, "\u00A0") || cursor_take(text, "\u202F") ||
           cursor_take(text, "\u2009");
}

static inline void cursor_skip_spaces(cursor *text)
{
    while (cursor_take_space(text) || cursor_take(text, "\t")) {
    }
}

#endif
