/* How the files that a job names stand to one another. */
#include "execution.h"

#include "files/parts.h"
#include "files/place.h"
#include "files/system.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weir/ranks.h>

bool weir__same_path(const char *a, const char *b)
{
    struct stat first, second;
    weir__place here, there;

    if (strcmp(a, "-") == 0 || strcmp(b, "-") == 0)
        return false;
    if (stat(a, &first) == 0)
        return S_ISREG(first.st_mode) && stat(b, &second) == 0 && weir__same_file(&first, &second);
    return weir__place_find(&here, a) && weir__place_find(&there, b) &&
           strcmp(here.path, there.path) == 0;
}

/* `dash` is what "-" stands for, since a shell may have put a file there. */
static bool is_among(const char *path, weir_texts paths, const char *dash)
{
    for (size_t i = 0; i < paths.count; i++)
        if (weir__same_path(path,
                            strcmp(paths.items[i].text, "-") == 0 ? dash : paths.items[i].text))
            return true;
    return false;
}

static weir_texts source_paths(const weir__document *document, size_t index)
{
    const weir__source_plan *source = &document->flow.sources[index];
    return weir__use_paths(&source->use, &source->type->about);
}

static weir_texts target_paths(const weir__document *document, size_t index)
{
    const weir__target_plan *target = &document->flow.targets[index];
    return weir__use_paths(&target->use, &target->type->about);
}

static bool reads(const weir__document_run *part, const char *path)
{
    size_t count = 0;
    const weir_input_note *inputs =
        part->flow != NULL ? weir_context_inputs(weir__flow_context(part->flow), &count) : NULL;

    for (size_t i = 0; i < count; i++)
        if (inputs[i].path != NULL && weir__same_path(path, inputs[i].path))
            return true;
    for (size_t i = 0; i < part->document->flow.source_count; i++)
        if (is_among(path, source_paths(part->document, i), "/dev/stdin"))
            return true;
    return false;
}

static bool writes(const weir__document *document, const char *path)
{
    for (size_t i = 0; i < document->flow.target_count; i++)
        if (is_among(path, target_paths(document, i), "/dev/stdout"))
            return true;
    return false;
}

/* What else of the job's a path is, or NULL. Documents past `readers` may read it. */
static const char *other_use(const weir_execution *execution, const char *path, size_t readers)
{
    if (execution->job->path != NULL && weir__same_path(path, execution->job->path))
        return "the job file";
    for (size_t i = 0; i < execution->plan.count; i++) {
        if (i < readers && reads(&execution->parts[i], path))
            return "an input";
        if (writes(&execution->plan.documents[i], path))
            return "a target";
    }
    return NULL;
}

static weir_status check_side_file(const weir_execution *execution, weir__side_file file,
                                   weir_error *error)
{
    static const char *const names[] = {"the statistics file", "the trace file", "the report"};
    const char *path = weir__side_file_path(execution, file);

    if (path == NULL)
        return WEIR_OK;
    const char *use = other_use(execution, path, execution->plan.count);
    for (size_t i = 0; use == NULL && i < execution->plan.count; i++) {
        const char *rejects = execution->plan.documents[i].rejects_path;
        if (rejects != NULL && weir__same_path(path, rejects))
            use = "the rejects file";
    }
    for (weir__side_file other = WEIR__STATS; use == NULL && other < file; other++) {
        const char *other_path = weir__side_file_path(execution, other);
        if (other_path != NULL && weir__same_path(path, other_path))
            use = names[other];
    }
    if (use != NULL)
        return weir_node_refuse(NULL, error, "%s, %s, is also %s", names[file], path, use);
    return WEIR_OK;
}

/* Whether a path or glob finds the file, which need not exist yet. */
static bool finds(const char *input, const char *file)
{
    char beside[PATH_MAX];
    const char *name = basename(input);

    if (fnmatch(input, file, FNM_PATHNAME) == 0)
        return true;
    return fnmatch(name, basename(file), 0) == 0 &&
           snprintf(beside, sizeof beside, "%.*s%s", (int)(name - input), input, basename(file)) <
               PATH_MAX &&
           weir__same_path(beside, file);
}

