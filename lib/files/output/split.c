/* While the job runs, rows go with their keys into nameless files, so that a killed run leaves
 * nothing. At the end they are read back a run at a time, and added to drafts of the files. So only
 * a few drafts are open at a time, and memory does not depend on how many there are. */
#include "split.h"

#include "appender.h"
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

enum { SHARED_RUN = 3 << 20 };

struct weir__split {
    weir_file_target *target;
    weir_place folder;
    const char *name_start; /* what the template has between that folder and the first slot */
    weir_tasks *tasks;
    weir__runs *runs;
    weir__appender *appender;
    weir__draft_tree *drafts;
    weir__packer *packer;

    weir_buffer path, text, packed;
};

static weir_status fail(weir_context *context, const weir__split *split)
{
    return weir__system_fail(weir_context_error(context), split->target->path, "write");
}

static bool find_folder(weir__split *split)
{
    const char *before = split->target->state->template.before;
    const char *slash = strrchr(before, '/');
    char folder[PATH_MAX];

    split->name_start = slash != NULL ? slash + 1 : before;
    errno = ENAMETOOLONG;
    return snprintf(folder, sizeof folder, "%.*s.", (int)(split->name_start - before), before) <
               PATH_MAX &&
           weir_place_find(&split->folder, folder);
}

weir_status weir__split_open(weir_context *context, weir_file_target *target, weir__split **split)
{
    weir__compression compression = weir__compression_of_path(target->path);
    weir__split *made = calloc(1, sizeof *made);

    if (made == NULL)
        return weir_error_no_memory(weir_context_error(context));
    made->target = target;

    weir_status status =
        find_folder(made) ? weir_tasks_create(context, &made->tasks) : fail(context, made);
    if (status == WEIR_OK)
        status = weir__runs_open(made->tasks, made->folder.anchor, target->path, &made->runs,
                                 weir_context_error(context));
    if (status == WEIR_OK && compression != WEIR__PLAIN &&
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
    weir__row_heading heading = {0};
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
    weir__row_heading heading;

    memcpy(&heading, out->data + start, sizeof heading);
    heading.row_size = out->size - start - sizeof heading - heading.key_size;
    memcpy(out->data + start, &heading, sizeof heading);
}

weir_status weir__split_write(weir_context *context, weir__split *split, weir_buffer *rows)
{
    return weir__runs_add(split->runs, rows, weir_context_error(context));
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

/* Makes `text` what must come before the run, and leaves the separator out of a file's first. */
static weir_status lead_in(weir_context *context, weir__split *split, weir__key_run *run,
                           int descriptor, bool fresh)
{
    const weir__file_target_state *state = split->target->state;
    const char *path = split->path.data;

    split->text.size = 0;
    if (state->format.single && (!fresh || run->rows > 1))
        return weir_context_fail(context, WEIR__SECOND_ROW, path);
    if (!fresh)
        return WEIR_OK;
    weir_context_tally(context, "files", 1);
    run->offset += state->separator_size;
    run->size -= state->separator_size;
    return weir__file_target_lead_in(context, split->target, path, descriptor, &split->text);
}

static bool is_gzip(const weir__split *split)
{
    return weir__compression_of_path(split->target->path) == WEIR__GZIP;
}

static weir_status pack_run(weir_context *context, weir__split *split, const weir__key_run *run,
                            int descriptor)
{
    weir_error *error = weir_context_error(context);
    weir_status status = weir__appender_drain(split->appender, error);

    if (status == WEIR_OK)
        status = weir__run_read(run, split->path.data, &split->text, error);
    return status == WEIR_OK ? add_text(context, split, split->path.data, descriptor, &split->text)
                             : status;
}

/* Closes the descriptor. A file takes one run at a time, so the packer's threads share a run that
 * is a large part of all the rows. Compressors other than gzip's are too large to have many of. */
static weir_status add_run(weir_context *context, weir__split *split, weir__key_run run,
                           int descriptor, bool fresh)
{
    weir_status status = lead_in(context, split, &run, descriptor, fresh);

    if (status == WEIR_OK && (split->packer == NULL || (is_gzip(split) && run.size < SHARED_RUN)))
        return weir__appender_add(split->appender, &split->text, &run, descriptor, split->path.data,
                                  weir_context_error(context));
    if (status == WEIR_OK)
        status = pack_run(context, split, &run, descriptor);
    return close(descriptor) != 0 && status == WEIR_OK ? fail(context, split) : status;
}

static weir_status draft_run(weir_context *context, weir__split *split, const weir__key_run *run)
{
    const char *folder = split->folder.path;
    int descriptor;
    bool fresh;

    if (weir_context_stopped(context))
        return WEIR_CANCELLED;
    split->path.size = 0;
    weir_buffer_printf(&split->path, "%s/%s", folder[1] == '\0' ? "" : folder, split->name_start);
    weir__template_fill(&split->target->state->template, run->key, &split->path);
    if (split->path.failed)
        return weir_error_no_memory(weir_context_error(context));

    weir_status status =
        weir__draft_tree_file(context, split->drafts, split->path.data, &descriptor, &fresh);
    return status == WEIR_OK ? add_run(context, split, *run, descriptor, fresh) : status;
}

static weir_status draft_runs(weir_context *context, weir__split *split)
{
    weir_error *error = weir_context_error(context);
    weir_status status = weir__runs_finish(split->runs, error);
    weir__key_run run;

    split->appender = weir__appender_create(split->tasks, split->target->state->format.pack == NULL,
                                            is_gzip(split));
    if (status == WEIR_OK && split->appender == NULL)
        return weir_error_no_memory(error);
    while (status == WEIR_OK && (status = weir__runs_next(split->runs, &run, error)) == WEIR_OK &&
           run.rows > 0)
        status = draft_run(context, split, &run);
    return status == WEIR_OK ? weir__appender_drain(split->appender, error) : status;
}

static void free_runs(weir__split *split)
{
    weir__appender_destroy(split->appender);
    weir__runs_close(split->runs);
    split->appender = NULL;
    split->runs = NULL;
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

    if (status == WEIR_OK)
        status = draft_runs(context, split);
    /* Freed now, so that their bytes are not put on the disk along with the files. */
    free_runs(split);
    return status == WEIR_OK ? weir__draft_tree_finish(context, split->drafts, complete, split)
                             : status;
}

weir_status weir__split_close(weir_context *context, weir__split *split, bool keep)
{
    free_runs(split);

    weir_status status = weir__draft_tree_close(context, split->drafts, keep);
    weir_tasks_destroy(split->tasks);
    weir__packer_destroy(split->packer);
    weir_buffer_free(&split->path);
    weir_buffer_free(&split->text);
    weir_buffer_free(&split->packed);
    free(split);
    return status;
}
