#include "column_list.h"
#include "reshape.h"
#include "steps.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <weir/ranks.h>

/* What the records have shown of one listed column. */
typedef struct sighting {
    bool found;
    weir_nearest nearest; /* among their columns, until it is found */
} sighting;

typedef struct selection {
    const weir_node *node;
    weir__column_list list;
    weir__paths paths;
    pthread_mutex_t lock; /* any worker may plan */
    sighting *sightings;
} selection;

static weir_status configure(weir_context *context, void *arg)
{
    selection *self = arg;

    pthread_mutex_init(&self->lock, NULL);
    weir_status status = weir__column_list_read(context, &self->list, self->node);
    for (size_t i = 0; status == WEIR_OK && i < self->list.count; i++)
        status = weir__paths_add(&self->paths, self->list.items[i].from.name);
    if (status != WEIR_OK)
        return status;
    self->sightings = calloc(self->list.count + 1, sizeof *self->sightings);
    return self->sightings == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}

static void destroy(void *arg)
{
    selection *self = arg;

    weir__column_list_free(&self->list);
    weir__paths_free(&self->paths);
    free(self->sightings);
    pthread_mutex_destroy(&self->lock);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    selection *self = arg;
    weir_schema chosen = weir__schema_after(schema);
    weir_status status = WEIR_OK;

    chosen.sparse = schema->sparse || !schema->settled;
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

/* Returns false if memory ran out. */
static bool offer_names(weir_context *context, weir_nearest *nearest, const char *wanted,
                        const weir_columns *columns)
{
    const char *before = nearest->best;

    nearest->wanted = wanted;
    for (size_t i = 0; i < columns->count; i++)
        weir_nearest_offer(nearest, columns->names[i].text);
    if (nearest->best == before)
        return true;
    /* The name may last only as long as its block. */
    nearest->best = weir_context_text(context, nearest->best);
    return nearest->best != NULL;
}

/* A column that the record lacks stays absent. */
static weir_status plan(weir_context *context, void *arg, const weir_columns *old,
                        weir__layout *layout)
{
    selection *self = arg;
    bool failed = false;

    layout->count = 0;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->list.count; i++) {
        const weir__listed *column = &self->list.items[i];
        sighting *seen = &self->sightings[i];
        ptrdiff_t from = weir_columns_find(old, column->from.name);

        seen->found |= from >= 0;
        if (from >= 0) {
            layout->names[layout->count] = (weir_name){column->name, strlen(column->name)};
            layout->from[layout->count++] = from;
        } else if (!seen->found) {
            failed |= !offer_names(context, &seen->nearest, column->from.name, old);
        }
    }
    pthread_mutex_unlock(&self->lock);
    return failed ? WEIR_NO_MEMORY : WEIR_OK;
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    selection *self = arg;
    weir_status status = weir__paths_lift(&self->paths, false, records, count);

    return status == WEIR_OK ? weir__reshape(context, self, plan, self->list.count, records, count)
                             : status;
}

static weir_status finish(weir_context *context, void *arg, weir_block *block, bool *end)
{
    const selection *self = arg;

    (void)block;
    for (size_t i = 0; i < self->list.count; i++) {
        const sighting *seen = &self->sightings[i];

        if (!seen->found && seen->nearest.best != NULL)
            weir_context_note(context,
                              "select: no record%s had column \"%s\"; the nearest is \"%s\"",
                              weir_rank_count(context) > 1 ? " in one rank's share" : "",
                              seen->nearest.wanted, seen->nearest.best);
        else if (!seen->found && seen->nearest.wanted != NULL)
            weir_context_note(context, "select: no record%s had column \"%s\"",
                              weir_rank_count(context) > 1 ? " in one rank's share" : "",
                              seen->nearest.wanted);
    }
    *end = true;
    return WEIR_OK;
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
    .flags = WEIR_STEP_NAMES_COLUMNS | WEIR_STEP_ONLY_REPORTS | WEIR_STEP_KEEPS_ALL,
    .bind = bind,
    .process = process,
    .finish = finish,
};
