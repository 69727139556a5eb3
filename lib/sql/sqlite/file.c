/* Opening and closing a SQLite file, and what is done to it behind SQLite's back. */
#include "format.h"
#include "pages.h"
#include "sqlite.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    BUSY_NAP_MS = 2,
    WRITER_NAPS = 50, /* then it counts as a retry, which waits for longer */
    READER_NAPS = 30000,
    STEPS_BETWEEN_CANCEL_CHECKS = 100000,
};

typedef struct advisory_lock {
    uint64_t key;
    int folder;
} advisory_lock;

static int wait_while_busy(void *arg, int naps)
{
    const weir__sqlite *self = arg;
    uint64_t waited = (uint64_t)naps * BUSY_NAP_MS;

    weir_db_waiting(&self->link, waited, waited + BUSY_NAP_MS);
    return naps < (self->read_only ? READER_NAPS : WRITER_NAPS) &&
           weir_context_sleep(self->link.context, BUSY_NAP_MS / 1e3);
}

static int is_stopped(void *link)
{
    return weir_db_stopped(link);
}

static const char *path_of(const weir__sqlite *self)
{
    return sqlite3_db_filename(self->database, "main");
}

static int configure(weir__sqlite *self, const weir_db_address *address)
{
    sqlite3 *database = self->database;

    self->read_only = address->read_only;
    sqlite3_busy_handler(database, wait_while_busy, self);
    sqlite3_progress_handler(database, STEPS_BETWEEN_CANCEL_CHECKS, is_stopped, self);
    int code = sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 1, NULL); /* see quotes.c */
    if (code == SQLITE_OK)
        code = sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_FKEY, 1, NULL);
    if (code == SQLITE_OK)
        code = weir__sqlite_add_column_function(database);
    if (code == SQLITE_OK && address->read_only)
        code = sqlite3_exec(database, "PRAGMA query_only = ON", NULL, NULL, NULL);
    _Static_assert(WEIR__PAGE_SIZE == 4096, "the stand-in's pages become the file's first");
    if (code == SQLITE_OK && self->is_stand_in)
        code = sqlite3_exec(database, "PRAGMA page_size = 4096; PRAGMA auto_vacuum = NONE", NULL,
                            NULL, NULL);
    if (code == SQLITE_OK && address->bulk && self->made_file) {
        code = sqlite3_exec(database, "PRAGMA page_size = 65536", NULL, NULL, NULL);
        /* Stopping the syncer drops every lock that the process has on the file, so it is only
         * started on a file that nobody else can be using yet. */
        self->syncer = weir__syncer_start(path_of(self));
    }
    return code;
}

static bool is_empty(const char *path)
{
    struct stat file;

    return stat(path, &file) == 0 && file.st_size == 0;
}

/* Where the file could not be made, SQLite is left to say so. */
static bool can_stand_in(const weir_db_address *address)
{
    const char *path = address->place;
    char folder[PATH_MAX];

    if (!address->may_draft || path[0] == '\0' || strcmp(path, ":memory:") == 0 ||
        strncmp(path, "file:", strlen("file:")) == 0 || path[strlen(path) - 1] == '/')
        return false;
    snprintf(folder, sizeof folder, "%s", path);
    return weir__pages_path_is_free(path) && access(dirname(folder), W_OK | X_OK) == 0;
}

