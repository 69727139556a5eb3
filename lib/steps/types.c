#include "conversions.h"
#include "steps.h"

static weir_status configure(weir_context *context, void *self)
{
    return weir__conversions_read(context, self);
}

static void destroy(void *self)
{
    weir__conversions_free(self);
}

static weir_status bind(weir_context *context, void *self, weir_schema *schema)
{
    return weir__conversions_bind(context, self, schema);
}

static weir_status process(weir_context *context, void *self, weir_record **records, size_t count)
{
    return weir__conversions_apply(context, self, records, count);
}

static const weir_option options[] = {
    {"types", WEIR_OPTION_NODE, offsetof(weir__conversions, map), WEIR__TYPES_HELP, NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {0},
};

const weir_step_type weir__types_step = {
    .about = {.name = "types",
              .help = "converts columns, and rejects a record with a value that does not fit",
              .options = options,
              .size = sizeof(weir__conversions),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .flags = WEIR_STEP_NAMES_COLUMNS | WEIR_STEP_KEEPS_ALL,
    .bind = bind,
    .process = process,
};
