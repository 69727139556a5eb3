/* A survey finds the type of each column, from what its source declares or else from all its
 * values.
 *
 * It is for a target that must fix its columns' types before it writes. The target adds rows in its
 * `survey` call, and asks for each column's type in `begin`. If every column is declared, no rows
 * are needed.
 *
 * Threads: any threads may call weir_survey_add() and weir_survey_choose() at once. */
#ifndef WEIR_SURVEY_H
#define WEIR_SURVEY_H

#include <weir/component.h>

#ifdef __cplusplus
extern "C" {
#endif

/** What the columns of a database or a file format can hold. Anything else becomes text. */
typedef struct weir_storage {
    int second_digits;         /* most decimals of a second; 0 if it has no dates or timestamps */
    bool offsets;              /* a time with an offset may be kept as its moment; else only UTC */
    bool recent_moments;       /* its own type for moments holds only 1970 to 2037 */
    bool nan;                  /* a float may be NaN or infinite */
    int max_digits, max_scale; /* of an exact decimal; with 0, floats stand in where they can */
    bool unsized_decimals;     /* a decimal needs no precision and scale */
    const char *system;        /* it has every type that this system declares; may be NULL */
} weir_storage;

/** The type that holds every value of a column unchanged. */
typedef struct weir_finding {
    /* A type that was found from values sets only `type`, `zoned`, `precision` and `scale`. `type`
     * is WEIR_NULL if there were only nulls. A float has a scale if it stands in for numbers with
     * fixed decimals. */
    weir_declaration declared;
    int whole_digits;  /* the most before the point in any number; `precision` has room for 19 */
    bool surveyed;     /* it was found from values, and is not the source's own declaration */
    bool may_merge;    /* numbers were written both as 1 and as 1.0, so it would make a poor key */
    weir_origin cause; /* if numbers have to be text, the record at fault; else its `number` is 0 */
} weir_finding;

typedef struct weir_survey weir_survey;

/** NULL if memory ran out. The caller frees it; freeing NULL does nothing. */
WEIR_API weir_survey *weir_survey_create(weir_storage storage);
WEIR_API void weir_survey_free(weir_survey *survey);

/** Whether the column's declaration decides its type, whatever its values. `column` may be NULL. */
WEIR_API bool weir_survey_knows(const weir_survey *survey, const weir_schema_column *column);

/** Adds rows, which must have `columns` and `values`. They may come in any order. */
WEIR_API weir_status weir_survey_add(weir_survey *survey, const weir_rows *rows);

/** Combines the surveys of all ranks, so that each has the whole. It is a meeting (see
 *  <weir/ranks.h>), and does nothing with one rank. `columns` are those that `begin` was given. */
WEIR_API weir_status weir_survey_join(weir_context *context, weir_survey *survey,
                                      const weir_columns *columns);

/** Chooses the type of the rows' column at `index`, from the rows so far. `column` is the schema's
 *  column of that name, or NULL if it has none. */
WEIR_API weir_finding weir_survey_choose(weir_survey *survey, size_t index,
                                         const weir_schema_column *column);

/** Call this after the last rows, with a column as for weir_survey_choose(). If the column is text
 *  that an option would turn into numbers or dates, it adds the flags to the summary. They have
 *  been tried on every value. */
WEIR_API weir_status weir_survey_advise(weir_context *context, weir_survey *survey, size_t index,
                                        const char *name, const weir_schema_column *column);

#ifdef __cplusplus
}
#endif

#endif
