#include "foresight.h"

#include "job/plan/feeds.h"
#include "job/plan/paths.h"

#include <string.h>
#include <unistd.h>

static weir__feed feed_of(const weir__document_run *run, size_t source)
{
    return weir__feed_of(run->results->plan, run->index, &run->document->sources[source]);
}

bool weir__is_fed(const weir__document_run *run)
{
    for (size_t i = 0; i < run->document->flow.source_count; i++)
        if (feed_of(run, i) == WEIR__FED)
            return true;
    return false;
}

/* A check passes without its inputs, and must not seem to have checked more than it could. */
static void note_missing(const weir__document_run *run, const weir__source_plan *source)
{
    weir_texts paths = weir__source_paths(source);

    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i].text;
        if (strcmp(path, "-") != 0 && strpbrk(path, "*?[") == NULL && access(path, F_OK) != 0)
            weir__results_note(run->results, "%s is not there, so no column of it was checked",
                               path);
    }
}

weir_status weir__bind_early(weir__document_run *run, weir_error *error)
{
    bool checking = run->document->flow.settings.checking;
    weir__inputs inputs = checking ? WEIR__INPUTS_AWAITED : WEIR__INPUTS_DUE;

    for (size_t i = 0; i < run->document->flow.source_count; i++) {
        weir__feed feed = feed_of(run, i);
        if (feed != WEIR__UNFED)
            inputs = WEIR__INPUTS_AWAITED;
        if (feed != WEIR__FED && checking)
            note_missing(run, &run->document->sources[i]);
    }
    return weir__flow_bind(run->flow, weir__is_fed(run) ? WEIR__INPUTS_STALE : inputs, error);
}
