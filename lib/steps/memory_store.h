/* A memory store: the records that a `memory` target keeps for the documents after it.
 *
 * Only that target changes a store, and only before it is `filled`. Later documents start after
 * that, so their workers read it without a lock. Its records last until another store of the same
 * name is filled, or the run ends. */
#ifndef WEIR_STEPS_MEMORY_STORE_H
#define WEIR_STEPS_MEMORY_STORE_H

#include "column_list.h"
#include "memory_table.h"

/** What the job does with the stores of one name. Every document is configured before any runs, so
 *  a store can leave out what nothing will use. */
typedef struct weir__store_uses {
    const char *name;
    bool is_read;        /* by a `memory` source */
    bool is_searched;    /* by a lookup */
    bool takes_all;      /* one of those uses every column */
    weir_schema columns; /* else, the columns or paths that they use */
    struct weir__store_uses *next;
} weir__store_uses;

/** The most tasks that build one store. */
enum { WEIR__MOST_PARTITIONS = 16 };

typedef struct weir__store {
    const char *name;
    weir_schema schema;
    weir__column_list key;
    /* For each column of the key, a type other than text that its values have, or WEIR_NULL. */
    uint8_t *key_types;

    /* If it keeps only some columns, its table has just their values, from weir_values_pack().
     * Otherwise this is NULL, and the table has packed records. */
    const weir_columns *kept;
    weir_spill *packer;       /* with which its records are packed */
    weir__memory_table table; /* if it is searched */
    /* If it is read: items that each hold a record. They are in input order, one part after
     * another, and any part may be empty. */
    weir__bytes records[WEIR__MOST_PARTITIONS];
    weir_spill *records_spill;
    bool filled;
    struct weir__store *older;
} weir__store;

/** Finds or adds the uses of that name, which the run owns. The name must last as long as it. */
weir_status weir__store_uses_of(weir_context *context, const char *name, weir__store_uses **uses);

/** Adds a column to those that are used. */
weir_status weir__store_uses_add(weir_context *context, weir__store_uses *uses, const char *column);

/** Adds an empty store to the run, which owns it. */
weir_status weir__store_create(weir_context *context, const char *name, weir__store **store);

/** Leaves a store empty, and ready for its records. */
weir_status weir__store_start(weir_context *context, weir__store *store);

/** Makes a store `filled`, in place of any other of its name, or else frees its records. */
void weir__store_close(weir_context *context, weir__store *store, bool keep);

/** The latest store of that name that is filled, else the latest that will be. If there is none it
 *  refuses the job, with the nearest name. */
weir_status weir__store_find(weir_context *context, const char *name, const weir__store **store);

/** Likewise, but it must be filled. */
weir_status weir__store_open(weir_context *context, const char *name, const weir__store **store);

#endif
