#include "rejects.h"

#include "row_files.h"

#include <inttypes.h>
#include <string.h>
#include <weir/ranks.h>

enum { WRITE_SIZE = 256 << 10 };

weir_status weir__rejects_open(weir_context *context, weir__rejects *file)
{
    if (file->path == NULL || weir_context_settings(context)->dry_run)
        return WEIR_OK;

    weir_status status = weir__rejects_check_old(context, file);
    if (status == WEIR_OK && file->rows_path != NULL)
        status = weir__row_files_open(context, file->rows_path, file->path, &file->rows);
    if (status != WEIR_OK)
        return status;
    status = weir_output_open(context, file->path,
                              file->old_lines != NULL ? WEIR_OUTPUT_REPLACE : WEIR_OUTPUT_APPEND,
                              &file->output, weir_context_error(context));
    return status == WEIR_OK ? weir__rejects_name_journal(file) : status;
}

static void add_text(weir_buffer *out, const char *key, const char *text, size_t size)
{
    weir_buffer_printf(out, "%s", key);
    weir_text_to_json(text, size, out);
}

/* For a record that was never text, such as a database's row. */
static void spell_record(const weir_record *record, weir_buffer *out)
{
    size_t count = record != NULL && record->columns != NULL ? record->columns->count : 0;

    weir_buffer_printf(out, "{");
    for (size_t i = 0; i < count; i++) {
        add_text(out, i > 0 ? "," : "", record->columns->names[i].text,
                 record->columns->names[i].size);
        weir_buffer_printf(out, ":");
        weir_value_to_json(&record->values[i], out);
    }
    weir_buffer_printf(out, "}");
}

/* The result may point into `spelled`. */
static weir_rejection show(const weir__rejection *rejection, weir_buffer *spelled)
{
    weir_rejection shown = {rejection->origin, rejection->segment, rejection->reason};

    if (shown.origin.file == NULL)
        shown.origin.file = "";
    if (shown.origin.raw == NULL) {
        spell_record(rejection->record, spelled);
        shown.origin.raw = spelled->data;
        shown.origin.raw_size = spelled->size;
    }
    return shown;
}

static void spell_line(const weir__rejects *file, const weir_rejection *rejection, weir_buffer *out)
{
    const weir_origin *origin = &rejection->origin;
    char tag[WEIR__TAG_SIZE];

    add_text(out, "{\"file\":", origin->file, strlen(origin->file));
    weir_buffer_printf(out, ",\"line\":%" PRIu64, origin->line);
    add_text(out, ",\"segment\":", rejection->segment, strlen(rejection->segment));
    add_text(out, ",\"reason\":", rejection->reason, strlen(rejection->reason));
    add_text(out, ",\"raw\":", origin->raw, origin->raw_size);
    /* JSON cannot hold bytes that are not UTF-8, and the record must not be lost. */
    if (weir_text_valid_prefix(origin->raw, origin->raw_size) < origin->raw_size) {
        weir_value bytes = weir_value_text(origin->raw, origin->raw_size);
        bytes.type = WEIR_BYTES;
        weir_buffer_printf(out, ",\"raw_base64\":");
        weir_value_to_json(&bytes, out);
    }
    if (weir__flow_tag_input(file->flow, origin->file, tag))
        weir_buffer_printf(out, ",\"input\":\"%s\"", tag);
    weir_buffer_printf(out, "}\n");
}

/* `rejection` is `whole` as it is shown. */
static weir_status add_line(weir_context *context, weir__rejects *file,
                            const weir_rejection *rejection, const weir__rejection *whole)
{
    weir_buffer *out = &file->lines;
    size_t start = out->size;

    spell_line(file, rejection, out);
    if (out->failed)
        return weir_error_no_memory(weir_context_error(context));
    if (weir__rejects_has_line(file, out->data + start, out->size - start)) {
        out->size = start;
        return WEIR_OK;
    }
    if (file->rows == NULL)
        return WEIR_OK;
    out->size -= strlen("}\n");

    weir_status status = weir__row_files_add(context, file->rows, whole, out);
    weir_buffer_printf(out, "}\n");
    return status;
}

static weir_status flush(weir_context *context, weir__rejects *file, weir_error *error)
{
    size_t size = file->lines.size;

    if (file->lines.failed)
        return weir_error_no_memory(error);
    file->lines.size = 0;
    return size > 0 ? weir_output_write(context, file->output, file->lines.data, size, error)
                    : WEIR_OK;
}

/* A file that has lost lines must not be kept as if it were whole. */
static weir_status abandon_if_failed(weir__rejects *file, weir_status status)
{
    if (status != WEIR_OK) {
        weir_output_close(file->output, false, NULL);
        file->output = NULL;
    }
    return status;
}

weir_status weir__rejects_spill(weir_context *context, weir__rejects *file)
{
    return file->lines.size < WRITE_SIZE ? WEIR_OK
                                         : flush(context, file, weir_context_error(context));
}

/* What this run reads again is known only once the targets are open. They may have waited for
 * another run of the same load, whose rejects were not there when this run started. */
static weir_status carry_once(weir_context *context, weir__rejects *file)
{
    if (file->output == NULL || file->has_carried)
        return WEIR_OK;
    file->has_carried = true;

    weir_status status = weir__flow_list_rereading(file->flow);
    if (status == WEIR_OK && file->rows != NULL)
        status = weir__row_files_survey(context, file->rows);
    if (status == WEIR_OK && file->old_lines != NULL)
        status = weir__rejects_carry(context, file);
    return abandon_if_failed(file, status);
}

