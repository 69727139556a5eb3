/* Turns the guess about a file into its columns and the place where its data starts, or stops with
 * advice if it is in doubt. */
#include "csv.h"

#include "files/input/input.h"
#include "unusual.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>

typedef weir__csv_file_top file_top;

enum { KEPT_ROWS = 4, KEPT_BYTES = 2 << 10 };

static weir_status check_header_row(file_top *file, const weir__csv_row *header, uint64_t line)
{
    weir_context *context = file->context;
    size_t valid = weir_text_valid_prefix(header->text, header->size);

    if (header->size > weir_context_settings(context)->max_record)
        return weir_input_too_long(context, file->name, line);
    if (memchr(header->text, '\0', header->size) != NULL)
        return weir_context_fail(
            context,
            "%s:%" PRIu64
            ": the header has a NUL byte, so the file is not text, or needs an `encoding`",
            file->name, line);
    if (valid < header->size)
        weir_context_fail(context, "%s:%" PRIu64 ": " WEIR_NOT_UTF8, file->name, line,
                          (unsigned char)header->text[valid]);
    else if (header->unclosed)
        weir_context_fail(context, "%s:%" PRIu64 ": " WEIR__CSV_UNCLOSED_CAUSE, file->name, line);
    else
        return WEIR_OK;
    return weir__csv_add_advice(file, false);
}

static weir_status check_guess(file_top *file)
{
    const weir__csv_guess *guess = &file->guess;
    const weir_table_sample *sample = &guess->read.sample;
    const weir_table_finding *finding = &guess->read.finding;
    const weir_settings *settings = weir_context_settings(file->context);
    weir_status status = WEIR_OK;
    weir__csv_unusual unusual;

    if (guess->rules.count > settings->max_columns && sample->count > 0)
        return weir_context_fail(file->context,
                                 "%s:%" PRIu64 ": %zu columns are more than the limit of %" PRIu64
                                 "; `max_columns` raises it",
                                 file->name, sample->rows[finding->header].line, guess->rules.count,
                                 settings->max_columns);
    for (size_t i = 0; guess->header != NULL && i < guess->header_rows && status == WEIR_OK; i++)
        status =
            check_header_row(file, &guess->header[i].row, sample->rows[finding->header + i].line);
    if (status != WEIR_OK)
        return status;
    if (!weir__csv_find_unusual(&file->options, file->top, guess, &unusual))
        return weir_error_no_memory(weir_context_error(file->context));

    /* The rows of a second table of another width are bad rows, which `rejects` may set aside. */
    if (unusual.cause != NULL)
        weir_context_fail(file->context, "%s:%" PRIu64 ": %s", file->name, unusual.line,
                          unusual.cause);
    else if (finding->doubt != WEIR_DOUBT_NONE && !(finding->is_other_apart && settings->rejects))
        weir_table_finding_refuse(file->context, file->name, sample, finding);
    else
        return WEIR_OK;
    return weir__csv_add_advice(file, false);
}

static weir_status note_preamble(const file_top *file)
{
    const weir__csv_reading *read = &file->guess.read;
    size_t count = read->finding.header;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        const weir__csv_row *row = &read->shapes[i].row;
        weir_value title = weir_value_text(row->text, row->size);
        if (read->sample.rows[i].last == 0)
            weir__csv_read_row(&read->dialect, row->text, row->text + row->size, &title, 1);
        weir__csv_unquote(&read->dialect, &title);
        status = weir_header_note_title(file->context, file->name, read->sample.rows[i].line, i,
                                        count, title.text, title.size);
    }
    return status;
}

/* The layout outlives the sample, so it keeps a copy of the header and of a few records. */
static weir_status keep_opening(const file_top *file, weir__csv_layout *layout)
{
    const weir__csv_guess *guess = &file->guess;
    const weir__csv_reading *read = &guess->read;
    const char *start = guess->header != NULL ? guess->header->row.text : guess->data,
               *end = guess->data;

    for (size_t i = read->finding.data;
         i < read->sample.count && i < read->finding.data + KEPT_ROWS; i++) {
        const weir__csv_row *row = &read->shapes[i].row;
        if (!row->ended || row->next - guess->data > KEPT_BYTES ||
            weir__csv_judge_row(&guess->rules, row) != WEIR__CSV_RECORD)
            break;
        end = row->next;
    }

    char *copy = malloc((size_t)(end - start) + 1);
    if (copy == NULL)
        return weir_error_no_memory(weir_context_error(file->context));
    layout->trial = weir__csv_trial_of(file);
    layout->trial.top.text = copy;
    layout->trial.top.end = mempcpy(copy, start, (size_t)(end - start));
    layout->header_size = (size_t)(guess->data - start);
    layout->rules.header = guess->header != NULL ? copy : NULL;
    return WEIR_OK;
}

