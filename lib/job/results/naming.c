#include "naming.h"

#include <stdio.h>

/* A stage that works for a source, step or target is named after it, as in "csv (read)". */
static void spell_name(const char *owner, const char *role, weir_buffer *name)
{
    weir_buffer_printf(name, "%s", owner);
    if (role != NULL)
        weir_buffer_printf(name, " (%s)", role);
}

static const char *keep_name(weir_pool *pool, const char *owner, const char *role)
{
    weir_buffer name = {0};

    spell_name(owner, role, &name);
    const char *kept = name.failed ? NULL : weir_pool_text(pool, name.data, name.size);
    weir_buffer_free(&name);
    return kept;
}

const char *weir__segment_name(weir_pool *pool, const weir__flow *flow, const weir_instance *stage)
{
    weir__stage_name known = weir__flow_stage_name(flow, stage);

    return keep_name(pool, known.path, known.role);
}

const char *weir__segment_mention(weir_pool *pool, const weir__flow *flow,
                                  const weir_instance *stage)
{
    weir__stage_name known = weir__flow_stage_name(flow, stage);

    return keep_name(pool, known.name, known.role);
}

typedef struct namer {
    const weir__flow *flow;
    weir_buffer name;
} namer;

static const char *name_span(const weir_instance *stage, void *arg)
{
    namer *self = arg;
    weir__stage_name known = weir__flow_stage_name(self->flow, stage);

    self->name.size = 0;
    spell_name(known.path, known.role, &self->name);
    return self->name.failed ? weir_label(stage) : self->name.data;
}

weir_status weir__take_trace(const weir__flow *flow, const weir_instance *root, weir_buffer *trace,
                             weir_error *error)
{
    FILE *memory = open_memstream(&trace->data, &trace->size);
    namer names = {.flow = flow};

    if (memory == NULL)
        return weir_error_no_memory(error);
    weir_status status = weir_trace_write_named(root, name_span, &names, memory, error);
    weir_buffer_free(&names.name);
    if (fclose(memory) != 0 && status == WEIR_OK)
        status = weir_error_no_memory(error);
    trace->capacity = trace->size;
    return status;
}
