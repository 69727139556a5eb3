/* The `until` option: a pattern for the line that ends a CSV file's data. One thread at a time. */
#ifndef WEIR_FILES_CSV_UNTIL_H
#define WEIR_FILES_CSV_UNTIL_H

#include <weir/context.h>

typedef struct weir__csv_until weir__csv_until;

/** It must be destroyed also if this fails. */
weir_status weir__csv_until_create(const char *pattern, weir__csv_until **until, weir_error *error);
void weir__csv_until_destroy(weir__csv_until *until);

/** Tries the first line of the text. */
bool weir__csv_until_matches(weir__csv_until *until, const char *text, const char *end);

/** Fails if any try so far could not be decided. */
weir_status weir__csv_until_fault(weir_context *context, const weir__csv_until *until,
                                  const char *file);

#endif
