#include "flattener.h"
#include "reshape.h"
#include "steps.h"

#include <stdlib.h>
#include <string.h>

typedef struct flatten {
    weir_texts names;
    weir__flattening how;
    weir__paths paths;
} flatten;

/* `flatten: true` is how a source takes it, so the step takes that too. */
static bool names_all(weir_texts names)
{
    return names.count == 1 && !names.items->quoted && strcmp(names.items->text, "true") == 0;
}

static weir_status configure(weir_context *context, void *arg)
{
    flatten *self = arg;
    size_t count = names_all(self->names) ? 0 : self->names.count;

    if (*self->how.separator == '\0')
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "the separator is empty");
    self->how.columns = calloc(count + 1, sizeof *self->how.columns);
    if (self->how.columns == NULL)
        return WEIR_NO_MEMORY;
    for (; self->how.count < count; self->how.count++)
        self->how.columns[self->how.count].name = self->names.items[self->how.count].text;
    return weir__paths_add_all(&self->paths, (weir_texts){self->names.items, count});
}

static void destroy(void *arg)
{
    flatten *self = arg;

    free(self->how.columns);
    weir__paths_free(&self->paths);
}

static weir_status bind(weir_context *context, void *self, weir_schema *schema)
{
    return weir__flattening_bind(context, &((flatten *)self)->how, schema);
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    flatten *self = arg;
    weir_status status = weir__paths_lift(&self->paths, true, records, count);

    return status == WEIR_OK ? weir__flatten_all(context, &self->how, records, count) : status;
}

static const weir_option options[] = {
    {"columns", WEIR_OPTION_TEXTS, offsetof(flatten, names),
     "the columns to flatten; by default, all that hold an object", NULL, WEIR_OPTION_MAIN, NULL},
    {"separator", WEIR_OPTION_TEXT, offsetof(flatten, how.separator),
     "what joins an object's name to a member's", ".", 0, NULL},
    {"depth", WEIR_OPTION_COUNT, offsetof(flatten, how.depth),
     "how many levels of objects to open; 0 for all", "0", 0, NULL},
    {0},
};

const weir_step_type weir__flatten_step = {
    .about = {.name = "flatten",
              .help = "makes a column, such as address.city, of each member of an object",
              .options = options,
              .size = sizeof(flatten),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .flags = WEIR_STEP_KEEPS_ALL,
    .bind = bind,
    .process = process,
};
