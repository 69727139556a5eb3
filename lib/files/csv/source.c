/* The csv source. `read` cuts the input at true row boundaries; `decode` does the rest. */
#include "csv.h"

#include "files/common/line_ends.h"
#include "files/input/input.h"
#include "guess_ahead.h"
#include "options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>
#include <weir/position.h>
#include <weir/ranks.h>

/* Once a row is this long, it is searched for its end only each time it has grown by a share. */
enum { LONG_ROW = 1 << 20 };

typedef struct {
    weir__csv_settings given;

    const weir_columns *all;   /* of the files seen so far */
    weir__csv_layout *layouts; /* one for each file, not changed once known */
    size_t layout_count;

    weir__csv_layout *layout; /* of the file being read, or NULL between files */
    uint64_t line;
} csv_source;

static void free_layouts(csv_source *source)
{
    while (source->layout_count > 0)
        weir__csv_layout_free(&source->layouts[--source->layout_count]);
    free(source->layouts);
}

static void destroy(void *self)
{
    free_layouts(self);
    weir__csv_settings_destroy(self);
}

static weir_status find_layout(weir_context *context, csv_source *source, size_t index,
                               weir__csv_guess_ahead *ahead)
{
    weir__csv_layout *layout = &source->layouts[index];
    weir__csv_file_top *guessed = weir__csv_guess_ahead_take(ahead, index);
    weir__csv_file_top own =
        weir__csv_file_top_of(context, &source->given.input, index, source->given.options);
    weir_status status = weir__csv_find_layout(guessed != NULL ? guessed : &own, guessed != NULL,
                                               source->given.named, layout);

    weir__csv_guess_free(&own.guess);
    if (status != WEIR_OK || layout->columns == NULL)
        return status;
    return weir_header_merge(context, weir_input_name(&source->given.input, index), &source->all,
                             &layout->columns);
}

static bool repeats_header(const csv_source *source, const weir__csv_layout *model, size_t index)
{
    return model != NULL && model->columns != NULL && model->rules.header != NULL &&
           model->header_size == model->data_offset &&
           weir__input_starts_with(&source->given.input, index, model->rules.header,
                                   model->header_size);
}

static bool is_any(const weir_context *context, const void *self, size_t index)
{
    (void)context;
    (void)self;
    (void)index;
    return true;
}

/* A file that repeats a header adds no column. If it may prove to be loaded already, the look at
 * its rows waits until `open`. */
static weir_status find_layouts(weir_context *context, csv_source *source, bool *known)
{
    bool may_wait = weir_source_may_be_empty(context, source->given.input.grows) &&
                    weir_rank_count(context) == 1 && !weir_context_settings(context)->checking;
    const weir__csv_layout *model = NULL;
    weir__csv_guess_ahead *ahead =
        may_wait ? NULL
                 : weir__csv_guess_ahead_start(context, &source->given.input, source->given.options,
                                               is_any, source);
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < source->layout_count && status == WEIR_OK; i++) {
        if (may_wait && repeats_header(source, model, i))
            continue;
        status = find_layout(context, source, i, ahead);
        model = &source->layouts[i];
        *known &= model->known;
    }
    weir__csv_guess_ahead_free(ahead);
    return status;
}

static bool is_waiting(const weir_context *context, const void *self, size_t index)
{
    const csv_source *source = self;

    return !source->layouts[index].known &&
           weir__input_file_is_regular(&source->given.input.state->files[index]) &&
           !weir_source_skips(context, index);
}

static weir_status find_waiting_layouts(weir_context *context, csv_source *source)
{
    weir_input *input = &source->given.input;
    weir__csv_guess_ahead *ahead =
        weir__csv_guess_ahead_start(context, input, source->given.options, is_waiting, source);
    size_t columns = source->all != NULL ? source->all->count : 0;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < source->layout_count && status == WEIR_OK; i++) {
        if (!is_waiting(context, source, i))
            continue;
        status = find_layout(context, source, i, ahead);
        if (status == WEIR_OK && source->all != NULL && source->all->count != columns)
            status = weir_context_fail(context,
                                       "%s: starts with the header of the file before it, but has "
                                       "other columns; load it by itself",
                                       weir_input_name(input, i));
    }
    weir__csv_guess_ahead_free(ahead);
    return status;
}

