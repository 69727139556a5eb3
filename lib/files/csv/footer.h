/* Notes below a table. A spreadsheet pads them with delimiters, so that they would pass for
 * records. */
#ifndef WEIR_FILES_CSV_FOOTER_H
#define WEIR_FILES_CSV_FOOTER_H

#include "rules.h"

/** Where the last lines of a text start that could be part of a footer, or its size. They are
 *  judged without regard to quotes, so that need not be the start of a row. With `only_padded`, a
 *  line that is a bad row anyway does not count. */
size_t weir__csv_odd_lines(const weir__csv_rules *rules, const char *text, size_t size,
                           bool only_padded);

typedef struct weir__csv_footer {
    weir_footer verdict;
    const char *text; /* its first row, or the end */
} weir__csv_footer;

/** The text is the last rows of a file, from those odd lines on. */
weir__csv_footer weir__csv_find_footer(const weir__csv_rules *rules, const char *text,
                                       const char *end);

#endif
