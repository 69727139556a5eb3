#include "naming.h"

#include <stdio.h>
#include <string.h>

/* A stage that works for a source, step or target is named after it, as in "csv (read)". */
static void spell_name(const weir__flow *flow, const weir_instance *stage, weir_buffer *name)
{
    static const char *const kinds[] = {[WEIR_STAGE_READ] = "read",
                                        [WEIR_STAGE_DECODE] = "decode",
                                        [WEIR_STAGE_ENCODE] = "encode",
                                        [WEIR_STAGE_HAND_OVER] = "hand-over",
                                        [WEIR_STAGE_WRITE] = "write"};
    weir_stage_kind kind = weir_figures_of(stage).kind;
    const char *owner = weir__flow_path(flow, stage);
    const char *path = weir_path(stage), *label = weir_label(stage);

    if (kinds[kind] != NULL && owner != NULL)
        weir_buffer_printf(name, "%s (%s)", owner, kind == WEIR_STAGE_READ ? "finish" : "results");
    else if (kinds[kind] != NULL && path[0] == '(')
        weir_buffer_printf(name, "%.*s %s)", (int)strcspn(path, ")"), path, kinds[kind]);
    else if (kinds[kind] != NULL)
        weir_buffer_printf(name, "%.*s (%s)", (int)strcspn(path, "/"), path, kinds[kind]);
    else if (owner != NULL && label[0] == '(')
        weir_buffer_printf(name, "%s %.*s)", owner, (int)strcspn(label, " )"), label);
    else
        weir_buffer_printf(name, "%s", owner != NULL ? owner : label);
}

const char *weir__segment_name(weir_pool *pool, const weir__flow *flow, const weir_instance *stage)
{
    weir_buffer name = {0};

    spell_name(flow, stage, &name);
    const char *kept = name.failed ? NULL : weir_pool_text(pool, name.data, name.size);
    weir_buffer_free(&name);
    return kept;
}

typedef struct namer {
    const weir__flow *flow;
    weir_buffer name;
} namer;

static const char *name_span(const weir_instance *stage, void *arg)
{
    namer *self = arg;

    self->name.size = 0;
    spell_name(self->flow, stage, &self->name);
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
