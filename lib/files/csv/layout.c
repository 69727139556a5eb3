/* Turns the guess about a file into its columns and the place where its data starts. */
#include "csv.h"

#include "files/common/line_ends.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>
#include <weir/output.h>

enum { SMALL_SAMPLE = 64 << 10, LARGE_SAMPLE = 16 << 20, SAMPLE_SLACK = 2 << 20 };

typedef struct {
    const char *name, *text;
    uint64_t first_line;
    weir__csv_guess guess;
} file_top;

static uint64_t line_of(const file_top *top, const char *at)
{
    return top->first_line + weir__count_line_ends(top->text, (size_t)(at - top->text), true);
}

/* No row with anything in it ends in the first `size` bytes. */
static weir_status refuse_top(weir_context *context, const file_top *top, size_t size)
{
    const char *row = top->guess.top, *end = top->text + size;

    for (const char *at = row; at < end && *at != '\0' && strchr("\r\n\t ,;|", *at) != NULL; at++)
        row = *at == '\r' || *at == '\n' ? at + 1 : row;
    if ((uint64_t)(end - row) > weir_context_settings(context)->max_record)
        return weir_input_too_long(context, top->name, line_of(top, row));
    return weir_context_fail(context,
                             "%s:%" PRIu64 ": there are only empty lines down to here, too many to "
                             "look below for a header; set `skip`",
                             top->name, line_of(top, row));
}

/* Only a first row may make the sample larger than LARGE_SAMPLE, since it is held twice. */
static weir_status guess_from_top(weir_context *context, weir_input *input, size_t index,
                                  const weir__csv_clues *clues, file_top *top)
{
    uint64_t limit = weir_context_settings(context)->max_record;
    size_t most = (limit < UINT32_MAX ? (size_t)limit : UINT32_MAX) + (size_t)SAMPLE_SLACK;

    for (size_t wanted = 1;;) {
        weir_input_start start;
        weir_status status = weir_input_peek(context, input, index, wanted, &start);
        top->text = start.text;
        if (status != WEIR_OK || start.text == NULL)
            return status;

        weir__csv_sample kind = start.size >= most ? WEIR__CSV_MOST
                                : start.whole      ? WEIR__CSV_ALL
                                                   : WEIR__CSV_PART;
        size_t size = start.size < most ? start.size : most;
        if ((size >= LARGE_SAMPLE &&
             weir__csv_make_guess(clues, start.text, LARGE_SAMPLE, WEIR__CSV_MOST, &top->guess)) ||
            weir__csv_make_guess(clues, start.text, size, kind, &top->guess))
            return WEIR_OK;
        if (kind == WEIR__CSV_MOST)
            return refuse_top(context, top, size);
        wanted = size < SMALL_SAMPLE ? size + 1 : size < most / 4 ? 4 * size : most;
        if (size < LARGE_SAMPLE && wanted > LARGE_SAMPLE)
            wanted = LARGE_SAMPLE;
    }
}

static weir_status check_header(weir_context *context, const file_top *top, size_t count)
{
    const weir_settings *settings = weir_context_settings(context);
    const weir__csv_row *header = &top->guess.header;
    uint64_t line = line_of(top, header->text);
    size_t valid = weir_text_valid_prefix(header->text, header->size);

    if (valid < header->size)
        return weir_context_fail(context, "%s:%" PRIu64 ": " WEIR_NOT_UTF8, top->name, line,
                                 (unsigned char)header->text[valid]);
    if (memchr(header->text, '\0', header->size) != NULL)
        return weir_context_fail(context,
                                 "%s:%" PRIu64
                                 ": the header has a NUL byte; if the file is UTF-16, "
                                 "set `encoding` to utf-16le or utf-16be",
                                 top->name, line);
    if (header->unclosed)
        return weir_context_fail(context, "%s:%" PRIu64 ": " WEIR__CSV_UNCLOSED, top->name, line);
    if (top->guess.in_doubt)
        return weir_context_fail(context,
                                 "%s:%" PRIu64 ": this line could be a header below a title, or a "
                                 "value in a file of one column; if it is the header, set `skip: "
                                 "%" PRIu64 "`; if there is one column, set `delimiter: none`",
                                 top->name, line, line - 1);
    if (count > settings->max_columns)
        return weir_context_fail(context,
                                 "%s:%" PRIu64 ": %zu columns are more than the limit of %" PRIu64
                                 "; `max_columns` raises it",
                                 top->name, line, count, settings->max_columns);
    if (header->size > settings->max_record)
        return weir_input_too_long(context, top->name, line);
    return WEIR_OK;
}

