/* The rejects file: one JSON line for each bad record.
 *
 * It is no target. When a job fails, its rejects are what the user needs to mend it, so they are
 * kept. But a run that failed with none, or was cancelled and has no positions, leaves the last
 * run's file alone.
 *
 * A run replaces only the lines of input that it reads again, and copies the others. With
 * positions, a line has a tag by which its input is known after it has moved, or its name has been
 * reused. */
#ifndef WEIR_JOB_REJECTS_H
#define WEIR_JOB_REJECTS_H

#include "job/results/results.h"

#include <stdio.h>

/** One document's. Set the first five fields, and zero the rest. */
typedef struct weir__rejects {
    weir__results *results;
    const char *path;      /* NULL if only the caller's hook takes them */
    const char *rows_path; /* if `path` has the reasons for the rows in this file; else NULL */
    bool appends;          /* an earlier document of this run has started the file */
    weir__flow *flow;
    weir_output *output;
    struct weir__row_files *rows;
    weir_buffer lines; /* not yet written */
    FILE *held;        /* on a rank other than 0, those that it has yet to hand over */
    uint64_t count;
    const char *first_name; /* of what refused the first */
    bool kept;

    /* See rejects_carry.c. */
    bool has_carried;
    uint64_t *
        old_lines; /* how many at the file's start are of earlier runs; NULL if it is appended to */
    uint64_t carried;
    weir_buffer known; /* the sorted hashes of the tagged ones among them */

    /* See rejects_journal.c. */
    weir_buffer journal_path; /* empty if there can be no journal */
    weir_buffer ahead;        /* lines not yet written to it */
    FILE *journal;
} weir__rejects;

weir_status weir__rejects_open(weir_context *context, weir__rejects *file);
weir_status weir__rejects_add(weir_context *context, weir__rejects *file,
                              const weir__rejection *rejection);
/** Notes a reject in the journal, or with NULL writes those that are noted. */
weir_status weir__rejects_add_ahead(weir_context *context, weir__rejects *file,
                                    const weir__rejection *rejection);
/** Does all that can fail short of keeping the file. */
weir_status weir__rejects_finish(weir_context *context, weir__rejects *file);
/** Just before the targets are kept. No rerun reads settled input, so if there are positions and
 *  rejects, this keeps the file first. */
weir_status weir__rejects_secure(weir_context *context, weir__rejects *file);
/** Keeps or discards the file. `outcome` is WEIR_OK if the targets kept their work. */
weir_status weir__rejects_close(weir__rejects *file, weir_status outcome, weir_error *error);

/** Writes the lines so far, if there are many. */
weir_status weir__rejects_spill(weir_context *context, weir__rejects *file);

/* rejects_carry.c */

/** Fails if the path holds anything but rejects. Else sets `old_lines`, if some may have to go. */
weir_status weir__rejects_check_old(weir_context *context, weir__rejects *file);
typedef weir_status weir__line_visitor(weir_context *context, void *arg, const char *line,
                                       size_t size);
/** Shows each line, with its line feed, if the path names a regular file. */
weir_status weir__rejects_each_line(weir_context *context, const char *path,
                                    weir__line_visitor *visit, void *arg);
/** Copies the old lines that stay. */
weir_status weir__rejects_carry(weir_context *context, weir__rejects *file);
/** Whether one of those says the same as this line, which has no note of its row yet. */
bool weir__rejects_has_line(const weir__rejects *file, const char *line, size_t size);

/* rejects_journal.c */

weir_status weir__rejects_name_journal(weir__rejects *file);
/** Writes the lines in `ahead`. */
weir_status weir__rejects_write_journal(weir_context *context, weir__rejects *file);
/** It may be repeated. `is_spent` if the rejects file has all that the journal is needed for. */
void weir__rejects_close_journal(weir__rejects *file, bool is_spent);

/* rejects_ranks.c */

weir_status weir__rejects_hold(weir_context *context, weir__rejects *file,
                               const weir_rejection *rejection, const char *name);
/** On every rank at once: hands those that are held to the `on_reject` of rank 0. */
weir_status weir__rejects_gather(weir_context *context, weir__rejects *file,
                                 const weir__flow_hooks *hooks);

#endif
