/* Titles above a header look just like the top of a file of one column, in which a value holds a
 * delimiter. This tells the two apart, or says that it cannot. */
#ifndef WEIR_FILES_CSV_TITLES_H
#define WEIR_FILES_CSV_TITLES_H

#include "reading.h"

typedef enum weir__csv_verdict {
    WEIR__CSV_NO_HEADER, /* the reading's header is a value, if it has one */
    WEIR__CSV_IN_DOUBT,
    WEIR__CSV_HEADER,
} weir__csv_verdict;

weir__csv_verdict weir__csv_judge_header(const weir__csv_reading *read);

#endif
