/* What the command shows. Messages go to standard error, from any thread, with passwords hidden and
 * with nothing in them that a terminal would act on. */
#ifndef WEIR_COMMAND_TERMINAL_H
#define WEIR_COMMAND_TERMINAL_H

#include <stdio.h>
#include <weir/job.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_SIGNALLED = 128 };

typedef enum tone { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_ERROR } tone;

/** From now on each message is a line of JSON, and there is no status line. Call it before any
 *  other thread starts. */
void use_json_log(void);

/** Writes one line. */
void say(tone how, const char *format, ...) WEIR_PRINTF(2, 3);

/** Likewise, and a line of JSON also gets `members`, such as `"read":3,"written":2`. */
void say_with(const char *members, tone how, const char *format, ...) WEIR_PRINTF(3, 4);

/** Says an error without taking any lock, as another thread may be stuck with it. `message` is
 *  short, and needs no escapes. */
void say_unlocked(const char *message);

/** Each says what is wrong, and returns the exit status for it. */
int refuse_usage(const char *format, ...) WEIR_PRINTF(1, 2);
int report_error(const weir_error *error);

/** That status alone. */
int exit_status_of(const weir_error *error);

/** The columns that a status line may take, or 0 if standard error is no terminal. */
size_t status_width(void);

/** Likewise for a line of standard output, which has a usual width if it is no terminal. */
size_t output_width(void);

/** Shows a line that the next one, or any message, replaces. NULL takes it away. */
void show_status(const char *line);

/** Writes a result to a file, or to standard output for "-", frees it and returns an exit status.
 */
int deliver(weir_buffer *text, const char *path);

#endif
