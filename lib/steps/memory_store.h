/* A memory store: the records that a `memory` target keeps for the documents after it.
 *
 * Only that target changes a store, and only before it is `filled`. Later documents start after
 * that, so their workers read it without a lock. It lasts as long as the run. */
#ifndef WEIR_STEPS_MEMORY_STORE_H
#define WEIR_STEPS_MEMORY_STORE_H

#include "column_list.h"
#include "key_table.h"

typedef struct weir__kept {
    weir_record *record;
    struct weir__kept *next;     /* in input order */
    struct weir__kept *same_key; /* the next with its key */
} weir__kept;

/** The payload of a store's table. */
typedef struct weir__matches {
    weir__kept *first, *last;
} weir__matches;

typedef struct weir__store {
    const char *name;
    weir_schema schema;
    weir__column_list key;
    weir_value_type
        *key_types; /* for each, a type other than text that its values have, or WEIR_NULL */
    weir__key_table table;
    weir__kept *first, *last;
    bool filled;
    struct weir__store *older;
} weir__store;

/** Adds an empty store to the run, which owns it. */
weir_status weir__store_create(weir_context *context, const char *name, weir__store **store);

/** The latest store of that name that is filled, else the latest that will be. If there is none it
 *  refuses the job, with the nearest name. */
weir_status weir__store_find(weir_context *context, const char *name, const weir__store **store);

/** Likewise, but it must be filled. */
weir_status weir__store_open(weir_context *context, const char *name, const weir__store **store);

#endif
