/* A file is a sequence of top-level values. The cutter steps through the arrays and objects around
 * the records a member at a time, so those may be of any size. Inside a record it follows only
 * strings and brackets. A block ends between two steps. */
#include "json_cutter.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { END_OF_FILE = -1, SMALLEST_REFILL = 8192 };

/* An array or object that is open. */
typedef struct level {
    char closer;
    bool on_path;       /* records_at leads through it */
    bool holds_records; /* or ends at it */
    uint64_t members, line;
} level;

struct weir__json_cutter {
    weir_input *input;
    const char *records_at;
    weir_buffer path_text, path; /* the steps of records_at, as weir_names */
    weir__json_parser *parser;
    weir_buffer scalar;

    /* Of the file. */
    weir_buffer levels;
    uint64_t line, top_values;
    bool found, file_ended;
    char hint[80];    /* a key that was met where records_at wanted another */
    weir_error fault; /* held back until the records before it have been judged */

    /* Of the block. */
    weir_context *context;
    weir_block *block;
    size_t at, step_start;
    uint64_t step_line;
    weir_buffer spans;
    bool lone;
    weir_status status;
};

/* Takes a JSON Pointer, /a/b, or a.b with the $. and [*] that other tools put around it. */
static void split_path(weir__json_cutter *cutter, const char *path)
{
    char mark = path[0] == '/' ? '/' : '.';

    if (path[0] == '$' && (path[1] == '.' || path[1] == '\0'))
        path++;
    path += path[0] == mark;
    size_t size = strlen(path);
    if (size >= 2 && strcmp(path + size - 2, mark == '.' ? "[]" : "/*") == 0)
        size -= 2;
    else if (mark == '.' && size >= 3 && strcmp(path + size - 3, "[*]") == 0)
        size -= 3;

    char *to = weir_buffer_reserve(&cutter->path_text, size + 1);
    for (const char *at = path, *end = path + size; to != NULL && at < end; at++) {
        weir_name step = {.text = to};
        for (; at < end && *at != mark; at++) {
            bool escaped = mark == '/' && at[0] == '~' && (at[1] == '0' || at[1] == '1');
            *to++ = !escaped ? *at : *++at == '0' ? '~' : '/';
        }
        step.size = (size_t)(to - step.text);
        weir_buffer_append(&cutter->path, &step, sizeof step);
    }
}

weir__json_cutter *weir__json_cutter_create(weir_input *input, const char *records_at)
{
    weir__json_cutter *cutter = calloc(1, sizeof *cutter);

    if (cutter == NULL)
        return NULL;
    cutter->input = input;
    cutter->records_at = records_at;
    cutter->parser = weir__json_parser_create(1);
    if (records_at != NULL)
        split_path(cutter, records_at);
    if (cutter->parser != NULL && !cutter->path_text.failed && !cutter->path.failed)
        return cutter;
    weir__json_cutter_destroy(cutter);
    return NULL;
}

void weir__json_cutter_destroy(weir__json_cutter *cutter)
{
    if (cutter == NULL)
        return;
    weir__json_parser_destroy(cutter->parser);
    weir_buffer_free(&cutter->path_text);
    weir_buffer_free(&cutter->path);
    weir_buffer_free(&cutter->scalar);
    weir_buffer_free(&cutter->levels);
    weir_buffer_free(&cutter->spans);
    free(cutter);
}

void weir__json_cutter_start(weir__json_cutter *cutter)
{
    cutter->levels.size = 0;
    cutter->line = 1;
    cutter->top_values = 0;
    cutter->found = cutter->file_ended = false;
    cutter->hint[0] = '\0';
    cutter->status = WEIR_OK;
}

static size_t depth_of(const weir__json_cutter *cutter)
{
    return cutter->levels.size / sizeof(level);
}

/* The first failure stands. Returns false, as every step does once there is one. */
static bool refuse(weir__json_cutter *cutter, uint64_t line, const char *cause)
{
    if (cutter->status == WEIR_OK)
        cutter->status = weir_context_fail(cutter->context, "%s:%" PRIu64 ": %s",
                                           cutter->input->name, line, cause);
    return false;
}

