/* Looks at as much of a file as a guess or advice needs. */
#ifndef WEIR_FILES_CSV_FILE_TOP_H
#define WEIR_FILES_CSV_FILE_TOP_H

#include "remedies.h"

#include <weir/input.h>

/** So much of the first file is searched for a bad row, whose advice may need the top. */
enum { WEIR__CSV_CHECKED_BYTES = 64 << 10 };

typedef struct weir__csv_file_top {
    weir_context *context;
    weir_input *input;
    size_t index;
    const char *name;
    bool is_regular, is_growing;
    weir__csv_options options;
    weir__csv_top top;
    weir__csv_guess guess;
} weir__csv_file_top;

/** The top of a file that has not been looked at. Its guess must be freed. */
weir__csv_file_top weir__csv_file_top_of(weir_context *context, weir_input *input, size_t index,
                                         weir__csv_options options);

/** Any thread: makes the guess if a first look at a file on disk is enough, and reports nothing.
 *  The top then points into `text`. */
bool weir__csv_try_guess(weir__csv_file_top *file, weir_buffer *text);

/** Follows a try that gave true: refuses a file of another format. */
weir_status weir__csv_refuse_other_formats(weir__csv_file_top *file);

/** Makes the guess, or refuses a file of another format. `top.text` stays NULL if the file may not
 * be looked at yet. */
weir_status weir__csv_guess_from_top(weir__csv_file_top *file);

/** Takes in as much as advice is tried on, but waits on no pipe. The guess is of no use afterwards.
 */
weir_status weir__csv_look_further(weir__csv_file_top *file);
weir__csv_trial weir__csv_trial_of(const weir__csv_file_top *file);

/** Does that, and adds advice to the failure that the context has. */
weir_status weir__csv_add_advice(weir__csv_file_top *file, bool is_json);

#endif
