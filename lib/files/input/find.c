/* Turns the paths and globs that a source is given into its list of files. */
#include "input.h"

#include "files/common/system.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static weir_status add_file(weir_context *context, const char *path, weir_buffer *list)
{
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
    weir_buffer_append(list, &file, sizeof file);
    return list->failed ? weir_error_no_memory(error) : WEIR_OK;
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

static weir_status add_matches(weir_context *context, const char *pattern, bool grows,
                               weir_buffer *list)
{
    weir_error *error = weir_context_error(context);
    weir_status status = WEIR_OK;
    size_t before = list->size;
    glob_t matches = {0};
    int result = glob(pattern, GLOB_NOSORT | GLOB_MARK, is_glob_fault, &matches);

    if (result == GLOB_NOSPACE)
        status = weir_error_no_memory(error);
    else if (result == GLOB_ABORTED)
        status = weir_context_fail(context, "%s: a folder on the way cannot be read", pattern);
    else if (result == 0)
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof *matches.gl_pathv, by_bytes);

    for (size_t i = 0; i < matches.gl_pathc && status == WEIR_OK; i++) {
        const char *path = matches.gl_pathv[i];
        if (path[strlen(path) - 1] != '/')
            status = add_file(context, strcmp(path, "-") == 0 ? "./-" : path, list);
    }
    globfree(&matches);
    if (status != WEIR_OK || list->size > before)
        return status;
    if (!weir_source_may_be_empty(context, grows))
        return weir_error_set(error, WEIR_NOT_FOUND, "%s: no file matches", pattern);
    return WEIR_OK;
}

weir_status weir__input_find(weir_context *context, const weir_input *input, weir_buffer *list)
{
    weir_texts paths = input->path;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < paths.count && status == WEIR_OK; i++) {
        const char *path = paths.items[i].text;
        bool literal = strpbrk(path, "*?[") == NULL || access(path, F_OK) == 0;
        status = literal ? add_file(context, path, list)
                         : add_matches(context, path, input->grows, list);
    }
    return status;
}
