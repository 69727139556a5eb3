/* The sources, steps and targets that need no module, in the order in which help lists them. */
#include "builtins.h"

/* Files. */
#include "files/csv.h"

/* Formats. */
#include "files/formats.h"

/* Databases. */

/* Steps and memory. */

/* Scripts. */

static const weir_source_type *const sources[] = {
    /* Files. */
    &weir__csv_source,

    /* Formats. */
    &weir__jsonl_source,
    &weir__json_source,
    &weir__lines_source,
    &weir__document_source,

    /* Databases. */

    /* Steps and memory. */

    /* Scripts. */

    NULL,
};

static const weir_step_type *const steps[] = {
    /* Scripts. */

    /* Steps and memory. */

    NULL,
};

static const weir_target_type *const targets[] = {
    /* Files. */
    &weir__csv_target,

    /* Formats. */
    &weir__jsonl_target,
    &weir__json_target,
    &weir__lines_target,
    &weir__document_target,

    /* Databases. */

    /* Steps and memory. */

    /* Scripts. */

    NULL,
};

const weir_module weir__builtins = {WEIR_MODULE_VERSION, sources, steps, targets};
