/* A run: entries in order, in memory or in the spill's file. Once it is written, any number of
 * threads may read it, and give up the space of the parts that they have finished with.
 *
 * A run has an index, whose marks divide it into stretches of a few kilobytes. No key before a mark
 * comes after the mark's key, and no key after it comes before. So a merge can be planned from the
 * indexes alone, which are about a hundredth of the size. */
#ifndef WEIR_SORTER_RUN_H
#define WEIR_SORTER_RUN_H

#include "batch.h"

#include "record/spill/spill.h"

/** Every entry of a stretch starts within this many bytes of the stretch's start. */
enum { WEIR__STRETCH_SIZE = 4 << 10 };

/** A place between two entries of a run: the bytes and the entries before it. A mark is an entry
 *  with a place as its data. The first is at the run's start, and the last at its end. */
typedef struct weir__run_place {
    uint64_t offset, count;
} weir__run_place;

typedef struct weir__run {
    char *memory;    /* NULL if it is in the file */
    uint64_t offset; /* in the file */
    uint64_t size;
    size_t largest; /* entry */
    /* The index is where the run is. In the file it is a chain of pages, each of which ends with
     * the extent of the next. */
    weir_buffer marks;
    weir__extent first_page;
    atomic_size_t held; /* of the budget */
} weir__run;

/** Writes a run whose `size` and `largest` are set. Set the first two fields and zero the rest. */
typedef struct weir__run_writer {
    weir__run *run;
    weir_spill *spill;
    weir__run_place end;
    uint64_t next_mark; /* the least offset for one */
    uint64_t link;      /* where in the file the next page's extent belongs, or 0 */
    weir_buffer last_key;
} weir__run_writer;

/** Adds at least one entry. For a run in memory, they must be in their place already. */
weir_status weir__run_append(weir__run_writer *writer, weir_entries entries, weir_error *error);

/** Completes the run if `status` is WEIR_OK, and frees the writer in any case. */
weir_status weir__run_end(weir__run_writer *writer, weir_status status, weir_error *error);

/** Makes a run of the entries that `refs` lists, at least one. With `in_memory`, it is in memory if
 *  the budget allows. Free it also if this fails. */
weir_status weir__run_write(weir__run *run, weir_spill *spill, const weir__entry_batch *batch,
                            const weir__entry_ref *refs, size_t count, bool in_memory,
                            weir_error *error);

/** One thread's place in an index. All zeros is before the first mark. Its owner frees `page`. */
typedef struct weir__mark_reader {
    weir_name key; /* of the mark in hand; its text is NULL after the last */
    weir__run_place place;
    weir_entries rest;
    weir_buffer page;
    weir__extent next_page;
} weir__mark_reader;

weir_status weir__run_next_mark(const weir__run *run, weir_spill *spill, weir__mark_reader *reader,
                                weir_error *error);

/** Gives up the space of a part that no thread will read again. */
void weir__run_discard(weir__run *run, weir_spill *spill, weir__extent part);

/** Frees its memory, and leaves an empty run. */
void weir__run_free(weir__run *run, weir_spill *spill);

#endif
