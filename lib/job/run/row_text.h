/* A rejected record as a row of a CSV file, and the top of a file that could hold that row. */
#ifndef WEIR_JOB_ROW_TEXT_H
#define WEIR_JOB_ROW_TEXT_H

#include "flow/flow.h"

#include <iconv.h>
#include <weir/header.h>

/** Zero it first, and set `delimiter`. */
typedef struct weir__row_text {
    char delimiter;   /* for records that were never text */
    weir_buffer top;  /* the header, and an empty line for each that the options skip */
    weir_buffer row;  /* with its line end; empty if the record cannot be a row */
    uint64_t dialect; /* a hash of what else decides whether two rows may share a file */

    const char *file; /* the input that was looked up last, */
    const weir_table_info *table;
    bool converts; /* and whether it has an encoding */
    iconv_t converter;
    weir_buffer text;
} weir__row_text;

/** Sets `top`, `row` and `dialect`. Returns false if memory ran out. */
bool weir__row_text_make(weir_context *context, weir__row_text *made,
                         const weir__rejection *rejection);
void weir__row_text_free(weir__row_text *made);

#endif
