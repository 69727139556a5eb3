/* What the file target needs of an output beyond <weir/output.h>. */
#ifndef WEIR_FILES_OUTPUT_H
#define WEIR_FILES_OUTPUT_H

#include <weir/output.h>

/** Before the first write: makes a direct output hold its bytes back until it is kept. */
weir_status weir__output_hold(weir_output *output, weir_error *error);

/** The file that an output which is not direct writes to. It stays the output's. */
int weir__output_descriptor(const weir_output *output);

/** Adds all of one regular file to another open file, byte for byte. */
weir_status weir__copy_file(weir_context *context, int from, int to, const char *name,
                            weir_error *error);

#endif
