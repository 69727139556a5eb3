#include "scanner.h"

#include "fault.h"
#include "skim.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SMALLEST_REFILL = 8192 };

bool weir__json_refuse(weir__json_scanner *in, uint64_t line, const char *cause)
{
    if (in->status == WEIR_OK)
        in->status =
            weir_context_fail(in->context, "%s:%" PRIu64 ": %s", in->input->name, line, cause);
    return false;
}

static bool refill(weir__json_scanner *in)
{
    weir_block *block = in->block;
    size_t step_size = block->size - in->step_start;

    if (in->status != WEIR_OK || in->file_ended)
        return false;
    if (step_size > weir_context_settings(in->context)->max_record) {
        in->status = weir_input_too_long(in->context, in->input->name, in->step_line);
        return false;
    }
    in->status = weir_input_fill(in->context, in->input, block,
                                 block->size == 0 ? block->wanted : SMALLEST_REFILL + step_size / 8,
                                 &in->file_ended);
    return in->status == WEIR_OK && !in->file_ended;
}

int weir__json_peek(weir__json_scanner *in)
{
    for (; in->at < in->block->size || refill(in); in->at++) {
        char byte = in->block->data[in->at];
        if (!weir__json_is_space(byte))
            return (unsigned char)byte;
        in->line += byte == '\n';
    }
    return EOF;
}

bool weir__json_expected(weir__json_scanner *in, const char *what)
{
    weir_buffer text = {0};

    if (weir__json_peek(in) == EOF) {
        weir_buffer_printf(&text, "not valid JSON: expected %s, but the file ends", what);
    } else {
        const char *rest = in->block->data + in->at;
        size_t size = in->block->size - in->at;
        const char *habit = weir__json_name_habit(rest, size);
        if (habit != NULL)
            weir_buffer_printf(&text, "not valid JSON: %s, near ", habit);
        else
            weir_buffer_printf(&text, "not valid JSON: expected %s, but found ", what);
        weir_text_quote(rest, size, &text);
    }
    weir_buffer_append(&text, "", 1);
    weir__json_refuse(in, in->line, text.failed ? "not valid JSON" : text.data);
    weir_buffer_free(&text);
    return false;
}

typedef struct scan {
    size_t depth;
    bool in_string, escaped, done, broken;
} scan;

static const char *scan_string(scan *state, const char *at, const char *end)
{
    static const bool matters[256] = {['"'] = true, ['\\'] = true, ['\n'] = true};

    for (; at < end; at++) {
        if (state->escaped) {
            state->escaped = false;
            continue;
        }
        while (!matters[(unsigned char)*at])
            at++;
        if (at == end)
            break;
        state->escaped = *at == '\\';
        if (!state->escaped) {
            state->in_string = false;
            state->broken = *at == '\n';
            state->done = state->broken || state->depth == 0;
            return at + 1;
        }
    }
    return end;
}

/* Goes through the bytes in hand, to the end of a string, array or object. */
static void scan_on(weir__json_scanner *in, scan *state)
{
    char *data = in->block->data, *end = data + in->block->size;
    const char *at = data + in->at;

    *end = '"'; /* in the padding, to end the innermost loop */
    while (at < end && !state->done) {
        if (state->in_string) {
            at = scan_string(state, at, end);
            continue;
        }
        char byte = *at++;
        if (byte == '"')
            state->in_string = true;
        else if (byte == '{' || byte == '[')
            state->depth++;
        else if (byte == '}' || byte == ']')
            state->done = --state->depth == 0;
        else
            in->line += byte == '\n';
    }
    in->at = (size_t)(at - data);
}

static void pass_enclosed(weir__json_scanner *in)
{
    uint64_t first_line = in->line;
    scan state = {0};

    do
        scan_on(in, &state);
    while (!state.done && refill(in));
    if (state.broken)
        weir__json_refuse(in, in->line, "not valid JSON: a string is not closed on its line");
    else if (!state.done)
        weir__json_refuse(
            in, first_line,
            "not valid JSON: the file ends before the value that starts here is closed");
}

static void pass_brackets(weir__json_scanner *in)
{
    weir__stretch value = weir__json_skim(in->block->data + in->at, in->block->size - in->at);

    in->at += value.size;
    in->line += value.lines;
    if (value.size == 0)
        pass_enclosed(in);
}

static void pass_word(weir__json_scanner *in)
{
    while ((in->at < in->block->size || refill(in)) &&
           strchr(",]}[{\" \t\r\n", in->block->data[in->at]) == NULL)
        in->at++;
}

bool weir__json_cut_value(weir__json_scanner *in, weir__json_span *span)
{
    int first = weir__json_peek(in);

    *span = (weir__json_span){.start = in->at, .line = in->line};
    in->step_line = in->line;
    if (first == '"')
        pass_enclosed(in);
    else if (first == '{' || first == '[')
        pass_brackets(in);
    else
        pass_word(in);
    span->size = in->at - span->start;
    if (in->status == WEIR_OK && span->size > weir_context_settings(in->context)->max_record)
        in->status = weir_input_too_long(in->context, in->input->name, span->line);
    return span->size > 0 ? in->status == WEIR_OK : weir__json_expected(in, "a value");
}
