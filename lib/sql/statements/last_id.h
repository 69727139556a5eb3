/* What the sql target's LASTID markers stand for. */
#ifndef WEIR_SQL_LAST_ID_H
#define WEIR_SQL_LAST_ID_H

#include "sql/common/statement.h"

enum { WEIR__MAX_LAST_IDS = 64 }; /* so that a set of them is one word */

typedef struct weir__last_id {
    weir__table_name table;
    const char *column;
    weir_value value; /* null if no row is known */
    weir_buffer bytes;
} weir__last_id;

typedef struct weir__last_ids {
    weir__last_id items[WEIR__MAX_LAST_IDS];
    size_t count;
} weir__last_ids;

/** Copies the value. Returns false if memory ran out. */
bool weir__last_id_set(weir__last_id *id, const weir_value *value);
void weir__last_ids_clear(weir__last_ids *ids, uint64_t set);

/** The ids as a string for weir_progress, and back. Reading returns false if memory ran out. */
void weir__last_ids_write(const weir__last_ids *ids, weir_buffer *memory);
bool weir__last_ids_read(weir__last_ids *ids, const weir_buffer *memory);

void weir__last_ids_free(weir__last_ids *ids);

#endif