static bool finds_parts(const char *input, const weir__document *writer)
{
    char part[PATH_MAX + 1];

    for (size_t i = 0; i < writer->flow.target_count; i++) {
        weir_texts outputs = target_paths(writer, i);
        if (outputs.count > 0 && (finds(input, outputs.items[0].text) ||
                                  finds(input, weir__part_path(outputs.items[0].text, 0, part))))
            return true;
    }
    return false;
}

/* Across ranks a file target leaves parts, which need not be files of its format until joined. */
static weir_status check_parts(const weir__plan *plan, size_t writer, weir_error *error)
{
    for (size_t i = writer + 1; i < plan->count; i++) {
        for (size_t j = 0; j < plan->documents[i].flow.source_count; j++) {
            weir_texts paths = source_paths(&plan->documents[i], j);
            for (size_t k = 0; k < paths.count; k++)
                if (finds_parts(paths.items[k].text, &plan->documents[writer]))
                    return weir_node_refuse(&paths.items[k], error,
                                            "across ranks an earlier document writes %s in parts; "
                                            "join them, and read it in a job of its own",
                                            paths.items[k].text);
        }
    }
    return WEIR_OK;
}

weir_status weir__check_paths(const weir_execution *execution, weir_error *error)
{
    const char *job_path = execution->job->path;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < execution->plan.count; i++) {
        const weir__document *document = &execution->plan.documents[i];
        const char *path = document->rejects_path;
        const char *use = path != NULL ? other_use(execution, path, i + 1) : NULL;
        if (use != NULL)
            return weir_node_refuse(document->rejects, error, "the rejects file, %s, is also %s",
                                    path, use);
        if (job_path != NULL && writes(document, job_path))
            return weir_node_refuse(document->flow.steps.use.node, error,
                                    "a target would replace the job file itself");
        weir__flow *flow = execution->parts[i].flow;
        if (flow != NULL && weir_rank_count(weir__flow_context(flow)) > 1 &&
            (status = check_parts(&execution->plan, i, error)) != WEIR_OK)
            return status;
    }
    for (weir__side_file file = WEIR__STATS; status == WEIR_OK && file <= WEIR__REPORT; file++)
        status = check_side_file(execution, file, error);
    return status;
}

static weir__feed stronger(weir__feed a, weir__feed b)
{
    return a > b ? a : b;
}

/* `output` is NULL for a target that names no file, and so may write any. */
static weir__feed feed_between(const char *output, const char *input)
{
    if (output == NULL)
        return WEIR__MAY_BE_FED;
    /* Only the last parts are compared, since the folders may not have been made yet. */
    const char *written = basename(output), *read = basename(input);
    if (strpbrk(input, "*?[") != NULL)
        return strchr(written, '{') != NULL || fnmatch(read, written, 0) == 0 ? WEIR__STALE
                                                                              : WEIR__UNFED;
    bool split = strchr(output, '{') != NULL;
    if (access(input, F_OK) == 0)
        return split || weir__same_path(output, input) ? WEIR__STALE : WEIR__UNFED;
    return split || strcmp(written, read) == 0 ? WEIR__FED : WEIR__UNFED;
}

static weir__feed feed_from(const weir__document *earlier, const char *input)
{
    weir__feed feed =
        earlier->rejects_path != NULL ? feed_between(earlier->rejects_path, input) : WEIR__UNFED;

    for (size_t i = 0; i < earlier->flow.target_count; i++) {
        weir_texts outputs = target_paths(earlier, i);
        if (!earlier->flow.targets[i].type->internal)
            feed = stronger(feed,
                            feed_between(outputs.count > 0 ? outputs.items[0].text : NULL, input));
    }
    return feed;
}

weir__feed weir__feed_of(const weir__plan *plan, size_t document)
{
    const weir__document *later = &plan->documents[document];
    weir__feed feed = WEIR__UNFED;

    for (size_t i = 0; i < later->flow.source_count; i++) {
        weir_texts inputs = source_paths(later, i);
        if (inputs.count == 0 && document > 0)
            feed = stronger(feed, WEIR__MAY_BE_FED);
        for (size_t j = 0; j < inputs.count; j++)
            for (size_t k = 0; k < document; k++)
                feed = stronger(feed, feed_from(&plan->documents[k], inputs.items[j].text));
    }
    return feed;
}
