/* What the file target needs of an output beyond <weir/output.h>. */
#ifndef WEIR_FILES_OUTPUT_H
#define WEIR_FILES_OUTPUT_H

#include <weir/output.h>

/** Before the first write: makes a direct output hold its bytes back until it is kept. */
weir_status weir__output_hold(weir_output *output, weir_error *error);

/** The file that the output is written to, which stays its own, or -1 if it is direct. */
int weir__output_descriptor(const weir_output *output);

/** Whether it is a regular file, of which nothing is seen until it is kept. */
bool weir__output_is_regular(const weir_output *output);

/** The path of a regular file, as it was given. */
const char *weir__output_name(const weir_output *output);

#endif
