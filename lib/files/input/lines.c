/* Cuts an input into blocks of whole lines. */
#include "input.h"

#include "files/common/line_ends.h"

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

static weir_status fill_whole_lines(weir_context *context, weir_input *input, weir_block *block,
                                    bool *ended)
{
    uint64_t limit = weir_context_settings(context)->max_record;

    for (;;) {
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
        size_t whole =
            weir__whole_lines(block->data + searched, block->size - searched, input->cr_ends_line);
        if (whole > 0)
            return weir_input_put_back(context, input, block, searched + whole);
    }
}

void weir__input_start_lines(weir_input *input)
{
    uint64_t cut_line = weir__input_cut_line(input);

    input->state->line = cut_line > 0 ? cut_line : input->skip + 1;
}

static weir__stretch find_lines(const void *input, const char *text, size_t size)
{
    bool cr_ends_line = ((const weir_input *)input)->cr_ends_line;
    size_t whole = weir__whole_lines(text, size, cr_ends_line);

    return (weir__stretch){whole, weir__count_line_ends(text, whole, cr_ends_line)};
}

weir_status weir__input_fill_lines(weir_context *context, weir_input *input, weir_block *block,
                                   bool *ended)
{
    weir__stretch lines = {0};
    weir_status status;

    block->line = input->state->line;
    *ended = false;
    if (weir__input_fill_ahead(context, input, block,
                               (weir__record_finder){.find = find_lines, .arg = input}, &lines) &&
        lines.size > 0) {
        status = weir_input_put_back(context, input, block, lines.size);
    } else if ((status = fill_whole_lines(context, input, block, ended)) == WEIR_OK && !*ended) {
        lines.lines = weir__count_line_ends(block->data, block->size, input->cr_ends_line);
    }
    if (status != WEIR_OK)
        return status;
    input->state->line = *ended ? 0 : block->line + lines.lines;
    return check_lengths(context, input, block);
}

weir_status weir_input_read_lines(weir_context *context, void *self, weir_block *block, bool *end)
{
    weir_input *input = self;
    bool found = false, ended = false;

    if (input->state->line == 0) {
        weir_status status = weir_input_next(context, input, &found);
        *end = !found;
        if (status != WEIR_OK || !found)
            return status;
        weir__input_start_lines(input);
    }

    weir_status status = weir__input_fill_lines(context, input, block, &ended);
    *end = ended && weir__input_is_last(input);
    return status;
}
