/* The hidden folder holds `new`, where the drafts are laid out as they will be under the anchor.
 * While they are being moved into place, it also holds a journal of the moves, and a spare name for
 * each move (weir/draft.h).
 *
 * The journal is locked before it gets its name and for as long as the run lives. So a folder whose
 * journal can be locked is a killed run's, and the next run in that place removes it. */
#include "draft_tree.h"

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

struct weir__draft_tree {
    char anchor[PATH_MAX]; /* empty for the root */
    char hidden[PATH_MAX], root[PATH_MAX + SUFFIX_ROOM];
    weir_output_mode mode;
    weir__path_reservation reservation;
    size_t files;
    weir__copied copied; /* the same for all files, since nothing is remembered of any */

    FILE *journal;
    size_t moves;
    weir__draft_tree_visitor *complete;
    void *arg;
};

static weir_status fail(weir_context *context, const char *path, const char *action)
{
    return weir__system_fail(weir_context_error(context), path, action);
}

static bool draft_path(const weir__draft_tree *tree, const char *path, char draft[PATH_MAX])
{
    int length = snprintf(draft, PATH_MAX, "%s%s", tree->root, path + strlen(tree->anchor));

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
static bool open_journal(weir__draft_tree *tree)
{
    char first[PATH_MAX + SUFFIX_ROOM], path[PATH_MAX + SUFFIX_ROOM];

    snprintf(first, sizeof first, "%s/moves", tree->hidden);
    return (tree->journal = fopen(first, "w+e")) != NULL &&
           (flock(fileno(tree->journal), LOCK_EX | LOCK_NB) != 0 ||
            rename(first, journal_path(tree->hidden, path)) == 0);
}

weir_status weir__draft_tree_open(weir_context *context, const char *anchor, weir_output_mode mode,
                                  weir__draft_tree **tree)
{
    weir_error *error = weir_context_error(context);
    weir__draft_tree *made = *tree = calloc(1, sizeof *made);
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
    snprintf(made->root, sizeof made->root, "%s/new", made->hidden);
    if (!open_journal(made) || mkdir(made->root, 0777) != 0 || stat(made->root, &found) != 0)
        return fail(context, anchor, "write");
    made->copied = (weir__copied){found.st_ctim, -1};
    made->reservation = (weir__path_reservation){.path = made->anchor, .drafts = made->root};
    return weir__reservation_take(&made->reservation, anchor, error);
}

/* Makes a draft's folders. A link in the place of one could lead out of the anchor. */
static weir_status make_folders(weir_context *context, const weir__draft_tree *tree,
                                const char *path, const char *draft)
{
    char real[PATH_MAX], twin[PATH_MAX];
    size_t offset = strlen(tree->anchor), twin_offset = strlen(tree->root);
    struct stat found;

    for (const char *slash = path + offset; (slash = strchr(slash + 1, '/')) != NULL;) {
        int depth = (int)(slash - path - (ptrdiff_t)offset);
        snprintf(real, sizeof real, "%.*s", (int)offset + depth, path);
        snprintf(twin, sizeof twin, "%.*s", (int)twin_offset + depth, draft);
        if (lstat(real, &found) == 0 && !S_ISDIR(found.st_mode))
            return weir_context_fail(context, "%s: is in the way of a folder of that name", real);
        if (mkdir(twin, 0777) != 0 && errno != EEXIST)
            return fail(context, real, "make the folder");
    }
    return WEIR_OK;
}

static weir_status take_over(weir_context *context, const weir__draft_tree *tree, const char *path,
                             int descriptor)
{
    weir_error *error = weir_context_error(context);
    struct stat old;

    if (lstat(path, &old) != 0)
        return errno == ENOENT ? WEIR_OK : fail(context, path, "write");
    if (!S_ISREG(old.st_mode))
        return weir_context_fail(context, "%s: is there, and is not a regular file", path);

    weir_status status = weir__replace_check_mode(path, tree->mode, error);
    int lock = -1;
    if (status == WEIR_OK && !weir_file_inherit(descriptor, path))
        return fail(context, path, "write");
    if (status == WEIR_OK && tree->mode == WEIR_OUTPUT_APPEND)
        status = weir__replace_copy_old(context, path, descriptor, &lock, error);
    if (lock >= 0)
        close(lock); /* there may be too many files to hold them all */
    return status;
}

weir_status weir__draft_tree_file(weir_context *context, weir__draft_tree *tree, const char *path,
                                  int *descriptor, bool *fresh)
{
    const int flags = O_RDWR | O_APPEND | O_CLOEXEC;
    char draft[PATH_MAX];

    *descriptor = draft_path(tree, path, draft) ? open(draft, flags) : -1;
    *fresh = *descriptor < 0;
    if (!*fresh)
        return WEIR_OK;
    if (errno != ENOENT)
        return fail(context, path, "write");

    weir_status status = weir_context_check_output(context, path);
    if (status == WEIR_OK)
        status = weir__reservation_check(&tree->reservation, path, weir_context_error(context));
    if (status == WEIR_OK)
        status = make_folders(context, tree, path, draft);
    if (status != WEIR_OK)
        return status;
    if ((*descriptor = open(draft, flags | O_CREAT | O_EXCL, 0666)) < 0)
        return fail(context, path, "write");
    tree->files++;
    status = take_over(context, tree, path, *descriptor);
    if (status != WEIR_OK)
        close(*descriptor);
    return status;
}

typedef weir_status entry_visitor(weir_context *context, weir__draft_tree *tree, char *path,
                                  const char *draft, bool is_folder);

/* Visits what is drafted for a folder. `path` has PATH_MAX bytes, and is left as it was. */
static weir_status visit_folder(weir_context *context, weir__draft_tree *tree, char *path,
                                entry_visitor *visit)
{
    char draft[PATH_MAX];
    size_t length = strlen(path);
    weir_status status = WEIR_OK;
    DIR *folder = draft_path(tree, path, draft) ? opendir(draft) : NULL;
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
        if (!draft_path(tree, path, draft) || lstat(draft, &found) != 0)
            status = fail(context, path, "save");
        else
            status = visit(context, tree, path, draft, S_ISDIR(found.st_mode));
    }
    closedir(folder);
    return status;
}

