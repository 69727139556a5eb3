/* The hidden folder holds `new`, a tree like the one that is wanted under the anchor, and while
 * that is being moved into place, a journal of the moves and a spare name for each (weir/draft.h).
 *
 * The journal is locked before it gets its name and for as long as the run lives. So a folder whose
 * journal can be locked is a killed run's, and the next stage in that place removes it. */
#include "staging.h"

#include "files/common/system.h"
#include "replace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <weir/file_use.h>

/* Above this, one sync of the whole file system is quicker than one of each file. */
enum { MOST_SINGLE_SYNCS = 32, WALK_DESCRIPTORS = 4, SUFFIX_ROOM = 32 };

struct weir__staging {
    char anchor[PATH_MAX]; /* empty for the root */
    char hidden[PATH_MAX], tree[PATH_MAX + SUFFIX_ROOM];
    weir_output_mode mode;
    weir__claim claim;
    size_t files;
    weir__copied copied; /* the same for all files, since nothing is remembered of any */

    FILE *journal;
    size_t moves;
    weir__staging_visitor *complete;
    void *arg;
};

static weir_status fail(weir_context *context, const char *path, const char *action)
{
    return weir__system_fail(weir_context_error(context), path, action);
}

static bool staged_path(const weir__staging *stage, const char *path, char staged[PATH_MAX])
{
    int length = snprintf(staged, PATH_MAX, "%s%s", stage->tree, path + strlen(stage->anchor));

    errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *place)
{
    (void)found, (void)kind, (void)place;
    (void)remove(path); /* what cannot be removed is no reason to leave the rest */
    return 0;
}

