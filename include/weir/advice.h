/* Suggesting flags for a file that can be read in several ways. A source that stops at such a file
 * ends its message with lines such as
 *
 *     try: --skip 2 --delimiter ';'  # if line 3 is the header
 *
 * The source offers each change of its options that might help. A change is shown only if the
 * source's sample then reads without a fault. If it mends one fault and meets another, it is
 * combined with the changes for that one. One thread uses a weir_advice at a time. */
#ifndef WEIR_ADVICE_H
#define WEIR_ADVICE_H

#include <weir/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_advice weir_advice;

/** Reads the sample with `options`, which are of the source's own type, and returns whether it
 *  found no fault. If it found one, it calls weir_advice_offer() for each further change that might
 *  help. */
typedef bool weir_advice_trial(weir_advice *advice, const void *options);

/** Set `trial` and zero the rest. It holds nothing that must be freed. */
struct weir_advice {
    weir_advice_trial *trial;
    bool out_of_memory; /* a trial may set it */
    size_t count;       /* of the lines so far */
    /* Private. */
    char lines[640], flags[320], reason[200];
    unsigned depth, trials;
};

/** Runs the trial with changed options, and returns whether that gave a line of advice. `flags` is
 *  the change as `weir load` takes it. `format` says when the change is right, as in "line 3 is the
 *  header". */
WEIR_API bool weir_advice_offer(weir_advice *advice, const void *options, const char *flags,
                                const char *format, ...) WEIR_PRINTF(4, 5);

/** Adds as many whole lines as fit to the message of `error`, and returns its status, or
 *  WEIR_NO_MEMORY if a trial ran out of memory. */
WEIR_API weir_status weir_advice_append(const weir_advice *advice, weir_error *error);

/** Writes `flag` and its value, in quotes if a shell needs them. Returns false if they do not fit,
 *  or if the value has a character that a terminal would not show as it is. */
WEIR_API bool weir_advice_spell(char *out, size_t room, const char *flag, const char *value,
                                size_t size);

#ifdef __cplusplus
}
#endif

#endif
