/* A workbook is a zip archive of XML parts. This reads one part, as far at a time as is wanted. */
#ifndef WEIR_XLSX_PART_H
#define WEIR_XLSX_PART_H

#include <expat.h>
#include <weir/context.h>
#include <zip.h>

typedef struct xlsx_archive {
    const char *name;
    zip_t *zip;
    uint64_t size, max_expansion;
} xlsx_archive;

/** Set `name` and `max_expansion` first. The descriptor stays the caller's. */
weir_status xlsx_archive_open(weir_context *context, xlsx_archive *archive, int descriptor);
void xlsx_archive_close(xlsx_archive *archive);

/** The index of a part, or -1. */
zip_int64_t xlsx_archive_find(const xlsx_archive *archive, const char *path);

/** Each may be NULL. Elements are named without their prefix. */
typedef struct xlsx_handler {
    void (*start)(void *arg, const char *element, const char **attributes);
    void (*end)(void *arg, const char *element);
    void *arg;
} xlsx_handler;

/** It must not move while it is open. */
typedef struct xlsx_part {
    weir_buffer *text; /* where a handler wants the text that follows, or NULL */
    bool is_held;      /* set it after opening, if that text is kept until the workbook is closed */
    bool ended;

    const xlsx_archive *archive;
    char *path;
    xlsx_handler handler;
    zip_file_t *file;
    XML_Parser parser;
    weir_context *context;
    weir_status status;
    uint64_t size, stored, fed, depth;
    uint64_t worth; /* the bytes that its values account for */
    bool paused, all_fed;
} xlsx_part;

/** Refuses a part that is missing. xlsx_part_close() follows in any case. */
weir_status xlsx_part_open(weir_context *context, xlsx_part *part, const xlsx_archive *archive,
                           const char *path, xlsx_handler handler);

/** Calls the handler until it pauses or the part ends. Refuses a zip bomb. */
weir_status xlsx_part_read(weir_context *context, xlsx_part *part);

/** Leaves all zeros. */
void xlsx_part_close(xlsx_part *part);

/** All three in one, for a handler that never pauses. */
weir_status xlsx_part_read_whole(weir_context *context, const xlsx_archive *archive,
                                 const char *path, xlsx_handler handler);

/** For a handler. */
void xlsx_part_pause(xlsx_part *part);
void xlsx_part_refuse(xlsx_part *part, const char *cause);

/** The attribute of that name, with any prefix, or "". */
const char *xlsx_attribute(const char **attributes, const char *name);

#endif
