/* The rules for a table's header that all formats share. Any thread may call. */
#ifndef WEIR_HEADER_H
#define WEIR_HEADER_H

#include <weir/record.h>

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

#ifdef __cplusplus
}
#endif

#endif
