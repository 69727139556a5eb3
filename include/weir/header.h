/* The rules for a table's header that all formats share. Only the thread that was given a context
 * may call with it, and a failure leaves its message there. */
#ifndef WEIR_HEADER_H
#define WEIR_HEADER_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Makes names distinct, in place: a repeated one gets _2, _3 and so on, but never a name that
 * another has already. With `tidy`, they are trimmed first, and an empty one becomes column_N.
 *
 * Ownership: new names point into `storage`, which is emptied first.
 * Returns:   WEIR_OK or WEIR_NO_MEMORY.
 */
WEIR_API weir_status weir_header_names(weir_name *names, size_t count, bool tidy,
                                       weir_buffer *storage);

/** Makes the columns of a header, which last as long as the run. It tidies `names` as above, so do
 *  not use them afterwards. */
WEIR_API weir_status weir_header_columns(weir_context *context, weir_name *names, size_t count,
                                         const weir_columns **columns);

/** Likewise for a header of several rows. `names` holds `count` cells for each row in turn. A
 *  column's names are joined by spaces. A name above the last row also applies to the empty cells
 *  to its right. With no rows, the columns are column_1, column_2 and so on. */
WEIR_API weir_status weir_header_stacked(weir_context *context, weir_name *names, size_t rows,
                                         size_t count, const weir_columns **columns);

/** Likewise for names that an option gives in place of a header. There must be at least one. */
WEIR_API weir_status weir_header_given(weir_context *context, weir_texts given,
                                       const weir_columns **columns);

/** Notes in the summary that a row above the header was skipped. It is row `index` of `count` such
 *  rows, of which only the first few are quoted. */
WEIR_API weir_status weir_header_note_title(weir_context *context, const char *file, uint64_t line,
                                            size_t index, size_t count, const char *title,
                                            size_t size);

/** Notes in the summary that the rows from this line on are notes below the table, and are
 *  dropped. */
WEIR_API void weir_header_note_footer(weir_context *context, const char *file, uint64_t line);

/** What a source has found out about the table in one file. */
typedef struct weir_table_info {
    const char *format;    /* the source's name, a constant */
    const char *delimiter; /* "" if there is none */
    char quote;            /* 0 if there is none */
    const char *header;    /* as it is written, with its line ends; a sheet has none */
    size_t header_size;
    uint64_t header_line; /* 0 if there is no header; all lines above it were skipped */
    uint64_t data_line;   /* the first below the header, or that was not skipped */
    uint64_t skip;        /* how many lines the options pass over, whatever is in them */
    const char *encoding; /* the option's own text, or NULL */
} weir_table_info;

/** Gives the run a copy of `info`. A source calls it before it gives any record of that file. */
WEIR_API weir_status weir_table_info_publish(weir_context *context, const char *file,
                                             const weir_table_info *info);

/** Returns that copy, which lasts as long as the run, or NULL. `file` is named as in a record's
 *  origin. */
WEIR_API const weir_table_info *weir_table_info_find(const weir_context *context, const char *file);

/** For a source with several files: adds one file's columns to `*all`, which starts as NULL. It
 *  changes `*columns` to use the spellings of earlier files, and notes any differences in the
 *  summary. It fails if there are more than max_columns in all. */
WEIR_API weir_status weir_header_merge(weir_context *context, const char *file,
                                       const weir_columns **all, const weir_columns **columns);

#ifdef __cplusplus
}
#endif

#endif
