/* The csv source. `read` cuts the input at true row boundaries; `decode` does the rest. */
#include "csv.h"

#include "files/common/line_ends.h"
#include "files/input/input.h"
#include "until.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>

/* Once a row is this long, it is searched for its end only each time it has grown by a share. */
enum { LONG_ROW = 1 << 20 };

typedef struct {
    weir_input input;
    const char *delimiter, *quote, *until_pattern;
    weir_texts column_names;

    weir__csv_clues clues;
    const weir_columns *named; /* by the options */
    weir__csv_until *until;

    const weir_columns *all;   /* of the files seen so far */
    weir__csv_layout *layouts; /* one for each file, not changed once known */

    weir__csv_layout *layout; /* of the file being read, or NULL between files */
    uint64_t line;
} csv_source;

static weir_status read_dialect(weir_context *context, csv_source *source)
{
    weir__csv_dialect *dialect = &source->clues.dialect;
    bool none = source->delimiter != NULL && strcmp(source->delimiter, "none") == 0;
    weir_status status =
        weir__csv_dialect_read(context, none ? NULL : source->delimiter, source->quote, dialect);

    if (none)
        dialect->delimiter[dialect->delimiter_size++] = '\xFF'; /* no UTF-8 has this byte */
    return status;
}

static weir_status configure(weir_context *context, void *self)
{
    csv_source *source = self;
    weir_status status = weir_input_configure(context, self);

    if (status == WEIR_OK)
        status = read_dialect(context, source);
    if (status == WEIR_OK && source->column_names.count > 0)
        status = weir_header_given(context, source->column_names, &source->named);
    if (status == WEIR_OK && source->until_pattern != NULL) {
        status = weir__csv_until_create(context, source->until_pattern, &source->until);
        source->clues.ends_data = weir__csv_until_matches;
        source->clues.arg = source->until;
    }
    return status;
}

static void destroy(void *self)
{
    csv_source *source = self;

    weir__csv_until_destroy(source->until);
    free(source->layouts);
    weir_input_destroy(self);
}

static weir_status find_layout(weir_context *context, csv_source *source, size_t index)
{
    weir__csv_layout *layout = &source->layouts[index];
    weir_status status =
        weir__csv_find_layout(context, &source->input, index, source->clues, source->named, layout);

    if (status != WEIR_OK || layout->columns == NULL)
        return status;
    return weir_header_merge(context, weir_input_name(&source->input, index), &source->all,
                             &layout->columns);
}

static weir_status describe(weir_context *context, void *self, weir_schema *schema)
{
    csv_source *source = self;
    weir_status status = weir_input_describe(context, self, schema);
    bool known = true;

    if (status != WEIR_OK)
        return status;
    size_t count = weir_input_count(&source->input);
    free(source->layouts);
    if ((source->layouts = calloc(count, sizeof *source->layouts)) == NULL)
        return weir_error_no_memory(weir_context_error(context));

    source->all = source->named;
    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        status = find_layout(context, source, i);
        known &= source->layouts[i].known;
    }
    for (size_t i = 0; status == WEIR_OK && source->all != NULL && i < source->all->count; i++)
        status = weir_schema_add(context, schema, source->all->names[i].text, WEIR_TEXT);
    /* An empty file says nothing of its columns, so a job that names some is not wrong. */
    schema->closed = schema->settled = source->all != NULL && (known || source->named != NULL);
    return status;
}

/* Where `until` ends the data is known only to a reader that starts at the top. */
static weir_status rule_cuts(weir_context *context, void *self, size_t index,
                             weir__cut_rules *rules)
{
    const csv_source *source = self;

    (void)context;
    if (source->until == NULL)
        *rules = weir__csv_cut_rules(&source->layouts[index]);
    return WEIR_OK;
}

static weir_status divide(weir_context *context, void *self)
{
    return weir__input_cut(context, self, rule_cuts);
}

static weir_status open_source(weir_context *context, void *self)
{
    csv_source *source = self;

    source->layout = NULL;
    return weir_input_open(context, self);
}

static weir_status start_file(weir_context *context, csv_source *source)
{
    char passed[4096];
    bool found;
    weir_status status = weir_input_next(context, &source->input, &found);

    if (status != WEIR_OK || !found)
        return status;

    size_t index = weir__input_index(&source->input);
    weir__csv_layout *layout = &source->layouts[index];
    uint64_t cut_line = weir__input_cut_line(&source->input);
    if (!layout->known)
        status = find_layout(context, source, index);
    for (size_t left = cut_line > 0 ? 0 : layout->data_offset, size = 1;
         status == WEIR_OK && left > 0 && size > 0; left -= size)
        status = weir_input_read(context, &source->input, passed,
                                 left < sizeof passed ? left : sizeof passed, &size);
    source->layout = layout->columns != NULL ? layout : NULL;
    source->line = cut_line > 0 ? cut_line : layout->data_line;
    return status;
}

