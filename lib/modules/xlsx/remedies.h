/* The advice for a sheet that cannot be read as its options stand. */
#ifndef WEIR_XLSX_REMEDIES_H
#define WEIR_XLSX_REMEDIES_H

#include "table.h"

/** Fails with the doubt in the table's finding, which is of the sample `top`, and with advice. */
weir_status xlsx_refuse_doubt(weir_context *context, xlsx_table *table,
                              const xlsx_table_options *options, const weir_table_sample *top);

/** Adds advice to the cause of the table's first fault. */
weir_status xlsx_advise_at(weir_context *context, xlsx_table *table,
                           const xlsx_table_options *options, xlsx_fault fault, weir_error *cause);

#endif
