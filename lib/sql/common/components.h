/* The sources and targets of this layer. Those for servers load their driver's module when they are
 * configured. */
#ifndef WEIR_SQL_COMPONENTS_H
#define WEIR_SQL_COMPONENTS_H

#include <weir/component.h>

extern const weir_source_type weir__sqlite_source, weir__postgres_source, weir__mariadb_source,
    weir__mysql_source;
extern const weir_target_type weir__sqlite_target, weir__postgres_target, weir__mariadb_target,
    weir__mysql_target;
extern const weir_target_type weir__sql_target;

/* The two ends of a copy of a whole database. */
extern const weir_source_type weir__database_source;
extern const weir_target_type weir__database_target;

#endif
