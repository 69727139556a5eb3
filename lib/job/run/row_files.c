#include "row_files.h"

#include "files/common/system.h"
#include "files/output/file_start.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { WRITE_SIZE = 64 << 10 };

weir_status weir__row_file_look(weir_context *context, const weir__row_files *rows,
                                weir__row_file *file)
{
    size_t stem = weir_path_size_unpacked(rows->path) - strlen(".csv"), size = 0;
    weir_buffer path = {0};

    if (file == rows->files)
        weir_buffer_printf(&path, "%s", rows->path);
    else
        weir_buffer_printf(&path, "%.*s.%td%s", (int)stem, rows->path, file - rows->files + 1,
                           rows->path + stem);
    file->path = path.failed ? NULL : weir_context_text(context, path.data);
    weir_buffer_free(&path);
    if (file->path == NULL)
        return WEIR_NO_MEMORY;

    weir_status status = weir__read_file_start(context, file->path, &(char){0}, 1, &size);
    file->found = status == WEIR_OK && size == 0 ? WEIR__ROWS_ABSENT : WEIR__ROWS_FOREIGN;
    return status;
}

static weir_status open_output(weir_context *context, const weir__row_files *rows,
                               weir__row_file *file)
{
    return weir_output_open(rows->owner, file->path, WEIR_OUTPUT_REPLACE, &file->output,
                            weir_context_error(context));
}

weir_status weir__row_files_survey(weir_context *context, weir__row_files *rows)
{
    weir__row_file *first = rows->files;

    for (weir__row_file *file = first; file < first + WEIR__MOST_ROW_FILES; file++) {
        weir_output_close(file->output, false, NULL);
        file->output = NULL;
        file->found = WEIR__ROWS_UNSEEN;
    }

    weir_status status = weir__row_files_check(context, rows);
    if (status == WEIR_OK && first->found == WEIR__ROWS_UNSEEN)
        status = weir__row_file_look(context, rows, first);
    if (status == WEIR_OK && first->found == WEIR__ROWS_FOREIGN && access(rows->reasons, F_OK) != 0)
        return weir_context_fail(context,
                                 "%s is not a rejects file, since it has no %s beside it, so "
                                 "`rejects` will not replace it; remove it, or name another",
                                 rows->path, rows->reasons);
    for (weir__row_file *file = first; file < first + WEIR__MOST_ROW_FILES; file++)
        if (status == WEIR_OK && (file->found == WEIR__ROWS_INTACT ||
                                  (file == first && file->found == WEIR__ROWS_ABSENT)))
            status = open_output(context, rows, file);
    return status;
}

weir_status weir__row_files_open(weir_context *context, const char *path, const char *reasons,
                                 weir__row_files **made)
{
    weir__row_files *rows = *made = calloc(1, sizeof *rows);

    if (rows == NULL)
        return WEIR_NO_MEMORY;
    rows->owner = context;
    rows->path = path;
    rows->reasons = reasons;
    rows->made.delimiter = weir_path_has_extension(path, ".tsv") ? '\t' : ',';

    return weir__row_files_survey(context, rows);
}

static weir_status flush(weir_context *context, weir__row_file *file, weir_error *error)
{
    size_t size = file->text.size;

    if (file->text.failed)
        return weir_error_no_memory(error);
    file->text.size = 0;
    return size > 0 ? weir_output_write(context, file->output, file->text.data, size, error)
                    : WEIR_OK;
}

weir_status weir__row_file_write(weir_context *context, weir__row_file *file,
                                 const weir_buffer *bytes)
{
    if (bytes->size > 0)
        weir_buffer_append(&file->text, bytes->data, bytes->size);
    return file->text.size < WRITE_SIZE ? WEIR_OK
                                        : flush(context, file, weir_context_error(context));
}

/* Leaves `*chosen` NULL if every number is taken. */
static weir_status choose_file(weir_context *context, weir__row_files *rows,
                               const weir__row_note *note, weir__row_file **chosen)
{
    weir__row_file *file, *end = rows->files + WEIR__MOST_ROW_FILES;
    weir_status status = WEIR_OK;

    for (file = rows->files; file < end; file++) {
        if (file->has_top && file->form.dialect == note->dialect &&
            file->form.top_hash == note->top_hash) {
            *chosen = file;
            return WEIR_OK;
        }
    }
    for (file = rows->files; file < end; file++) {
        if (file->found == WEIR__ROWS_UNSEEN && (status = weir__row_file_look(context, rows, file)))
            return status;
        if (!file->has_top && file->found != WEIR__ROWS_FOREIGN)
            break;
    }
    if (file == end || (file->output == NULL && (status = open_output(context, rows, file))))
        return status;
    file->has_top = true;
    file->form = *note;
    *chosen = file;
    return weir__row_file_write(context, file, &rows->made.top);
}

