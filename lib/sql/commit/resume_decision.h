/* What resume_decide.c and resume_unfinished.c share. */
#ifndef WEIR_SQL_RESUME_DECISION_H
#define WEIR_SQL_RESUME_DECISION_H

#include "resume.h"

typedef struct weir__decision {
    weir_context *context;
    weir__resume *resume;
    const weir__resume_facts *facts;
    weir__table_news news;
    const weir__run_entry *own; /* the last run of this job on this input */
    bool afresh;                /* no earlier run counts */
    bool repeats;               /* it cannot double rows, so a finished run does not count */
    bool carries_on;            /* the user has answered the question */
} weir__decision;

/** Resumes or retires each unfinished run on one machine that read this run's input, or refuses. */
weir_status weir__resume_weigh_runs(weir__decision *work);

#endif
