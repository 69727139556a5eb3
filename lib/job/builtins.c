/* The sources, steps and targets that need no module, in the order in which help lists them. */
#include "builtins.h"

/* Files. */
#include "files/csv.h"

/* Formats. */

/* Databases. */

/* Steps and memory. */

/* Scripts. */

static const weir_source_type *const sources[] = {
    /* Files. */
    &weir__csv_source,

    /* Formats. */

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

    /* Databases. */

    /* Steps and memory. */

    /* Scripts. */

    NULL,
};

const weir_module weir__builtins = {WEIR_MODULE_VERSION, sources, steps, targets};
