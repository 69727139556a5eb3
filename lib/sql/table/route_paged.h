/* The route into a SQLite file that does not exist yet, whose pages weir writes itself. */
#ifndef WEIR_SQL_ROUTE_PAGED_H
#define WEIR_SQL_ROUTE_PAGED_H

#include "sql/sqlite/pages.h"
#include "table.h"

/** Before connecting: whether the load could do without the file until its end. */
bool weir__table_may_draft(const weir_context *context, const weir__table_target *self);

/** Whether it has done so, and must therefore take this route. */
bool weir__table_has_stand_in(const weir__table_target *self);

/** Its `begin` sets `pages`, or else finds that the table must be filled in place after all. */
extern const weir__table_route weir__paged_route;

/* With `pages`, these are the target's calls. They need no committer entered. */
weir_status weir__paged_encode(weir_context *context, weir__table_target *self,
                               const weir_rows *rows);
weir_status weir__paged_write(weir_context *context, weir__table_target *self,
                              const weir_rows *rows);

#endif
