/* A file is a sequence of top-level values. The cutter steps through the arrays and objects around
 * the records a member at a time, so those may be of any size. A block ends between two steps. */
#include "cutter.h"

#include "fault.h"
#include "files/input/input.h"
#include "path.h"
#include "scanner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An array or object that is open. */
typedef struct level {
    char closer;
    bool on_path;       /* records_at leads through it */
    bool holds_records; /* or ends at it */
    uint64_t members;
} level;

struct weir__json_cutter {
    const char *records_at;
    weir__json_shape shape;
    weir__json_path path;
    weir__json_scanner in;
    weir__json_parser *parser;
    weir_buffer scalar;

    /* Of the file. */
    weir_buffer levels;
    uint64_t top_values;
    bool found;       /* the records of this top-level value */
    char hint[80];    /* a key that was met where records_at wanted another */
    weir_error fault; /* held back until the records before it have been judged */

    const char *names;        /* the first array of a table */
    weir__json_series series; /* the file's first, once it has an `opening` */

    /* Of the block. */
    weir_buffer spans;
    bool lone, starts_file;
};

weir__json_cutter *weir__json_cutter_create(weir_input *input, const char *records_at,
                                            weir__json_shape shape)
{
    weir__json_cutter *cutter = calloc(1, sizeof *cutter);

    if (cutter == NULL)
        return NULL;
    cutter->in.input = input;
    cutter->records_at = records_at;
    cutter->shape = shape;
    cutter->parser = weir__json_parser_create(1);
    if (cutter->parser != NULL &&
        (records_at == NULL || weir__json_path_parse(&cutter->path, records_at)))
        return cutter;
    weir__json_cutter_destroy(cutter);
    return NULL;
}

void weir__json_cutter_destroy(weir__json_cutter *cutter)
{
    if (cutter == NULL)
        return;
    weir__json_parser_destroy(cutter->parser);
    weir__json_path_free(&cutter->path);
    weir_buffer_free(&cutter->scalar);
    weir_buffer_free(&cutter->levels);
    weir_buffer_free(&cutter->spans);
    free(cutter);
}

void weir__json_cutter_start(weir__json_cutter *cutter)
{
    cutter->in = (weir__json_scanner){.input = cutter->in.input, .line = 1};
    cutter->levels.size = 0;
    cutter->top_values = 0;
    cutter->found = false;
    cutter->hint[0] = '\0';
    cutter->series = (weir__json_series){0};
}

static size_t depth_of(const weir__json_cutter *cutter)
{
    return cutter->levels.size / sizeof(level);
}

/* Whether the next step would take a record that follows another, unless the records end there. */
static bool is_in_series(const weir__json_cutter *cutter)
{
    if (depth_of(cutter) == 0)
        return cutter->shape != WEIR__JSON_KEYED && cutter->path.count == 0 &&
               cutter->top_values > 1;

    const level *around = (const level *)cutter->levels.data + depth_of(cutter) - 1;
    return around->holds_records && around->closer == ']' && around->members > 0;
}

/* Reads a key or a plain value outside the records, by having it parsed as an object's member. */
static bool read_scalar(weir__json_cutter *cutter, weir_value *value)
{
    weir__json_span span;
    weir__json_parsed parsed;
    weir_buffer *text = &cutter->scalar;

    if (!weir__json_cut_value(&cutter->in, &span))
        return false;
    text->size = 0;
    weir_buffer_append(text, "{\"\":", 4);
    weir_buffer_append(text, cutter->in.block->data + span.start, span.size);
    weir_buffer_append(text, "}", 1);
    weir_status status = weir_buffer_reserve(text, WEIR_BLOCK_PADDING) == NULL
                             ? WEIR_NO_MEMORY
                             : weir__json_parse(cutter->parser, text->data, text->size, &parsed);
    if (status == WEIR_INVALID) {
        cutter->in.at = span.start;
        return weir__json_expected(&cutter->in, "a well-formed value in UTF-8");
    }
    if (status == WEIR_OK)
        *value = parsed.values[0];
    cutter->in.status = status;
    return status == WEIR_OK;
}

static bool pass_comma(weir__json_scanner *in, const level *around)
{
    if (weir__json_peek(in) != ',')
        return weir__json_expected(in, around->closer == ']' ? "a comma or ]" : "a comma or }");
    in->at++;
    return weir__json_peek(in) != around->closer ||
           weir__json_refuse(in, in->line, "not valid JSON: " WEIR__JSON_LAST_COMMA);
}

