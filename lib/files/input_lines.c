/* Cuts an input into blocks of whole lines, and a block into its lines. */
#include "input.h"

#include <string.h>

/* The size of the whole lines in the block, or 0. No line is known to end before `from`. A CR at
 * the very end proves nothing, since an LF may follow. */
static size_t whole_lines(const weir_input *input, const weir_block *block, size_t from)
{
    const char *end = memrchr(block->data + from, '\n', block->size - from);

    if (end == NULL && input->cr_ends_line && block->size > from)
        end = memrchr(block->data + from, '\r', block->size - from - 1);
    return end == NULL ? 0 : (size_t)(end + 1 - block->data);
}

static weir_status check_lengths(weir_context *context, const weir_input *input,
                                 const weir_block *block)
{
    uint64_t limit = weir_context_settings(context)->max_record;

    for (weir_lines line = weir_lines_start(input, block);
         (size_t)(line.end - line.next) > limit && weir_lines_next(&line);) {
        if (line.size > limit)
            return weir_input_too_long(context, input->name, line.number);
    }
    return WEIR_OK;
}

static weir_status fill_with_lines(weir_context *context, weir_input *input, weir_block *block,
                                   bool *ended)
{
    uint64_t limit = weir_context_settings(context)->max_record;
    size_t whole = 0;

    while (whole == 0) {
        size_t searched = block->size > 0 ? block->size - 1 : 0;
        if (searched > limit)
            return weir_input_too_long(context, input->name, block->line);
        weir_status status =
            weir_input_fill(context, input, block, block->wanted + block->size / 8, ended);
        if (status != WEIR_OK)
            return status;
        if (*ended) {
            if (weir__input_is_growing(input))
                weir__input_leave_unfinished(context, block, 0);
            return WEIR_OK;
        }
        whole = whole_lines(input, block, searched);
    }
    return weir_input_put_back(context, input, block, whole);
}

weir_status weir_input_read_lines(weir_context *context, void *self, weir_block *block, bool *end)
{
    weir_input *input = self;
    struct weir_input_state *state = input->state;
    bool found = true, ended = false;
    weir_status status = WEIR_OK;

    if (state->line == 0) {
        status = weir_input_next(context, input, &found);
        state->line = found ? weir__input_cut_line(input) : 0;
        state->line = state->line > 0 ? state->line : input->skip + 1;
    }
    *end = !found;
    if (status != WEIR_OK || !found)
        return status;

    block->line = state->line;
    status = fill_with_lines(context, input, block, &ended);
    if (status != WEIR_OK)
        return status;
    state->line += weir__count_line_ends(block->data, block->size, input->cr_ends_line);
    if (ended)
        state->line = 0;
    *end = ended && state->next == state->count;
    return check_lengths(context, input, block);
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
