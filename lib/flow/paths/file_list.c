/* A file is known by its inode, which sees through hard links, and by its resolved path, which
 * holds before it exists and after it is replaced. Under each of those the list keeps one use of
 * each role for the whole job, and one for each document. So a new use is compared with a few
 * others, however long the list is. */
#include "file_list.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <weir/draft.h>

enum { ROLES = WEIR__FILE_SIDE + 1 };

typedef struct identity {
    const char *path; /* resolved; or NULL, and the other two say */
    dev_t device;
    ino_t inode;
} identity;

typedef struct known_file {
    identity file;
    size_t document; /* 0 for the whole job */
    const weir__file_use *uses[ROLES];
} known_file;

void weir__file_list_init(weir__file_list *list)
{
    *list = (weir__file_list){0};
    pthread_mutex_init(&list->lock, NULL);
}

static void leave_in_pool(void *known)
{
    (void)known;
}

void weir__file_list_free(weir__file_list *list)
{
    tdestroy(list->tree, leave_in_pool);
    weir_pool_free(&list->pool);
    pthread_mutex_destroy(&list->lock);
}

/* The role of `blamed` is not before that of `other`. */
static bool clashes(const weir__file_use *blamed, const weir__file_use *other)
{
    bool together = blamed->document == other->document;
    bool is_read = other->role == WEIR__FILE_INPUT || other->role == WEIR__FILE_CONSULTED;

    if (blamed->owner == other->owner)
        return false;
    switch (blamed->role) {
    case WEIR__FILE_SIDE:
        return true;
    case WEIR__FILE_REJECTS: /* Documents may share the file, and later ones may read it. */
        return is_read ? other->document <= blamed->document : other->role != WEIR__FILE_REJECTS;
    case WEIR__FILE_OUTPUT:
        if (is_read || other->role == WEIR__FILE_OUTPUT)
            return together;
        return other->role != WEIR__FILE_TARGET;
    case WEIR__FILE_TARGET:
        return other->role == WEIR__FILE_JOB || (other->role == WEIR__FILE_CONSULTED && together);
    case WEIR__FILE_DATABASE:
        return other->role == WEIR__FILE_JOB || other->role == WEIR__FILE_JOURNAL;
    default:
        return false;
    }
}

static const char *noun_of(const weir__file_use *use, bool is_blamed)
{
    static const char *const nouns[ROLES] = {
        [WEIR__FILE_JOB] = "the job file itself",
        [WEIR__FILE_INPUT] = "an input",
        [WEIR__FILE_CONSULTED] = "an input",
        [WEIR__FILE_JOURNAL] = "the journal of one of the job's databases",
        [WEIR__FILE_TARGET] = "a target",
        [WEIR__FILE_OUTPUT] = "a target",
        [WEIR__FILE_REJECTS] = "the rejects file",
    };

    if (is_blamed && (use->role == WEIR__FILE_TARGET || use->role == WEIR__FILE_OUTPUT))
        return "the target";
    return use->noun != NULL ? use->noun : nouns[use->role];
}

static weir_status refuse(const weir__file_use *blamed, const weir__file_use *other,
                          weir_error *error)
{
    if (other->role == WEIR__FILE_OUTPUT && blamed->role == WEIR__FILE_OUTPUT)
        return weir_node_refuse(blamed->node, error,
                                "%s: two outputs name this file; give each its own", blamed->path);
    return weir_node_refuse(blamed->node, error, "%s, %s, is also %s", noun_of(blamed, true),
                            blamed->path, noun_of(other, false));
}

static int order_of(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_entries(const void *left, const void *right)
{
    const known_file *a = left, *b = right;
    int order = order_of(a->file.inode, b->file.inode);

    if (order == 0)
        order = order_of(a->file.device, b->file.device);
    if (order == 0)
        order = order_of(a->document, b->document);
    return order != 0 ? order
                      : strcmp(a->file.path != NULL ? a->file.path : "",
                               b->file.path != NULL ? b->file.path : "");
}

static known_file *find(const weir__file_list *list, identity file, size_t document)
{
    known_file **found =
        tfind(&(known_file){file, .document = document}, &list->tree, compare_entries);

    return found != NULL ? *found : NULL;
}

/* A file that has been replaced since it was listed may have left its inode to another. */
static bool is_still(const weir__file_use *use, identity file)
{
    struct stat now;

    return file.path != NULL ||
           (stat(use->path, &now) == 0 && now.st_dev == file.device && now.st_ino == file.inode);
}

static weir_status check_entry(const known_file *known, const weir__file_use *use,
                               weir_error *error)
{
    for (size_t role = 0; known != NULL && role < ROLES; role++) {
        const weir__file_use *old = known->uses[role];
        if (old == NULL)
            continue;
        const weir__file_use *blamed = old->role > use->role ? old : use;
        const weir__file_use *other = blamed == use ? old : use;
        if (clashes(blamed, other) && is_still(old, known->file))
            return refuse(blamed, other, error);
    }
    return WEIR_OK;
}

static weir_status check(const weir__file_list *list, const weir__file_use *use,
                         const identity *files, size_t count, weir_error *error)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        status = check_entry(find(list, files[i], use->document), use, error);
        if (status == WEIR_OK && use->document != 0)
            status = check_entry(find(list, files[i], 0), use, error);
    }
    return status;
}

