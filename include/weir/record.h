/* Records, their columns, and the blocks of input that they live in.
 *
 * A source fills a block with records whose values point into the block's bytes. The block is
 * reused once its records, and all that were made from them, have been written, dropped or
 * rejected. So a record is valid only during the call that was given it, and only on that call's
 * thread. To hold it for longer, use weir_record_keep(). */
#ifndef WEIR_RECORD_H
#define WEIR_RECORD_H

#include <weir/value.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_name {
    const char *text; /* with a NUL after it, in columns; it need not have one when passed in */
    size_t size;
} weir_name;

/** A list of distinct column names, which records share and which never changes. It has a hidden
 *  index, so do not build one yourself: call weir_record_columns(). */
typedef struct weir_columns {
    const weir_name *names;
    size_t count;
    /* Equal lists have the same id and address, and last as long as the run, so you may cache
     * results by id. If the input keeps bringing new lists, they get id 0, and each of those lasts
     * only as long as its block. */
    uint32_t id;
} weir_columns;

/** Only weir makes records. A call that is given one may change `values` in place. */
typedef struct weir_record {
    const weir_columns *columns;
    weir_value *values; /* one for each column */
} weir_record;

/** Where a record, or the one that it was made from, was read. */
typedef struct weir_origin {
    const char *file; /* lasts as long as the run */
    uint64_t line;    /* on which it starts, from 1; 0 if it has none */
    uint64_t number;  /* its place among all records read, from 1; not known during `decode` */
    const char *raw;  /* the text that it was read from, or NULL; lasts as long as the record */
    size_t raw_size;
} weir_origin;

WEIR_API weir_origin weir_record_origin(const weir_record *record);

/** A column's name, with a cache of where it was last found. Set `name`, which must outlive the
 *  struct, and zero the rest. Threads may share one. */
typedef struct weir_column {
    const char *name;
    uint64_t last_found;
} weir_column;

/** The index of the column with that name, or -1. If no name matches exactly, it ignores letter
 *  case and treats a space as an underscore, provided that only one column then matches. */
WEIR_API ptrdiff_t weir_columns_find(const weir_columns *columns, const char *name);

/** The record's value in a column found as by weir_columns_find(), or NULL if it has none. If no
 *  column has the name, it may be a path into an object, such as address.city. The value is then a
 *  copy that lasts as long as the record. */
WEIR_API weir_value *weir_record_get(const weir_record *record, weir_column *column);

/** Whether the record has a column of that name. A path into an object does not count. */
WEIR_API bool weir_record_has(const weir_record *record, weir_column *column);

/** Finds the value at a path. It works on a kept record too. A path through a null gives null.
 *  `scratch` and the result are as for weir_nested_next(). */
WEIR_API bool weir_record_find_path(const weir_record *record, const char *path, weir_value *value,
                                    weir_buffer *scratch);

/** Replaces the member at that path with a copy of the value, or removes it if `value` is NULL. It
 *  does nothing if there is no such member. */
WEIR_API weir_status weir_record_put_path(weir_record *record, const char *path,
                                          const weir_value *value);

/** If the name is not a column but is a path to a value, adds a column of that name with the value.
 *  With `removes`, it also takes the value out of its object. */
WEIR_API weir_status weir_record_lift_path(weir_record *record, weir_column *column, bool removes);

/** Replaces a column's value, or adds the column at the end. The value's bytes are not copied: they
 * must be the record's own, come from weir_record_alloc(), or last as long as the run. */
WEIR_API weir_status weir_record_set(weir_record *record, weir_column *column, weir_value value);

/** Likewise, but copies the value's bytes first. */
WEIR_API weir_status weir_record_set_copy(weir_record *record, weir_column *column,
                                          weir_value value);

/** Gives the record other columns. Column i takes the old value at from[i], or null where that is
 *  negative or `from` is NULL. */
WEIR_API weir_status weir_record_reshape(weir_record *record, const weir_columns *columns,
                                         const ptrdiff_t *from);

/** Likewise, and faster, for records that all have the same columns. */
WEIR_API weir_status weir_records_reshape(weir_record *const *records, size_t count,
                                          const weir_columns *columns, const ptrdiff_t *from);

/** Allocates memory that lasts as long as the record's block, aligned to 8. Returns NULL if memory
 *  ran out. */
WEIR_API void *weir_record_alloc(const weir_record *record, size_t size);

/** Moves the bytes that a value points to, if any, into the record's block. */
WEIR_API weir_status weir_record_adopt(const weir_record *record, weir_value *value);

/** The list of columns with these names, which are copied and must be distinct. Returns NULL if
 *  memory ran out. */
WEIR_API const weir_columns *weir_record_columns(const weir_record *record, const weir_name *names,
                                                 size_t count);

/** Copies a record into one allocation, which is valid until the run ends and which the caller
 *  frees with free(). Any thread may read the copy, but none may change it. weir_record_get() and
 *  weir_record_origin() work on it, but to follow a path you must use weir_record_find_path(). */
WEIR_API weir_record *weir_record_keep(const weir_record *record);

/** A piece of one input. A source's `read` fills it, and its `decode` may then turn the bytes into
 *  records. */
typedef struct weir_block {
    char *data;        /* see weir_block_reserve() */
    size_t size;       /* bytes of `data` in use */
    size_t wanted;     /* about how many bytes of input this block should take; read-only */
    const char *file;  /* for origins; from weir_context_text() unless it is a constant */
    uint64_t line;     /* no record of this block starts on an earlier line */
    uint64_t consumed; /* bytes of the files as stored that this block stands for, for progress */
    void *note;        /* from `read` to `decode`, perhaps from weir_block_alloc() */
} weir_block;

enum { WEIR_BLOCK_PADDING = 128 };

/** Makes `data` hold at least `capacity` bytes, and WEIR_BLOCK_PADDING more that may be read and
 *  written. It keeps the first `size` bytes but may move them, so call it before adding records. */
WEIR_API weir_status weir_block_reserve(weir_block *block, size_t capacity);

/** Swaps the memory of an empty block with that of a buffer, so that the block gets the buffer's
 *  bytes without a copy. The buffer must have WEIR_BLOCK_PADDING bytes to spare. `wanted` is the
 *  block's `wanted` for which the buffer was filled. */
WEIR_API void weir_block_exchange(weir_block *block, weir_buffer *bytes, size_t wanted);

/** As weir_record_alloc() and weir_record_columns(). */
WEIR_API void *weir_block_alloc(weir_block *block, size_t size);
WEIR_API const weir_columns *weir_block_columns(weir_block *block, const weir_name *names,
                                                size_t count);

/** Adds a record to the block, or returns NULL if memory ran out. The caller must fill in all its
 *  values, unless it rejects or drops the record. `columns` may be NULL for none. `raw` is NULL or
 *  lies in the block's memory. */
WEIR_API weir_record *weir_block_add(weir_block *block, const weir_columns *columns, uint64_t line,
                                     const char *raw, size_t raw_size);

/** Sets the file in a record's origin, for a block whose records come from several files. Call it
 *  on the record that was added last. `file` must last as long as the run. */
WEIR_API weir_status weir_record_set_file(weir_record *record, const char *file);

/** For a source that makes its records in `read`: whether this block has enough of them. */
WEIR_API bool weir_block_is_full(const weir_block *block);

#ifdef __cplusplus
}
#endif

#endif
