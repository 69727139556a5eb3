#include "pages.h"

#include "btree.h"
#include "payload.h"
#include "sqlite.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weir/draft.h>

/* Places in the file's header, each of four bytes. */
enum { CHANGE_COUNTER = 24, PAGE_COUNT = 28, VALID_FOR = 92, WRITER_VERSION = 96, FIELD_SIZE = 4 };

struct weir__pages {
    const char *path;
    char *select; /* the table's rows */
    uint64_t root;
    weir__payload_format format;
    weir_draft *draft;
    uint64_t page_count; /* from finishing */
    weir__btree tree;
};

/* SQLite would apply an earlier file's journal to the new one. */
bool weir__pages_path_is_free(const char *path)
{
    static const char *const endings[] = {"", "-journal", "-wal"};
    char name[WEIR_PATH_SIZE + sizeof "-journal"];
    struct stat file;

    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        (void)snprintf(name, sizeof name, "%s%s", path, endings[i]);
        if (lstat(name, &file) == 0 || errno != ENOENT)
            return false;
    }
    return true;
}

bool weir__pages_has_stand_in(const weir_db_link *link)
{
    return ((const weir__sqlite *)link)->is_stand_in;
}

static weir_status fail(const weir__pages *self, const char *action, weir_error *error)
{
    return errno == ENOMEM
               ? weir_error_no_memory(error)
               : weir_error_set(error, WEIR_FAILED, "%s: cannot %s: %m", self->path, action);
}

static int add_column(void *arg, int count, char **values, char **names)
{
    enum { WIDTH, ROOT, SELECT, TYPE, REFUSAL };
    weir__pages *self = arg;
    weir__payload_format *format = &self->format;
    weir_db_column type = {0};

    (void)names;
    for (int i = 0; i < count; i++) {
        if (values[i] == NULL) /* The query gives no null, but SQLite does if memory runs out. */
            return SQLITE_NOMEM;
    }
    if (format->width == 0) {
        format->columns = calloc(strtoul(values[WIDTH], NULL, 10), sizeof *format->columns);
        self->root = strtoul(values[ROOT], NULL, 10);
        self->select = strdup(values[SELECT]);
    }
    if (format->columns == NULL || self->select == NULL)
        return SQLITE_NOMEM;
    weir__sqlite_classify(values[TYPE], &type);

    bool takes_null = values[REFUSAL][0] == '\0';
    char *refusal = takes_null ? NULL : strdup(values[REFUSAL]);
    format->columns[format->width++] = (weir__payload_column){type.type, refusal};
    return takes_null || refusal != NULL ? SQLITE_OK : SQLITE_NOMEM;
}

/* It finds no columns unless the table is one that pages can fill. */
static bool read_table(weir__pages *self, sqlite3 *stand_in)
{
    static const char query[] =
        "SELECT (SELECT count(*) FROM pragma_table_info(t.name)), t.rootpage,"
        " printf('SELECT * FROM \"%w\"', t.name), c.type,"
        " iif(c.\"notnull\", 'NOT NULL constraint failed: ' || t.name || '.' || c.name, '')"
        " FROM sqlite_schema t, pragma_table_info(t.name) c"
        " WHERE (SELECT count(*) FROM sqlite_schema) = 1 AND NOT EXISTS (SELECT 1"
        "  FROM sqlite_schema s, pragma_table_info(s.name) k WHERE k.pk OR k.dflt_value NOT NULL)"
        " ORDER BY c.cid";

    return weir__payload_format_open(&self->format) &&
           sqlite3_exec(stand_in, query, add_column, self, NULL) == SQLITE_OK;
}

/* SQLite lets only the owner write to a new file, whatever the umask allows. */
static bool open_draft(weir__pages *self)
{
    weir_place place;
    struct stat file;

    if (!weir_place_find(&place, self->path) || (self->draft = weir_draft_open(&place)) == NULL)
        return false;

    int descriptor = weir_draft_descriptor(self->draft);
    if (fstat(descriptor, &file) == 0 && (file.st_mode & (S_IWGRP | S_IWOTH)))
        (void)fchmod(descriptor, file.st_mode & ALLPERMS & ~(mode_t)(S_IWGRP | S_IWOTH));
    return true;
}

