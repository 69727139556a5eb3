/* Dividing a source's files among ranks, at record boundaries that are proved. */
#ifndef WEIR_FILES_CUT_H
#define WEIR_FILES_CUT_H

#include <weir/input.h>

/** What a format knows about cutting one file. */
typedef struct weir__cut_rules {
    bool possible;
    bool cr_ends_line;
    size_t data_offset; /* where its records start, in the text that a reader is given */
    uint64_t data_line;

    /* These are for a format whose records may hold line ends between quotes; else NULL. `text` is
     * whole lines, with a spare byte before it, and after it WEIR_BLOCK_PADDING that start with an
     * LF. */
    const void *arg;
    int quote;
    /** Turns whether the text starts between quotes into whether it ends so, and counts its lines.
     */
    uint64_t (*follow)(const void *arg, char *text, size_t size, bool *inside);
    /** For text that starts between quotes: the size of the rest of that record, or 0 if it goes
     * on. */
    size_t (*rest_of_record)(const void *arg, char *text, size_t size);
} weir__cut_rules;

/** Gives the rules for the source's file of that index. They must be the same on every rank. */
typedef weir_status weir__cut_ruler(weir_context *context, void *self, size_t index,
                                    weir__cut_rules *rules);

/** A source's `divide`. A file that cannot be cut goes whole to the rank that has its first byte.
 */
weir_status weir__input_cut(weir_context *context, void *self, weir__cut_ruler *ruler);

#endif
