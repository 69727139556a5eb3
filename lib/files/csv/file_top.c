#include "file_top.h"

#include "changes.h"
#include "files/common/foreign.h"
#include "files/common/json_outline.h"
#include "files/common/line_ends.h"
#include "files/input/input.h"

#include <inttypes.h>
#include <string.h>
#include <weir/output.h>

typedef weir__csv_file_top file_top;

enum {
    SMALL_SAMPLE = 64 << 10,
    LARGE_SAMPLE = 16 << 20,
    SAMPLE_SLACK = 2 << 20,
    TRIED_BYTES = 4 << 20
};

file_top weir__csv_file_top_of(weir_context *context, weir_input *input, size_t index,
                               weir__csv_options options)
{
    const char *name = weir_input_name(input, index);

    options.named_tsv = weir_path_has_extension(name, ".tsv");
    return (file_top){.context = context,
                      .input = input,
                      .index = index,
                      .name = name,
                      .is_regular = weir__input_file_is_regular(&input->state->files[index]),
                      .is_growing = weir__input_is_live(input, index),
                      .options = options,
                      .top.line = input->skip + 1};
}

/* A fault further down is left for the reading to meet, after the rows above it. */
static weir_status look(file_top *file, size_t wanted, size_t most, bool *is_blocked)
{
    weir_input_start start;
    weir_status status = weir_input_peek(file->context, file->input, file->index, wanted, &start);

    *is_blocked = status == WEIR_FAILED && file->top.text != NULL;
    if (*is_blocked)
        status = weir_input_peek(file->context, file->input, file->index, 1, &start);
    if (status != WEIR_OK || start.text == NULL)
        return status;
    file->top.text = start.text;
    file->top.end = start.text + (start.size < most ? start.size : most);
    file->top.extent = start.size >= most || *is_blocked ? WEIR__CSV_MOST
                       : start.whole                     ? WEIR__CSV_ALL
                       : file->is_regular                ? WEIR__CSV_PART
                                                         : WEIR__CSV_ARRIVED;
    return WEIR_OK;
}

static size_t size_of(const file_top *file)
{
    return (size_t)(file->top.end - file->top.text);
}

weir_status weir__csv_look_further(file_top *file)
{
    const size_t bytes = TRIED_BYTES;
    bool is_blocked;
    weir_status status =
        file->is_regular && size_of(file) < bytes ? look(file, bytes, bytes, &is_blocked) : WEIR_OK;

    if (size_of(file) > bytes)
        file->top.end = file->top.text + bytes;
    if (file->top.extent != WEIR__CSV_ALL || size_of(file) == bytes)
        file->top.extent = WEIR__CSV_MOST;
    return status;
}

weir__csv_trial weir__csv_trial_of(const file_top *file)
{
    return (weir__csv_trial){
        .options = file->options, .top = file->top, .has_encoding = file->input->encoding != NULL};
}

weir_status weir__csv_add_advice(file_top *file, bool is_json)
{
    weir_error *error = weir_context_error(file->context), cause = *error;
    weir_status status = weir__csv_look_further(file);
    weir__csv_trial trial = weir__csv_trial_of(file);
    weir_advice advice;

    if (status != WEIR_OK)
        return status;
    if (is_json)
        weir__json_advise(file->top.text, size_of(file), true, &advice);
    else
        weir__csv_advise(&trial, &advice);
    *error = cause;
    return weir_advice_append(&advice, error);
}

/* Whoever says how the text is laid out knows that it is a table, though its first cell be JSON. */
weir_status weir__csv_refuse_other_formats(file_top *file)
{
    const weir__csv_options *options = &file->options;
    const char *text = file->top.text, *name = weir__name_binary_format(text, size_of(file));
    bool is_trusted = options->dialect.delimiter_size > 0 || options->place.headerless ||
                      options->place.skip > 0 || options->place.header_first > 0;

    if (name == NULL && !is_trusted)
        name = weir__name_markup(text, size_of(file));
    if (name != NULL)
        return weir_context_fail(file->context, "%s: is %s", file->name, name);

    bool is_json = !is_trusted && weir__json_is_at(text, size_of(file));
    if (!is_json && weir__csv_wide_encoding(file->top) == NULL)
        return WEIR_OK;
    weir_context_fail(file->context, "%s: %s", file->name,
                      is_json ? "is JSON, not CSV"
                              : "is UTF-16 or the like, not UTF-8; set `encoding`");
    return weir__csv_add_advice(file, is_json);
}