static weir_status copy_stand_in(weir__pages *self, sqlite3 *stand_in, weir_error *error)
{
    sqlite3_int64 size;
    char *image = (char *)sqlite3_serialize(stand_in, "main", &size, 0);

    if (image == NULL)
        return weir_error_no_memory(error);
    weir__put_number(image + CHANGE_COUNTER, 1, FIELD_SIZE);
    weir__put_number(image + VALID_FOR, 1, FIELD_SIZE);
    weir__put_number(image + WRITER_VERSION, (uint64_t)sqlite3_libversion_number(), FIELD_SIZE);
    self->tree.leaves.last_page = self->tree.before_run.last_page =
        (uint64_t)size / WEIR__PAGE_SIZE;

    weir_status status = weir_disk_write(self->tree.disk, 0, image, (size_t)size, error);
    sqlite3_free(image);
    return status;
}

static weir_status start_file(weir_context *context, weir__pages *self, sqlite3 *stand_in)
{
    weir_error *error = weir_context_error(context);

    if (!open_draft(self))
        return fail(self, "create", error);
    self->tree.name = self->path;

    weir_status status = weir_disk_open(context, weir_draft_descriptor(self->draft), self->path,
                                        weir__leaves_fill, &self->tree.disk);
    return status == WEIR_OK ? copy_stand_in(self, stand_in, error) : status;
}

weir_status weir__pages_open(weir_context *context, weir_db_link *link, const char *path,
                             weir__pages **pages)
{
    sqlite3 *stand_in = ((weir__sqlite *)link)->database;
    weir__pages *self = calloc(1, sizeof *self);
    weir_status status = WEIR_OK;

    *pages = NULL;
    if (self == NULL)
        return WEIR_NO_MEMORY;
    self->path = path;
    if (!read_table(self, stand_in))
        status = weir_context_stopped(context) ? WEIR_CANCELLED : WEIR_NO_MEMORY;
    else if (self->format.width > 0 && self->format.width <= WEIR__PAYLOAD_MOST_COLUMNS &&
             (status = start_file(context, self, stand_in)) == WEIR_OK)
        *pages = self;
    if (*pages == NULL)
        weir__pages_close(self);
    return status;
}

void weir__pages_start_group(weir_buffer *group, size_t most)
{
    size_t size = sizeof(weir__row_group) + most * sizeof(uint32_t);

    if (weir_buffer_reserve(group, size) == NULL)
        return;
    *(weir__row_group *)group->data = (weir__row_group){.room = (uint32_t)most};
    group->size = size;
}

const char *weir__pages_encode(const weir__pages *pages, const weir_value *row, weir_buffer *group)
{
    size_t before = group->size;
    const char *refusal = weir__payload_add(&pages->format, row, group);

    if (refusal == NULL && !group->failed) {
        weir__row_group *rows = (weir__row_group *)group->data;
        ((uint32_t *)(rows + 1))[rows->count++] = (uint32_t)(group->size - before);
    }
    return refusal;
}

weir_status weir__pages_add(weir__pages *pages, weir_buffer *group, weir_error *error)
{
    return weir__btree_add(&pages->tree, group, error);
}

/* The tree's root is the last page, so the file loses that page. */
static weir_status move_root(weir__pages *self, weir_error *error)
{
    int descriptor = weir_draft_descriptor(self->draft);
    char page[WEIR__PAGE_SIZE];

    errno = EIO; /* for a short read */
    if (pread(descriptor, page, sizeof page, (off_t)weir__page_offset(self->page_count)) !=
        sizeof page)
        return fail(self, "read", error);
    self->page_count -= self->page_count - 1 == WEIR__LOCK_PAGE ? 2 : 1;
    if (ftruncate(descriptor, (off_t)(self->page_count * WEIR__PAGE_SIZE)) != 0)
        return fail(self, "write", error);
    return weir_disk_write(self->tree.disk, weir__page_offset(self->root), page, sizeof page,
                           error);
}