static bool refill(weir__json_cutter *cutter)
{
    weir_block *block = cutter->block;
    size_t step_size = block->size - cutter->step_start;

    if (cutter->status != WEIR_OK || cutter->file_ended)
        return false;
    if (step_size > weir_context_settings(cutter->context)->max_record) {
        cutter->status =
            weir_input_too_long(cutter->context, cutter->input->name, cutter->step_line);
        return false;
    }
    cutter->status = weir_input_fill(
        cutter->context, cutter->input, block,
        block->size == 0 ? block->wanted : SMALLEST_REFILL + step_size / 8, &cutter->file_ended);
    return cutter->status == WEIR_OK && !cutter->file_ended;
}

/* The next byte that is not white space, which is left unread. */
static int peek(weir__json_cutter *cutter)
{
    for (; cutter->at < cutter->block->size || refill(cutter); cutter->at++) {
        char byte = cutter->block->data[cutter->at];
        if (!weir__json_is_space(byte))
            return (unsigned char)byte;
        cutter->line += byte == '\n';
    }
    return END_OF_FILE;
}

const char *weir__json_name_habit(const char *text, size_t size)
{
    static const char not_finite[] = "NaN and Infinity are not allowed; write null";
    static const char comment[] = "comments are not allowed";
    static const char *const habits[][2] = {
        {"NaN", not_finite},
        {"Infinity", not_finite},
        {"-Infinity", not_finite},
        {"//", comment},
        {"/*", comment},
        {"#", comment},
        {"'", "strings take double quotes"},
        {"```", "this is a Markdown fence"},
    };

    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (size >= strlen(habits[i][0]) && memcmp(text, habits[i][0], strlen(habits[i][0])) == 0)
            return habits[i][1];
    return NULL;
}

static bool expected(weir__json_cutter *cutter, const char *what)
{
    weir_buffer text = {0};

    if (peek(cutter) == END_OF_FILE) {
        weir_buffer_printf(&text, "not valid JSON: expected %s, but the file ends", what);
    } else {
        const char *rest = cutter->block->data + cutter->at;
        size_t size = cutter->block->size - cutter->at;
        const char *habit = weir__json_name_habit(rest, size);
        if (habit != NULL)
            weir_buffer_printf(&text, "not valid JSON: %s, near ", habit);
        else
            weir_buffer_printf(&text, "not valid JSON: expected %s, but found ", what);
        weir_text_quote(rest, size, &text);
    }
    weir_buffer_append(&text, "", 1);
    refuse(cutter, cutter->line, text.failed ? "not valid JSON" : text.data);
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
static void scan_on(weir__json_cutter *cutter, scan *state)
{
    char *data = cutter->block->data, *end = data + cutter->block->size;
    const char *at = data + cutter->at;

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
            cutter->line += byte == '\n';
    }
    cutter->at = (size_t)(at - data);
}

static bool cut_value(weir__json_cutter *cutter, weir__json_span *span)
{
    int first = peek(cutter);
    weir_block *block = cutter->block;

    *span = (weir__json_span){.start = cutter->at, .line = cutter->line};
    cutter->step_line = cutter->line;
    if (first == '"' || first == '{' || first == '[') {
        scan state = {0};
        do
            scan_on(cutter, &state);
        while (!state.done && refill(cutter));
        if (state.broken)
            return refuse(cutter, cutter->line,
                          "not valid JSON: a string is not closed on its line");
        if (!state.done)
            return refuse(
                cutter, span->line,
                "not valid JSON: the file ends before the value that starts here is closed");
    } else {
        while ((cutter->at < block->size || refill(cutter)) &&
               strchr(",]}[{\" \t\r\n", block->data[cutter->at]) == NULL)
            cutter->at++;
    }
    span->size = cutter->at - span->start;
    if (span->size > weir_context_settings(cutter->context)->max_record &&
        cutter->status == WEIR_OK)
        cutter->status = weir_input_too_long(cutter->context, cutter->input->name, span->line);
    return span->size > 0 ? cutter->status == WEIR_OK : expected(cutter, "a value");
}