static weir_status describe(weir_context *context, void *self, weir_schema *schema)
{
    csv_source *source = self;
    weir_status status = weir_input_describe(context, self, schema);
    bool known = true;

    if (status != WEIR_OK)
        return status;
    size_t count = weir_input_count(&source->given.input);
    free_layouts(source);
    if ((source->layouts = calloc(count, sizeof *source->layouts)) == NULL)
        return weir_error_no_memory(weir_context_error(context));
    source->layout_count = count;

    source->all = source->given.named;
    status = find_layouts(context, source, &known);
    for (size_t i = 0; status == WEIR_OK && source->all != NULL && i < source->all->count; i++)
        status = weir_schema_add(context, schema, source->all->names[i].text, WEIR_TEXT);
    /* An empty file says nothing of its columns, so a job that names some is not wrong. */
    schema->closed = schema->settled =
        source->all != NULL && (known || source->given.named != NULL);
    return status;
}

/* Where `until` ends the data is known only to a reader that starts at the top. */
static weir_status rule_cuts(weir_context *context, void *self, size_t index,
                             weir__cut_rules *rules)
{
    const csv_source *source = self;

    (void)context;
    if (source->given.options.until == NULL)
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

    weir_status status = weir_input_open(context, self);
    return status == WEIR_OK ? find_waiting_layouts(context, source) : status;
}

static weir_status start_file(weir_context *context, csv_source *source)
{
    char passed[4096];
    bool found;
    weir_status status = weir_input_next(context, &source->given.input, &found);

    if (status != WEIR_OK || !found)
        return status;

    size_t index = weir__input_index(&source->given.input);
    weir__csv_layout *layout = &source->layouts[index];
    uint64_t cut_line = weir__input_cut_line(&source->given.input);
    if (!layout->known)
        status = find_layout(context, source, index, NULL);
    for (size_t left = cut_line > 0 ? 0 : layout->data_offset, size = 1;
         status == WEIR_OK && left > 0 && size > 0; left -= size)
        status = weir_input_read(context, &source->given.input, passed,
                                 left < sizeof passed ? left : sizeof passed, &size);
    source->layout = layout->columns != NULL ? layout : NULL;
    source->line = cut_line > 0 ? cut_line : layout->data_line;
    return status;
}

/* Finds the whole rows in the block's first bytes, up to any that `until` matches. */
static weir__stretch find_rows(const csv_source *source, const weir_block *block, size_t size,
                               bool at_end, bool *stopped)
{
    const weir__csv_layout *layout = source->layout;
    weir__csv_until *until = source->given.options.until;
    const char *at = block->data, *end = at + size;

    if (until == NULL)
        return weir__csv_whole_rows(layout, block->data, size);

    while (at < end) {
        weir__csv_row row = weir__csv_read_row(&layout->rules.dialect, at, end, NULL, 0);
        bool has_line = row.ended || at_end || weir__count_line_ends(at, row.size, true) > 0;
        *stopped = has_line && weir__csv_until_matches(until, at, end);
        if (*stopped || !row.ended)
            break;
        at = row.next;
    }
    size = (size_t)(at - block->data);
    return (weir__stretch){size, weir__count_line_ends(block->data, size, true)};
}

/* That includes a file in which `until` finds no line, since the pattern may have missed one. */
static bool may_have_footer(const csv_source *source)
{
    return !source->given.input.grows;
}

/* Rows that could be a footer wait for the next block, so that a true one comes whole and at the
 * end of the file, wherever the blocks fall. A slow pipe's bad row is not kept waiting. */
static weir__stretch rows_above_footer(const csv_source *source, const weir_block *block,
                                       weir__stretch rows, bool at_end)
{
    const weir__csv_rules *rules = &source->layout->rules;
    size_t odd = weir__csv_odd_lines(rules, block->data, at_end ? block->size : rows.size, false);
    bool stopped;

    if (odd < rows.size && !at_end && weir_input_would_wait(&source->given.input))
        odd = weir__csv_odd_lines(rules, block->data, rows.size, true);
    if (odd >= rows.size)
        return rows;
    /* One byte more shows that no LF follows a CR. */
    odd += odd > 0 && block->data[odd - 1] == '\r' && block->data[odd] != '\n';
    return find_rows(source, block, odd, false, &stopped);
}

