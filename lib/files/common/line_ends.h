/* Where lines end in a text: at an LF, and with `cr_ends_line` also at a CR with no LF after it. */
#ifndef WEIR_FILES_LINE_ENDS_H
#define WEIR_FILES_LINE_ENDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** A CR at the very end counts as one with no LF after it. */
uint64_t weir__count_line_ends(const char *text, size_t size, bool cr_ends_line);

/** The size of some whole lines at the start, or 0 if there is none. A CR at the very end proves
 *  nothing here, since an LF may yet follow. */
size_t weir__whole_lines(const char *text, size_t size, bool cr_ends_line);

#endif
