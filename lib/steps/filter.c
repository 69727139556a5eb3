#include "steps.h"

#include <weir/expression.h>

typedef struct filter {
    const weir_node *code;
    weir_expression *condition;
} filter;

static weir_status configure(weir_context *context, void *arg)
{
    filter *self = arg;

    return weir_expression_compile(context, self->code, &self->condition);
}

static void destroy(void *arg)
{
    filter *self = arg;

    weir_expression_free(self->condition);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    filter *self = arg;

    return weir_expression_bind(context, self->condition, schema, NULL);
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    filter *self = arg;

    return weir_expression_filter(context, self->condition, records, count);
}

static const weir_option options[] = {
    {"expression", WEIR_OPTION_NODE, offsetof(filter, code),
     "Lua that is true for a record to keep", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED | WEIR_OPTION_CODE, NULL},
    {0},
};

const weir_step_type weir__filter_step = {
    .about = {.name = "filter",
              .help = "drops records for which an expression is false",
              .options = options,
              .size = sizeof(filter),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .flags = WEIR_STEP_NAMES_COLUMNS,
    .bind = bind,
    .process = process,
};
