/* Finding a new table's column types from every row. */
#ifndef WEIR_SQL_SURVEY_H
#define WEIR_SQL_SURVEY_H

#include <weir/component.h>
#include <weir/database.h>

/** Where a kind of value was seen. */
typedef struct weir__sighting {
    uint64_t number; /* of its record, or 0 if there is none */
    uint64_t line;
    const char *file;
} weir__sighting;

/** What one column has held. All zeros is a column of nulls. Findings merge in any order. */
typedef struct weir__finding {
    uint32_t seen;
    int32_t whole, scale; /* the most digits before and after the point */
    int32_t fewest_gap;   /* INT32_MAX less the fewest decimals that text was written with */
    weir__sighting number, text, float_loss; /* the first of each */
} weir__finding;

/** Turns `findings`, which are zeros or a copy of those so far, into ones to merge with those.
 * There is one for each column, and at least one row. */
void weir__findings_add(weir__finding *findings, const weir_db_dialect *dialect,
                        const weir_rows *rows);
void weir__finding_merge(weir__finding *finding, const weir__finding *other);

/** A column's type in SQL. */
typedef struct weir__choice {
    const char *type;
    int digits, scale;    /* 0 unless the type takes a size */
    weir__sighting cause; /* if numbers have to be text, the value that made it so */
} weir__choice;

/** The type that holds every value unchanged. `declared` is the schema's type. */
weir__choice weir__finding_choose(const weir__finding *finding, weir_type declared,
                                  const weir_db_dialect *dialect);
bool weir__choices_agree(weir__choice a, weir__choice b);

#endif
