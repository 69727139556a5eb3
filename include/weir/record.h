/* Records, their columns, and the blocks of input that they live in.
 *
 * A source fills a block with records whose values point into the block's bytes. The block is
 * reused once its records, and all that were made from them, have been written, dropped or
 * rejected. So a record is good only during the call that was given it, and belongs to that call's
 * thread alone; whoever wants it for longer takes weir_record_keep(). */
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

/** A list of distinct column names, shared by records and never changed. Only weir makes one, for
 *  it carries an index that is not shown here: see weir_record_columns(). */
typedef struct weir_columns {
    const weir_name *names;
    size_t count;
    /* Equal lists have one id and one address, and last as long as the run, so results may be
     * cached by id. Input with ever new lists gets id 0: those last only as long as their block. */
    uint32_t id;
} weir_columns;

/** Only weir makes records. Their holder may change `values` in place. */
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

/** A column's name, with a memory of where it was last found. Set `name`, which must outlive it,
 *  and zero the rest. Threads may share one. */
typedef struct weir_column {
    const char *name;
    uint64_t last_found;
} weir_column;

/** The index of the column of that name, else of the only one that differs from it just by letter
 *  case and space against underscore, else -1. */
WEIR_API ptrdiff_t weir_columns_find(const weir_columns *columns, const char *name);

/** The record's value in a column found as by weir_columns_find(), or NULL if it has none. If no
 *  column has the name, it may be a path into an object, such as address.city. The value is then a
 *  copy that lasts as long as the record. */
WEIR_API weir_value *weir_record_get(const weir_record *record, weir_column *column);

/** Whether the record has the column itself, and not by a path. */
WEIR_API bool weir_record_has(const weir_record *record, weir_column *column);

/** Finds the value at a path, also in a kept record. A path through a null gives null. `scratch`
 *  and the result are as for weir_nested_next(). */
WEIR_API bool weir_record_find_path(const weir_record *record, const char *path, weir_value *value,
                                    weir_buffer *scratch);

/** If there is a member at that path, gives it a copy of the value, or with NULL removes it. */
WEIR_API weir_status weir_record_put_path(weir_record *record, const char *path,
                                          const weir_value *value);

/** If the name leads to a value only as a path, adds a column of that name with the value. With
 *  `removes`, the value leaves its object. */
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

/** Memory that lasts as long as the record's block, aligned to 8. NULL if there is none. */
WEIR_API void *weir_record_alloc(const weir_record *record, size_t size);

/** Moves the bytes that a value points to, if any, into the record's block. */
WEIR_API weir_status weir_record_adopt(const weir_record *record, weir_value *value);

/** The list of these names, which are copied and must be distinct. NULL if memory ran out. */
WEIR_API const weir_columns *weir_record_columns(const weir_record *record, const weir_name *names,
                                                 size_t count);

/** A copy in one allocation, good until the run ends; the caller frees it with free(). Any thread
 *  may read it, with weir_record_get() and weir_record_origin() too, but not change it. Only
 *  weir_record_find_path() follows a path in it. */
WEIR_API weir_record *weir_record_keep(const weir_record *record);

/** A stretch of one input. A source's `read` fills it, and its `decode` may finish it. */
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

/** Gives an empty block a buffer's bytes with no copy, and the buffer the block's memory. The
 *  buffer must have WEIR_BLOCK_PADDING to spare. `wanted` is what it was filled for. */
WEIR_API void weir_block_exchange(weir_block *block, weir_buffer *bytes, size_t wanted);

/** As weir_record_alloc() and weir_record_columns(). */
WEIR_API void *weir_block_alloc(weir_block *block, size_t size);
WEIR_API const weir_columns *weir_block_columns(weir_block *block, const weir_name *names,
                                                size_t count);

/** Adds a record, whose values the caller must all fill in unless it rejects or drops the record.
 *  `columns` may be NULL for none. `raw` is NULL or lies in the block's memory. NULL if memory ran
 *  out. */
WEIR_API weir_record *weir_block_add(weir_block *block, const weir_columns *columns, uint64_t line,
                                     const char *raw, size_t raw_size);

/** For a block whose records come from several files: gives the one that was added last a file of
 *  its own, as weir_origin has it. */
WEIR_API weir_status weir_record_set_file(weir_record *record, const char *file);

/** For a source that makes its records in `read`: whether this block has enough of them. */
WEIR_API bool weir_block_is_full(const weir_block *block);

#ifdef __cplusplus
}
#endif

#endif
