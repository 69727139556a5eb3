/* How a document feeds a later one, by writing a file that it reads. */
#ifndef WEIR_JOB_FEEDS_H
#define WEIR_JOB_FEEDS_H

#include "plan.h"

typedef enum weir__feed {
    WEIR__UNFED,      /* no earlier document writes the source's inputs */
    WEIR__MAY_BE_FED, /* one that is missing may yet be written */
    WEIR__FED,        /* what is there now, if anything, is not what the source will read */
} weir__feed;

/** Notes which documents write which files, and which share a rejects file. It and the two calls
 *  below look at the files as they are, so all come before any document runs. */
weir_status weir__feeds_index(weir__plan *plan, weir_error *error);

/** For a source of the document of that index. */
weir__feed weir__feed_of(const weir__plan *plan, size_t document, const weir__source_plan *source);

/** A target whose columns a source may find in the header of a file. */
typedef struct weir__feeder {
    size_t document, target;
    weir_value_type type; /* of each of those columns, as read */
} weir__feeder;

/** Appends a weir__feeder for each target that may write one of the source's inputs. False unless
 *  the source will read nothing else, and will read those just as they were written. */
bool weir__list_feeders(const weir__plan *plan, size_t document, const weir__source_plan *source,
                        weir_buffer *feeders);

/** Across ranks a file target leaves parts, which need not be files of its format until they are
 *  joined. This refuses a document that would read them. */
weir_status weir__refuse_reading_parts(const weir__plan *plan, weir_error *error);

#endif
