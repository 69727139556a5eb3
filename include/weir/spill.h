/* The spill store: the run's memory budget, a temporary file for what does not fit in it, and
 * records as bytes. <weir/sorter.h> builds on it.
 *
 * A component that holds data makes one weir_spill. It asks the spill before it holds more memory,
 * and writes some of its data to the spill's file when the answer is no. The file has no name, so
 * it is gone when the spill is destroyed or the process ends in any way.
 *
 * Any number of threads may use a spill at once, except to destroy it. */
#ifndef WEIR_SPILL_H
#define WEIR_SPILL_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_spill weir_spill;

/** Makes a spill that holds nothing. It opens no file until something is written. The caller
 *  destroys it, at the latest when the run ends. */
WEIR_API weir_status weir_spill_create(weir_context *context, weir_spill **spill);

/** Closes the file, and gives back all memory that is still reserved. `spill` may be NULL. */
WEIR_API void weir_spill_destroy(weir_spill *spill);

/* The budget. All spills of a run share `max_memory`. These calls only count, and allocate nothing.
 * Each touches a shared counter, so reserve for many records at a time. */

/** The most that this spill may hold now, including what it holds. That is three quarters of what
 *  the others leave, so that there is always room for the next step. */
WEIR_API size_t weir_spill_allowance(const weir_spill *spill);

/** Counts `size` more bytes as held, or returns false if they would pass the allowance. */
WEIR_API bool weir_spill_reserve(weir_spill *spill, size_t size);

/** Counts them in any case, for the little that work cannot go on without. */
WEIR_API void weir_spill_charge(weir_spill *spill, size_t size);

/** Gives back bytes that were reserved or charged. */
WEIR_API void weir_spill_release(weir_spill *spill, size_t size);

/** Zeroed memory for a large array, or NULL. Unlike malloc(), freeing it always shrinks the
 *  process. It is not counted. */
WEIR_API void *weir_spill_map(size_t size);
WEIR_API void weir_spill_unmap(void *memory, size_t size);

/** Makes such memory, or NULL, larger, mostly without a copy. The new part is zeroed. If this
 *  returns NULL, the old memory is as it was. */
WEIR_API void *weir_spill_remap(void *memory, size_t size, size_t larger);

/** For speed alone, before a part of such memory is first written: asking for many pages at once
 *  costs less than a fault for each. */
WEIR_API void weir_spill_populate(void *part, size_t size);

/* The temporary file. A failure, such as a full disk, leaves a message that names the folder. */

/** Sets aside `size` bytes of the file, and returns their offset. They take no disk space yet. */
WEIR_API uint64_t weir_spill_extend(weir_spill *spill, uint64_t size);

/** Writes into space that was set aside. */
WEIR_API weir_status weir_spill_write(weir_spill *spill, uint64_t offset, const void *bytes,
                                      size_t size, weir_error *error);

/** Reads exactly `size` bytes that were written. */
WEIR_API weir_status weir_spill_read(weir_spill *spill, uint64_t offset, void *into, size_t size,
                                     weir_error *error);

/** Frees the disk space of bytes that will not be read again, now or after a few more calls. */
WEIR_API void weir_spill_discard(weir_spill *spill, uint64_t offset, uint64_t size);

/* Values and records as bytes, with every type, flag and spelling unchanged. The calls that pack
 * append to `out`, and the caller checks out->failed. What is unpacked points into the bytes. */

WEIR_API void weir_values_pack(const weir_value *values, size_t count, weir_buffer *out);

/** Returns the end of the `count` values. */
WEIR_API const char *weir_values_unpack(const char *bytes, weir_value *values, size_t count);

/** Packs a record's columns, values, file and line. In a job with `rejects` it also packs the text
 *  that the record was read from. Only the same spill can unpack the bytes. */
WEIR_API void weir_spill_pack(weir_spill *spill, const weir_record *record, weir_buffer *out);

/** Packs other columns and values with a record's file and line. */
WEIR_API void weir_spill_pack_as(weir_spill *spill, const weir_record *record,
                                 const weir_columns *columns, const weir_value *values,
                                 weir_buffer *out);

/** Adds a packed record to a block. The bytes must last as long as the block, as its `data` does.
 *  NULL if memory ran out. */
WEIR_API weir_record *weir_spill_unpack(const weir_spill *spill, const char *bytes,
                                        weir_block *block);

/** Unpacks a record into `room`, in place of the last one there. It may be used as a copy from
 *  weir_record_keep() may, but is not freed by itself. NULL if memory ran out. */
WEIR_API weir_record *weir_spill_view(const weir_spill *spill, const char *bytes,
                                      weir_buffer *room);

#ifdef __cplusplus
}
#endif

#endif
