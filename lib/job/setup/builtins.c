/* The sources, steps and targets that need no module, in the order in which help lists them. */
#include "builtins.h"

#include "files/common/formats.h"
#include "files/csv/csv.h"
#include "script/script.h"
#include "sql/common/components.h"
#include "steps/steps.h"

static const weir_source_type *const sources[] = {
    &weir__csv_source,
    &weir__jsonl_source,
    &weir__json_source,
    &weir__lines_source,
    &weir__document_source,
    &weir__sqlite_source,
    &weir__postgres_source,
    &weir__mariadb_source,
    &weir__mysql_source,
    &weir__database_source,
    &weir__memory_source,
    &weir__script_source,
    NULL,
};

static const weir_step_type *const steps[] = {
    &weir__filter_step,    &weir__set_step,     &weir__sort_step,
    &weir__select_step,    &weir__drop_step,    &weir__rename_step,
    &weir__types_step,     &weir__check_step,   &weir__lookup_step,
    &weir__unique_step,    &weir__explode_step, &weir__flatten_step,
    &weir__aggregate_step, &weir__script_step,  NULL,
};

static const weir_target_type *const targets[] = {
    &weir__csv_target,      &weir__jsonl_target,
    &weir__json_target,     &weir__lines_target,
    &weir__document_target, &weir__sqlite_target,
    &weir__postgres_target, &weir__mariadb_target,
    &weir__mysql_target,    &weir__sql_target,
    &weir__database_target, &weir__memory_target,
    &weir__script_target,   NULL,
};

const weir_module weir__builtins = {WEIR_MODULE_VERSION, sources, steps, targets};
