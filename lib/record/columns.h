/* The catalog keeps one copy of each list of column names, so that records can share it and steps
 * can remember what they worked out about it. Any thread may call. */
#ifndef WEIR_RECORD_COLUMNS_H
#define WEIR_RECORD_COLUMNS_H

#include "arena.h"
#include "names.h"

typedef struct weir__catalog weir__catalog;

extern const weir_columns *const weir__no_columns;

weir__catalog *weir__catalog_create(void);
void weir__catalog_destroy(weir__catalog *catalog);

/** The catalog's copy of a list. NULL if memory ran out or, unless `lasting`, the list is new and
 *  the catalog is full: input must not be able to make it grow without end. */
const weir_columns *weir__catalog_list(weir__catalog *catalog, const weir_name *names, size_t count,
                                       bool lasting);

/** A list outside the catalog, with id 0, in weir__columns_size() bytes of the caller's. */
size_t weir__columns_size(const weir_name *names, size_t count);
const weir_columns *weir__columns_place(void *memory, const weir_name *names, size_t count);

/** A list outside the catalog with one more name. It shares what it can with `columns`, which must
 *  last as long as the arena, so that adding names one by one costs no more than listing them. */
const weir_columns *weir__columns_extend(const weir_columns *columns, const char *name,
                                         weir__arena *arena);

/** Whether the list has just these names, in this order. */
bool weir__columns_have(const weir_columns *columns, const weir_name *names, size_t count);

ptrdiff_t weir__columns_find_exactly(const weir_columns *columns, weir_name name);

/** A list remembers the last one that was made from it by adding a name. NULL if that was another.
 */
const weir_columns *weir__columns_recall_wider(const weir_columns *columns, const char *name);
void weir__columns_remember_wider(const weir_columns *columns, const weir_columns *wider);

#endif