/* The block's first `whole` bytes are whole rows, and the rest is the start of one. */
static weir_status fill(weir_context *context, csv_source *source, weir_block *block, size_t whole,
                        bool *ended)
{
    uint64_t limit = weir_context_settings(context)->max_record;
    size_t goal = block->size < LONG_ROW ? 0 : 2 * block->size;
    weir_status status;

    if (block->size - whole > limit && block->size - whole - limit > 1)
        return weir_input_too_long(context, source->given.input.name, source->line);
    do
        status = weir_input_fill(context, &source->given.input, block,
                                 block->wanted + block->size / 8, ended);
    while (status == WEIR_OK && !*ended && block->size < goal && block->size <= limit);
    return status;
}

static void finish_file(weir_context *context, csv_source *source, weir_block *block,
                        weir__stretch rows)
{
    const weir_input *input = &source->given.input;
    weir__csv_block *note = block->note;
    uint64_t cut = input->state->files[weir__input_index(input)].range.to;

    if (weir__input_is_growing(input)) {
        weir__input_leave_unfinished(context, block, rows.size);
        return;
    }
    note->ends_file =
        cut == 0 || cut >= (uint64_t)input->state->files[weir__input_index(input)].found.st_size;
    if (note->ends_file && may_have_footer(source))
        note->footer = weir__csv_find_footer(
            &source->layout->rules, block->data + rows_above_footer(source, block, rows, true).size,
            block->data + block->size);
}

static weir_status read_rows(weir_context *context, csv_source *source, weir_block *block)
{
    weir__csv_until *until = source->given.options.until;
    weir__csv_block *note = block->note = weir_block_alloc(block, sizeof *note);
    weir__record_finder finder = {.find = weir__csv_whole_rows, .arg = source->layout};
    weir__stretch rows = {0};
    bool ended = false, stopped = false;
    weir_status status = WEIR_OK;

    if (note == NULL)
        return weir_error_no_memory(weir_context_error(context));
    *note = (weir__csv_block){.layout = source->layout};
    block->line = source->line;
    /* What has been read ahead is too far from the file's end to hold a footer. */
    if (until == NULL)
        (void)weir__input_fill_ahead(context, &source->given.input, block, finder, &rows);
    for (size_t whole = 0; rows.size == 0 && !ended && !stopped;) {
        if ((status = fill(context, source, block, whole, &ended)) != WEIR_OK)
            return status;
        block->size -= ended && block->size > 0 && block->data[block->size - 1] == '\x1A';
        rows = find_rows(source, block, block->size, ended, &stopped);
        whole = rows.size;
        if (!ended && !stopped && may_have_footer(source))
            rows = rows_above_footer(source, block, rows, false);
    }
    source->line += rows.lines;
    if (until != NULL && (status = weir__csv_until_fault(context, until, block->file)) != WEIR_OK)
        return status;
    if (!ended && !stopped)
        return weir_input_put_back(context, &source->given.input, block, rows.size);

    if (stopped) {
        weir_context_note(context, "%s:%" PRIu64 ": `until` ends the data here", block->file,
                          source->line);
        block->size = rows.size;
        status = weir__input_abandon(context, &source->given.input);
    } else {
        finish_file(context, source, block, rows);
    }
    source->layout = NULL;
    return status;
}

static weir_status read_block(weir_context *context, void *self, weir_block *block, bool *end)
{
    csv_source *source = self;
    weir_status status = source->layout == NULL ? start_file(context, source) : WEIR_OK;

    if (status == WEIR_OK && source->layout != NULL)
        status = read_rows(context, source, block);
    *end = source->layout == NULL && weir__input_is_last(&source->given.input);
    return status;
}

static weir_status decode(weir_context *context, void *self, weir_block *block)
{
    (void)self;
    if (block->size == 0)
        return WEIR_OK;
    return weir__csv_decode(context, block, weir_context_worker(context));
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

const weir_source_type weir__csv_source = {
    .about = {.name = "csv",
              .help = "reads CSV and other delimited text",
              .options = weir__csv_source_options,
              .size = sizeof(csv_source),
              .ranks = WEIR_RANKS_SHARED,
              .configure = weir__csv_configure,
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
