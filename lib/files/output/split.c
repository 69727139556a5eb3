/* While the job runs, rows go with their keys into one nameless file, so that a killed run leaves
 * nothing. At the end they are read back a window at a time, grouped by key, and added to drafts of
 * the files. So one draft is open at a time, and memory does not depend on how many there are. */
#include "split.h"

#include "draft_tree.h"
#include "files/common/compression.h"
#include "files/common/system.h"
#include "files/input/input.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { WINDOW_BYTES = 8 << 20, WINDOW_ROWS = 1 << 17, SLOT_COUNT = 2 * WINDOW_ROWS };

/* Followed by the key and the row. */
typedef struct {
    size_t key_size, row_size;
} row_heading;

typedef struct {
    size_t offset; /* of its key in the window */
    row_heading heading;
    uint32_t next; /* the next row with this key, or 0 */
    uint32_t last; /* of a key's first row: one more than the index of its last; else 0 */
} window_row;

struct weir__split {
    weir_file_target *target;
    weir_place folder;
    const char *name_start; /* what the template has between that folder and the first slot */
    FILE *unsplit;          /* every row with its key, in the order of arrival */
    weir__draft_tree *drafts;
    weir__packer *packer;

    weir_buffer window, path, text, packed;
    window_row rows[WINDOW_ROWS];
    uint32_t slots[SLOT_COUNT]; /* one more than the index of a key's first row */
};

static weir_status fail(weir_context *context, const weir__split *split)
{
    return weir__system_fail(weir_context_error(context), split->target->path, "write");
}

static bool open_unsplit(weir__split *split)
{
    const char *before = split->target->state->template.before;
    const char *slash = strrchr(before, '/');
    char folder[PATH_MAX];

    split->name_start = slash != NULL ? slash + 1 : before;
    errno = ENAMETOOLONG;
    if (snprintf(folder, sizeof folder, "%.*s.", (int)(split->name_start - before), before) >=
            PATH_MAX ||
        !weir_place_find(&split->folder, folder))
        return false;

    int descriptor = weir_scratch_open_in(split->folder.anchor);
    if (descriptor >= 0 && (split->unsplit = fdopen(descriptor, "r")) == NULL)
        close(descriptor);
    return split->unsplit != NULL;
}

weir_status weir__split_open(weir_context *context, weir_file_target *target, weir__split **split)
{
    weir__compression compression = weir__compression_of_path(target->path);
    weir__split *made = calloc(1, sizeof *made);
    weir_status status = WEIR_OK;

    if (made == NULL)
        return weir_error_no_memory(weir_context_error(context));
    made->target = target;
    if (!open_unsplit(made))
        status = fail(context, made);
    else if (compression != WEIR__PLAIN &&
             !(made->packer = weir__packer_create(context, compression)))
        status = weir_error_no_memory(weir_context_error(context));

    if (status == WEIR_OK)
        *split = made;
    else
        weir__split_close(context, made, false);
    return status;
}

void weir__split_start_row(const weir__template *template, const weir_record *record,
                           weir_buffer *out)
{
    row_heading heading = {0};
    size_t start = out->size;

    weir_buffer_append(out, &heading, sizeof heading);
    weir__template_key(template, record, out);
    if (!out->failed) {
        heading.key_size = out->size - start - sizeof heading;
        memcpy(out->data + start, &heading, sizeof heading);
    }
}

void weir__split_end_row(weir_buffer *out, size_t start)
{
    row_heading heading;

    memcpy(&heading, out->data + start, sizeof heading);
    heading.row_size = out->size - start - sizeof heading - heading.key_size;
    memcpy(out->data + start, &heading, sizeof heading);
}

weir_status weir__split_write(weir_context *context, weir__split *split, const weir_buffer *rows)
{
    return weir__write_all(context, fileno(split->unsplit), split->target->path, rows->data,
                           rows->size, weir_context_error(context));
}

static void group_row(weir__split *split, uint32_t index)
{
    window_row *row = &split->rows[index];
    const char *key = split->window.data + row->offset;
    size_t size = row->heading.key_size;

    for (size_t slot = XXH3_64bits(key, size);; slot++) {
        uint32_t *held = &split->slots[slot % SLOT_COUNT];
        if (*held == 0) {
            *held = row->last = index + 1;
            return;
        }
        window_row *first = &split->rows[*held - 1];
        if (first->heading.key_size == size &&
            memcmp(split->window.data + first->offset, key, size) == 0) {
            split->rows[first->last - 1].next = index;
            first->last = index + 1;
            return;
        }
    }
}

static weir_status read_window(weir_context *context, weir__split *split, uint32_t *count)
{
    weir_buffer *window = &split->window;
    row_heading heading;

    window->size = 0;
    memset(split->slots, 0, sizeof split->slots);
    for (*count = 0; *count < WINDOW_ROWS && window->size < WINDOW_BYTES &&
                     fread(&heading, sizeof heading, 1, split->unsplit) == 1;) {
        size_t size = heading.key_size + heading.row_size;
        char *room = weir_buffer_reserve(window, size);
        if (room == NULL)
            return weir_error_no_memory(weir_context_error(context));
        if (fread(room, size, 1, split->unsplit) != 1)
            return fail(context, split);
        split->rows[*count] = (window_row){.offset = window->size, .heading = heading};
        window->size += size;
        group_row(split, (*count)++);
    }
    return ferror(split->unsplit) ? fail(context, split) : WEIR_OK;
}