static known_file *make_entry(weir__file_list *list, identity file, size_t document)
{
    known_file *made = weir_pool_alloc(&list->pool, 1, sizeof *made);

    if (made == NULL)
        return NULL;
    *made = (known_file){file, .document = document};
    if (file.path != NULL &&
        (made->file.path = weir_pool_text(&list->pool, file.path, strlen(file.path))) == NULL)
        return NULL;
    return tsearch(made, &list->tree, compare_entries) != NULL ? made : NULL;
}

/* Where order matters, the use that is kept is the one that clashes most: the last document's
 * rejects, and the first document's reading. */
static bool remember(weir__file_list *list, const weir__file_use *use, identity file,
                     size_t document)
{
    known_file *known = find(list, file, document);

    if (known == NULL && (known = make_entry(list, file, document)) == NULL)
        return false;
    const weir__file_use *old = known->uses[use->role];
    if (old == NULL ||
        (use->role == WEIR__FILE_REJECTS ? use->document > old->document
                                         : use->document < old->document) ||
        !is_still(old, file))
        known->uses[use->role] = use;
    return true;
}

static weir_status add(weir__file_list *list, weir__file_use use, const identity *files,
                       size_t count, weir_error *error)
{
    weir_status status = check(list, &use, files, count, error);

    if (status != WEIR_OK)
        return status;
    weir__file_use *kept = weir_pool_alloc(&list->pool, 1, sizeof *kept);
    if (kept == NULL ||
        (use.path = weir_pool_text(&list->pool, use.path, strlen(use.path))) == NULL)
        return weir_error_no_memory(error);
    *kept = use;
    for (size_t i = 0; i < count; i++)
        if (!remember(list, kept, files[i], 0) || !remember(list, kept, files[i], use.document))
            return weir_error_no_memory(error);
    return WEIR_OK;
}

/* Leaves the resolved path in `place`, or an empty one. Whoever opens a path that cannot be
 * followed will say why. */
static weir_status add_file(weir__file_list *list, weir__file_use use, weir_place *place,
                            weir_error *error)
{
    identity files[2];
    size_t count = 0;
    struct stat found;

    place->path[0] = '\0';
    if (stat(use.path, &found) == 0) {
        if (!S_ISREG(found.st_mode))
            return WEIR_OK;
        files[count++] = (identity){.device = found.st_dev, .inode = found.st_ino};
    }
    /* Inputs are many, and paths are slow to resolve. An input is listed again before it is read.
     */
    if (count == 0 || use.role != WEIR__FILE_INPUT) {
        if (weir_place_find(place, use.path))
            files[count++] = (identity){.path = place->path};
        else if (errno == ENOMEM)
            return weir_error_no_memory(error);
        else
            place->path[0] = '\0';
    }
    pthread_mutex_lock(&list->lock);
    weir_status status = add(list, use, files, count, error);
    pthread_mutex_unlock(&list->lock);
    return status;
}

/* They lie beside the database itself, not beside a link to it. */
static weir_status add_journals(weir__file_list *list, weir__file_use use, const char *database,
                                weir_error *error)
{
    static const char *const endings[] = {"-wal", "-shm", "-journal"};
    char path[WEIR_PATH_SIZE + sizeof "-journal"];
    weir_status status = WEIR_OK;
    weir_place place;

    use.path = path;
    use.role = WEIR__FILE_JOURNAL;
    use.noun = NULL;
    for (size_t i = 0; i < sizeof endings / sizeof *endings && status == WEIR_OK; i++) {
        (void)snprintf(path, sizeof path, "%s%s", database, endings[i]);
        status = add_file(list, use, &place, error);
    }
    return status;
}

weir_status weir__file_list_add(weir__file_list *list, weir__file_use use, weir_error *error)
{
    weir_place place;

    /* A shell may have put a file there. */
    if (strcmp(use.path, "-") == 0 && use.role != WEIR__FILE_DATABASE)
        use.path = use.role < WEIR__FILE_TARGET ? "/dev/stdin" : "/dev/stdout";

    weir_status status = add_file(list, use, &place, error);
    if (status != WEIR_OK || use.role != WEIR__FILE_DATABASE || place.path[0] == '\0')
        return status;
    return add_journals(list, use, place.path, error);
}

weir_status weir__file_list_check(weir__file_list *list, weir__file_use use, weir_error *error)
{
    identity files[2] = {{.path = use.path}};
    size_t count = 1;
    struct stat found;

    if (stat(use.path, &found) == 0)
        files[count++] = (identity){.device = found.st_dev, .inode = found.st_ino};
    pthread_mutex_lock(&list->lock);
    weir_status status = check(list, &use, files, count, error);
    pthread_mutex_unlock(&list->lock);
    return status;
}
