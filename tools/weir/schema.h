/* The JSON Schema of a job file's documents, for editors. It takes all that weir takes, so a value
 * of any kind may be text, which may be a ${parameter}. */
#ifndef WEIR_COMMAND_SCHEMA_H
#define WEIR_COMMAND_SCHEMA_H

#include <weir/buffer.h>

void write_schema(weir_buffer *out);

#endif
