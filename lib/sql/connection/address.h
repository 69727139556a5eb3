/* Which database a job means, and the driver for it. */
#ifndef WEIR_SQL_ADDRESS_H
#define WEIR_SQL_ADDRESS_H

#include <weir/database.h>

typedef struct weir__address {
    const weir_db_driver *driver;
    weir_db_address where;
} weir__address;

/** Reads a path, URL or DSN, which must outlive the address, and loads its driver. `driver` names
 *  the one that it must be for, or is NULL if `text` has to say. */
weir_status weir__address_read(weir_context *context, weir__address *address, const char *driver,
                               const char *text);

/** Refuses a database file, if several ranks would write to it. */
weir_status weir__address_check_writers(weir_context *context, const weir__address *address);

#endif
