/* Updating rows by their key, in order. An update sets the columns that its row has, and is left
 * out where it would change nothing. */
#ifndef WEIR_SQL_UPDATER_H
#define WEIR_SQL_UPDATER_H

#include "inserter.h"

/** It must stay where it was made. */
typedef struct weir__updater {
    const weir__destination *to;
    const weir__ordinals *key;
    weir__shapes keeping_key, setting_key;
    weir_buffer tallies, merged, merged_rows;
} weir__updater;

typedef struct weir__updates {
    const weir_value *const *rows;
    const size_t *key_numbers; /* for each row: rows with equal keys have equal numbers */
    size_t count;
    size_t key_limit; /* all the numbers are below it */
    bool sets_key;    /* the table may spell a key otherwise than its row does */
} weir__updates;

bool weir__is_key(const weir__ordinals *key, size_t ordinal);
/** Whether a collation may take a and A for one key. The row then gets the record's spelling. */
bool weir__is_collated(const weir_db_column *column);
/** Whether values that the column takes for equal can differ, as a and A or 1.1 and 1.10 do. */
bool weir__has_spellings(const weir_db_column *column);

/** The arguments must outlive it. */
void weir__updater_make(weir__updater *updater, const weir__destination *to,
                        const weir__ordinals *key);
/** Waits, and adds the number of updates that changed a row to `*updated`. */
weir_db_result weir__updater_run(weir__updater *updater, weir__connection *connection,
                                 weir__updates updates, uint64_t *updated);
void weir__updater_free(weir__updater *updater);

/** Appends a WHERE clause with a parameter for each column of the key. */
void weir__add_key_test(weir__statement *statement, const weir__column_set *columns,
                        const weir__ordinals *key);

#endif
