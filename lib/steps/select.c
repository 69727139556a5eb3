#include "column_list.h"
#include "reshape.h"
#include "steps.h"

#include <string.h>

typedef struct selection {
    const weir_node *node;
    weir__column_list list;
} selection;

static weir_status configure(weir_context *context, void *arg)
{
    selection *self = arg;

    return weir__column_list_read(context, &self->list, self->node);
}

static void destroy(void *arg)
{
    selection *self = arg;

    weir__column_list_free(&self->list);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    selection *self = arg;
    weir_schema chosen = weir__schema_after(schema);
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->list.count; i++) {
        const weir__listed *column = &self->list.items[i];
        weir_value_type type;
        status = weir__listed_bind(context, column, schema, &type);
        if (status == WEIR_OK)
            status =
                weir__bind_unchanged(context, schema, column->from.name, &chosen, column->name);
    }
    weir_schema_free(status == WEIR_OK ? schema : &chosen);
    if (status == WEIR_OK)
        *schema = chosen;
    return status;
}

static weir_status plan(weir_context *context, void *arg, const weir_columns *old,
                        weir__layout *layout)
{
    const selection *self = arg;

    (void)context;
    layout->count = self->list.count;
    for (size_t i = 0; i < layout->count; i++) {
        const weir__listed *column = &self->list.items[i];
        layout->names[i] = (weir_name){column->name, strlen(column->name)};
        layout->from[i] = weir_columns_find(old, column->from.name);
    }
    return WEIR_OK;
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    selection *self = arg;

    return weir__reshape(context, self, plan, self->list.count, records, count);
}

static const weir_option options[] = {
    {"columns", WEIR_OPTION_NODE, offsetof(selection, node),
     "the columns to keep, in order; {new: old} renames one", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {0},
};

const weir_step_type weir__select_step = {
    .about = {.name = "select",
              .help = "keeps only these columns, in this order",
              .options = options,
              .size = sizeof(selection),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy,
              .worker_open = weir__reshape_open,
              .worker_close = weir__reshape_close},
    .bind = bind,
    .process = process,
};
