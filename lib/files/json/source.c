/* The jsonl and json sources. They differ only in what they expect: jsonl cuts a file at line ends,
 * so that it can go on after a broken line, unless the file plainly is an array or pretty-printed.
 */
#include "cutter.h"
#include "decoder.h"
#include "files/common/formats.h"
#include "files/input/cut.h"
#include "files/input/input.h"

#include <string.h>

enum { SNIFF_LIMIT = 65536 };

typedef enum file_shape { NO_FILE, UNDECIDED, BY_LINES, BY_VALUES } file_shape;

typedef struct json_source {
    weir_input input;
    const char *records_at;
    int record_shape; /* a weir__json_shape */
    bool expects_lines;
    weir__json_cutter *cutter;
    file_shape shape; /* of the file being read */
} json_source;

/* By values if the text starts with an array of objects, or with a line that leaves an object open
 * and is followed by a key. A broken line of JSON Lines is followed by another object. */
static file_shape sniff(const char *at, const char *end)
{
    while (at < end && weir__json_is_space(*at))
        at++;
    if (at == end)
        return UNDECIDED;

    char first = *at++;
    if (first != '[' && first != '{')
        return BY_LINES;
    if (first == '{') {
        const char *line_end = memchr(at, '\n', (size_t)(end - at)), *last = line_end;
        if (line_end == NULL)
            return UNDECIDED;
        while (weir__json_is_space(*last))
            last--;
        if (*last == '}')
            return BY_LINES;
        at = line_end;
    }
    while (at < end && weir__json_is_space(*at))
        at++;
    if (at == end)
        return UNDECIDED;
    return strchr(first == '[' ? "{]" : "\"}", *at) != NULL ? BY_VALUES : BY_LINES;
}

/* Waits for no more of a pipe than it takes to tell. */
static weir_status find_shape(weir_context *context, json_source *source, size_t index,
                              file_shape *shape)
{
    weir_input_start start = {0};

    for (*shape = source->expects_lines ? UNDECIDED : BY_VALUES; *shape == UNDECIDED;) {
        weir_status status =
            weir_input_peek(context, &source->input, index, start.size + 1, &start);
        if (status != WEIR_OK)
            return status;
        *shape =
            sniff(start.text, start.text + (start.size < SNIFF_LIMIT ? start.size : SNIFF_LIMIT));
        if (*shape == UNDECIDED && (start.whole || start.size >= SNIFF_LIMIT))
            *shape = BY_LINES;
    }
    return WEIR_OK;
}

static weir_status start_file(weir_context *context, json_source *source)
{
    weir_input *input = &source->input;

    weir__input_start_lines(input);
    weir__json_cutter_start(source->cutter);
    if (weir__input_cut_line(input) == 0)
        return find_shape(context, source, weir__input_index(input), &source->shape);
    source->shape = BY_LINES; /* no other file is cut among ranks */
    return WEIR_OK;
}

static weir_status read_block(weir_context *context, void *self, weir_block *block, bool *end)
{
    json_source *source = self;
    weir_status status = WEIR_OK;
    bool found = false, ended = false;

    if (source->shape == NO_FILE) {
        status = weir_input_next(context, &source->input, &found);
        *end = !found;
        if (status == WEIR_OK && found)
            status = start_file(context, source);
        if (status != WEIR_OK || !found)
            return status;
    }
    status = source->shape == BY_LINES
                 ? weir__input_fill_lines(context, &source->input, block, &ended)
                 : weir__json_cut(context, source->cutter, block, &ended);
    if (ended)
        source->shape = NO_FILE;
    *end = ended && weir__input_is_last(&source->input);
    return status;
}

static weir_status decode_lines(weir_context *context, const json_source *source, weir_block *block)
{
    static const char mark[] = "\xEF\xBB\xBF"; /* files that were joined keep theirs */
    weir_status status = WEIR_OK;

    for (weir_lines line = weir_lines_start(&source->input, block);
         status == WEIR_OK && weir_lines_next(&line);) {
        const char *start = line.text, *end = start + line.size;
        if (line.size >= 3 && memcmp(start, mark, 3) == 0)
            start += 3;
        while (start < end && weir__json_is_space(*start))
            start++;
        weir__json_span span = {(size_t)(start - block->data), (size_t)(end - start), line.number,
                                NULL};
        if (span.size > 0)
            status = weir__json_decode(context, weir_context_worker(context), block, &span, false);
    }
    return status;
}