/* With the colon after it. */
static bool read_key(weir__json_cutter *cutter, weir_value *key)
{
    weir__json_scanner *in = &cutter->in;

    if (weir__json_peek(in) != '"')
        return weir__json_expected(in, "a key in double quotes");
    if (!read_scalar(cutter, key))
        return false;
    if (weir__json_peek(in) != ':')
        return weir__json_expected(in, "a colon");
    in->at++;
    return true;
}

/* Whether a key, or an array's index, is the next step of records_at. */
static bool leads_on(weir__json_cutter *cutter, const weir_value *key)
{
    const weir_name *wanted = &cutter->path.steps[depth_of(cutter) - 1];
    char number[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(key, number, &size);

    if (size == wanted->size && memcmp(text, wanted->text, size) == 0)
        return true;
    if (cutter->hint[0] == '\0' && key->type == WEIR_TEXT && size < sizeof cutter->hint &&
        weir__json_peek(&cutter->in) == '[')
        snprintf(cutter->hint, sizeof cutter->hint, "%.*s", (int)size, text);
    return false;
}

/* A keyed record starts with its key, at `start`. */
static bool take_record(weir__json_cutter *cutter, size_t start)
{
    weir__json_span span;

    if (!weir__json_cut_value(&cutter->in, &span))
        return false;
    if (cutter->shape == WEIR__JSON_KEYED) {
        span.size += span.start - start;
        span.start = start;
    }
    span.names = cutter->names;
    weir_buffer_append(&cutter->spans, &span, sizeof span);
    return true;
}

/* Pages that follow each other mostly have the same names, and share one copy. */
static bool take_names(weir__json_cutter *cutter)
{
    weir_buffer *text = &cutter->scalar;
    weir__json_span span;

    if (!weir__json_cut_value(&cutter->in, &span))
        return false;
    text->size = 0;
    weir_buffer_append(text, cutter->in.block->data + span.start, span.size);
    weir_buffer_append(text, "", 1);
    if (!text->failed && (cutter->names == NULL || strcmp(cutter->names, text->data) != 0))
        cutter->names = weir_context_text(cutter->in.context, text->data);
    if (text->failed || cutter->names == NULL)
        cutter->in.status = WEIR_NO_MEMORY;
    return cutter->in.status == WEIR_OK;
}

static bool enter(weir__json_cutter *cutter, int bracket, bool on_path, bool holds_records)
{
    level entered = {
        .closer = bracket == '[' ? ']' : '}', .on_path = on_path, .holds_records = holds_records};

    if (depth_of(cutter) >= weir_context_settings(cutter->in.context)->max_depth)
        return weir__json_refuse(&cutter->in, cutter->in.line,
                                 "nested too deeply; `max_depth` raises the limit");
    cutter->in.at++;
    cutter->found |= holds_records;
    weir_buffer_append(&cutter->levels, &entered, sizeof entered);
    if (cutter->levels.failed)
        cutter->in.status = WEIR_NO_MEMORY;
    return !cutter->levels.failed;
}

static bool step_into_value(weir__json_cutter *cutter, bool on_path)
{
    int first = weir__json_peek(&cutter->in);
    bool arrived = on_path && depth_of(cutter) == cutter->path.count;
    weir_value unused;

    if (arrived && cutter->shape == WEIR__JSON_KEYED)
        return first == '{' ? enter(cutter, first, true, true)
                            : weir__json_expected(&cutter->in, "an object of records");
    if (arrived && first == '{' && depth_of(cutter) == 0) {
        bool may_be_lone = cutter->records_at == NULL && cutter->top_values == 1;
        bool taken = take_record(cutter, 0);
        cutter->lone = taken && may_be_lone && weir__json_peek(&cutter->in) == EOF;
        return taken;
    }
    if (arrived && first != '[')
        return weir__json_expected(&cutter->in, depth_of(cutter) == 0 ? "an array or an object"
                                                                      : "an array at `records_at`");
    if (first == '[' || first == '{')
        return enter(cutter, first, on_path, arrived);
    return read_scalar(cutter, &unused);
}

static void check_found(weir__json_cutter *cutter)
{
    if (cutter->in.status != WEIR_OK || cutter->found || cutter->path.count == 0)
        return;
    cutter->in.status = weir_context_fail(
        cutter->in.context, "%s: there is no array at `records_at`, %s%s%s", cutter->in.input->name,
        cutter->records_at, cutter->hint[0] != '\0' ? "; there is one under the key " : "",
        cutter->hint);
}

static bool step_at_top(weir__json_cutter *cutter)
{
    bool ended = weir__json_peek(&cutter->in) == EOF;

    /* Each of several pages must have its records, or one that reports an error would pass. */
    if (cutter->top_values > 0)
        check_found(cutter);
    else if (ended)
        return weir__json_refuse(&cutter->in, cutter->in.line, "not valid JSON: the file is empty");
    if (ended || cutter->in.status != WEIR_OK)
        return false;
    cutter->top_values++;
    cutter->found = false;
    return step_into_value(cutter, true);
}

static bool step_inside(weir__json_cutter *cutter)
{
    level *around = (level *)cutter->levels.data + depth_of(cutter) - 1;
    weir_value key = weir_value_integer((int64_t)around->members);

    if (weir__json_peek(&cutter->in) == around->closer) {
        cutter->in.at++;
        cutter->levels.size -= sizeof(level);
        return true;
    }
    if (around->members++ > 0 && !pass_comma(&cutter->in, around))
        return false;

    size_t start = cutter->in.at;
    if (around->closer == '}' && !read_key(cutter, &key))
        return false;
    if (around->holds_records && cutter->shape == WEIR__JSON_TABLE && around->members == 1)
        return take_names(cutter);
    if (around->holds_records)
        return take_record(cutter, start);
    return step_into_value(cutter, around->on_path && leads_on(cutter, &key));
}

/* Returns false at the end of the file, or after a failure. */
static bool step(weir__json_cutter *cutter)
{
    weir__json_scanner *in = &cutter->in;
    bool may_learn = cutter->series.opening_size == 0 && is_in_series(cutter);
    size_t spans = cutter->spans.size;

    in->step_start = in->at;
    in->step_line = in->line;
    if (!(depth_of(cutter) == 0 ? step_at_top(cutter) : step_inside(cutter)))
        return false;
    if (may_learn && cutter->spans.size > spans) {
        cutter->series.is_in_array = depth_of(cutter) > 0;
        cutter->series.max_record = weir_context_settings(in->context)->max_record;
        weir__json_series_learn(&cutter->series, in->block->data + in->step_start,
                                in->at - in->step_start);
    }
    return true;
}

static weir_status attach_spans(const weir__json_cutter *cutter, weir_block *block, bool is_series)
{
    weir__json_spans *spans = weir_block_alloc(block, sizeof *spans + cutter->spans.size);

    if (spans == NULL || cutter->spans.failed)
        return WEIR_NO_MEMORY;
    spans->count = cutter->spans.size / sizeof(weir__json_span);
    spans->is_series = is_series;
    spans->series = cutter->series;
    spans->names = cutter->names;
    spans->lone = cutter->lone;
    spans->starts_file = cutter->starts_file;
    if (spans->count > 0)
        memcpy(spans->items, cutter->spans.data, cutter->spans.size);
    block->note = spans;
    return WEIR_OK;
}

static bool has_enough(const weir__json_cutter *cutter)
{
    const weir_block *block = cutter->in.block;

    /* The last few bytes may be a comma and a line break, with the next record yet to come. */
    return cutter->in.at >= block->wanted ||
           (cutter->spans.size > 0 && block->size - cutter->in.at < 4 &&
            weir_input_would_wait(cutter->in.input));
}

/* Passes over the records that helper threads have found. Without any, the block may still have
 * been given bytes. */
static bool take_series(weir__json_cutter *cutter)
{
    weir__json_scanner *in = &cutter->in;
    weir__stretch records = {0};

    if (cutter->series.opening_size > 0 && is_in_series(cutter) &&
        cutter->series.is_in_array == (depth_of(cutter) > 0))
        (void)weir__input_fill_ahead(in->context, in->input, in->block,
                                     weir__json_series_finder(&cutter->series), &records);
    in->at = records.size;
    in->line += records.lines;
    return records.size > 0;
}

weir_status weir__json_cut(weir_context *context, weir__json_cutter *cutter, weir_block *block,
                           bool *file_ended)
{
    if (cutter->in.status != WEIR_OK) {
        *weir_context_error(context) = cutter->fault;
        return cutter->in.status;
    }
    cutter->in.context = context;
    cutter->in.block = block;
    cutter->in.at = 0;
    cutter->spans.size = 0;
    cutter->lone = false;
    cutter->starts_file = cutter->top_values == 0;
    block->line = cutter->in.line;

    bool is_series = take_series(cutter), more = true;
    while (!is_series && more && (cutter->in.file_ended || !has_enough(cutter)))
        more = step(cutter);

    *file_ended = !more && cutter->in.status == WEIR_OK;
    if (more)
        cutter->in.status = weir_input_put_back(context, cutter->in.input, block, cutter->in.at);
    if (cutter->in.status != WEIR_OK && cutter->in.status != WEIR_FAILED)
        return cutter->in.status;
    if (cutter->in.status == WEIR_FAILED)
        cutter->fault = *weir_context_error(context);
    return attach_spans(cutter, block, is_series);
}
