/* An open zip archive, and the members that a path means. One thread uses it at a time. */
#ifndef WEIR_FILES_ARCHIVE_H
#define WEIR_FILES_ARCHIVE_H

#include "location.h"
#include "raw_reader.h"

#include <weir/pool.h>

/** Opening one reads its whole directory, so the members that are being read share it. */
typedef struct weir__archive {
    size_t users;
    weir_location location;
    const weir_reader *reader;
    void *self;
} weir__archive;

/** Takes over `file`, also after a failure. The caller is the archive's first user. */
weir_status weir__archive_open(weir__raw_reader file, weir__archive **archive, weir_error *error);

/** Closes it after its last user. `archive` may be NULL. */
void weir__archive_release(weir__archive *archive);

typedef struct weir__member {
    const char *name;
    size_t index;
    uint64_t size;
} weir__member;

/** The files of an archive in the byte order of their names. Zero it first, and free its pool. */
typedef struct weir__members {
    weir_pool pool;
    weir__member *items;
    size_t count;
} weir__members;

/** Leaves out what macOS and Windows add unasked. */
weir_status weir__members_list(const weir__archive *archive, weir__members *list,
                               weir_error *error);

/** Whether the archive is itself a workbook, and no collection of files. */
bool weir__members_are_workbook(const weir__members *list);

/** Narrows the list to the members that a name or glob matches; or, if that is NULL, to the one
 *  that holds data. Returns WEIR_NOT_FOUND, with the members' names, if there is none. */
weir_status weir__members_choose(weir__members *list, const char *archive, const char *pattern,
                                 weir_error *error);

#endif
