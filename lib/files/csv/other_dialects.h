/* Advice to read a file with another delimiter, other quotes, escapes or comments. */
#ifndef WEIR_FILES_CSV_OTHER_DIALECTS_H
#define WEIR_FILES_CSV_OTHER_DIALECTS_H

#include "changes.h"
#include "unusual.h"

/** A trial that did not read cleanly. */
typedef struct weir__csv_scene {
    weir_advice *advice;
    const weir__csv_trial *now;
    const weir__csv_guess *guess;
    weir__csv_fault fault;
} weir__csv_scene;

/** Each offers what suits the scene. Those with a result say whether that gave any advice. */
bool weir__csv_offer_dialects(const weir__csv_scene *in);
bool weir__csv_offer_comments(const weir__csv_scene *in);
bool weir__csv_offer_single_quotes(const weir__csv_scene *in);
void weir__csv_offer_one_column(const weir__csv_scene *in);
void weir__csv_offer_as_is(const weir__csv_scene *in, const char *reason);
void weir__csv_offer_unusual(const weir__csv_scene *in, const weir__csv_unusual *found);

/** Offers the escapes of a database dump if the sample has \N, which also reads cleanly as text. */
void weir__csv_offer_dump(const weir__csv_scene *in);

#endif
