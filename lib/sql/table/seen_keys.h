/* For `missing: delete`: the input's keys in a temporary table, by which the rows that the input
 * lacks are found. */
#ifndef WEIR_SQL_SEEN_KEYS_H
#define WEIR_SQL_SEEN_KEYS_H

#include "inserter.h"
#include "sql/connection/catalog.h"

#include <weir/component.h>

typedef struct weir__seen_keys {
    weir__connection *connection; /* NULL until `begin` */
    const weir__table_name *table;
    const weir__column_set *key;
    char name[sizeof "weir_seen_0123456789abcdef"];
    weir__table_name temporary;
    weir__inserter inserter;
    weir_buffer values;
    bool lacks_one; /* a key did not fit its columns */
    uint64_t deleted;
} weir__seen_keys;

/** Makes the temporary table. It may be repeated. The arguments must outlive `seen`. */
weir_db_result weir__seen_keys_begin(weir__seen_keys *seen, weir__connection *connection,
                                     const weir__table_name *table, const weir__column_set *key);
/** `names` are what the job calls the key's columns. */
weir_db_result weir__seen_keys_add(weir__seen_keys *seen, weir_texts names, const weir_rows *rows);
/** Fails if that could change any other row. `asker` is the option that wants it. */
weir_db_result weir__seen_keys_delete_others(weir__seen_keys *seen, const char *asker);
void weir__seen_keys_free(weir__seen_keys *seen);

#endif