/* `room` is as large as the header. A name with text after its closing quote is taken as it is. */
static void split_header(const weir__csv_guess *guess, weir_name *names, size_t count, char *room)
{
    const weir__csv_dialect *dialect = &guess->header_dialect;
    const char *at = guess->header.text, *end = at + guess->header.size;

    for (size_t i = 0; i < count; i++) {
        weir_value name = weir__csv_read_field(dialect, &at, end);
        if (weir__csv_unquote(dialect, &name) == WEIR__CSV_DOUBLED) {
            weir__csv_undouble(dialect, &name, room);
            room += name.size;
        }
        names[i] = (weir_name){name.text, name.size};
    }
}

/* A row of group headings above the real header looks like this. */
static void note_unnamed(weir_context *context, const file_top *top, const weir_name *names,
                         size_t count)
{
    size_t unnamed = 0;

    for (size_t i = 0; i < count; i++)
        unnamed += names[i].size == 0;
    if (unnamed > 1)
        weir_context_note(context,
                          "%s:%" PRIu64
                          ": %zu columns have no name; if the header is further down, set `skip`",
                          top->name, line_of(top, top->guess.header.text), unnamed);
}

static weir_status name_columns(weir_context *context, const file_top *top,
                                weir__csv_layout *layout)
{
    size_t count = top->guess.header.fields - top->guess.trailing;
    weir_status status = check_header(context, top, count);

    if (status != WEIR_OK)
        return status;
    weir_name *names = malloc(count * sizeof *names + top->guess.header.size);
    if (names == NULL)
        return weir_error_no_memory(weir_context_error(context));
    split_header(&top->guess, names, count, (char *)(names + count));
    note_unnamed(context, top, names, count);
    status = weir_header_columns(context, names, count, &layout->columns);
    free(names);
    return status;
}

static weir_status note_titles(weir_context *context, const file_top *top)
{
    const weir__csv_guess *guess = &top->guess;
    weir_status status = WEIR_OK;

    for (const char *at = guess->top; at < guess->header.text && status == WEIR_OK;) {
        weir_value title;
        weir__csv_row row = weir__csv_read_row(&guess->dialect, at, guess->header.text, &title, 1);
        weir__csv_unquote(&guess->dialect, &title);
        status =
            weir_header_note_title(context, top->name, line_of(top, at), title.text, title.size);
        at = row.next;
    }
    return status;
}

weir_status weir__csv_find_layout(weir_context *context, weir_input *input, size_t index,
                                  weir__csv_clues clues, const weir_columns *named,
                                  weir__csv_layout *layout)
{
    file_top top = {.name = weir_input_name(input, index), .first_line = input->skip + 1};

    clues.named_tsv = weir_path_has_extension(top.name, ".tsv");
    clues.columns = named != NULL ? named->count : 0;
    *layout = (weir__csv_layout){0};

    weir_status status = guess_from_top(context, input, index, &clues, &top);
    if (status != WEIR_OK || top.text == NULL)
        return status;
    *layout = (weir__csv_layout){
        .known = true,
        .dialect = top.guess.dialect,
        .vector = weir__csv_vector_for(&top.guess.dialect),
        .columns = named,
        .trailing = top.guess.trailing,
        .quotes_all = top.guess.header.size > 0 &&
                      (unsigned char)top.guess.header.text[0] == top.guess.dialect.quote,
        .data_offset = (size_t)(top.guess.data - top.text),
        .data_line = line_of(&top, top.guess.data),
    };
    if (named != NULL)
        return WEIR_OK;
    /* A header that is still being written may yet change. */
    if (top.guess.header.fields == 0 ||
        (input->grows && index + 1 == weir_input_count(input) && !top.guess.header.ended)) {
        weir_context_note(context, "%s: has no header and no records", top.name);
        return WEIR_OK;
    }
    status = name_columns(context, &top, layout);
    return status == WEIR_OK ? note_titles(context, &top) : status;
}
