#include "declared_files.h"

#include "job/plan/paths.h"

/* Keeps the first failure, and does nothing after it. */
typedef struct declarer {
    weir__file_list *list;
    size_t document;
    weir_error *error;
    weir_status status;
} declarer;

static void declare(declarer *work, weir__file_use use)
{
    use.document = work->document;
    if (work->status == WEIR_OK && use.path != NULL)
        work->status = weir__file_list_add(work->list, use, work->error);
}

weir_status weir__declare_job_files(weir__file_list *list, const weir_job *job,
                                    const weir__side_files *files, weir_error *error)
{
    declarer work = {list, .error = error};

    declare(&work, (weir__file_use){job->path, WEIR__FILE_JOB, .owner = job});
    for (weir__side_file file = WEIR__STATS; file <= WEIR__REPORT; file++)
        declare(&work,
                (weir__file_use){files->paths[file], WEIR__FILE_SIDE, .owner = &files->paths[file],
                                 .noun = weir__side_file_noun(file)});
    return work.status;
}

static void declare_paths(declarer *work, const weir__use *use, weir_texts paths,
                          weir__file_role role)
{
    for (size_t i = 0; i < paths.count; i++)
        declare(work,
                (weir__file_use){paths.items[i].text, role, .owner = use, .node = &paths.items[i]});
}

static void declare_consulted(declarer *work, const weir__use *use, const weir_component *about)
{
    for (const weir_option *option = about->options; option != NULL && option->name != NULL;
         option++)
        if (option->flags & WEIR_OPTION_READS)
            declare_paths(work, use, weir__option_paths(use, about, option), WEIR__FILE_CONSULTED);
}

static void declare_steps(declarer *work, const weir__step_plan *steps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (steps[i].type != NULL)
            declare_consulted(work, &steps[i].use, &steps[i].type->about);
        else
            declare_steps(work, steps[i].steps, steps[i].step_count);
    }
}

weir_status weir__declare_named_files(weir__file_list *list, const weir__document *document,
                                      weir_error *error)
{
    const weir__flow_plan *flow = &document->flow;
    declarer work = {list, flow->document, .error = error};

    for (size_t i = 0; i < flow->source_count; i++) {
        const weir__source_plan *source = &flow->sources[i];
        declare_paths(&work, &source->use, weir__source_paths(source), WEIR__FILE_INPUT);
        declare_consulted(&work, &source->use, &source->type->about);
    }
    declare_steps(&work, &flow->steps, 1);
    for (size_t i = 0; i < flow->target_count; i++) {
        const weir__target_plan *target = &flow->targets[i];
        declare_paths(&work, &target->use, weir__target_paths(target), WEIR__FILE_TARGET);
        declare_consulted(&work, &target->use, &target->type->about);
        declare_steps(&work, target->steps, target->step_count);
    }
    declare(&work, (weir__file_use){document->rejects_path, WEIR__FILE_REJECTS,
                                    .owner = &flow->steps.use, .node = document->rejects});
    declare(&work, (weir__file_use){document->reasons_path, WEIR__FILE_REJECTS,
                                    .owner = &flow->steps.use, .node = document->rejects,
                                    .noun = "the file of the rejects' reasons"});
    return work.status;
}

weir_status weir__declare_inputs(weir__file_list *list, const weir__document_run *run,
                                 weir_error *error)
{
    declarer work = {list, run->document->flow.document, .error = error};
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(weir__flow_context(run->flow), &count);

    for (size_t i = 0; i < count; i++)
        declare(&work, (weir__file_use){inputs[i].path, WEIR__FILE_INPUT, .owner = run});
    return work.status;
}
