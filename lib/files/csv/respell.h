/* Values that a CSV file does not hold as they are. */
#ifndef WEIR_FILES_CSV_RESPELL_H
#define WEIR_FILES_CSV_RESPELL_H

#include <weir/value.h>

/** A copy of a row in which bytes are text such as \x00ff. With `for_spreadsheet`, text that could
 *  run as a formula has an apostrophe in front. The caller frees it. NULL if memory ran out. */
weir_value *weir__csv_respell(const weir_value *values, size_t count, bool for_spreadsheet);

#endif
