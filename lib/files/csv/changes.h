/* Changes of a trial's options that take some work to make and to spell. */
#ifndef WEIR_FILES_CSV_CHANGES_H
#define WEIR_FILES_CSV_CHANGES_H

#include "remedies.h"

/** A line of advice makes each kind of change only once. */
typedef enum weir__csv_change {
    WEIR__CSV_NEW_ENCODING,
    WEIR__CSV_NEW_DELIMITER,
    WEIR__CSV_NEW_QUOTING,
    WEIR__CSV_NEW_SPACING,
    WEIR__CSV_NEW_COMMENT,
    WEIR__CSV_NEW_SKIP,
    WEIR__CSV_NEW_TOP,
    WEIR__CSV_NEW_WIDTH,
    WEIR__CSV_NEW_HEADERS,
    WEIR__CSV_NEW_END,
    WEIR__CSV_NEW_AS_IS,
} weir__csv_change;

/** As weir_advice_offer(), for `next`, which has that change made. */
bool weir__csv_offer(weir_advice *advice, const weir__csv_trial *next, weir__csv_change change,
                     const char *flags, const char *reason);

/** Offers an `until` that ends the table at that line and no earlier. */
void weir__csv_offer_until(weir_advice *advice, const weir__csv_trial *now,
                           const weir__csv_guess *guess, uint64_t line, const char *reason);

/** Offers the header's names as `columns`, with so many more that have none, for the rows below
 * line `skip`. */
void weir__csv_offer_columns(weir_advice *advice, const weir__csv_trial *now,
                             const weir__csv_guess *guess, uint64_t skip, size_t more,
                             const char *reason);

/** Offers the encoding that the text most likely has. Only the user can know, so it is never
 * assumed. */
void weir__csv_offer_encodings(weir_advice *advice, const weir__csv_trial *now);

/** The name of the encoding if the text starts as UTF-16 does, or NULL. */
const char *weir__csv_wide_encoding(weir__csv_top top);

#endif
