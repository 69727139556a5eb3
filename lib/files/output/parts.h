/* A file target across ranks: each writes a part, and rank 0 then a manifest that lists them. */
#ifndef WEIR_FILES_PARTS_H
#define WEIR_FILES_PARTS_H

#include "target.h"

#include <limits.h>

/** Fills and returns `path`. out.csv.gz has the parts out.part-00000.csv.gz and so on, which sort
 * in order up to 100,000. A name that is cut short here is too long to be opened. */
const char *weir__part_path(const char *whole, size_t rank, char path[PATH_MAX + 1]);

/** Refuses a target whose parts could not be joined into what one machine writes. */
weir_status weir__parts_check(weir_context *context, const weir_file_target *target);

/** Opens the state's `output` and, on rank 0, its `manifest`. */
weir_status weir__parts_open(weir_context *context, weir_file_target *target);

/** Leaves in the state's `footer` what this part ends with. */
weir_status weir__parts_finish(weir_context *context, weir_file_target *target);

weir_status weir__parts_close(weir_context *context, weir_file_target *target, bool keep);

#endif
