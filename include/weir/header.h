/* The rules for a table's header that all formats share. A call with a context may be made by
 * the thread that was given it, and leaves any message there. */
#ifndef WEIR_HEADER_H
#define WEIR_HEADER_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A title has only its first cell filled. So many may stand above a wider header. */
enum { WEIR_MOST_TITLES = 10 };

/**
 * Makes names distinct, in place: a repeated one gets _2, _3 and so on, but never a name that
 * another has already. With `tidy`, they are trimmed first, and an empty one becomes column_N.
 *
 * Ownership: new names point into `storage`, which is emptied first.
 * Returns:   WEIR_OK or WEIR_NO_MEMORY.
 */
WEIR_API weir_status weir_header_names(weir_name *names, size_t count, bool tidy,
                                       weir_buffer *storage);

/** The columns of a header, which last as long as the run. `names` are tidied as above, and are of
 *  no use afterwards. */
WEIR_API weir_status weir_header_columns(weir_context *context, weir_name *names, size_t count,
                                         const weir_columns **columns);

/** Likewise for the names, at least one, that an option gives in a header's place. */
WEIR_API weir_status weir_header_given(weir_context *context, weir_texts given,
                                       const weir_columns **columns);

/** Tells the summary of a title that was skipped, unless it is blank. */
WEIR_API weir_status weir_header_note_title(weir_context *context, const char *file, uint64_t line,
                                            const char *title, size_t size);

/** For a source with several files: adds one file's columns to `*all`, which starts as NULL, and
 *  respells `*columns` as earlier files had them. Differences are noted for the summary, and more
 *  than max_columns in all is an error. */
WEIR_API weir_status weir_header_merge(weir_context *context, const char *file,
                                       const weir_columns **all, const weir_columns **columns);

#ifdef __cplusplus
}
#endif

#endif
