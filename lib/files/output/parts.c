/* The old manifest goes before the first part is replaced, and the new one comes after the last. So
 * whenever a manifest is there, the parts that it lists are whole and of one run. */
#include "parts.h"

#include "files/common/compression.h"
#include "files/common/system.h"
#include "replace.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <weir/draft.h>
#include <weir/file_use.h>
#include <weir/ranks.h>

static const char *whole_path(const weir_file_target *target)
{
    return target->state->template.before;
}

/* The last dot in the file's name before `end`, unless the name starts with it; else `end`. */
static const char *dot_before(const char *name, const char *end)
{
    const char *dot = memrchr(name, '.', (size_t)(end - name));

    return dot != NULL && dot != name ? dot : end;
}

const char *weir__part_path(const char *whole, size_t rank, char path[PATH_MAX + 1])
{
    const char *name = basename(whole);
    const char *extension = dot_before(name, name + strlen(name));

    if (weir__compression_of_path(whole) != WEIR__PLAIN)
        extension = dot_before(name, extension);
    (void)snprintf(path, PATH_MAX + 1, "%.*s.part-%05zu%s", (int)(extension - whole), whole, rank,
                   extension);
    return path;
}

static const char *manifest_path(const weir_file_target *target, char path[PATH_MAX + 1])
{
    (void)snprintf(path, PATH_MAX + 1, "%s.manifest", whole_path(target));
    return path;
}

static const char *find_obstacle(const weir_file_target *target)
{
    const weir__file_target_state *state = target->state;
    const char *path = whole_path(target);
    struct stat found;

    if (state->template.count > 0)
        return "ranks would write to the same files of a path with {column}";
    if (target->mode == WEIR_OUTPUT_APPEND)
        return "each rank writes a new part, so there is no file to append to";
    if (state->format.single || state->format.check != NULL)
        return "its file is made or checked as a whole, and cannot be written in parts";
    if (strcmp(path, "-") == 0 || strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
        *basename(path) == '\0' || (stat(path, &found) == 0 && !S_ISREG(found.st_mode)))
        return "each rank writes a part, so the path must name a regular file";
    return NULL;
}

weir_status weir__parts_check(weir_context *context, const weir_file_target *target)
{
    const char *obstacle = weir_rank_count(context) > 1 ? find_obstacle(target) : NULL;

    return obstacle != NULL ? weir_ranks_refuse(context, obstacle) : WEIR_OK;
}

typedef weir_status stale_visitor(weir_context *context, const weir_file_target *target,
                                  const char *path);

/* What an earlier run wrote under this path and no part will replace: the whole file of a run on
 * one machine, and the further parts of a run on more ranks. */
static weir_status visit_stale(weir_context *context, const weir_file_target *target,
                               stale_visitor *visit)
{
    char path[PATH_MAX + 1];
    size_t end = weir_rank_count(context);
    weir_status status = WEIR_OK;
    struct stat found;

    if (stat(whole_path(target), &found) == 0)
        status = visit(context, target, whole_path(target));
    while (stat(weir__part_path(whole_path(target), end, path), &found) == 0)
        end++;
    /* From the last, so that a run which is killed here leaves no gap to hide the rest. */
    while (status == WEIR_OK && end-- > weir_rank_count(context))
        if (stat(weir__part_path(whole_path(target), end, path), &found) == 0)
            status = visit(context, target, path);
    return status;
}

static weir_status check_stale(weir_context *context, const weir_file_target *target,
                               const char *path)
{
    weir_status status = weir_context_use_file(context, path, WEIR_FILE_OUTPUT);

    if (status != WEIR_OK)
        return status;
    return weir__replace_check_mode(path, (weir_output_mode)target->mode,
                                    weir_context_error(context));
}

static weir_status remove_file(weir_context *context, const char *path)
{
    if (unlink(path) == 0 || errno == ENOENT)
        return WEIR_OK;
    return weir__system_fail(weir_context_error(context), path, "replace");
}

static weir_status remove_stale(weir_context *context, const weir_file_target *target,
                                const char *path)
{
    (void)target;
    return remove_file(context, path);
}

