/* A sheet's first rows, and where its table is among them. */
#ifndef WEIR_XLSX_SAMPLE_H
#define WEIR_XLSX_SAMPLE_H

#include "sheet.h"

#include <weir/finder.h>

/** Reads on from the row at which the sheet stands, until the sample has so many. */
weir_status xlsx_sample_take(weir_context *context, xlsx_sheet *sheet, size_t rows,
                             weir_table_sample *sample);

/** Takes as many rows as it needs. The caller frees the sample in any case. */
weir_status xlsx_sample_find(weir_context *context, xlsx_sheet *sheet,
                             const weir_table_place *place, weir_table_sample *sample,
                             weir_table_finding *finding);

#endif