static weir_status decode_series(weir_context *context, const weir__json_spans *spans,
                                 weir_block *block)
{
    weir__stretch done = {0};
    weir_status status = WEIR_OK;

    for (weir__json_span span;
         status == WEIR_OK &&
         weir__json_series_next(&spans->series, block->data, block->size, &done, &span);) {
        span.line += block->line;
        span.names = spans->names;
        status = weir__json_decode(context, weir_context_worker(context), block, &span, false);
    }
    return status;
}

static weir_status decode_block(weir_context *context, void *self, weir_block *block)
{
    const weir__json_spans *spans = block->note;
    weir_status status = WEIR_OK;

    weir__json_decoder_start(weir_context_worker(context), spans != NULL && spans->starts_file);
    if (spans == NULL)
        return decode_lines(context, self, block);
    if (spans->is_series)
        return decode_series(context, spans, block);
    for (size_t i = 0; i < spans->count && status == WEIR_OK; i++)
        status = weir__json_decode(context, weir_context_worker(context), block, &spans->items[i],
                                   spans->lone);
    return status;
}

static weir_status rule_cuts(weir_context *context, void *self, size_t index,
                             weir__cut_rules *rules)
{
    file_shape shape;
    weir_status status = find_shape(context, self, index, &shape);

    if (status == WEIR_OK && shape == BY_LINES)
        *rules = (weir__cut_rules){.possible = true, .cr_ends_line = true, .data_line = 1};
    return status;
}

static weir_status divide(weir_context *context, void *self)
{
    return weir__input_cut(context, self, rule_cuts);
}

static weir_status open_source(weir_context *context, void *self)
{
    ((json_source *)self)->shape = NO_FILE;
    return weir_input_open(context, self);
}

static weir_status configure_values(weir_context *context, void *self)
{
    json_source *source = self;

    source->input.part = source->records_at;
    source->cutter = weir__json_cutter_create(&source->input, source->records_at,
                                              (weir__json_shape)source->record_shape);
    return source->cutter != NULL ? weir_input_configure(context, self) : WEIR_NO_MEMORY;
}

static weir_status configure_lines(weir_context *context, void *self)
{
    json_source *source = self;

    source->expects_lines = source->records_at == NULL;
    source->input.cr_ends_line = true;
    return configure_values(context, self);
}

static void destroy(void *self)
{
    weir_input_destroy(self); /* whose helpers look into the cutter */
    weir__json_cutter_destroy(((json_source *)self)->cutter);
}

static weir_status open_worker(weir_context *context, void *self, void **worker)
{
    const json_source *source = self;

    *worker = weir__json_decoder_create(weir_context_settings(context),
                                        (weir__json_shape)source->record_shape);
    return *worker != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static void close_worker(void *self, void *worker)
{
    (void)self;
    weir__json_decoder_destroy(worker);
}

#define RECORDS_AT_OPTION                                                                   \
    {                                                                                       \
        "records_at", WEIR_OPTION_TEXT, offsetof(json_source, records_at),                  \
            "the array that holds the records, as /data/items or data.items", NULL, 0, NULL \
    }

static const weir_option line_options[] = {
    WEIR_INPUT_OPTIONS, WEIR_INPUT_GROWS_OPTION, RECORDS_AT_OPTION, {0}};
static const char *const shapes[] = {"objects", "table", "rows", "keyed", NULL};
static const weir_option value_options[] = {
    WEIR_INPUT_OPTIONS,
    RECORDS_AT_OPTION,
    {"shape", WEIR_OPTION_CHOICE, offsetof(json_source, record_shape),
     "records are objects; arrays, below one of names or not; or the members of an object",
     "objects", 0, shapes},
    {0},
};

#define JSON_SOURCE(its_name, its_help, its_options, its_configure)               \
    {                                                                             \
        .about = {.name = (its_name),                                             \
                  .help = (its_help),                                             \
                  .options = (its_options),                                       \
                  .size = sizeof(json_source),                                    \
                  .ranks = WEIR_RANKS_SHARED,                                     \
                  .configure = (its_configure),                                   \
                  .destroy = destroy,                                             \
                  .worker_open = open_worker,                                     \
                  .worker_close = close_worker},                                  \
        .describe = weir_input_describe, .open = open_source, .read = read_block, \
        .decode = decode_block, .close = weir_input_close, .divide = divide,      \
    }

const weir_source_type weir__jsonl_source =
    JSON_SOURCE("jsonl", "reads a JSON object from each line", line_options, configure_lines);
const weir_source_type weir__json_source =
    JSON_SOURCE("json", "streams the objects of a JSON array", value_options, configure_values);
