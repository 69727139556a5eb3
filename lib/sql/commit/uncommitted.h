/* The rows of an open transaction, kept in case it must be replayed. */
#ifndef WEIR_SQL_UNCOMMITTED_H
#define WEIR_SQL_UNCOMMITTED_H

#include "resume.h"

#include <weir/record.h>

typedef struct weir__uncommitted_row {
    weir_record *record;
    const weir_value *values;
    weir__position at;
    uint64_t turn; /* its place among the rows of all targets in the transaction */
    char *refusal; /* why it was rejected, or NULL; the list frees it */
    uint64_t spoiled;
    bool is_copy;
} weir__uncommitted_row;

/** All zeros is an empty list. */
typedef struct weir__uncommitted {
    weir__uncommitted_row *rows; /* oldest first; they move when one is added */
    size_t count;
    size_t copied_size; /* in bytes, roughly */
    weir_buffer storage;
} weir__uncommitted;

/** These two return false if memory ran out. A row lies in its block until it is copied. */
bool weir__uncommitted_add(weir__uncommitted *list, weir__uncommitted_row row);
bool weir__uncommitted_copy(weir__uncommitted *list, size_t width);

/** Lets go of the first `count`. */
void weir__uncommitted_release(weir__uncommitted *list, size_t count);
void weir__uncommitted_free(weir__uncommitted *list);

#endif
