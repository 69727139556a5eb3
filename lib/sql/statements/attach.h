/* The database file that an ATTACH statement names. */
#ifndef WEIR_SQL_ATTACH_H
#define WEIR_SQL_ATTACH_H

#include "template.h"

/** Puts it on the job's list of files, if the template, compiled from `node`, is such a statement
 *  and the file is named by a string or by code that needs no record. */
weir_status weir__sql_declare_attached(weir_context *context, const weir__sql_template *template,
                                       const weir_node *node, const weir_db_dialect *dialect,
                                       weir_pool *pool);

#endif
