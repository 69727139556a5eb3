/* Turns the paths, globs and URLs that a source is given into its list of files. */
#include "input.h"

#include "archive.h"
#include "files/common/system.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weir/file_use.h>

typedef struct finder {
    weir_context *context;
    const weir_input *input;
    weir_buffer *list;
    weir__path_parts parts; /* of the path in hand */
    weir_error no_member;   /* of the last archive in which it matched nothing */
} finder;

/* Adds the holder itself if `member` is NULL. */
static weir_status add_held(finder *work, weir__input_file file, const char *member)
{
    weir_buffer name = {0};

    weir_buffer_printf(&name, "%s%s%s%s", file.holder, member != NULL ? "/" : "",
                       member != NULL ? member : "", work->parts.mark);
    file.name = name.failed ? NULL : weir_context_text(work->context, name.data);
    file.mark_size = strlen(work->parts.mark);
    weir_buffer_free(&name);
    weir_buffer_append(work->list, &file, sizeof file);
    return file.name == NULL || work->list->failed
               ? weir_error_no_memory(weir_context_error(work->context))
               : WEIR_OK;
}

static weir_status add_chosen(finder *work, weir__input_file file, const weir__members *members)
{
    uint64_t limit = weir_context_settings(work->context)->max_fetch, left = limit;
    weir_status status = WEIR_OK;

    file.is_member = true;
    for (size_t i = 0; i < members->count && status == WEIR_OK; i++) {
        const weir__member *member = &members->items[i];
        if (member->size > left || member->size > INT64_MAX)
            return weir_context_fail(work->context,
                                     "%s: unpacks to more than the limit of %" PRIu64
                                     " bytes; `max_fetch` raises it",
                                     file.holder, limit);
        left -= member->size;
        file.member = member->index;
        file.found.st_size = (off_t)member->size;
        status = add_held(work, file, member->name);
    }
    return status;
}

static weir_status add_members(finder *work, weir__input_file file, weir__members *members)
{
    const char *pattern = work->parts.members;
    size_t all = members->count;

    if (pattern == NULL && weir__members_are_workbook(members))
        return add_held(work, file, NULL);

    weir_error cause;
    weir_status status = weir__members_choose(members, file.holder, pattern, &cause);
    /* Another archive of the same glob may have what this one lacks. */
    if (status == WEIR_NOT_FOUND && pattern != NULL) {
        work->no_member = cause;
        return WEIR_OK;
    }
    if (status != WEIR_OK)
        return weir_context_fail(work->context, "%s", cause.message);
    if (pattern == NULL && all > 1)
        weir_context_note(work->context, "%s: read %s, and took the rest for its documentation",
                          file.holder, members->items[0].name);
    return add_chosen(work, file, members);
}

static weir_status add_archive(finder *work, weir__input_file file)
{
    weir__members members = {0};
    weir_status status = file.is_download
                             ? WEIR_OK
                             : weir_context_use_file(work->context, file.holder, WEIR_FILE_READ);

    if (status == WEIR_OK)
        status = weir__input_open_archive(work->context, work->input, &file);
    if (status == WEIR_OK)
        status = weir__members_list(work->input->state->archive, &members,
                                    weir_context_error(work->context));
    if (status == WEIR_OK)
        status = add_members(work, file, &members);
    weir_pool_free(&members.pool);
    return status;
}

/* A URL need not tell what it names. */
static bool starts_as_archive(int descriptor)
{
    char start[4];

    return pread(descriptor, start, sizeof start, 0) == sizeof start &&
           memcmp(start, "PK\3\4", sizeof start) == 0;
}

static weir_status add_url(finder *work)
{
    weir__input_file file = {.holder = work->parts.shown, .is_download = true};
    weir_status status = weir__download(work->context, &work->parts, &file.download);

    if (status != WEIR_OK)
        return status;
    if (fstat(file.download, &file.found) != 0)
        return weir__system_fail(weir_context_error(work->context), file.holder, "read");
    file.holder_size = file.found.st_size;
    return weir__is_archive_name(file.holder) || starts_as_archive(file.download)
               ? add_archive(work, file)
               : add_held(work, file, NULL);
}

