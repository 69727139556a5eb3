#include "reshape.h"
#include "steps.h"

#include <stdlib.h>

typedef struct drop {
    weir_texts names;
    weir__paths paths;
} drop;

static weir_status configure(weir_context *context, void *arg)
{
    drop *self = arg;

    (void)context;
    return weir__paths_add_all(&self->paths, self->names);
}

static void destroy(void *self)
{
    weir__paths_free(&((drop *)self)->paths);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    drop *self = arg;
    bool *dropped = calloc(schema->count + 1, sizeof *dropped);
    weir_status status = dropped != NULL ? WEIR_OK : WEIR_NO_MEMORY;

    for (size_t i = 0; status == WEIR_OK && i < self->names.count; i++) {
        const weir_node *name = &self->names.items[i];
        /* Requiring a column that is there would have the source read it for nothing. */
        ptrdiff_t index = weir_schema_find(schema, name->text);
        if (index >= 0)
            dropped[index] = true;
        else
            status = weir_schema_require(context, schema, name, name->text, NULL);
    }
    for (size_t i = schema->count; status == WEIR_OK && i-- > 0;)
        if (dropped[i])
            weir_schema_remove(schema, i);
    free(dropped);
    return status;
}

static weir_status plan(weir_context *context, void *arg, const weir_columns *old,
                        weir__layout *layout)
{
    const drop *self = arg;

    (void)context;
    for (size_t i = 0; i < self->names.count; i++) {
        ptrdiff_t index = weir_columns_find(old, self->names.items[i].text);
        if (index >= 0)
            layout->from[index] = -1;
    }
    layout->count = 0;
    for (size_t i = 0; i < old->count; i++) {
        if (layout->from[i] >= 0) {
            layout->names[layout->count] = old->names[i];
            layout->from[layout->count++] = (ptrdiff_t)i;
        }
    }
    return WEIR_OK;
}

static weir_status process(weir_context *context, void *self, weir_record **records, size_t count)
{
    weir_status status = weir__paths_lift(&((drop *)self)->paths, true, records, count);

    return status == WEIR_OK ? weir__reshape(context, self, plan, 0, records, count) : status;
}

static const weir_option options[] = {
    {"columns", WEIR_OPTION_TEXTS, offsetof(drop, names), "the columns to remove", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {0},
};

const weir_step_type weir__drop_step = {
    .about = {.name = "drop",
              .help = "removes columns",
              .options = options,
              .size = sizeof(drop),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy,
              .worker_open = weir__reshape_open,
              .worker_close = weir__reshape_close},
    .flags = WEIR_STEP_NAMES_COLUMNS | WEIR_STEP_KEEPS_ALL,
    .bind = bind,
    .process = process,
};