static weir_status open_manifest(weir_context *context, weir_file_target *target)
{
    weir_error *error = weir_context_error(context);
    char path[PATH_MAX + 1];
    weir_buffer names = {0};
    weir_status status = visit_stale(context, target, check_stale);

    if (status == WEIR_OK)
        status = weir_output_open(context, manifest_path(target, path),
                                  (weir_output_mode)target->mode, &target->state->manifest, error);
    for (size_t rank = 0; rank < weir_rank_count(context); rank++)
        weir_buffer_printf(&names, "%s\n",
                           basename(weir__part_path(whole_path(target), rank, path)));
    if (status == WEIR_OK)
        status = names.failed ? weir_error_no_memory(error)
                              : weir_output_write(context, target->state->manifest, names.data,
                                                  names.size, error);
    weir_buffer_free(&names);
    return status;
}

weir_status weir__parts_open(weir_context *context, weir_file_target *target)
{
    char path[PATH_MAX + 1];
    weir_status status = weir_rank(context) == 0 ? open_manifest(context, target) : WEIR_OK;

    if (status != WEIR_OK)
        return status;
    return weir_output_open(context, weir__part_path(whole_path(target), weir_rank(context), path),
                            (weir_output_mode)target->mode, &target->state->output,
                            weir_context_error(context));
}

/* A part cannot know at its first row whether one comes before it, so the separator between two
 * parts goes at the end of the earlier. */
weir_status weir__parts_finish(weir_context *context, weir_file_target *target)
{
    weir__file_target_state *state = target->state;
    size_t count = weir_rank_count(context);
    const weir_buffer *received;
    bool rows_follow = false;
    weir_status status = weir_ranks_gather(
        context, &(weir_buffer){.data = (char[]){'r'}, .size = state->rows > 0}, &received);

    if (status != WEIR_OK || weir_rank(context) == count - 1)
        return status;
    for (size_t rank = weir_rank(context) + 1; rank < count; rank++)
        rows_follow = rows_follow || received[rank].size > 0;
    state->footer.size = 0;
    if (state->rows > 0 && rows_follow && state->separator_size > 0)
        weir_buffer_append(&state->footer, state->format.separator, state->separator_size);
    if (state->footer.failed)
        return weir_error_no_memory(weir_context_error(context));
    return state->manifest != NULL
               ? weir_output_finish(context, state->manifest, weir_context_error(context))
               : WEIR_OK;
}

static weir_status remove_old(weir_context *context, const weir_file_target *target)
{
    char path[PATH_MAX + 1];
    weir_place place;
    weir_status status = remove_file(context, manifest_path(target, path));

    if (status == WEIR_OK)
        status = visit_stale(context, target, remove_stale);
    if (status == WEIR_OK && !(weir_place_find(&place, path) && weir_place_sync(&place)))
        return weir__system_fail(weir_context_error(context), path, "replace");
    return status;
}

static weir_status close_output(weir_context *context, weir_output **output, weir_status status)
{
    weir_status closed = weir_output_close(*output, status == WEIR_OK,
                                           status == WEIR_OK ? weir_context_error(context) : NULL);

    *output = NULL;
    return status == WEIR_OK ? closed : status;
}

weir_status weir__parts_close(weir_context *context, weir_file_target *target, bool keep)
{
    weir__file_target_state *state = target->state;
    weir_status status = keep ? WEIR_OK : WEIR_CANCELLED;
    char path[PATH_MAX + 1];

    if (status == WEIR_OK && weir_rank(context) == 0)
        status = remove_old(context, target);
    if (status == WEIR_OK)
        status = weir_ranks_wait(context);
    status = close_output(context, &state->output, status);
    if (status == WEIR_OK && (status = weir_ranks_wait(context)) != WEIR_OK)
        (void)unlink(weir__part_path(whole_path(target), weir_rank(context),
                                     path)); /* no manifest will list it */
    status = close_output(context, &state->manifest, status);

    if (status == WEIR_OK && weir_rank(context) == 0)
        weir_context_note(context, "%s is in %zu parts, which %s lists in order",
                          whole_path(target), weir_rank_count(context),
                          manifest_path(target, path));
    return keep ? status : WEIR_OK;
}
