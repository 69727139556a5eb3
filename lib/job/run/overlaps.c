#include "overlaps.h"

#include "job/plan/paths.h"

/* Only a flow that is bound knows the files that its globs found. */
static bool reads(const weir__document_run *run, const char *path)
{
    size_t count = 0;
    const weir_input_note *inputs =
        run->flow != NULL ? weir_context_inputs(weir__flow_context(run->flow), &count) : NULL;

    for (size_t i = 0; i < count; i++)
        if (inputs[i].path != NULL && weir__same_path(path, inputs[i].path))
            return true;
    return weir__document_reads(run->document, path);
}

/* What else of the job's a path is, or NULL. Documents past `readers` may read it. */
static const char *other_use(const weir__document_run *runs, const char *path, size_t readers)
{
    if (runs->job->path != NULL && weir__same_path(path, runs->job->path))
        return "the job file";
    for (size_t i = 0; i < runs->results->plan->count; i++) {
        if (i < readers && reads(&runs[i], path))
            return "an input";
        if (weir__document_writes(runs[i].document, path))
            return "a target";
    }
    return NULL;
}

static weir_status check_document(const weir__document_run *runs, size_t index, weir_error *error)
{
    const weir__document *document = runs[index].document;
    const char *path = document->rejects_path, *job_path = runs->job->path;
    const char *use = path != NULL ? other_use(runs, path, index + 1) : NULL;

    if (use != NULL)
        return weir_node_refuse(document->rejects, error, "the rejects file, %s, is also %s", path,
                                use);
    if (job_path != NULL && weir__document_writes(document, job_path))
        return weir_node_refuse(document->flow.steps.use.node, error,
                                "a target would replace the job file itself");
    for (size_t i = 0; i < document->flow.target_count; i++) {
        weir_texts outputs = weir__target_paths(&document->flow.targets[i]);
        if (outputs.count > 0 && weir__document_consults(document, outputs.items->text))
            return weir_node_refuse(outputs.items, error, "the target, %s, is also an input",
                                    outputs.items->text);
    }
    return WEIR_OK;
}

static weir_status check_side_file(const weir__document_run *runs, const weir__side_files *files,
                                   weir__side_file file, weir_error *error)
{
    static const char *const names[] = {"the statistics file", "the trace file", "the report"};
    const char *path = files->paths[file];
    size_t count = runs->results->plan->count;
    const char *use = other_use(runs, path, count);

    for (size_t i = 0; use == NULL && i < count; i++)
        if (runs[i].rejects.path != NULL && weir__same_path(path, runs[i].rejects.path))
            use = "the rejects file";
    for (weir__side_file other = WEIR__STATS; use == NULL && other < file; other++)
        if (files->paths[other] != NULL && weir__same_path(path, files->paths[other]))
            use = names[other];
    if (use != NULL)
        return weir_node_refuse(NULL, error, "%s, %s, is also %s", names[file], path, use);
    return WEIR_OK;
}

weir_status weir__refuse_overlaps(const weir__document_run *runs, const weir__side_files *files,
                                  weir_error *error)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < runs->results->plan->count; i++)
        status = check_document(runs, i, error);
    for (weir__side_file file = WEIR__STATS; status == WEIR_OK && file <= WEIR__REPORT; file++)
        if (files->paths[file] != NULL)
            status = check_side_file(runs, files, file, error);
    return status;
}
