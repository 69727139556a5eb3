#include "archive.h"

#include "input.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { NAMES_SHOWN = 5 };

weir_status weir__archive_open(weir__raw_reader file, weir__archive **archive, weir_error *error)
{
    weir__archive *made = calloc(1, sizeof *made);
    weir_seekable *bytes = weir__seekable_adopt(file);

    *archive = NULL;
    if (made == NULL || bytes == NULL) {
        free(made);
        weir_seekable_close(bytes);
        return weir_error_no_memory(error);
    }
    *made = (weir__archive){.users = 1, .location.archive = bytes};

    weir_status status = weir__reader_find("zip", file.name, &made->reader, error);
    if (status == WEIR_OK && (status = made->reader->open(&made->location, &made->self, error)))
        status = weir__reader_fail(status, file.name, error);
    if (status == WEIR_OK)
        *archive = made;
    else
        weir__archive_release(made);
    return status;
}

void weir__archive_release(weir__archive *archive)
{
    if (archive == NULL || --archive->users > 0)
        return;
    if (archive->self != NULL)
        archive->reader->close(archive->self);
    weir_seekable_close((weir_seekable *)archive->location.archive);
    free(archive);
}

static bool matches_any(const char *name, const char *const *patterns)
{
    while (*patterns != NULL && fnmatch(*patterns, basename(name), FNM_CASEFOLD) != 0)
        patterns++;
    return *patterns != NULL;
}

static bool is_litter(const char *name)
{
    static const char *const patterns[] = {"._*", ".DS_Store", "Thumbs.db", "desktop.ini", NULL};

    return matches_any(name, patterns) || strncmp(name, "__MACOSX/", strlen("__MACOSX/")) == 0;
}

static bool is_documentation(const char *name)
{
    static const char *const patterns[] = {"readme",  "readme.txt", "licen[cs]e", "licen[cs]e.txt",
                                           "copying", "*.md",       "*.pdf",      "*.htm",
                                           "*.html",  "*.doc",      "*.docx",     NULL};

    return matches_any(name, patterns);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const weir__member *)a)->name, ((const weir__member *)b)->name);
}

/* Some Windows programs part folders with backslashes, and some archives start each name with ./ */
static const char *tidy_name(weir_pool *pool, const char *name)
{
    char *copy = weir_pool_text(pool, name, strlen(name));

    for (char *slash = copy; slash != NULL && (slash = strchr(slash, '\\')) != NULL;)
        *slash = '/';
    return copy != NULL && strncmp(copy, "./", 2) == 0 ? copy + 2 : copy;
}

weir_status weir__members_list(const weir__archive *archive, weir__members *list, weir_error *error)
{
    size_t count = archive->reader->count(archive->self);

    if ((list->items = weir_pool_alloc(&list->pool, count + 1, sizeof *list->items)) == NULL)
        return weir_error_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        weir_member member = {0};
        weir_status status = archive->reader->describe(archive->self, i, &member, error);
        if (status != WEIR_OK)
            return weir__reader_fail(status, archive->location.archive->name, error);
        if (member.name == NULL)
            continue;

        const char *name = tidy_name(&list->pool, member.name);
        if (name == NULL)
            return weir_error_no_memory(error);
        if (!is_litter(name))
            list->items[list->count++] = (weir__member){name, i, member.size};
    }
    qsort(list->items, list->count, sizeof *list->items, by_name);
    return WEIR_OK;
}

static bool has_member(const weir__members *list, const char *name)
{
    return bsearch(&(weir__member){.name = name}, list->items, list->count, sizeof *list->items,
                   by_name) != NULL;
}

bool weir__members_are_workbook(const weir__members *list)
{
    return has_member(list, "[Content_Types].xml");
}

static void add_names(const weir__members *list, weir_error *error)
{
    for (size_t i = 0; i < list->count && i < NAMES_SHOWN; i++)
        weir_error_set(error, error->status, "%s%s%.80s", error->message, i > 0 ? ", " : " ",
                       list->items[i].name);
    if (list->count > NAMES_SHOWN)
        weir_error_set(error, error->status, "%s and %zu more", error->message,
                       list->count - NAMES_SHOWN);
}

/* The files of one archive are often different tables, so they are never joined unasked. */
static weir_status refuse_several(const weir__members *list, const char *archive, weir_error *error)
{
    weir_error_set(error, WEIR_FAILED,
                   "%s: holds several files; name one after a slash, or several with a glob such "
                   "as /*.csv. It has",
                   archive);
    add_names(list, error);
    return WEIR_FAILED;
}

static bool is_meant(const weir__members *list, const char *name, const char *pattern, bool literal)
{
    if (pattern == NULL)
        return list->count == 1 || !is_documentation(name);
    return literal ? strcmp(pattern, name) == 0
                   : fnmatch(pattern, name, FNM_PATHNAME | FNM_PERIOD) == 0;
}

weir_status weir__members_choose(weir__members *list, const char *archive, const char *pattern,
                                 weir_error *error)
{
    bool literal = pattern != NULL && has_member(list, pattern);
    size_t kept = 0;

    if (list->count == 0)
        return weir_error_set(error, WEIR_NOT_FOUND, "%s: holds no file", archive);
    for (size_t i = 0; i < list->count; i++)
        if (is_meant(list, list->items[i].name, pattern, literal))
            list->items[kept++] = list->items[i];
    if (kept == 0 && pattern != NULL) {
        weir_error_set(error, WEIR_NOT_FOUND, "%s: no member matches %s; it has", archive, pattern);
        add_names(list, error);
        return WEIR_NOT_FOUND;
    }
    if (kept > 0)
        list->count = kept;
    for (size_t i = 1; i < list->count; i++)
        if (by_name(&list->items[i - 1], &list->items[i]) == 0)
            return weir_error_set(error, WEIR_FAILED, "%s: has two members named %s", archive,
                                  list->items[i].name);
    return pattern == NULL && list->count > 1 ? refuse_several(list, archive, error) : WEIR_OK;
}

/* Whatever is wrong with the archive will be said when it is read. */
static void add_lone_member(const char *path, weir_buffer *out)
{
    weir__raw_reader file = {.name = path, .regular = true};
    weir__archive *archive = NULL;
    weir__members list = {0};
    weir_error error;

    if (stat(path, &file.expected) == 0 && S_ISREG(file.expected.st_mode) &&
        (file.descriptor = open(path, O_RDONLY | O_CLOEXEC)) >= 0 &&
        weir__archive_open(file, &archive, &error) == WEIR_OK &&
        weir__members_list(archive, &list, &error) == WEIR_OK &&
        weir__members_choose(&list, path, NULL, &error) == WEIR_OK)
        weir_buffer_printf(out, "/%s", list.items[0].name);
    weir_pool_free(&list.pool);
    weir__archive_release(archive);
}

void weir_path_of_content(const char *path, weir_buffer *out)
{
    glob_t found = {0};

    weir_path_show(path, out);
    if (weir__is_archive_name(path) && !weir_path_is_url(path) &&
        glob(path, GLOB_NOCHECK, NULL, &found) == 0)
        add_lone_member(found.gl_pathv[0], out);
    globfree(&found);
}