weir_status weir__pages_finish(weir__pages *pages, weir_error *error)
{
    weir_status status = weir__btree_finish(&pages->tree, error);
    char count[FIELD_SIZE];

    pages->page_count = pages->tree.leaves.last_page;
    if (status == WEIR_OK && pages->tree.leaves.last_row > 0)
        status = move_root(pages, error);
    weir__put_number(count, pages->page_count, sizeof count);
    if (status == WEIR_OK)
        status = weir_disk_write(pages->tree.disk, PAGE_COUNT, count, sizeof count, error);
    if (status == WEIR_OK && !weir_draft_finish(pages->draft))
        return fail(pages, "write", error);
    return status;
}

weir_status weir__pages_keep(weir__pages *pages, weir_db_link *link, bool *is_taken,
                             weir_error *error)
{
    bool is_named;

    *is_taken = !weir__pages_path_is_free(pages->path);
    if (*is_taken)
        return WEIR_OK;
    if (weir_draft_keep(pages->draft, false, &is_named)) {
        ((weir__sqlite *)link)->is_superseded = true;
        return WEIR_OK;
    }
    *is_taken = errno == EEXIST;
    return *is_taken ? WEIR_OK : fail(pages, "create", error);
}

static weir_db_result read_rows(const weir__pages *self, weir__sqlite *draft, weir_db_link *link,
                                weir_db_result (*take)(void *arg, const weir_value *row), void *arg)
{
    const weir_db_driver *driver = &weir__sqlite_driver;
    weir_db_statement select = {.sql = self->select};
    weir_value *row = calloc(self->format.width, sizeof *row);
    weir_db_result read =
        row == NULL ? weir_db_no_memory(&draft->link) : driver->prepare(&draft->link, &select);
    weir_db_result taken = WEIR_DB_OK;

    for (bool end = false; read == WEIR_DB_OK && taken == WEIR_DB_OK && !end;) {
        read = driver->fetch(&draft->link, &select, row, &end);
        if (read == WEIR_DB_OK && !end)
            taken = take(arg, row);
    }
    if (read != WEIR_DB_OK)
        link->error = draft->link.error;
    driver->release(&draft->link, &select);
    free(row);
    return read == WEIR_DB_OK ? taken : read;
}

/* SQLite cannot open a file that has no name, but it can read one that is mapped. */
weir_db_result weir__pages_read(const weir__pages *pages, weir_db_link *link,
                                weir_db_result (*take)(void *arg, const weir_value *row), void *arg)
{
    size_t size = pages->page_count * WEIR__PAGE_SIZE;
    void *image = mmap(NULL, size, PROT_READ, MAP_SHARED, weir_draft_descriptor(pages->draft), 0);
    weir__sqlite draft = {0};

    if (image == MAP_FAILED)
        return weir_db_fail(link, WEIR_DB_FAILED, "cannot read the new rows back: %m");
    bool is_open =
        sqlite3_open(":memory:", &draft.database) == SQLITE_OK &&
        sqlite3_deserialize(draft.database, "main", image, (sqlite3_int64)size, (sqlite3_int64)size,
                            SQLITE_DESERIALIZE_READONLY) == SQLITE_OK;
    weir_db_result result =
        is_open ? read_rows(pages, &draft, link, take, arg) : weir_db_no_memory(link);
    sqlite3_close(draft.database);
    munmap(image, size);
    return result;
}

void weir__pages_close(weir__pages *pages)
{
    if (pages == NULL)
        return;
    weir_disk_close(pages->tree.disk);
    weir__btree_free(&pages->tree);
    weir_draft_close(pages->draft);
    weir__payload_format_free(&pages->format);
    free(pages->select);
    free(pages);
}
