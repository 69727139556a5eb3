#include "steps.h"

#include <stdlib.h>
#include <weir/expression.h>

typedef struct assignment {
    weir_column column;
    weir_expression *expression;
} assignment;

typedef struct set {
    const weir_node *map; /* or a list of maps */
    assignment *assignments;
    size_t count;
} set;

static weir_status add_assignments(weir_context *context, set *self, const weir_node *map)
{
    weir_status status = WEIR_OK;

    if (map->kind != WEIR_NODE_MAP || map->count == 0)
        return weir_node_refuse(map, weir_context_error(context),
                                "set takes a map from columns to expressions, such as "
                                "{total: r.quantity * r.price}");
    assignment *all = reallocarray(self->assignments, self->count + map->count, sizeof *all);
    if (all == NULL)
        return WEIR_NO_MEMORY;
    self->assignments = all;
    for (size_t i = 0; status == WEIR_OK && i < map->count; i++) {
        assignment *added = &all[self->count++];
        *added = (assignment){.column.name = map->items[i].key};
        status = weir_expression_compile(context, &map->items[i], &added->expression);
    }
    return status;
}

static weir_status configure(weir_context *context, void *arg)
{
    set *self = arg;
    weir_status status = WEIR_OK;

    if (self->map->kind != WEIR_NODE_LIST || self->map->count == 0)
        return add_assignments(context, self, self->map);
    for (size_t i = 0; status == WEIR_OK && i < self->map->count; i++)
        status = add_assignments(context, self, &self->map->items[i]);
    return status;
}

static void destroy(void *arg)
{
    set *self = arg;

    for (size_t i = 0; i < self->count; i++)
        weir_expression_free(self->assignments[i].expression);
    free(self->assignments);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    set *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->count; i++) {
        weir_value_type type;
        status = weir_expression_bind(context, self->assignments[i].expression, schema, &type);
        if (status == WEIR_OK)
            status = weir_schema_set(context, schema, self->assignments[i].column.name, type);
    }
    return status;
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    set *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->count; i++)
        status = weir_expression_store(context, self->assignments[i].expression,
                                       &self->assignments[i].column, records, count);
    return status;
}

static const weir_option options[] = {
    {"columns", WEIR_OPTION_NODE, offsetof(set, map), "a map from columns to Lua expressions", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED | WEIR_OPTION_CODE, NULL},
    {0},
};

const weir_step_type weir__set_step = {
    .about = {.name = "set",
              .help = "computes columns, each of which sees those before it",
              .options = options,
              .size = sizeof(set),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .flags = WEIR_STEP_NAMES_COLUMNS | WEIR_STEP_KEEPS_ALL,
    .bind = bind,
    .process = process,
};
