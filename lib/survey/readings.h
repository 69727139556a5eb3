/* The ways in which a column of text could be read as numbers or dates, if an option said so. */
#ifndef WEIR_SURVEY_READINGS_H
#define WEIR_SURVEY_READINGS_H

#include <weir/survey.h>

enum { WEIR__SIGN_ROOM = 8 };

/** All zeros is a column of nulls. They merge in any order. */
typedef struct weir__readings {
    uint64_t failed;            /* a bit for each reading that some value does not have */
    uint32_t null_words;        /* a bit for each that was seen */
    uint8_t book_signs;         /* likewise, by weir__book_sign */
    bool has_value, has_mark;   /* of another kind; with a comma or a point */
    char sign[WEIR__SIGN_ROOM]; /* the one currency sign that was seen, or "" */
} weir__readings;

/** Tries those that are left on the rows' column at `index`. It stops as soon as none is. */
void weir__readings_try(weir__readings *readings, const weir_storage *storage,
                        const weir_rows *rows, size_t index);

/** For values that were not tried, since all were numbers or times as weir prints them. `seen` is
 *  their evidence. */
void weir__readings_skip(weir__readings *readings, uint32_t seen);

void weir__readings_merge(weir__readings *readings, const weir__readings *other);

/** Adds a note for each way that is left. */
weir_status weir__readings_note(weir_context *context, const weir__readings *readings,
                                const char *column);

#endif
