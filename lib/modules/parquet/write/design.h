/* Choosing each column's Parquet type, from its declaration or from a survey of its values. */
#ifndef PQ_DESIGN_H
#define PQ_DESIGN_H

#include "../format/schema.h"

#include <weir/survey.h>

/** All zeros is a design that has not been opened. */
typedef struct pq_design {
    weir_survey *survey;
    weir_schema given; /* what the job says of the columns */
    pq_schema schema;
    weir_finding *findings; /* what each column of that was made from */
} pq_design;

/** Sets `*needs_survey` unless the declarations say everything. */
weir_status pq_design_open(pq_design *design, const weir_schema *schema, bool *needs_survey);

/** Any worker: surveys rows, and tells the run if they overturn a schema that was made already. */
weir_status pq_design_survey(weir_context *context, pq_design *design, const weir_rows *rows);

/** Makes the schema. If there was a survey, the summary tells what it found for `path`. */
weir_status pq_design_make(weir_context *context, pq_design *design, const weir_columns *columns,
                           const char *path);

/** After the last row: tells the summary which text an option would have given a type. */
weir_status pq_design_advise(weir_context *context, const pq_design *design);

void pq_design_free(pq_design *design);

#endif