weir_db_result weir__sqlite_connect(weir_db_link *link, const weir_db_address *address)
{
    weir__sqlite *self = (weir__sqlite *)link;
    bool missing = access(address->place, F_OK) != 0;
    /* A reader too must be able to write, to undo what a killed writer left. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;

    self->is_stand_in = can_stand_in(address);
    int code = sqlite3_open_v2(self->is_stand_in ? ":memory:" : address->place, &self->database,
                               address->read_only ? flags : flags | SQLITE_OPEN_CREATE, NULL);
    if (code == SQLITE_OK) {
        self->is_open = true;
        self->made_file = missing && path_of(self)[0] != '\0';
        code = configure(self, address);
    } else if (missing && is_empty(address->place)) {
        unlink(address->place);
    }
    if (code == SQLITE_OK && !address->read_only && sqlite3_db_readonly(self->database, "main"))
        return weir_db_fail(link, WEIR_DB_FAILED, "the file is read-only");
    return code == SQLITE_OK ? WEIR_DB_OK : weir__sqlite_fail(self, code);
}

/* After a failed write, SQLite leaves the rollback to whoever reads the file next. */
static void roll_back(weir__sqlite *self)
{
    sqlite3_busy_handler(self->database, NULL, NULL);
    sqlite3_progress_handler(self->database, 0, NULL, NULL);
    if (!sqlite3_get_autocommit(self->database))
        sqlite3_exec(self->database, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_exec(self->database, "PRAGMA schema_version", NULL, NULL, NULL);
}

/* The lock keeps out another process that has just begun to fill the same new file. */
static void remove_if_empty(weir__sqlite *self)
{
    if (!is_empty(path_of(self)))
        return;
    int code = sqlite3_exec(self->database, "BEGIN EXCLUSIVE", NULL, NULL, NULL);
    if (code != SQLITE_BUSY && is_empty(path_of(self)))
        unlink(path_of(self));
}

void weir__sqlite_disconnect(weir_db_link *link)
{
    weir__sqlite *self = (weir__sqlite *)link;
    const advisory_lock *locks = (const advisory_lock *)self->advisory_locks.data;

    if (self->is_open)
        roll_back(self);
    if (self->made_file)
        remove_if_empty(self);
    sqlite3_close(self->database);
    weir__syncer_stop(self->syncer);
    for (size_t i = 0; i < self->advisory_locks.size / sizeof *locks; i++)
        close(locks[i].folder);
    weir_buffer_free(&self->advisory_locks);
}

static int read_cache_size(void *is_default, int count, char **values, char **names)
{
    (void)count, (void)names;
    *(bool *)is_default = values[0] != NULL && strcmp(values[0], "-2000") == 0;
    return 0;
}

/* Indexes are written all over, and the default of 2 MB is only 31 large pages. A job's own PRAGMA
 * stands. Rows that are only appended to a new file go faster through the small cache. */
static void widen_cache(sqlite3 *database)
{
    bool is_default = false;

    sqlite3_exec(database, "PRAGMA cache_size", read_cache_size, &is_default, NULL);
    if (is_default)
        sqlite3_exec(database, "PRAGMA cache_size = -32768", NULL, NULL, NULL);
}

weir_db_result weir__sqlite_after_begin(weir__sqlite *self, weir_db_result result)
{
    int moved = 0;

    /* Another run that made the file, and failed, may have removed it while it was empty. */
    sqlite3_file_control(self->database, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved) {
        self->made_file = false;
        return weir_db_fail(&self->link, WEIR_DB_LOST, "the file was removed or replaced");
    }
    if (result == WEIR_DB_OK && !self->has_begun && self->syncer == NULL)
        widen_cache(self->database);
    self->has_begun |= result == WEIR_DB_OK;
    return result;
}

/* An advisory lock is a lock on one byte of the file's folder, which leaves nothing behind and
 * cannot disturb SQLite's locks. A folder takes only shared locks, so each link takes one and then
 * looks for others: two that meet both step back, and never both go on. */
weir_db_result weir__sqlite_advisory_lock(weir_db_link *link, uint64_t key, bool *taken)
{
    weir__sqlite *self = (weir__sqlite *)link;
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s", path_of(self));
    off_t byte = (off_t)(XXH3_64bits_withSeed(path, strlen(path), key) >> 2);
    struct flock mine = {.l_type = F_RDLCK, .l_start = byte, .l_len = 1};
    struct flock other = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    advisory_lock made = {key, open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    weir_db_result result = WEIR_DB_OK;

    *taken = false;
    if (made.folder < 0 || fcntl(made.folder, F_OFD_SETLK, &mine) != 0 ||
        fcntl(made.folder, F_OFD_GETLK, &other) != 0) {
        result = weir_db_fail(link, WEIR_DB_FAILED, "cannot lock the file's folder: %m");
    } else if (other.l_type == F_UNLCK) {
        weir_buffer_append(&self->advisory_locks, &made, sizeof made);
        *taken = !self->advisory_locks.failed;
        result = *taken ? WEIR_DB_OK : weir_db_no_memory(link);
    }
    if (!*taken && made.folder >= 0)
        close(made.folder);
    return result;
}

weir_db_result weir__sqlite_advisory_unlock(weir_db_link *link, uint64_t key)
{
    weir__sqlite *self = (weir__sqlite *)link;
    advisory_lock *locks = (advisory_lock *)self->advisory_locks.data;
    size_t count = self->advisory_locks.size / sizeof *locks;

    for (size_t i = 0; i < count; i++) {
        if (locks[i].key == key) {
            close(locks[i].folder);
            locks[i] = locks[count - 1];
            self->advisory_locks.size -= sizeof *locks;
            break;
        }
    }
    return WEIR_DB_OK;
}
