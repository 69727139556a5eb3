/* A document as a tree of boxes, for drawing. */
#ifndef WEIR_JOB_OUTLINE_H
#define WEIR_JOB_OUTLINE_H

#include "job/plan/plan.h"

enum { WEIR__BOX_LINE = 72 };

typedef struct weir__box {
    weir_role role;
    bool is_pipe, disabled;
    char title[WEIR__BOX_LINE];   /* the label, and the component if that differs */
    char detail[WEIR__BOX_LINE];  /* a line on what it does, with no secret; may be empty */
    char allow[WEIR__BOX_LINE];   /* likewise */
    const weir__step_plan *steps; /* a pipe's or a target's */
    size_t step_count;
} weir__box;

/** Each fills a box with valid UTF-8 that has no control characters. */
void weir__box_of_source(const weir__source_plan *source, weir__box *box);
void weir__box_of_step(const weir__step_plan *step, weir__box *box);
void weir__box_of_target(const weir__target_plan *target, weir__box *box);

/** Appends text with each of the characters in `special` written as `before`, its number and ';'.
 */
void weir__escape_numerically(weir_buffer *out, const char *text, const char *special,
                              const char *before);

#endif
