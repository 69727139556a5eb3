/* Keeping the rejects of input that a run does not read again. */
#include "rejects.h"

#include "files/common/system.h"
#include "files/input/input.h"
#include "files/output/file_start.h"
#include "row_files.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define FILE_KEY "{\"file\":\""
#define LINE_KEY "\",\"line\":"
#define TAG_KEY ",\"input\":\""

enum { START_SIZE = 32 << 10, PORTION = 64 << 10 };

static const char *find(const char *text, size_t size, const char *wanted)
{
    return memmem(text, size, wanted, strlen(wanted));
}

/* Where the file's name ends in a line that is a reject, or NULL. A quote inside a JSON string has
 * a backslash before it, so no key can be mistaken. */
static const char *end_of_name(const char *line, size_t size)
{
    if (size < strlen(FILE_KEY) || memcmp(line, FILE_KEY, strlen(FILE_KEY)) != 0 ||
        find(line, size, ",\"segment\":\"") == NULL || find(line, size, ",\"reason\":\"") == NULL)
        return NULL;
    return find(line + strlen(FILE_KEY), size - strlen(FILE_KEY), LINE_KEY);
}

static weir_status require_rejects(weir_context *context, const char *path)
{
    char start[START_SIZE];
    size_t size;
    weir_status status = weir__read_file_start(context, path, start, sizeof start, &size);

    if (status != WEIR_OK || size == 0)
        return status;

    const char *line_end = memchr(start, '\n', size);
    if (end_of_name(start, line_end != NULL ? (size_t)(line_end - start) : size) != NULL)
        return WEIR_OK;
    return weir_context_fail(context,
                             "%s is not a rejects file, so `rejects` will not replace it; remove "
                             "it, or name another",
                             path);
}

/* The documents of a run that share the file also share the count of its old lines. */
weir_status weir__rejects_check_old(weir_context *context, weir__rejects *file)
{
    char name[WEIR_MESSAGE_SIZE];

    (void)snprintf(name, sizeof name, "old rejects in %s", file->path);
    if (file->appends) {
        uint64_t *count = weir_context_shared(context, name);
        file->old_lines = count != NULL && (*count > 0 || file->rows_path != NULL) ? count : NULL;
        return WEIR_OK;
    }

    weir_status status = require_rejects(context, file->path);
    if (status != WEIR_OK)
        return status;
    if ((file->old_lines = malloc(sizeof *file->old_lines)) == NULL)
        return WEIR_NO_MEMORY;
    *file->old_lines = UINT64_MAX;
    return weir_context_share(context, name, file->old_lines, free);
}

/* It leaves out the file's name, which changes when a log is rotated, and where its row is. */
static uint64_t hash_line(const char *line, size_t size)
{
    const char *rest = end_of_name(line, size), *end = find(line, size, WEIR__ROW_KEY);

    return XXH3_64bits(rest, (size_t)((end != NULL ? end : line + size - strlen("}\n")) - rest));
}

static int by_hash(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

    return (x > y) - (x < y);
}

bool weir__rejects_has_line(const weir__rejects *file, const char *line, size_t size)
{
    return file->known.size > 0 &&
           bsearch(&(uint64_t){hash_line(line, size)}, file->known.data,
                   file->known.size / sizeof(uint64_t), sizeof(uint64_t), by_hash) != NULL;
}

typedef struct carrying {
    weir__rejects *file;
    uint64_t lines; /* so far */
    weir_buffer name;
    void *copied; /* a tree of the hashes of the journal's lines that stay */
    weir_pool pool;
    weir_buffer hashes; /* the same, as an array */
} carrying;

/* Few paths have control characters, and such a path's lines are merely never replaced. */
static const char *read_name(carrying *work, const char *text, const char *end)
{
    work->name.size = 0;
    for (; text < end; text++) {
        text += text[0] == '\\' && (text[1] == '\\' || text[1] == '"');
        weir_buffer_append(&work->name, text, 1);
    }
    weir_buffer_append(&work->name, "", 1);
    return work->name.failed ? "" : work->name.data;
}

/* `size` counts the line feed. Anything that is no reject is someone's note, and stays. */
static weir_status carry_line(weir_context *context, void *arg, const char *line, size_t size)
{
    carrying *work = arg;
    weir__rejects *file = work->file;
    const char *end = work->lines++ < *file->old_lines ? end_of_name(line, size) : NULL;
    const char *tag = end != NULL ? find(line, size, TAG_KEY) : NULL;
    bool stays = end == NULL ||
                 !weir__flow_rereads(file->flow, read_name(work, line + strlen(FILE_KEY), end),
                                     tag != NULL ? tag + strlen(TAG_KEY) : NULL);
    weir_status status = file->rows != NULL
                             ? weir__row_files_carry(context, file->rows, line, size, &stays)
                             : WEIR_OK;

    if (status != WEIR_OK || !stays)
        return status;
    if (tag != NULL)
        weir_buffer_append(&file->known, &(uint64_t){hash_line(line, size)}, sizeof(uint64_t));
    file->carried += work->lines <= *file->old_lines;
    weir_buffer_append(&file->lines, line, size);
    return weir__rejects_spill(context, file);
}

