/*
 * Ready-made sources and targets.
 *
 * Each call returns a description for weir_run(). The caller may change its label, its sizes and
 * the hooks that are unset, but not `arg`. The struct that is passed in holds the state, so it
 * must last until the run ends, and serves one source or target.
 */
#ifndef WEIR_READY_H
#define WEIR_READY_H

#include <weir/run.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Calls `read` until it sets `*ended`. */
WEIR_API weir_source weir_callback_source(weir_read *read, void *arg);

/** Lends each item to `write_item`, in order. */
WEIR_API weir_target weir_callback_target(weir_write_item *write_item, void *arg);

typedef struct weir_array {
    const void *items;
    size_t count;
    size_t sent; /**< The pipeline has taken so many; after a failure the rest are the caller's. */
} weir_array;

/** Sends the items of an array, from `sent` on. */
WEIR_API weir_source weir_array_source(weir_array *array);

/** Start with zeros. The caller owns the items, and frees `items` with weir_buffer_free(). */
typedef struct weir_collection {
    weir_buffer items; /**< `items.data` is the array. */
    size_t count, batches;
    bool kept; /**< Whether the run kept the target's work. */
} weir_collection;

/** Takes every item, for a test to look at. It must be the last target. */
WEIR_API weir_target weir_collecting_target(weir_collection *collection);

/** The item of the sources and targets below: bytes from malloc(), with a NUL after them. */
typedef struct weir_bytes {
    char *data;
    size_t size;
} weir_bytes;

/** The `drop` for a pipeline of weir_bytes. */
WEIR_API void weir_bytes_drop(void *items, size_t count, void *args);

enum { WEIR_DEFAULT_READ_LIMIT = 256 * 1024 * 1024 };

/** Zero is every field's default. */
typedef struct weir_file {
    const char *path; /**< Default: standard input or output. */
    size_t limit; /**< The longest line or document to read. Default: WEIR_DEFAULT_READ_LIMIT. */
    void *state;  /**< The library's own. */
} weir_file;

/** Sends each line, without its LF or CR LF, as soon as it has come. */
WEIR_API weir_source weir_line_source(weir_file *file);

/** Sends the whole file as one item. */
WEIR_API weir_source weir_document_source(weir_file *file);

/**
 * The first writes each item and an LF; the second writes the items with nothing between them.
 * A regular file is replaced in one step when the run succeeds, and untouched when it fails.
 */
WEIR_API weir_target weir_line_target(weir_file *file);
WEIR_API weir_target weir_document_target(weir_file *file);

#ifdef __cplusplus
}
#endif
#endif
