#include "requests.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static size_t break_stream(FILE *stream)
{
    stream->_flags |= _IO_ERR_SEEN;
    return 0;
}

WRAP(void *, reallocarray, ENOMEM, NULL, (void *old, size_t count, size_t size), (old, count, size))
WRAP(char *, strdup, ENOMEM, NULL, (const char *text), (text))
WRAP(int, vasprintf, ENOMEM, -1, (char **text, const char *format, va_list list),
     (text, format, list))
WRAP(int, open, EIO, -1, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP(ssize_t, pread, EIO, -1, (int file, void *bytes, size_t size, off_t at),
     (file, bytes, size, at))
WRAP(int, link, EIO, -1, (const char *from, const char *to), (from, to))
WRAP(int, linkat, EIO, -1, (int in, const char *from, int into, const char *to, int flags),
     (in, from, into, to, flags))
WRAP(int, renameat2, EIO, -1, (int in, const char *from, int into, const char *to, unsigned flags),
     (in, from, into, to, flags))
WRAP(int, mkdir, EIO, -1, (const char *path, mode_t mode), (path, mode))
WRAP(int, syncfs, EIO, -1, (int file), (file))
WRAP(size_t, fread, EIO, break_stream(stream),
     (void *items, size_t size, size_t count, FILE *stream), (items, size, count, stream))
WRAP(size_t, fwrite, EIO, break_stream(stream),
     (const void *items, size_t size, size_t count, FILE *stream), (items, size, count, stream))
WRAP(int, fflush, EIO, EOF, (FILE * stream), (stream))

WRAPPER(int, asprintf, (char **text, const char *format, ...));
int wrap_asprintf(char **text, const char *format, ...)
{
    va_list list;

    va_start(list, format);
    int size = wrap_vasprintf(text, format, list);
    va_end(list);
    return size;
}

static sqlite3_mem_methods sqlite_memory;

static void *sqlite_allocate(int size)
{
    return faults_strike("malloc", ENOMEM) ? NULL : sqlite_memory.xMalloc(size);
}

static void *sqlite_resize(void *old, int size)
{
    return faults_strike("realloc", ENOMEM) ? NULL : sqlite_memory.xRealloc(old, size);
}

static ssize_t sqlite_write(int file, const void *bytes, size_t size, off_t at)
{
    return faults_strike("pwrite", EIO) ? -1 : pwrite(file, bytes, size, at);
}

void faults_include_sqlite(void)
{
    cr_assert(sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_memory) == SQLITE_OK);
    sqlite3_mem_methods methods = sqlite_memory;
    methods.xMalloc = sqlite_allocate;
    methods.xRealloc = sqlite_resize;
    cr_assert(sqlite3_config(SQLITE_CONFIG_MALLOC, &methods) == SQLITE_OK);

    /* A build of SQLite calls one name of each pair, and takes both. */
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    system->xSetSystemCall(system, "pread", (sqlite3_syscall_ptr)wrap_pread);
    system->xSetSystemCall(system, "pread64", (sqlite3_syscall_ptr)wrap_pread);
    system->xSetSystemCall(system, "pwrite", (sqlite3_syscall_ptr)sqlite_write);
    system->xSetSystemCall(system, "pwrite64", (sqlite3_syscall_ptr)sqlite_write);
}
