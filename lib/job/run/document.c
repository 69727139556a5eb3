#include "document.h"

#include "hooks.h"

enum { TRACE_SPANS = 200000 };

weir_status weir__document_create(weir__document_run *run, weir__session *session,
                                  weir_error *error)
{
    const weir_job_options *options = run->options;

    run->document = &run->results->plan->documents[run->index];
    run->rejects = (weir__rejects){run->results, .path = run->document->rejects_path};
    if (run->document->reasons_path != NULL) {
        run->rejects.path = run->document->reasons_path;
        run->rejects.rows_path = run->document->rejects_path;
    }

    weir__flow_plan *plan = &run->document->flow;
    plan->hooks = weir__hooks_for(run);
    plan->engine = (weir_options){.logger = options->logger,
                                  .logger_arg = options->logger_arg,
                                  .executor = options->executor,
                                  .trace_capacity = options->trace_path != NULL ? TRACE_SPANS : 0};
    weir_status status = weir__flow_create(session, plan, &run->flow, error);
    return status == WEIR_OK ? weir__hooks_compile(run, error) : status;
}

void weir__document_destroy(weir__document_run *run)
{
    if (run->flow == NULL)
        return;
    weir__hooks_free(run);
    weir__flow_destroy(run->flow);
    run->flow = NULL;
}

weir_status weir__document_execute(weir__document_run *run, weir_error *error)
{
    run->rejects.flow = run->flow;
    run->rejects.appends = run->document->shares_rejects;
    weir__results_follow(run->results, run->index, run->flow);

    weir_status status = weir__flow_run(run->flow, error);
    /* From here on it is the data or the world that is wrong, not the job. */
    if (status == WEIR_INVALID)
        status = WEIR_FAILED;
    run->kept |= status == WEIR_OK;

    /* The first failure is the one that is told. */
    weir_error later;
    weir_status closed = weir__rejects_close(&run->rejects, run->kept ? WEIR_OK : status,
                                             status == WEIR_OK ? error : &later);
    status = status != WEIR_OK ? status : closed;
    weir_status gathered =
        weir__results_gather(run->results, run->kept, status == WEIR_OK ? error : &later);
    weir__document_destroy(run);
    return status != WEIR_OK ? status : gathered;
}