static weir_status finish_entry(weir_context *context, weir__draft_tree *tree, char *path,
                                const char *draft, bool is_folder)
{
    if (weir_context_stopped(context))
        return WEIR_CANCELLED;

    int descriptor = open(draft, (is_folder ? O_RDONLY : O_RDWR | O_APPEND) | O_CLOEXEC);
    if (descriptor < 0)
        return fail(context, path, "write");

    weir_status status = WEIR_OK;
    if (is_folder)
        status = visit_folder(context, tree, path, finish_entry);
    else
        status = tree->complete(context, tree->arg, path, descriptor);
    if (status == WEIR_OK && tree->files <= MOST_SINGLE_SYNCS && fsync(descriptor) != 0 &&
        errno != EINVAL)
        status = fail(context, path, "write");
    if (close(descriptor) != 0 && status == WEIR_OK)
        status = fail(context, path, "write");
    return status;
}

static weir_status visit_all(weir_context *context, weir__draft_tree *tree, entry_visitor *visit)
{
    char path[PATH_MAX];

    memcpy(path, tree->anchor, sizeof path);
    return visit_folder(context, tree, path, visit);
}

weir_status weir__draft_tree_finish(weir_context *context, weir__draft_tree *tree,
                                    weir__draft_tree_visitor *complete, void *arg)
{
    tree->complete = complete;
    tree->arg = arg;

    weir_status status = visit_all(context, tree, finish_entry);
    if (status == WEIR_OK && tree->files > MOST_SINGLE_SYNCS && syncfs(fileno(tree->journal)) != 0)
        return fail(context, tree->anchor, "write");
    return status;
}

static const char *spare_path(const weir__draft_tree *tree, size_t move,
                              char spare[PATH_MAX + SUFFIX_ROOM])
{
    snprintf(spare, PATH_MAX + SUFFIX_ROOM, "%s/%zu", tree->hidden, move);
    return spare;
}

/* A folder that is not there yet moves as a whole, with all its files. */
static weir_status move_entry(weir_context *context, weir__draft_tree *tree, char *path,
                              const char *draft, bool is_folder)
{
    weir_output_mode mode = is_folder ? WEIR_OUTPUT_CREATE : tree->mode;
    char spare[PATH_MAX + SUFFIX_ROOM];
    struct stat old;

    if (is_folder && lstat(path, &old) == 0 && S_ISDIR(old.st_mode)) {
        weir_status status = visit_folder(context, tree, path, move_entry);
        return status != WEIR_OK || weir_folder_sync(path) ? status : fail(context, path, "save");
    }

    weir_status status =
        weir__replace_check(path, path, mode, tree->copied, weir_context_error(context));
    if (status != WEIR_OK)
        return status;
    if (fwrite(path, strlen(path) + 1, 1, tree->journal) != 1 || fflush(tree->journal) != 0 ||
        rename(draft, spare_path(tree, tree->moves, spare)) != 0 ||
        !weir_file_swap(spare, path, mode != WEIR_OUTPUT_CREATE))
        return fail(context, path, "save");
    tree->moves++;
    return WEIR_OK;
}

static bool undo_moves(weir__draft_tree *tree)
{
    char spare[PATH_MAX + SUFFIX_ROOM], *path = NULL;
    size_t room = 0;
    bool undone = true;

    rewind(tree->journal);
    for (size_t move = 0; move < tree->moves; move++)
        undone &= getdelim(&path, &room, '\0', tree->journal) > 0 &&
                  weir_file_swap_back(spare_path(tree, move, spare), path);
    free(path);
    return undone;
}

static weir_status move_all(weir_context *context, weir__draft_tree *tree)
{
    weir_error *error = weir_context_error(context);
    weir_status status = visit_all(context, tree, move_entry);

    if (status == WEIR_OK && !weir_folder_sync(tree->anchor[0] != '\0' ? tree->anchor : "/"))
        status = fail(context, tree->anchor, "save");
    if (status != WEIR_OK && !undo_moves(tree)) {
        weir_error_set(error, status, "%s; some files were replaced, and the old ones are in %s",
                       error->message, tree->hidden);
        char path[PATH_MAX + SUFFIX_ROOM];
        (void)unlink(journal_path(tree->hidden, path)); /* so that no later run removes them */
        tree->hidden[0] = '\0';
    }
    return status;
}

weir_status weir__draft_tree_close(weir_context *context, weir__draft_tree *tree, bool keep)
{
    if (tree == NULL)
        return WEIR_OK;

    weir_status status = keep ? move_all(context, tree) : WEIR_OK;
    weir__reservation_release(&tree->reservation);
    if (tree->journal != NULL)
        fclose(tree->journal);
    if (tree->hidden[0] != '\0')
        remove_tree(tree->hidden);
    free(tree);
    return status;
}
