/* How a flow's components put their files on the run's list. */
#include "flow/build.h"

#include <weir/file_use.h>

static weir__file_use use_of(const weir_context *context, const char *path, weir_file_use kind)
{
    const weir__part *part = context->part;
    weir__file_use use = {path, WEIR__FILE_CONSULTED, part->common->plan->document, part->use,
                          .node = part->use->node};

    if (kind == WEIR_FILE_DATABASE) {
        use.role = WEIR__FILE_DATABASE;
        use.noun = part->outlet != NULL ? "a target's database" : "a database that the job reads";
    } else if (kind == WEIR_FILE_OUTPUT) {
        /* The only file that a flow writes as itself is that of its rejects. */
        use.role = part->about != NULL ? WEIR__FILE_OUTPUT : WEIR__FILE_REJECTS;
    }
    return use;
}

weir_status weir_context_use_file(weir_context *context, const char *path, weir_file_use use)
{
    return weir__file_list_add(&context->part->common->session->files, use_of(context, path, use),
                               &context->error);
}

weir_status weir_context_check_output(weir_context *context, const char *path)
{
    return weir__file_list_check(&context->part->common->session->files,
                                 use_of(context, path, WEIR_FILE_OUTPUT), &context->error);
}

bool weir_context_read_nothing(const weir_context *context)
{
    weir__common *common = context->part->common;
    const weir__flow *flow = (const void *)((const char *)common - offsetof(weir__flow, common));
    weir__progress progress = weir__totals_progress(&common->totals);

    for (size_t i = 0; i < flow->inlet_count; i++) {
        const weir__inlet *inlet = &flow->inlets[i];
        bool was_read = !common->plan->settings.limited || common->plan->settings.limit > 0;
        if (inlet->inputs.size == 0 || (inlet->has_pipe && (progress.consumed > 0 || !was_read)))
            return false;
    }
    return progress.counts.read == 0;
}
