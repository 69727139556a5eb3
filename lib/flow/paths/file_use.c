/* How a flow's components put their files on the run's list. */
#include "flow/operators/operator.h"

#include <weir/file_use.h>

static weir__file_use use_of(const weir_context *context, const char *path, weir_file_use kind)
{
    const weir__operator *op = context->op;
    weir__file_use use = {path, WEIR__FILE_CONSULTED, op->common->plan->document, op->use,
                          .node = op->use->node};

    if (kind == WEIR_FILE_DATABASE) {
        use.role = WEIR__FILE_DATABASE;
        use.noun = op->target != NULL ? "a target's database" : "a database that the job reads";
    } else if (kind == WEIR_FILE_OUTPUT) {
        /* The only file that a flow writes as itself is that of its rejects. */
        use.role = op->about != NULL ? WEIR__FILE_OUTPUT : WEIR__FILE_REJECTS;
    }
    return use;
}

weir_status weir_context_use_file(weir_context *context, const char *path, weir_file_use use)
{
    return weir__file_list_add(&context->op->common->session->files, use_of(context, path, use),
                               &context->error);
}

weir_status weir_context_check_output(weir_context *context, const char *path)
{
    return weir__file_list_check(&context->op->common->session->files,
                                 use_of(context, path, WEIR_FILE_OUTPUT), &context->error);
}
