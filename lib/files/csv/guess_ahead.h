/* Guesses about the next files of a source, on helper threads. It is started, used and freed within
 * one call of the source. */
#ifndef WEIR_FILES_CSV_GUESS_AHEAD_H
#define WEIR_FILES_CSV_GUESS_AHEAD_H

#include "file_top.h"

typedef struct weir__csv_guess_ahead weir__csv_guess_ahead;

/** Says which files will be asked for. It is called on the source's thread. */
typedef bool weir__csv_is_wanted(const weir_context *context, const void *arg, size_t index);

/** Returns NULL if helpers would not pay, or cannot be had. */
weir__csv_guess_ahead *weir__csv_guess_ahead_start(weir_context *context, weir_input *input,
                                                   weir__csv_options options,
                                                   weir__csv_is_wanted *is_wanted, const void *arg);

/** The file's top with its guess, which is the caller's to use until the next call; or NULL if the
 *  caller must look for itself. Each wanted file is asked for in turn. `ahead` may be NULL. */
weir__csv_file_top *weir__csv_guess_ahead_take(weir__csv_guess_ahead *ahead, size_t index);

/** `ahead` may be NULL. */
void weir__csv_guess_ahead_free(weir__csv_guess_ahead *ahead);

#endif
