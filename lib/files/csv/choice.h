/* Each possible delimiter gives one reading of a file's first rows. This chooses among them. */
#ifndef WEIR_FILES_CSV_CHOICE_H
#define WEIR_FILES_CSV_CHOICE_H

#include "reading.h"

/** The readings are in order of preference, and the last is taken for a file of one column. */
size_t weir__csv_choose(const weir__csv_reading *readings, size_t count,
                        const weir__csv_options *options);

/** How many fields the records of a reading without a header have. */
size_t weir__csv_usual_width(const weir__csv_reading *read, const weir__csv_options *options);

#endif