weir_status weir__rejects_add(weir_context *context, weir__rejects *file,
                              const weir__rejection *rejection)
{
    weir_buffer spelled = {0};
    weir_status status = carry_once(context, file);

    if (status != WEIR_OK)
        return status;

    weir_rejection shown = show(rejection, &spelled);
    if (weir_rank(context) > 0 && !spelled.failed) {
        status = weir__rejects_hold(context, file, &shown, rejection->name);
        weir_buffer_free(&spelled);
        return status;
    }
    if (file->count == 0)
        file->first_name = weir_context_text(context, rejection->name);
    if (spelled.failed || file->first_name == NULL || !weir__results_reject(file->results, shown))
        status = weir_error_no_memory(weir_context_error(context));
    else if (file->output != NULL)
        status = add_line(context, file, &shown, rejection);
    weir_buffer_free(&spelled);
    file->count++;

    return abandon_if_failed(file, status == WEIR_OK ? weir__rejects_spill(context, file) : status);
}

weir_status weir__rejects_add_ahead(weir_context *context, weir__rejects *file,
                                    const weir__rejection *rejection)
{
    if (file->output == NULL || file->journal_path.size == 0)
        return WEIR_OK;
    /* What earlier runs left in the journal is copied before this one adds to it. */
    weir_status status = carry_once(context, file);
    if (status != WEIR_OK || rejection == NULL)
        return status == WEIR_OK ? weir__rejects_write_journal(context, file) : status;

    weir_buffer spelled = {0};
    weir_rejection shown = show(rejection, &spelled);
    if (!spelled.failed)
        spell_line(file, &shown, &file->ahead);
    if (spelled.failed || file->ahead.failed)
        status = weir_error_no_memory(weir_context_error(context));
    weir_buffer_free(&spelled);
    return status;
}

weir_status weir__rejects_finish(weir_context *context, weir__rejects *file)
{
    weir_error *error = weir_context_error(context);
    weir_status status = carry_once(context, file);

    if (file->output == NULL)
        return status;
    status = flush(context, file, error);
    if (status == WEIR_OK)
        status = weir_output_finish(context, file->output, error);
    if (status == WEIR_OK && file->rows != NULL)
        status = weir__row_files_finish(context, file->rows, error);
    return abandon_if_failed(file, status);
}

/* The reasons go first. Should the rows not follow, they are taken for edited and left alone. */
static weir_status close_output(weir__rejects *file, bool keep, weir_error *error)
{
    weir_status status = weir_output_close(file->output, keep, error);

    if (keep && status == WEIR_OK && file->rows != NULL)
        status = weir__row_files_keep(file->rows, error);
    file->kept = keep && status == WEIR_OK;
    file->output = NULL;
    if (file->kept && file->old_lines != NULL)
        *file->old_lines = file->carried;
    return status;
}

weir_status weir__rejects_secure(weir_context *context, weir__rejects *file)
{
    if (file->output == NULL || file->count == 0 || !weir__flow_tracks(file->flow))
        return WEIR_OK;
    return close_output(file, true, weir_context_error(context));
}

static void note_count(weir__results *results, uint64_t count, const char *path, const char *rest)
{
    if (count > 0)
        weir__results_note(results, "%s rejected record%s in %s%s", weir_group_digits(count).text,
                           count == 1 ? " is" : "s are", path, rest);
}

static void note_rows(weir__results *results, const weir__row_files *rows)
{
    for (const weir__row_file *file = rows->files; file < rows->files + WEIR__MOST_ROW_FILES;
         file++) {
        if (file->found == WEIR__ROWS_FOREIGN)
            weir__results_note(results, "%s is not as weir wrote it, so it was left alone",
                               file->path);
        note_count(results, file->added, file->path, "");
    }
    note_count(results, rows->rowless, rows->reasons, " only, having no place in a CSV file");
    weir__results_note(results, "the reasons are in %s", rows->reasons);
}

static void note(const weir__rejects *file)
{
    weir__results *results = file->results;
    const weir_rejection *first = weir__rejection_at(results, results->rejected - file->count);

    if (file->count > 0 && file->kept && file->rows != NULL)
        note_rows(results, file->rows);
    else if (file->kept)
        note_count(results, file->count, file->path, "");
    if (file->first_name != NULL && first != NULL)
        weir__results_note(results, "first reject: %s:%" PRIu64 ": %s: %s", first->origin.file,
                           first->origin.line, file->first_name, first->reason);
}

weir_status weir__rejects_close(weir__rejects *file, weir_status outcome, weir_error *error)
{
    bool keep = outcome == WEIR_OK ||
                (file->count > 0 && (outcome != WEIR_CANCELLED || weir__flow_tracks(file->flow)));
    weir_status status = WEIR_OK;

    if (file->output != NULL && keep)
        status = abandon_if_failed(file, flush(NULL, file, error));
    if (file->output != NULL && keep && file->rows != NULL)
        status = abandon_if_failed(file, weir__row_files_finish(NULL, file->rows, error));
    if (file->output != NULL)
        status = close_output(file, keep, error);
    weir__rejects_close_journal(file, outcome == WEIR_OK && file->kept);
    if (file->held != NULL)
        (void)fclose(file->held); /* nothing in it is needed any more */
    weir_buffer_free(&file->lines);
    weir_buffer_free(&file->known);
    note(file);
    weir__row_files_free(file->rows);
    file->rows = NULL;
    return status;
}