static weir_status add_file(finder *work, const char *path)
{
    weir_context *context = work->context;
    weir_error *error = weir_context_error(context);
    weir__input_file file = {.standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0};

    file.name = file.standard ? "standard input" : weir_context_text(context, path);
    if (file.name == NULL)
        return weir_error_no_memory(error);
    if ((file.standard ? fstat(STDIN_FILENO, &file.found) : stat(path, &file.found)) != 0) {
        if (errno == ENOENT)
            return weir_error_set(error, WEIR_NOT_FOUND, "%s: no such file", path);
        return weir__system_fail(error, file.name, "read");
    }
    if (S_ISDIR(file.found.st_mode))
        return weir_context_fail(context, "%s: is a folder; name its files with a glob", file.name);
    if (S_ISREG(file.found.st_mode) && weir__is_archive_name(path)) {
        file.holder = file.name;
        file.holder_size = file.found.st_size;
        return add_archive(work, file);
    }
    weir_buffer_append(work->list, &file, sizeof file);
    return work->list->failed ? weir_error_no_memory(error) : WEIR_OK;
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int is_glob_fault(const char *path, int cause)
{
    (void)path;
    return cause != ENOENT && cause != ENOTDIR;
}

static weir_status add_matches(finder *work, const char *pattern)
{
    weir_status status = WEIR_OK;
    glob_t matches = {0};
    int result = glob(pattern, GLOB_NOSORT | GLOB_MARK, is_glob_fault, &matches);

    if (result == GLOB_NOSPACE)
        status = weir_error_no_memory(weir_context_error(work->context));
    else if (result == GLOB_ABORTED)
        status =
            weir_context_fail(work->context, "%s: a folder on the way cannot be read", pattern);
    else if (result == 0)
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof *matches.gl_pathv, by_bytes);

    for (size_t i = 0; i < matches.gl_pathc && status == WEIR_OK; i++) {
        const char *path = matches.gl_pathv[i];
        if (path[strlen(path) - 1] != '/')
            status = add_file(work, strcmp(path, "-") == 0 ? "./-" : path);
    }
    globfree(&matches);
    return status;
}

static bool is_literal(const char *path)
{
    return strpbrk(path, "*?[") == NULL || access(path, F_OK) == 0;
}

static weir_status add_files(finder *work, const char *path)
{
    return is_literal(path) ? add_file(work, path) : add_matches(work, path);
}

/* A folder may be named like an archive, and a glob may match some of each. */
static weir_status add_local(finder *work, const char *path)
{
    const char *archive = work->parts.whole;
    bool is_one = is_literal(archive);
    struct stat found;
    weir_status status = WEIR_OK;

    if (work->parts.members != NULL) {
        if (is_one && (stat(archive, &found) != 0 || S_ISREG(found.st_mode)))
            return add_file(work, archive);
        if (!is_one)
            status = add_matches(work, archive);
        work->parts.members = NULL;
        if (!is_one)
            return status == WEIR_OK ? add_matches(work, path) : status;
    }
    return add_files(work, path);
}

static weir_status add_path(finder *work, const char *path)
{
    weir_error *error = weir_context_error(work->context);
    size_t before = work->list->size;

    work->no_member.status = WEIR_OK;
    if (!weir__path_split(work->context, path, &work->parts))
        return weir_error_no_memory(error);

    weir_status status = weir_path_is_url(path) ? add_url(work) : add_local(work, path);
    if (status != WEIR_OK || work->list->size > before)
        return status;
    /* Loaded files may be taken out of a folder, but not out of an archive. */
    if (work->no_member.status != WEIR_OK)
        return weir_context_fail(work->context, "%s", work->no_member.message);
    if (!weir_source_may_be_empty(work->context, work->input->grows))
        return weir_error_set(error, WEIR_NOT_FOUND, "%s: no file matches", path);
    return WEIR_OK;
}

weir_status weir__input_find(weir_context *context, const weir_input *input, weir_buffer *list)
{
    finder work = {context, input, .list = list};
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < input->path.count && status == WEIR_OK; i++)
        status = add_path(&work, input->path.items[i].text);
    return status;
}