/* Reads a key or a plain value outside the records, by having it parsed as an object's member. */
static bool read_scalar(weir__json_cutter *cutter, weir_value *value)
{
    weir__json_span span;
    weir__json_parsed parsed;
    weir_buffer *text = &cutter->scalar;

    if (!cut_value(cutter, &span))
        return false;
    text->size = 0;
    weir_buffer_append(text, "{\"\":", 4);
    weir_buffer_append(text, cutter->block->data + span.start, span.size);
    weir_buffer_append(text, "}", 1);
    weir_status status = weir_buffer_reserve(text, WEIR_BLOCK_PADDING) == NULL
                             ? WEIR_NO_MEMORY
                             : weir__json_parse(cutter->parser, text->data, text->size, &parsed);
    if (status == WEIR_INVALID) {
        cutter->at = span.start;
        return expected(cutter, "a well-formed value in UTF-8");
    }
    if (status == WEIR_OK)
        *value = parsed.values[0];
    cutter->status = status;
    return status == WEIR_OK;
}

/* Reads up to a member's value, and tells whether records_at leads into it. */
static bool read_member_start(weir__json_cutter *cutter, level *around, bool *on_path)
{
    char number[WEIR_VALUE_ROOM];
    weir_value key = weir_value_integer((int64_t)around->members);

    if (around->members++ > 0) {
        if (peek(cutter) != ',')
            return expected(cutter, around->closer == ']' ? "a comma or ]" : "a comma or }");
        cutter->at++;
        if (peek(cutter) == around->closer)
            return refuse(cutter, cutter->line, "not valid JSON: " WEIR__JSON_LAST_COMMA);
    }
    if (around->closer == '}') {
        if (peek(cutter) != '"')
            return expected(cutter, "a key in double quotes");
        if (!read_scalar(cutter, &key))
            return false;
        if (peek(cutter) != ':')
            return expected(cutter, "a colon");
        cutter->at++;
    }

    *on_path = around->on_path && !around->holds_records;
    if (*on_path) {
        const weir_name *wanted = (const weir_name *)cutter->path.data + depth_of(cutter) - 1;
        size_t size;
        const char *text = weir_value_print(&key, number, &size);
        *on_path = size == wanted->size && memcmp(text, wanted->text, size) == 0;
        if (!*on_path && cutter->hint[0] == '\0' && around->closer == '}' && peek(cutter) == '[' &&
            size < sizeof cutter->hint)
            snprintf(cutter->hint, sizeof cutter->hint, "%.*s", (int)size, text);
    }
    return true;
}

static bool take_record(weir__json_cutter *cutter)
{
    weir__json_span span;

    if (!cut_value(cutter, &span))
        return false;
    weir_buffer_append(&cutter->spans, &span, sizeof span);
    return true;
}

static bool enter(weir__json_cutter *cutter, int bracket, bool on_path, bool holds_records)
{
    level entered = {.closer = bracket == '[' ? ']' : '}',
                     .on_path = on_path,
                     .holds_records = holds_records,
                     .line = cutter->line};

    if (depth_of(cutter) >= weir_context_settings(cutter->context)->max_depth)
        return refuse(cutter, cutter->line, "nested too deeply; `max_depth` raises the limit");
    cutter->at++;
    cutter->found |= holds_records;
    weir_buffer_append(&cutter->levels, &entered, sizeof entered);
    if (cutter->levels.failed)
        cutter->status = WEIR_NO_MEMORY;
    return !cutter->levels.failed;
}

