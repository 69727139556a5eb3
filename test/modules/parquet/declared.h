/* Jobs that run in the test, with two more steps. `declare: {column: type}` gives columns Parquet
 * types, as the parquet source would, and `show: file` writes the types that reach it. */
#ifndef TEST_PARQUET_DECLARED_H
#define TEST_PARQUET_DECLARED_H

#include "../../files/formats.h"

/** Returns the failure's message, or "". */
const char *run_declaring(const char *yaml, int threads);

/** A line for each column of the files. */
const char *types_in(const char *path);

/** What the command makes of the files as JSON Lines. */
const char *records_in(const char *path);

#endif