static void remove_tree(const char *folder)
{
    nftw(folder, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
}

static const char *journal_path(const char *hidden, char path[PATH_MAX + SUFFIX_ROOM])
{
    snprintf(path, PATH_MAX + SUFFIX_ROOM, "%s/journal", hidden);
    return path;
}

static void remove_if_abandoned(const char *hidden)
{
    char path[PATH_MAX + SUFFIX_ROOM];
    struct stat found;

    if (lstat(hidden, &found) != 0 || !S_ISDIR(found.st_mode) || found.st_uid != geteuid())
        return;
    int journal = open(journal_path(hidden, path), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (journal < 0)
        return;
    if (flock(journal, LOCK_EX | LOCK_NB) == 0)
        remove_tree(hidden);
    close(journal);
}

static void remove_abandoned(const char *anchor)
{
    DIR *folder = opendir(anchor);
    char hidden[PATH_MAX];

    if (folder == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        if (weir_is_hidden_name(entry->d_name) &&
            snprintf(hidden, sizeof hidden, "%s/%s", anchor, entry->d_name) < PATH_MAX)
            remove_if_abandoned(hidden);
    }
    closedir(folder);
}

/* Where nothing can be locked, the journal keeps its first name, and no run removes the folder. */
static bool open_journal(weir__staging *stage)
{
    char first[PATH_MAX + SUFFIX_ROOM], path[PATH_MAX + SUFFIX_ROOM];

    snprintf(first, sizeof first, "%s/moves", stage->hidden);
    return (stage->journal = fopen(first, "w+e")) != NULL &&
           (flock(fileno(stage->journal), LOCK_EX | LOCK_NB) != 0 ||
            rename(first, journal_path(stage->hidden, path)) == 0);
}

weir_status weir__staging_open(weir_context *context, const char *anchor, weir_output_mode mode,
                               weir__staging **stage)
{
    weir_error *error = weir_context_error(context);
    weir__staging *made = *stage = calloc(1, sizeof *made);
    struct stat found;

    if (made == NULL)
        return weir_error_no_memory(error);
    remove_abandoned(anchor);
    made->mode = mode;
    snprintf(made->anchor, sizeof made->anchor, "%s", anchor[1] == '\0' ? "" : anchor);
    if (!weir_hidden_name(made->anchor, made->hidden) || mkdir(made->hidden, 0700) != 0) {
        made->hidden[0] = '\0';
        return fail(context, anchor, "write");
    }
    snprintf(made->tree, sizeof made->tree, "%s/new", made->hidden);
    if (!open_journal(made) || mkdir(made->tree, 0777) != 0 || stat(made->tree, &found) != 0)
        return fail(context, anchor, "write");
    made->copied = (weir__copied){found.st_ctim, -1};
    made->claim = (weir__claim){.path = made->anchor, .stage = made->tree};
    return weir__claim_take(&made->claim, anchor, error);
}

/* Makes a staged file's folders. A link in the place of one could lead out of the anchor. */
static weir_status make_folders(weir_context *context, const weir__staging *stage, const char *path,
                                const char *staged)
{
    char real[PATH_MAX], twin[PATH_MAX];
    size_t offset = strlen(stage->anchor), twin_offset = strlen(stage->tree);
    struct stat found;

    for (const char *slash = path + offset; (slash = strchr(slash + 1, '/')) != NULL;) {
        int depth = (int)(slash - path - (ptrdiff_t)offset);
        snprintf(real, sizeof real, "%.*s", (int)offset + depth, path);
        snprintf(twin, sizeof twin, "%.*s", (int)twin_offset + depth, staged);
        if (lstat(real, &found) == 0 && !S_ISDIR(found.st_mode))
            return weir_context_fail(context, "%s: is in the way of a folder of that name", real);
        if (mkdir(twin, 0777) != 0 && errno != EEXIST)
            return fail(context, real, "make the folder");
    }
    return WEIR_OK;
}

static weir_status take_over(weir_context *context, const weir__staging *stage, const char *path,
                             int descriptor)
{
    weir_error *error = weir_context_error(context);
    struct stat old;

    if (lstat(path, &old) != 0)
        return errno == ENOENT ? WEIR_OK : fail(context, path, "write");
    if (!S_ISREG(old.st_mode))
        return weir_context_fail(context, "%s: is there, and is not a regular file", path);

    weir_status status = weir__replace_check_mode(path, stage->mode, error);
    int lock = -1;
    if (status == WEIR_OK && !weir_file_inherit(descriptor, path))
        return fail(context, path, "write");
    if (status == WEIR_OK && stage->mode == WEIR_OUTPUT_APPEND)
        status = weir__replace_copy_old(context, path, descriptor, &lock, error);
    if (lock >= 0)
        close(lock); /* there may be too many files to hold them all */
    return status;
}

weir_status weir__staging_file(weir_context *context, weir__staging *stage, const char *path,
                               int *descriptor, bool *fresh)
{
    const int flags = O_RDWR | O_APPEND | O_CLOEXEC;
    char staged[PATH_MAX];

    *descriptor = staged_path(stage, path, staged) ? open(staged, flags) : -1;
    *fresh = *descriptor < 0;
    if (!*fresh)
        return WEIR_OK;
    if (errno != ENOENT)
        return fail(context, path, "write");

    weir_status status = weir_context_check_output(context, path);
    if (status == WEIR_OK)
        status = weir__claim_check(&stage->claim, path, weir_context_error(context));
    if (status == WEIR_OK)
        status = make_folders(context, stage, path, staged);
    if (status != WEIR_OK)
        return status;
    if ((*descriptor = open(staged, flags | O_CREAT | O_EXCL, 0666)) < 0)
        return fail(context, path, "write");
    stage->files++;
    status = take_over(context, stage, path, *descriptor);
    if (status != WEIR_OK)
        close(*descriptor);
    return status;
}

typedef weir_status entry_visitor(weir_context *context, weir__staging *stage, char *path,
                                  const char *staged, bool is_folder);

/* Visits what is staged for a folder. `path` has PATH_MAX bytes, and is left as it was. */
static weir_status visit_folder(weir_context *context, weir__staging *stage, char *path,
                                entry_visitor *visit)
{
    char staged[PATH_MAX];
    size_t length = strlen(path);
    weir_status status = WEIR_OK;
    DIR *folder = staged_path(stage, path, staged) ? opendir(staged) : NULL;
    struct stat found;

    if (folder == NULL)
        return fail(context, path, "save");
    for (struct dirent *entry; status == WEIR_OK; path[length] = '\0') {
        errno = 0;
        if ((entry = readdir(folder)) == NULL) {
            status = errno == 0 ? WEIR_OK : fail(context, path, "save");
            break;
        }
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        snprintf(path + length, PATH_MAX - length, "/%s", entry->d_name);
        if (!staged_path(stage, path, staged) || lstat(staged, &found) != 0)
            status = fail(context, path, "save");
        else
            status = visit(context, stage, path, staged, S_ISDIR(found.st_mode));
    }
    closedir(folder);
    return status;
}

static weir_status finish_entry(weir_context *context, weir__staging *stage, char *path,
                                const char *staged, bool is_folder)
{
    if (weir_context_stopped(context))
        return WEIR_CANCELLED;

    int descriptor = open(staged, (is_folder ? O_RDONLY : O_RDWR | O_APPEND) | O_CLOEXEC);
    if (descriptor < 0)
        return fail(context, path, "write");

    weir_status status = WEIR_OK;
    if (is_folder)
        status = visit_folder(context, stage, path, finish_entry);
    else
        status = stage->complete(context, stage->arg, path, descriptor);
    if (status == WEIR_OK && stage->files <= MOST_SINGLE_SYNCS && fsync(descriptor) != 0 &&
        errno != EINVAL)
        status = fail(context, path, "write");
    if (close(descriptor) != 0 && status == WEIR_OK)
        status = fail(context, path, "write");
    return status;
}

static weir_status visit_all(weir_context *context, weir__staging *stage, entry_visitor *visit)
{
    char path[PATH_MAX];

    memcpy(path, stage->anchor, sizeof path);
    return visit_folder(context, stage, path, visit);
}

weir_status weir__staging_finish(weir_context *context, weir__staging *stage,
                                 weir__staging_visitor *complete, void *arg)
{
    stage->complete = complete;
    stage->arg = arg;

    weir_status status = visit_all(context, stage, finish_entry);
    if (status == WEIR_OK && stage->files > MOST_SINGLE_SYNCS &&
        syncfs(fileno(stage->journal)) != 0)
        return fail(context, stage->anchor, "write");
    return status;
}

static const char *spare_path(const weir__staging *stage, size_t move,
                              char spare[PATH_MAX + SUFFIX_ROOM])
{
    snprintf(spare, PATH_MAX + SUFFIX_ROOM, "%s/%zu", stage->hidden, move);
    return spare;
}

/* A folder that is not there yet moves as a whole, with all its files. */
static weir_status move_entry(weir_context *context, weir__staging *stage, char *path,
                              const char *staged, bool is_folder)
{
    weir_output_mode mode = is_folder ? WEIR_OUTPUT_CREATE : stage->mode;
    char spare[PATH_MAX + SUFFIX_ROOM];
    struct stat old;

    if (is_folder && lstat(path, &old) == 0 && S_ISDIR(old.st_mode)) {
        weir_status status = visit_folder(context, stage, path, move_entry);
        return status != WEIR_OK || weir_folder_sync(path) ? status : fail(context, path, "save");
    }

    weir_status status =
        weir__replace_check(path, path, mode, stage->copied, weir_context_error(context));
    if (status != WEIR_OK)
        return status;
    if (fwrite(path, strlen(path) + 1, 1, stage->journal) != 1 || fflush(stage->journal) != 0 ||
        rename(staged, spare_path(stage, stage->moves, spare)) != 0 ||
        !weir_file_swap(spare, path, mode != WEIR_OUTPUT_CREATE))
        return fail(context, path, "save");
    stage->moves++;
    return WEIR_OK;
}

static bool undo_moves(weir__staging *stage)
{
    char spare[PATH_MAX + SUFFIX_ROOM], *path = NULL;
    size_t room = 0;
    bool undone = true;

    rewind(stage->journal);
    for (size_t move = 0; move < stage->moves; move++)
        undone &= getdelim(&path, &room, '\0', stage->journal) > 0 &&
                  weir_file_swap_back(spare_path(stage, move, spare), path);
    free(path);
    return undone;
}

static weir_status move_all(weir_context *context, weir__staging *stage)
{
    weir_error *error = weir_context_error(context);
    weir_status status = visit_all(context, stage, move_entry);

    if (status == WEIR_OK && !weir_folder_sync(stage->anchor[0] != '\0' ? stage->anchor : "/"))
        status = fail(context, stage->anchor, "save");
    if (status != WEIR_OK && !undo_moves(stage)) {
        weir_error_set(error, status, "%s; some files were replaced, and the old ones are in %s",
                       error->message, stage->hidden);
        char path[PATH_MAX + SUFFIX_ROOM];
        (void)unlink(journal_path(stage->hidden, path)); /* so that no later run removes them */
        stage->hidden[0] = '\0';
    }
    return status;
}

weir_status weir__staging_close(weir_context *context, weir__staging *stage, bool keep)
{
    if (stage == NULL)
        return WEIR_OK;

    weir_status status = keep ? move_all(context, stage) : WEIR_OK;
    weir__claim_release(&stage->claim);
    if (stage->journal != NULL)
        fclose(stage->journal);
    if (stage->hidden[0] != '\0')
        remove_tree(stage->hidden);
    free(stage);
    return status;
}
