/* Files that are not delimited text, and would make nonsense if they were read as such. */
#ifndef WEIR_FILES_FOREIGN_H
#define WEIR_FILES_FOREIGN_H

#include <stdbool.h>
#include <stddef.h>

#define WEIR__ZIP_OR_WORKBOOK \
    "a zip archive or a workbook; give it a name that ends in .zip, or read it as xlsx"

/** Each looks at the start of a file, and says what it is and what to do, or returns NULL. */
const char *weir__name_binary_format(const char *text, size_t size);
const char *weir__name_markup(const char *text, size_t size);

#endif
