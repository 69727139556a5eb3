/* Which of the rows that have several cells is the header. */
#ifndef WEIR_FILES_FINDER_CONTENDERS_H
#define WEIR_FILES_FINDER_CONTENDERS_H

#include "sample.h"

enum { WEIR__TALLEST_HEADER = 4 };

/** The first row that is not a title, a comment or a rule, or the end. */
const weir_sampled_row *weir__find_first_wide(const weir__rows *rows);

/** What the options have settled. */
typedef enum weir__given {
    WEIR__NOTHING_GIVEN,
    WEIR__TOP_GIVEN, /* where the header starts, but not how many rows it has */
    WEIR__HEADER_GIVEN,
} weir__given;

/** Moves the finding's header down, or sets a doubt. A second table is looked for in any case. */
void weir__weigh_contenders(const weir__rows *rows, weir__given given, weir_table_finding *found);

size_t weir__index_of(const weir__rows *rows, const weir_sampled_row *at);
void weir__set_header(const weir__rows *rows, const weir_sampled_row *header, size_t height,
                      weir_table_finding *found);
void weir__set_doubt(const weir__rows *rows, weir_doubt what, const weir_sampled_row *other,
                     weir_table_finding *found);

#endif
