/* The inside of <weir/spill.h>. */
#ifndef WEIR_RECORD_SPILL_H
#define WEIR_RECORD_SPILL_H

#include <pthread.h>
#include <stdatomic.h>
#include <weir/spill.h>

/** What all spills of a run hold together. All zeros is nothing. */
typedef struct weir__budget {
    atomic_size_t held;
} weir__budget;

typedef struct weir__extent {
    uint64_t offset, size;
} weir__extent;

enum { WEIR__WAITING_EXTENTS = 32 };

struct weir_spill {
    weir__budget *budget;
    size_t limit; /* of the budget, as this spill's document sets it */
    atomic_size_t held;

    pthread_mutex_t lock;                          /* for opening the file, and for the next two */
    weir__extent discarded[WEIR__WAITING_EXTENTS]; /* and not yet freed, the oldest first */
    size_t discarded_count;
    atomic_int file; /* -1 until the first write */
    _Atomic uint64_t file_size;

    bool keeps_raw;
    /* The first list of columns and file name that were packed. See pack.c. */
    atomic_uintptr_t first_columns, first_file;
};

/** As weir_spill_create(). The budget must outlive the spill. NULL if memory ran out. */
weir_spill *weir__spill_create(weir__budget *budget, const weir_settings *settings);

/** Frees the whole pages in a part of the memory from weir_spill_map(), and returns their size. */
size_t weir__spill_unmap_part(char *part, size_t size);

struct weir__block;

/** Packs a block whose records have all ended. The caller checks out->failed. */
void weir__block_pack(weir_spill *spill, const struct weir__block *block, weir_buffer *out);

/** Adds the records to an empty block whose data is those bytes. */
weir_status weir__block_unpack(const weir_spill *spill, struct weir__block *block);

#endif