/* No row with anything in it ends in the sample. */
static weir_status refuse_top(const file_top *file)
{
    const char *row = file->guess.data, *end = file->top.end;

    for (const char *at = row; at < end && *at != '\0' && strchr("\r\n\t ,;|", *at) != NULL; at++)
        row = *at == '\r' || *at == '\n' ? at + 1 : row;

    uint64_t line = file->top.line +
                    weir__count_line_ends(file->top.text, (size_t)(row - file->top.text), true);
    if ((uint64_t)(end - row) > weir_context_settings(file->context)->max_record)
        return weir_input_too_long(file->context, file->name, line);
    return weir_context_fail(file->context,
                             "%s:%" PRIu64 ": there are only empty lines down to here, too many to "
                             "look below for a header; set `skip`",
                             file->name, line);
}

static size_t first_look(const file_top *file)
{
    return !file->is_regular ? 1 : file->index == 0 ? WEIR__CSV_CHECKED_BYTES : SMALL_SAMPLE / 2;
}

bool weir__csv_try_guess(file_top *file, weir_buffer *text)
{
    bool is_whole;

    if (!weir__input_copy_start(file->context, file->input, file->index, first_look(file), text,
                                &is_whole) ||
        text->size == 0)
        return false;
    file->top.text = text->data;
    file->top.end = text->data + text->size;
    file->top.extent = is_whole ? WEIR__CSV_ALL : WEIR__CSV_PART;
    return weir__csv_make_guess(&file->options, file->top, &file->guess) == WEIR_OK;
}

/* Only a first row may make the sample larger than LARGE_SAMPLE, since it is held twice. */
weir_status weir__csv_guess_from_top(file_top *file)
{
    uint64_t limit = weir_context_settings(file->context)->max_record;
    size_t most = (limit < UINT32_MAX ? (size_t)limit : UINT32_MAX) + (size_t)SAMPLE_SLACK;

    for (size_t wanted = first_look(file);;) {
        bool is_blocked;
        weir_status status = file->top.text == NULL ? look(file, 1, most, &is_blocked) : WEIR_OK;
        if (status != WEIR_OK || file->top.text == NULL ||
            (status = look(file, wanted, most, &is_blocked)) != WEIR_OK)
            return status;

        size_t size = size_of(file);
        if (size < LARGE_SAMPLE && (status = weir__csv_refuse_other_formats(file)) != WEIR_OK)
            return status;
        weir__csv_top part = {file->top.text,
                              file->top.text + (size < LARGE_SAMPLE ? 0 : LARGE_SAMPLE),
                              file->top.line, WEIR__CSV_MOST};
        status = size < LARGE_SAMPLE ? WEIR_NOT_FOUND
                                     : weir__csv_make_guess(&file->options, part, &file->guess);
        if (status == WEIR_NOT_FOUND)
            status = weir__csv_make_guess(&file->options, file->top, &file->guess);
        if (status != WEIR_NOT_FOUND)
            return status == WEIR_OK ? status
                                     : weir_error_no_memory(weir_context_error(file->context));
        if (is_blocked)
            return weir_input_peek(file->context, file->input, file->index, wanted,
                                   &(weir_input_start){0});
        if (file->top.extent == WEIR__CSV_MOST)
            return refuse_top(file);
        wanted = size < SMALL_SAMPLE ? size + 1 : size < most / 4 ? 4 * size : most;
        if (size < LARGE_SAMPLE && wanted > LARGE_SAMPLE)
            wanted = LARGE_SAMPLE;
    }
}