/* Several runs may have noted one reject, and a kill may have cut a line short. */
static weir_status carry_noted(weir_context *context, void *arg, const char *line, size_t size)
{
    static const char ending[] = "\"}\n";
    carrying *work = arg;
    weir__rejects *file = work->file;
    const char *end = end_of_name(line, size), *tag = find(line, size, TAG_KEY);

    if (end == NULL || tag == NULL ||
        memcmp(line + size - strlen(ending), ending, strlen(ending)) != 0 ||
        weir__flow_rereads(file->flow, read_name(work, line + strlen(FILE_KEY), end),
                           tag + strlen(TAG_KEY)) ||
        weir__flow_supersedes(file->flow, tag + strlen(TAG_KEY)) ||
        weir__rejects_has_line(file, line, size))
        return WEIR_OK;

    uint64_t *hash = weir_pool_alloc(&work->pool, 1, sizeof *hash), **found;
    if (hash == NULL)
        return WEIR_NO_MEMORY;
    *hash = hash_line(line, size);
    if ((found = tsearch(hash, &work->copied, by_hash)) == NULL)
        return WEIR_NO_MEMORY;
    if (*found != hash)
        return WEIR_OK;
    weir_buffer_append(&work->hashes, hash, sizeof *hash);
    file->carried++;
    weir_buffer_append(&file->lines, line, size);
    return weir__rejects_spill(context, file);
}

static weir_status visit_lines(weir_context *context, weir_input *old, weir__line_visitor *visit,
                               void *arg)
{
    weir_buffer text = {0};
    weir_status status = WEIR_OK;

    for (size_t got = 1; got > 0 && status == WEIR_OK;) {
        char *room = weir_buffer_reserve(&text, PORTION), *line = text.data, *end;
        status = room != NULL ? weir_input_read(context, old, room, PORTION, &got) : WEIR_NO_MEMORY;
        if (status != WEIR_OK)
            break;
        text.size += got;
        if (got == 0 && text.size > 0)
            text.data[text.size++] = '\n';
        for (; status == WEIR_OK &&
               (end = memchr(room, '\n', text.size - (size_t)(room - text.data))) != NULL;
             room = line = end + 1)
            status = visit(context, arg, line, (size_t)(end + 1 - line));
        text.size -= (size_t)(line - text.data);
        memmove(text.data, line, line != text.data ? text.size : 0);
    }
    weir_buffer_free(&text);
    return status;
}

weir_status weir__rejects_each_line(weir_context *context, const char *path,
                                    weir__line_visitor *visit, void *arg)
{
    weir_input old = {0};
    struct stat found;

    if (stat(path, &found) == 0 && (!S_ISREG(found.st_mode) || found.st_size == 0))
        return WEIR_OK;

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT ? WEIR_OK
                               : weir__system_fail(weir_context_error(context), path, "read");

    weir_status status = weir__input_read_back(context, &old, path, descriptor);
    if (status == WEIR_OK)
        status = visit_lines(context, &old, visit, arg);
    weir_input_destroy(&old);
    close(descriptor);
    return status;
}

static void sort_known(weir__rejects *file)
{
    if (file->known.size > 0)
        qsort(file->known.data, file->known.size / sizeof(uint64_t), sizeof(uint64_t), by_hash);
}

static void leave_in_pool(void *hash)
{
    (void)hash;
}

static weir_status carry_journal(weir_context *context, carrying *work)
{
    weir__rejects *file = work->file;
    weir_status status =
        weir__rejects_each_line(context, file->journal_path.data, carry_noted, work);

    if (work->hashes.size > 0)
        weir_buffer_append(&file->known, work->hashes.data, work->hashes.size);
    sort_known(file);
    if (status == WEIR_OK && work->hashes.failed)
        status = WEIR_NO_MEMORY;
    tdestroy(work->copied, leave_in_pool);
    weir_pool_free(&work->pool);
    weir_buffer_free(&work->hashes);
    return status;
}

weir_status weir__rejects_carry(weir_context *context, weir__rejects *file)
{
    carrying work = {file, .name = {0}};

    if (weir_output_is_direct(file->output))
        return WEIR_OK;

    weir_status status = weir__rejects_each_line(context, file->path, carry_line, &work);
    sort_known(file);
    if (status == WEIR_OK && !file->appends)
        status = carry_journal(context, &work);
    if (status == WEIR_OK && (work.name.failed || file->known.failed))
        status = WEIR_NO_MEMORY;
    weir_buffer_free(&work.name);
    return status;
}