/* Finds the block's whole rows, up to any that `until` matches. */
static weir__csv_stretch find_rows(const csv_source *source, const weir_block *block, bool at_end,
                                   bool *stopped)
{
    const weir__csv_layout *layout = source->layout;
    const char *at = block->data, *end = at + block->size;

    if (layout->vector != NULL && source->until == NULL)
        return layout->vector->find_rows(&layout->dialect, block->data, block->size);

    while (at < end) {
        weir__csv_row row = weir__csv_read_row(&layout->dialect, at, end, NULL, 0);
        bool has_line = row.ended || at_end || weir__count_line_ends(at, row.size, true) > 0;
        *stopped =
            source->until != NULL && has_line && weir__csv_until_matches(source->until, at, end);
        if (*stopped || !row.ended)
            break;
        at = row.next;
    }
    size_t size = (size_t)(at - block->data);
    return (weir__csv_stretch){size, weir__count_line_ends(block->data, size, true)};
}

static weir_status fill(weir_context *context, csv_source *source, weir_block *block, bool *ended)
{
    uint64_t limit = weir_context_settings(context)->max_record;
    size_t goal = block->size < LONG_ROW ? 0 : 2 * block->size;
    weir_status status;

    if (block->size > limit && block->size - limit > 1)
        return weir_input_too_long(context, source->input.name, source->line);
    do
        status =
            weir_input_fill(context, &source->input, block, block->wanted + block->size / 8, ended);
    while (status == WEIR_OK && !*ended && block->size < goal && block->size <= limit);
    return status;
}

static weir_status read_rows(weir_context *context, csv_source *source, weir_block *block)
{
    weir__csv_stretch rows = {0};
    bool ended = false, stopped = false;
    weir_status status = WEIR_OK;

    block->note = source->layout;
    block->line = source->line;
    while (rows.size == 0 && !ended && !stopped) {
        if ((status = fill(context, source, block, &ended)) != WEIR_OK)
            return status;
        rows = find_rows(source, block, ended, &stopped);
    }
    source->line += rows.lines;
    if (source->until != NULL &&
        (status = weir__csv_until_fault(context, source->until, block->file)) != WEIR_OK)
        return status;
    if (!ended && !stopped)
        return weir_input_put_back(context, &source->input, block, rows.size);

    source->layout = NULL;
    if (stopped) {
        weir_context_note(context, "%s:%" PRIu64 ": `until` ends the data here", block->file,
                          source->line);
        block->size = rows.size;
    } else if (weir__input_is_growing(&source->input)) {
        weir__input_leave_unfinished(context, block, rows.size);
    }
    return WEIR_OK;
}

static weir_status read_block(weir_context *context, void *self, weir_block *block, bool *end)
{
    csv_source *source = self;
    weir_status status = source->layout == NULL ? start_file(context, source) : WEIR_OK;

    if (status == WEIR_OK && source->layout != NULL)
        status = read_rows(context, source, block);
    *end = source->layout == NULL && weir__input_is_last(&source->input);
    return status;
}

static weir_status decode(weir_context *context, void *self, weir_block *block)
{
    (void)self;
    if (block->size == 0)
        return WEIR_OK;
    return weir__csv_decode(context, block->note, block, weir_context_worker(context));
}

static weir_status open_worker(weir_context *context, void *self, void **worker)
{
    (void)self;
    *worker = calloc(1, sizeof(weir_buffer));
    return *worker != NULL ? WEIR_OK : weir_error_no_memory(weir_context_error(context));
}

static void close_worker(void *self, void *worker)
{
    (void)self;
    weir_buffer_free(worker);
    free(worker);
}

static const weir_option options[] = {
    WEIR_INPUT_OPTIONS,
    {"delimiter", WEIR_OPTION_TEXT, offsetof(csv_source, delimiter),
     "what stands between fields, tab or none; by default it is found from the file", NULL, 0,
     NULL},
    {"quote", WEIR_OPTION_TEXT, offsetof(csv_source, quote),
     "the character around a field that holds a delimiter, or none", "\"", 0, NULL},
    {"skip", WEIR_OPTION_COUNT, offsetof(csv_source, input.skip),
     "lines to pass over at the top of each file", NULL, 0, NULL},
    {"columns", WEIR_OPTION_TEXTS, offsetof(csv_source, column_names),
     "the columns' names, where no header line follows", NULL, 0, NULL},
    {"until", WEIR_OPTION_TEXT, offsetof(csv_source, until_pattern),
     "a regular expression for the first line that is no longer data", NULL, 0, NULL},
    WEIR_INPUT_GROWS_OPTION,
    {0},
};

const weir_source_type weir__csv_source = {
    .about = {.name = "csv",
              .help = "reads CSV and other delimited text",
              .options = options,
              .size = sizeof(csv_source),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy,
              .worker_open = open_worker,
              .worker_close = close_worker},
    .describe = describe,
    .open = open_source,
    .read = read_block,
    .decode = decode,
    .close = weir_input_close,
    .divide = divide,
};