/* Several targets may refuse one record, or its copies, and it must be loaded again only once.
 * Records come nearly in order. Those from other ranks have no number. */
static bool is_repeat(weir__row_files *rows, weir_origin origin)
{
    size_t count = rows->numbers.size / sizeof origin.number, at = count;
    bool follows_itself = origin.file == rows->last.file && origin.line == rows->last.line;

    rows->last = origin;
    if (origin.number == 0 || origin.line == 0)
        return follows_itself && origin.line > 0;
    if (weir_buffer_reserve(&rows->numbers, sizeof origin.number) == NULL)
        return false;

    uint64_t *numbers = (uint64_t *)rows->numbers.data;
    while (at > 0 && numbers[at - 1] > origin.number)
        at--;
    if (at > 0 && numbers[at - 1] == origin.number)
        return true;
    memmove(&numbers[at + 1], &numbers[at], (count - at) * sizeof *numbers);
    numbers[at] = origin.number;
    rows->numbers.size += sizeof origin.number;
    return false;
}

weir_status weir__row_files_add(weir_context *context, weir__row_files *rows,
                                const weir__rejection *rejection, weir_buffer *line)
{
    weir__row_text *made = &rows->made;
    weir__row_file *file = NULL;

    if (!weir__row_text_make(context, made, rejection))
        return WEIR_NO_MEMORY;

    weir__row_note note = {.dialect = made->dialect,
                           .top_size = made->top.size,
                           .top_hash = XXH3_64bits(made->top.data, made->top.size)};
    weir_status status = made->row.size > 0 ? choose_file(context, rows, &note, &file) : WEIR_OK;
    rows->rowless += file == NULL;
    if (status != WEIR_OK || file == NULL)
        return status;

    /* The values of a record that was never text may differ from those of its copies. */
    if (rejection->origin.raw != NULL && is_repeat(rows, rejection->origin))
        made->row.size = 0;
    file->added += made->row.size > 0;
    weir_buffer_printf(
        line, WEIR__ROW_KEY "%td,\"check\":\"%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%zx-%" PRIx64 "\"",
        file - rows->files + 1, note.dialect, note.top_size, note.top_hash, made->row.size,
        (uint64_t)XXH3_64bits(made->row.data, made->row.size));
    return rows->numbers.failed ? WEIR_NO_MEMORY : weir__row_file_write(context, file, &made->row);
}

weir_status weir__row_files_finish(weir_context *context, weir__row_files *rows, weir_error *error)
{
    weir_status status = WEIR_OK;

    for (weir__row_file *file = rows->files; file < rows->files + WEIR__MOST_ROW_FILES; file++)
        if (status == WEIR_OK && file->output != NULL &&
            (status = flush(context, file, error)) == WEIR_OK)
            status = weir_output_finish(context, file->output, error);
    return status;
}

/* A numbered file goes when its last row does. */
weir_status weir__row_files_keep(weir__row_files *rows, weir_error *error)
{
    weir_status status = WEIR_OK;

    for (weir__row_file *file = rows->files; file < rows->files + WEIR__MOST_ROW_FILES; file++) {
        if (status != WEIR_OK || file->output == NULL)
            continue;
        if (file->has_top || file == rows->files) {
            status = weir_output_close(file->output, true, error);
            file->output = NULL;
        } else if (unlink(file->path) != 0 && errno != ENOENT) {
            status = weir__system_fail(error, file->path, "remove");
        }
    }
    return status;
}

void weir__row_files_free(weir__row_files *rows)
{
    if (rows == NULL)
        return;
    for (weir__row_file *file = rows->files; file < rows->files + WEIR__MOST_ROW_FILES; file++) {
        weir_output_close(file->output, false, NULL);
        weir__stream_close(file->old);
        weir_buffer_free(&file->old_top);
        weir_buffer_free(&file->text);
    }
    weir__row_text_free(&rows->made);
    weir_buffer_free(&rows->bytes);
    weir_buffer_free(&rows->numbers);
    free(rows);
}
