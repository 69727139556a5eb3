#include "line_ends.h"

#include <string.h>
#include <weir/input.h>

/* The compiler makes vector code of the inner loop, which beats a search for each line's end. */
static uint64_t count_line_feeds(const char *text, size_t size)
{
    enum { GROUP = 128 };
    uint64_t count = 0;

    for (; size >= GROUP; size -= GROUP, text += GROUP) {
        uint8_t in_group = 0;
        for (size_t i = 0; i < GROUP; i++)
            in_group = (uint8_t)(in_group + (text[i] == '\n'));
        count += in_group;
    }
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\n';
    return count;
}

uint64_t weir__count_line_ends(const char *text, size_t size, bool cr_ends_line)
{
    const char *end = text + size;
    uint64_t count = count_line_feeds(text, size);

    for (const char *at = text; cr_ends_line && (at = memchr(at, '\r', (size_t)(end - at))); at++)
        count += at + 1 == end || at[1] != '\n';
    return count;
}

size_t weir__whole_lines(const char *text, size_t size, bool cr_ends_line)
{
    const char *end = memrchr(text, '\n', size);

    if (end == NULL && cr_ends_line && size > 0)
        end = memrchr(text, '\r', size - 1);
    return end == NULL ? 0 : (size_t)(end + 1 - text);
}

weir_lines weir_lines_start(const weir_input *input, const weir_block *block)
{
    const char *text = block->size > 0 ? block->data : "";

    return (weir_lines){.number = block->line - 1,
                        .next = text,
                        .end = text + block->size,
                        .cr_ends_line = input->cr_ends_line};
}

/* Looks a short way at a time, so that a block with no LF is not searched anew for each line. */
static const char *find_any_line_end(const char *at, const char *end)
{
    enum { STRIDE = 512 };

    for (size_t size; (size = end - at < STRIDE ? (size_t)(end - at) : STRIDE) > 0; at += size) {
        const char *lf = memchr(at, '\n', size);
        const char *cr = memchr(at, '\r', lf != NULL ? (size_t)(lf - at) : size);
        if (cr != NULL)
            return cr + 1 < end && cr[1] == '\n' ? cr + 1 : cr;
        if (lf != NULL)
            return lf;
    }
    return NULL;
}

bool weir_lines_next(weir_lines *lines)
{
    const char *start = lines->next;

    if (start == lines->end)
        return false;
    const char *stop = lines->cr_ends_line ? find_any_line_end(start, lines->end)
                                           : memchr(start, '\n', (size_t)(lines->end - start));
    lines->next = stop != NULL ? stop + 1 : lines->end;
    if (stop == NULL)
        stop = lines->end;
    else if (stop > start && stop[-1] == '\r')
        stop--;
    lines->text = start;
    lines->size = (size_t)(stop - start);
    lines->number++;
    return true;
}