static weir_status publish(const file_top *file, const weir__csv_layout *layout)
{
    const weir__csv_guess *guess = &file->guess;
    const weir__csv_dialect *dialect = &layout->rules.dialect;
    bool has_delimiter =
        dialect->delimiter[0] != WEIR__CSV_NO_DELIMITER && dialect->width_count == 0;
    weir_table_info info = {
        .format = "csv",
        .delimiter = has_delimiter ? dialect->delimiter : "",
        .quote = dialect->quote != WEIR__CSV_NO_QUOTE ? (char)dialect->quote : '\0',
        .header = layout->trial.top.text,
        .header_size = layout->header_size,
        .header_line =
            guess->header != NULL ? guess->read.sample.rows[guess->read.finding.header].line : 0,
        .data_line = layout->data_line,
        .skip = file->input->skip,
        .encoding = file->input->state->encoding,
    };

    return weir_table_info_publish(file->context, file->name, &info);
}

/* The first bad row will stop the job. Advice is better if it can be tried from the top, and it is
 * the first file that shows what a job's options lack. */
static weir_status prepare_advice(file_top *file, weir__csv_layout *layout)
{
    weir__csv_top checked = file->top;

    if (file->index > 0 || weir_context_settings(file->context)->rejects)
        return WEIR_OK;
    if (checked.end - checked.text > WEIR__CSV_CHECKED_BYTES) {
        checked.end = checked.text + WEIR__CSV_CHECKED_BYTES;
        checked.extent = WEIR__CSV_MOST;
    }

    weir__csv_fault fault = weir__csv_first_fault(&file->guess, checked, file->options.until);
    /* Of a pipe, too little may have come to tell a footer. */
    if (fault.verdict == WEIR__CSV_RECORD || (!file->is_regular && fault.records > KEPT_ROWS))
        return WEIR_OK;
    if ((layout->advice = malloc(sizeof *layout->advice)) == NULL)
        return weir_error_no_memory(weir_context_error(file->context));
    layout->advice_line = fault.line;

    weir_status status = weir__csv_look_further(file);
    weir__csv_trial trial = weir__csv_trial_of(file);
    if (status == WEIR_OK)
        weir__csv_advise(&trial, layout->advice);
    return status;
}

static weir_status conclude(file_top *file, const weir_columns *named, weir__csv_layout *layout)
{
    const weir__csv_guess *guess = &file->guess;

    *layout = (weir__csv_layout){
        .known = true,
        .rules = guess->rules,
        .vector = weir__csv_vector_for(&guess->rules.dialect),
        .columns = named,
        .data_offset = (size_t)(guess->data - file->top.text),
        .data_line = guess->data_line,
    };
    /* A header that is still being written may yet change. */
    if (guess->rules.count == 0 ||
        (file->is_growing && guess->header != NULL && !guess->header->row.ended)) {
        weir_context_note(file->context, "%s: has no header and no records", file->name);
        return WEIR_OK;
    }

    weir_status status = check_guess(file);
    if (status == WEIR_OK && named == NULL)
        status = weir__csv_name_columns(file->context, file->name, guess, file->options.row_names,
                                        &layout->columns);
    if (status == WEIR_OK)
        status = note_preamble(file);
    if (status == WEIR_OK)
        status = keep_opening(file, layout);
    if (status == WEIR_OK)
        status = publish(file, layout);
    return status == WEIR_OK ? prepare_advice(file, layout) : status;
}

weir_status weir__csv_find_layout(weir__csv_file_top *file, bool is_guessed,
                                  const weir_columns *named, weir__csv_layout *layout)
{
    weir__csv_layout_free(layout);

    weir_status status =
        is_guessed ? weir__csv_refuse_other_formats(file) : weir__csv_guess_from_top(file);
    return status == WEIR_OK && file->top.text != NULL ? conclude(file, named, layout) : status;
}

void weir__csv_layout_free(weir__csv_layout *layout)
{
    free((char *)layout->trial.top.text);
    free(layout->advice);
    *layout = (weir__csv_layout){0};
}