/* In a compressed file, each addition is a member of its own. */
static weir_status add_text(weir_context *context, weir__split *split, const char *path,
                            int descriptor, const weir_buffer *text)
{
    weir_error *error = weir_context_error(context);

    if (split->packer != NULL && !text->failed) {
        split->packed.size = 0;
        weir__pack(split->packer, text->data, text->size, true, &split->packed);
        text = &split->packed;
    }
    if (text->failed)
        return weir_error_no_memory(error);
    return weir__write_all(context, descriptor, path, text->data, text->size, error);
}

static weir_status add_rows(weir_context *context, weir__split *split, const window_row *row,
                            int descriptor, bool fresh)
{
    const weir__file_target_state *state = split->target->state;
    const char *path = split->path.data;
    weir_status status = WEIR_OK;

    split->text.size = 0;
    if (state->format.single && (!fresh || row->next != 0))
        return weir_context_fail(context, WEIR__SECOND_ROW, path);
    if (fresh)
        status = weir__file_target_lead_in(context, split->target, path, descriptor, &split->text);
    if (status != WEIR_OK)
        return status;

    for (size_t skipped = fresh ? state->separator_size : 0;; skipped = 0) {
        weir_buffer_append(&split->text,
                           split->window.data + row->offset + row->heading.key_size + skipped,
                           row->heading.row_size - skipped);
        if (row->next == 0)
            return add_text(context, split, path, descriptor, &split->text);
        row = &split->rows[row->next];
    }
}

static weir_status draft_group(weir_context *context, weir__split *split, const window_row *first)
{
    const char *folder = split->folder.path;
    int descriptor;
    bool fresh;

    if (weir_context_stopped(context))
        return WEIR_CANCELLED;
    split->path.size = 0;
    weir_buffer_printf(&split->path, "%s/%s", folder[1] == '\0' ? "" : folder, split->name_start);
    weir__template_fill(&split->target->state->template, split->window.data + first->offset,
                        &split->path);
    if (split->path.failed)
        return weir_error_no_memory(weir_context_error(context));

    weir_status status =
        weir__draft_tree_file(context, split->drafts, split->path.data, &descriptor, &fresh);
    if (status != WEIR_OK)
        return status;
    if (fresh)
        weir_context_tally(context, "files", 1);
    status = add_rows(context, split, first, descriptor, fresh);
    if (close(descriptor) != 0 && status == WEIR_OK)
        status = fail(context, split);
    return status;
}

static weir_status pack(weir_context *context, const weir__split *split, const char *path,
                        int descriptor)
{
    weir_error *error = weir_context_error(context);
    weir_input rows = {0};
    int packed;
    weir_status status = weir_scratch_open(&packed, error);

    if (status != WEIR_OK)
        return status;
    status = weir__input_read_back(context, &rows, path, descriptor);
    if (status == WEIR_OK)
        status = split->target->state->format.pack(context, split->target, &rows, packed);
    weir_input_destroy(&rows);
    if (status == WEIR_OK)
        status = ftruncate(descriptor, 0) == 0
                     ? weir__copy_file(context, packed, descriptor, path, error)
                     : fail(context, split);
    close(packed);
    return status;
}

static weir_status complete(weir_context *context, void *arg, const char *path, int descriptor)
{
    weir__split *split = arg;
    const weir_buffer *footer = &split->target->state->footer;
    weir_status status =
        footer->size > 0 ? add_text(context, split, path, descriptor, footer) : WEIR_OK;

    if (status == WEIR_OK && split->target->state->format.pack != NULL)
        status = pack(context, split, path, descriptor);
    return status == WEIR_OK ? weir__file_target_check(context, split->target, path, descriptor)
                             : status;
}

weir_status weir__split_finish(weir_context *context, weir__split *split)
{
    weir_status status = weir__draft_tree_open(
        context, split->folder.anchor, (weir_output_mode)split->target->mode, &split->drafts);

    if (status == WEIR_OK && lseek(fileno(split->unsplit), 0, SEEK_SET) != 0)
        return fail(context, split);
    for (uint32_t count = 1; count > 0 && status == WEIR_OK;) {
        status = read_window(context, split, &count);
        for (uint32_t i = 0; i < count && status == WEIR_OK; i++) {
            if (split->rows[i].last != 0)
                status = draft_group(context, split, &split->rows[i]);
        }
    }
    /* Closed now, so that its bytes are not put on the disk along with the files. */
    fclose(split->unsplit);
    split->unsplit = NULL;
    return status == WEIR_OK ? weir__draft_tree_finish(context, split->drafts, complete, split)
                             : status;
}

weir_status weir__split_close(weir_context *context, weir__split *split, bool keep)
{
    weir_status status = weir__draft_tree_close(context, split->drafts, keep);

    if (split->unsplit != NULL)
        fclose(split->unsplit);
    weir__packer_destroy(split->packer);
    weir_buffer_free(&split->window);
    weir_buffer_free(&split->path);
    weir_buffer_free(&split->text);
    weir_buffer_free(&split->packed);
    free(split);
    return status;
}
