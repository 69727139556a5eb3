/* What the values of one column have been, and the type that follows from it. */
#ifndef WEIR_SURVEY_EVIDENCE_H
#define WEIR_SURVEY_EVIDENCE_H

#include "number_set.h"
#include "readings.h"

/* The bits of `seen`. */
enum {
    WEIR__SAW_INTEGER = 1 << 0,
    WEIR__SAW_DECIMAL = 1 << 1,
    WEIR__SAW_FLOAT = 1 << 2,
    WEIR__SAW_BOOLEAN = 1 << 3,
    WEIR__SAW_DATE = 1 << 4,
    WEIR__SAW_LOCAL_TIME = 1 << 5,
    WEIR__SAW_UTC_TIME = 1 << 6,
    WEIR__SAW_OFFSET_TIME = 1 << 7,
    WEIR__SAW_JSON = 1 << 8,
    WEIR__SAW_BYTES = 1 << 9,
    WEIR__SAW_TEXT = 1 << 10,
    WEIR__SAW_KINDS = (1 << 11) - 1,
    WEIR__SAW_NUMBERS = WEIR__SAW_INTEGER | WEIR__SAW_DECIMAL | WEIR__SAW_FLOAT,

    WEIR__SAW_BEYOND_FLOAT = 1 << 11,  /* a number whose worth a double cannot keep */
    WEIR__SAW_TRAILING_ZERO = 1 << 12, /* text such as 1.10 */
    WEIR__SAW_POINT_ZERO = 1 << 13,    /* text such as 1.0 */
    WEIR__SAW_MICROSECONDS = 1 << 14,
    WEIR__SAW_NANOSECONDS = 1 << 15,
    WEIR__SAW_ASKED_TEXT = 1 << 16, /* from `types`, or from a format that tells it from numbers */
    WEIR__SAW_ENOUGH = 1 << 17,     /* more text can teach nothing */
    WEIR__SAW_PADDED_DECIMAL = 1 << 18, /* a decimal, and not text, such as 1.10 */
    WEIR__SAW_BEYOND_BIT = 1 << 19,     /* an integer, and not text, that is neither 0 nor 1 */
    WEIR__SAW_FAR_TIME = 1 << 20,       /* outside the years 1970 to 2037 */
    WEIR__SAW_RESPELLING = 1 << 21, /* one number as both 1.1 and 1.10, or too many to be sure */
    WEIR__SAW_NO_MEMORY = 1 << 22,
};

/** Where a kind of value was seen. */
typedef struct weir__sighting {
    uint64_t number; /* of its record, or 0 if there is none */
    uint64_t line;
    const char *file;
} weir__sighting;

/** All zeros is a column of nulls. Evidence merges in any order. */
typedef struct weir__evidence {
    uint32_t seen;
    int32_t whole, scale; /* the most digits before and after the point */
    int32_t fewest_gap;   /* INT32_MAX less the fewest after it */
    /* These masks are of numbers that came as text. Of each, bit n stands for one that needs n
     * decimals, or for the last bit more: written with just those, or with trailing zeros. */
    uint32_t bare, padded;
    uint32_t padded_to; /* likewise, the decimals that the latter were written with */
    weir__sighting number, text, float_loss; /* the first of each */
    weir__readings readings;
    weir__number_set *numbers; /* of those that came as text; the survey owns it */
} weir__evidence;

/* evidence.c */

/** Turns `columns`, which are a copy of the evidence so far, into evidence to merge with that.
 *  There is one for each column of the rows, and at least one row. */
void weir__evidence_gather(weir__evidence *columns, const weir_storage *storage,
                           const weir_rows *rows);
/** Takes an entry for the evidence's `numbers`, and returns the bits that it adds to `seen`. */
uint32_t weir__evidence_add_number(weir__evidence *evidence, uint64_t entry);
void weir__evidence_merge(weir__evidence *evidence, const weir__evidence *other);

/** The record that kept a column of numbers from being one, if that is worth telling. */
weir__sighting weir__evidence_cause_of_text(const weir__evidence *evidence);

/* choice.c */

bool weir__is_known(const weir_storage *storage, const weir_schema_column *column);
weir_finding weir__choose(const weir__evidence *evidence, const weir_storage *storage,
                          const weir_schema_column *column);

#endif
