/* Follows the old rows along the old reasons: once to check them, and once to copy them. */
#include "rejects.h"
#include "row_files.h"

#include "files/common/system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { PORTION = 64 << 10 };

/* Gives the file of the line's row, or NULL. The closing brace ends any number. */
static weir__row_file *read_note(weir__row_files *rows, const char *line, size_t size,
                                 weir__row_note *note)
{
    static const char check[] = ",\"check\":";
    uint64_t *numbers[] = {&note->dialect, &note->top_size, &note->top_hash, &note->size,
                           &note->hash};
    const char *end = line + size;
    char *at = memmem(line, size, WEIR__ROW_KEY, strlen(WEIR__ROW_KEY));

    if (at == NULL || end[-2] != '}')
        return NULL;
    note->number = strtoull(at + strlen(WEIR__ROW_KEY), &at, 10);
    if (note->number < 1 || note->number > WEIR__MOST_ROW_FILES ||
        (size_t)(end - at) < sizeof check || memcmp(at, check, strlen(check)) != 0)
        return NULL;
    at += strlen(check);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        if (*at != (i == 0 ? '"' : '-'))
            return NULL;
        *numbers[i] = strtoull(at + 1, &at, 16);
    }
    return &rows->files[note->number - 1];
}

/* Returns WEIR_NOT_FOUND unless the file goes on with bytes of that size and hash. */
static weir_status expect(weir_context *context, weir__row_file *file, uint64_t size, uint64_t hash,
                          weir_buffer *bytes)
{
    weir_status status = WEIR_OK;

    bytes->size = 0;
    for (size_t got = 1; status == WEIR_OK && got > 0 && bytes->size < size; bytes->size += got) {
        size_t room = size - bytes->size < PORTION ? (size_t)(size - bytes->size) : PORTION;
        char *into = weir_buffer_reserve(bytes, room);
        if (into == NULL)
            return WEIR_NO_MEMORY;
        status = weir__stream_read(context, file->old, into, room, &got);
    }
    if (status != WEIR_OK)
        return status;
    return XXH3_64bits(bytes->data, bytes->size) == hash ? WEIR_OK : WEIR_NOT_FOUND;
}

static weir_status read_top(weir_context *context, weir__row_file *file, const weir__row_note *note)
{
    weir_error *error = weir_context_error(context);
    weir__stream_plan plan = {.file = {.name = file->path, .end = UINT64_MAX}, .binary = true};

    if ((plan.file.descriptor = open(file->path, O_RDONLY | O_CLOEXEC)) < 0)
        return weir__system_fail(error, file->path, "read");

    weir_status status = weir__stream_open(&plan, &file->old, error);
    return status == WEIR_OK ? expect(context, file, note->top_size, note->top_hash, &file->old_top)
                             : status;
}

static weir_status read_row(weir_context *context, weir__row_files *rows, weir__row_file *file,
                            const weir__row_note *note)
{
    weir_status status = file->old == NULL ? read_top(context, file, note) : WEIR_OK;

    return status == WEIR_OK ? expect(context, file, note->size, note->hash, &rows->bytes) : status;
}

static weir_status check_line(weir_context *context, void *arg, const char *line, size_t size)
{
    weir__row_files *rows = arg;
    weir__row_note note;
    weir__row_file *file = read_note(rows, line, size, &note);
    weir_status status = WEIR_OK;

    if (file == NULL)
        return WEIR_OK;
    if (file->found == WEIR__ROWS_UNSEEN) {
        status = weir__row_file_look(context, rows, file);
        if (file->found == WEIR__ROWS_FOREIGN)
            file->found = WEIR__ROWS_INTACT;
    }
    if (status == WEIR_OK && file->found == WEIR__ROWS_INTACT)
        status = read_row(context, rows, file, &note);
    if (status != WEIR_NOT_FOUND)
        return status;
    file->found = WEIR__ROWS_FOREIGN;
    return WEIR_OK;
}

weir_status weir__row_files_check(weir_context *context, weir__row_files *rows)
{
    weir_status status = weir__rejects_each_line(context, rows->reasons, check_line, rows);

    for (weir__row_file *file = rows->files; file < rows->files + WEIR__MOST_ROW_FILES; file++) {
        size_t more = 0;
        if (status == WEIR_OK && file->found == WEIR__ROWS_INTACT)
            status = weir__stream_read(context, file->old, &(char){0}, 1, &more);
        if (more > 0)
            file->found = WEIR__ROWS_FOREIGN;
        weir__stream_close(file->old);
        file->old = NULL;
    }
    return status;
}

weir_status weir__row_files_carry(weir_context *context, weir__row_files *rows, const char *line,
                                  size_t size, bool *stays)
{
    weir__row_note note;
    weir__row_file *file = read_note(rows, line, size, &note);

    if (file != NULL && file->found == WEIR__ROWS_ABSENT)
        *stays = false;
    if (file == NULL || file->found != WEIR__ROWS_INTACT)
        return WEIR_OK;

    weir_status status = read_row(context, rows, file, &note);
    if (status == WEIR_NOT_FOUND)
        return weir_context_fail(context, "%s: the file changed while the job ran", file->path);
    if (status != WEIR_OK || !*stays)
        return status;
    if (!file->has_top) {
        file->has_top = true;
        file->form = note;
        status = weir__row_file_write(context, file, &file->old_top);
    }
    return status == WEIR_OK ? weir__row_file_write(context, file, &rows->bytes) : status;
}
