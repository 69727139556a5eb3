/* The sources, steps and targets that need no module, in the order in which help lists them. */
#include "builtins.h"

/* Files. */
#include "files/csv.h"

/* Formats. */
#include "files/formats.h"

/* Databases. */
#include "sql/components.h"

/* Steps and memory. */
#include "steps/steps.h"

/* Scripts. */
#include "script/script.h"

static const weir_source_type *const sources[] = {
    /* Files. */
    &weir__csv_source,

    /* Formats. */
    &weir__jsonl_source,
    &weir__json_source,
    &weir__lines_source,
    &weir__document_source,

    /* Databases. */
    &weir__sqlite_source,
    &weir__postgres_source,
    &weir__mariadb_source,

    /* Steps and memory. */
    &weir__memory_source,

    /* Scripts. */
    &weir__script_source,

    NULL,
};

static const weir_step_type *const steps[] = {
    /* Scripts. */
    &weir__script_step,

    /* Steps and memory. */
    &weir__filter_step,
    &weir__set_step,
    &weir__select_step,
    &weir__drop_step,
    &weir__rename_step,
    &weir__types_step,
    &weir__check_step,
    &weir__lookup_step,
    &weir__unique_step,
    &weir__explode_step,
    &weir__aggregate_step,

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
    &weir__sqlite_target,
    &weir__postgres_target,
    &weir__mariadb_target,
    &weir__sql_target,

    /* Steps and memory. */
    &weir__memory_target,

    /* Scripts. */
    &weir__script_target,

    NULL,
};

const weir_module weir__builtins = {WEIR_MODULE_VERSION, sources, steps, targets};
