/* Finding a new table's column types from every row. */
#ifndef WEIR_SQL_SURVEY_H
#define WEIR_SQL_SURVEY_H

#include "statement.h"

#include <weir/component.h>

/** A value that keeps a column of numbers from having a numeric type. */
typedef struct weir__misfit {
    uint64_t number; /* of its record, or 0 if there is none */
    uint64_t line;
    const char *file;
} weir__misfit;

/** What one column has held. All zeros is a column of nulls. Findings merge in any order. */
typedef struct weir__finding {
    uint32_t seen;
    int32_t whole, scale; /* the most digits before and after the point */
    int32_t fewest_gap;   /* INT32_MAX less the fewest decimals that text was written with */
    weir__misfit text, float_loss; /* the first of each */
} weir__finding;

/** Adds what one column of the rows holds. */
void weir__finding_add(weir__finding *finding, const weir_db_dialect *dialect,
                       const weir_rows *rows, size_t column);
void weir__finding_merge(weir__finding *finding, const weir__finding *other);

/** Appends the type that holds every value unchanged. `declared` is the schema's type. If numbers
 *  have to be text, it returns the value that made it so, else NULL. */
const weir__misfit *weir__finding_choose(const weir__finding *finding, weir_type declared,
                                         weir__statement *out);

#endif