static bool step_into_value(weir__json_cutter *cutter, bool on_path)
{
    int first = peek(cutter);
    bool arrived = on_path && depth_of(cutter) == cutter->path.size / sizeof(weir_name);
    weir_value unused;

    if (arrived && first == '{' && depth_of(cutter) == 0) {
        bool may_be_lone = cutter->records_at == NULL && cutter->top_values == 1;
        bool taken = take_record(cutter);
        cutter->lone = taken && may_be_lone && peek(cutter) == END_OF_FILE;
        return taken;
    }
    if (arrived && first != '[')
        return expected(cutter, depth_of(cutter) == 0 ? "an array or an object"
                                                      : "an array at `records_at`");
    if (first == '[' || first == '{')
        return enter(cutter, first, on_path, arrived);
    return read_scalar(cutter, &unused);
}

static void check_found(weir__json_cutter *cutter)
{
    if (cutter->status != WEIR_OK || cutter->found || cutter->path.size == 0)
        return;
    cutter->status = weir_context_fail(
        cutter->context, "%s: there is no array at `records_at`, %s%s%s", cutter->input->name,
        cutter->records_at, cutter->hint[0] != '\0' ? "; there is one under the key " : "",
        cutter->hint);
}

/* Returns false at the end of the file, or after a failure. */
static bool step(weir__json_cutter *cutter)
{
    cutter->step_start = cutter->at;
    cutter->step_line = cutter->line;

    int next = peek(cutter);
    if (depth_of(cutter) == 0) {
        /* Each of several pages must have its records, or one that reports an error would pass. */
        if (cutter->top_values > 0)
            check_found(cutter);
        else if (next == END_OF_FILE)
            return refuse(cutter, cutter->line, "not valid JSON: the file is empty");
        if (next == END_OF_FILE || cutter->status != WEIR_OK)
            return false;
        cutter->top_values++;
        cutter->found = false;
        return step_into_value(cutter, true);
    }

    level *around = (level *)cutter->levels.data + depth_of(cutter) - 1;
    bool on_path = false;
    if (next == around->closer) {
        cutter->at++;
        cutter->levels.size -= sizeof(level);
        return true;
    }
    if (!read_member_start(cutter, around, &on_path))
        return false;
    return around->holds_records ? take_record(cutter) : step_into_value(cutter, on_path);
}

static weir_status attach_spans(const weir__json_cutter *cutter, weir_block *block)
{
    weir__json_spans *spans = weir_block_alloc(block, sizeof *spans + cutter->spans.size);

    if (spans == NULL || cutter->spans.failed)
        return WEIR_NO_MEMORY;
    spans->count = cutter->spans.size / sizeof(weir__json_span);
    spans->lone = cutter->lone;
    if (spans->count > 0)
        memcpy(spans->items, cutter->spans.data, cutter->spans.size);
    block->note = spans;
    return WEIR_OK;
}

static bool has_enough(const weir__json_cutter *cutter)
{
    const weir_block *block = cutter->block;

    /* The last few bytes may be a comma and a line break, with the next record yet to come. */
    return cutter->at >= block->wanted || (cutter->spans.size > 0 && block->size - cutter->at < 4 &&
                                           weir_input_would_wait(cutter->input));
}

weir_status weir__json_cut(weir_context *context, weir__json_cutter *cutter, weir_block *block,
                           bool *file_ended)
{
    if (cutter->status != WEIR_OK) {
        *weir_context_error(context) = cutter->fault;
        return cutter->status;
    }
    cutter->context = context;
    cutter->block = block;
    cutter->at = cutter->spans.size = 0;
    cutter->lone = false;
    block->line = cutter->line;

    bool more = true;
    while (more && (cutter->file_ended || !has_enough(cutter)))
        more = step(cutter);

    *file_ended = !more && cutter->status == WEIR_OK;
    if (more)
        cutter->status = weir_input_put_back(context, cutter->input, block, cutter->at);
    if (cutter->status != WEIR_OK && cutter->status != WEIR_FAILED)
        return cutter->status;
    if (cutter->status == WEIR_FAILED)
        cutter->fault = *weir_context_error(context);
    return attach_spans(cutter, block);
}
