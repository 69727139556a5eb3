/* Titles above a header look just like the top of a table of one column, in which a value holds a
 * delimiter or has a remark beside it. This tells the two apart, or says that it cannot. */
#ifndef WEIR_FILES_FINDER_TITLES_H
#define WEIR_FILES_FINDER_TITLES_H

#include "sample.h"

typedef enum weir__titles {
    WEIR__VALUES, /* the first row is the header, and `header` is a record */
    WEIR__TITLES_IN_DOUBT,
    WEIR__TITLE_OR_NAME, /* the first row could be a header that names only its first column */
    WEIR__TITLES,
} weir__titles;

/** Judges the rows above `header`, which has several cells. */
weir__titles weir__judge_titles(const weir__rows *rows, const weir_sampled_row *header);

#endif
