/* Which earlier rejects a run finds again. */
#include "seek.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct named_input {
    const char *path;
    size_t index;
} named_input;

struct weir__rereading {
    named_input *inputs; /* sorted by path */
    size_t input_count;
    uint64_t *restarted; /* the sorted ids of the positions that are read from their top */
    size_t restarted_count;
    uint64_t *unsettled; /* likewise, of those whose unsettled records are read */
    size_t unsettled_count;
};

static int by_path(const void *a, const void *b)
{
    return strcmp(((const named_input *)a)->path, ((const named_input *)b)->path);
}

/* --continue may skip a record that was rejected and has since been mended, so its line must stay.
 */
static bool is_restarted(const weir__flow *flow, const weir_position *position)
{
    if (flow->common.plan->settings.carry_on && position->records > 0)
        return false;
    return !position->is_settled && position->settled == 0 && position->cursor == NULL;
}

weir_status weir__flow_list_rereading(weir__flow *flow)
{
    const weir__target_op *tracker = weir__flow_tracker(flow);
    size_t count;
    const weir_input_note *notes = weir_context_inputs(&flow->context, &count);

    if (flow->rereading != NULL)
        return WEIR_OK;

    struct weir__rereading *list = weir_pool_alloc(&flow->pool, 1, sizeof *list);
    if (list == NULL ||
        !(list->inputs = weir_pool_alloc(&flow->pool, count, sizeof(named_input))) ||
        !(list->restarted = weir_pool_alloc(&flow->pool, count, sizeof(uint64_t))) ||
        !(list->unsettled = weir_pool_alloc(&flow->pool, count, sizeof(uint64_t))))
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (notes[i].path != NULL)
            list->inputs[list->input_count++] = (named_input){notes[i].path, i};
        if (tracker != NULL && is_restarted(flow, &tracker->positions[i]))
            list->restarted[list->restarted_count++] = tracker->positions[i].id;
        if (tracker != NULL && !tracker->positions[i].is_settled &&
            !flow->common.plan->settings.carry_on)
            list->unsettled[list->unsettled_count++] = tracker->positions[i].id;
    }
    qsort(list->unsettled, list->unsettled_count, sizeof(uint64_t), weir__by_number);
    qsort(list->inputs, list->input_count, sizeof(named_input), by_path);
    qsort(list->restarted, list->restarted_count, sizeof(uint64_t), weir__by_number);
    if (tracker != NULL)
        qsort(tracker->stored_ids, tracker->stored_count, sizeof(uint64_t), weir__by_number);
    flow->rereading = list;
    return WEIR_OK;
}

/* A source that is no file gives its own label as the file's name. */
static bool find_input(const weir__flow *flow, const char *file, size_t *index)
{
    const struct weir__rereading *list = flow->rereading;
    const named_input *found =
        bsearch(&(named_input){file, 0}, list->inputs, list->input_count, sizeof *found, by_path);

    if (found != NULL)
        *index = found->index;
    for (size_t i = 0; found == NULL && i < flow->source_count; i++) {
        const weir__source_op *source = &flow->sources[i];
        *index = source->first_input;
        if (source->calls != NULL && weir__source_op_input_count(source) == 1 &&
            strcmp(source->op.path, file) == 0)
            return true;
    }
    return found != NULL;
}

bool weir__flow_tag_input(const weir__flow *flow, const char *file, char tag[WEIR__TAG_SIZE])
{
    const weir__target_op *tracker = weir__flow_tracker(flow);
    size_t input;

    if (tracker == NULL)
        return false;
    /* What steps add at their end belongs to no input, and is never found again. */
    uint64_t id = find_input(flow, file, &input) ? tracker->positions[input].id : 0;
    (void)snprintf(tag, WEIR__TAG_SIZE, "%08" PRIx32 "-%016" PRIx64, (uint32_t)tracker->seed, id);
    return true;
}

/* Records that come from no file have the name of their source or step, or of a pipe. */
static bool makes_records(const weir__flow *flow, const char *name)
{
    struct stat found;

    for (size_t i = 0; i < flow->source_count; i++)
        if (strcmp(flow->sources[i].op.path, name) == 0)
            return true;
    if (weir_context_has_pipe(&flow->context) &&
        (stat(name, &found) == 0 ? !S_ISREG(found.st_mode) : strcmp(name, "standard input") == 0))
        return true;
    for (const weir__step_op *step = &flow->steps; step != NULL; step = step->next)
        if (strcmp(step->op.path, name) == 0)
            return true;
    return false;
}

static bool has_id(const uint64_t *ids, size_t count, uint64_t id)
{
    return bsearch(&id, ids, count, sizeof id, weir__by_number) != NULL;
}

bool weir__flow_rereads(const weir__flow *flow, const char *file, const char *tag)
{
    const weir__target_op *tracker = weir__flow_tracker(flow);
    size_t input;
    bool is_input = find_input(flow, file, &input);

    if (tracker == NULL)
        return tag == NULL && (is_input || makes_records(flow, file));
    if (tag == NULL)
        return is_input && is_restarted(flow, &tracker->positions[input]) &&
               (flow->common.plan->settings.again ||
                weir_position_is_pending(&tracker->positions[input]));

    char *rest;
    if (strtoull(tag, &rest, 16) != (uint32_t)tracker->seed || *rest != '-')
        return false;
    uint64_t id = strtoull(rest + 1, NULL, 16);
    if (has_id(flow->rereading->restarted, flow->rereading->restarted_count, id))
        return true;
    /* Nothing was ever committed of that content, and the file is now read in its place. */
    return is_input && is_restarted(flow, &tracker->positions[input]) &&
           !has_id(tracker->stored_ids, tracker->stored_count, id);
}

bool weir__flow_supersedes(const weir__flow *flow, const char *tag)
{
    const weir__target_op *tracker = weir__flow_tracker(flow);
    char *rest;

    if (tracker == NULL || strtoull(tag, &rest, 16) != (uint32_t)tracker->seed || *rest != '-')
        return false;
    uint64_t id = strtoull(rest + 1, NULL, 16);
    return has_id(flow->rereading->unsettled, flow->rereading->unsettled_count, id) ||
           !has_id(tracker->stored_ids, tracker->stored_count, id);
}

bool weir__flow_tracks(const weir__flow *flow)
{
    return weir__flow_tracker(flow) != NULL;
}
