#include "tree.h"

#include "partition.h"
#include "settings.h"
#include "types.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    weir__pipeline *pipeline;
    size_t segment_size;
    weir_instance **link; /* Where the next instance in tree order is noted. */
    size_t instances, processes;
    weir_error *error;
} builder;

void weir__copy_sized(void *to, size_t to_size, const void *from, size_t from_size)
{
    memset(to, 0, to_size);
    memcpy(to, from, weir__least(to_size, from_size));
}

static bool name(weir_instance *instance, const char *prefix, const char *label)
{
    static _Atomic uint64_t instances_made;
    weir_buffer path = {0};

    (void)snprintf(instance->id, sizeof instance->id, "#%" PRIu64,
                   atomic_fetch_add(&instances_made, 1) + 1);
    if (prefix != NULL)
        weir_buffer_printf(&path, "%s/", prefix);
    size_t label_at = path.size;
    weir_buffer_printf(&path, "%s", label != NULL ? label : instance->id);
    instance->path = path.data;
    instance->label = path.failed ? NULL : path.data + label_at;
    return !path.failed;
}

static unsigned worker_count(const weir__pipeline *pipeline, const weir_segment *segment)
{
    if (segment->workers == 0 || pipeline->is_inline)
        return 1;
    if (segment->blocking && segment->workers != WEIR_ALL_WORKERS)
        return segment->workers;
    return (unsigned)weir__least(segment->workers, pipeline->threads);
}

static bool equip(weir_instance *process)
{
    weir__pipeline *pipeline = process->pipeline;
    const weir_segment *segment = &process->segment;
    unsigned workers = worker_count(pipeline, segment);

    process->group = segment->blocking ? &process->own_group : pipeline->pool;
    process->single = pipeline->is_inline || segment->blocking;
    process->eager = process->single || process->linger_ns != 0;
    process->has_chores =
        segment->key != NULL || process->tick_ns != 0 || segment->worker_finish != NULL;
    process->capacity.is_strict = segment->queue_limit != 0;
    process->run_items = pipeline->is_inline ? SIZE_MAX : 0;
    process->slots = weir__allocate_lines(workers, sizeof *process->slots);
    process->state_count = segment->key != NULL ? segment->partitions : workers;
    process->states = weir__allocate_lines(process->state_count, sizeof *process->states);
    if (process->slots == NULL || process->states == NULL ||
        (segment->key != NULL && (process->partitions = weir__partitions_create(process)) == NULL))
        return false;
    process->workers = workers;
    if ((workers == 1 && segment->key == NULL) ||
        (segment->unordered && segment->worker_finish == NULL))
        return true;

    process->window.size = (size_t)workers * BERTHS_PER_WORKER;
    process->window.berths = weir__allocate_lines(process->window.size, sizeof(weir__berth));
    return process->window.berths != NULL;
}

static void free_instance(weir_instance *instance)
{
    if (instance == NULL)
        return;
    free(instance->window.berths);
    free(instance->slots);
    free(instance->states);
    free(instance->partitions);
    free(instance->children);
    free(instance->path);
    free(instance);
}

weir_instance *weir__instance_create(weir__pipeline *pipeline, const weir_segment *segment,
                                     weir_stage_kind kind, const char *prefix)
{
    const weir_options *options = &pipeline->options;
    weir_instance *instance = weir__allocate_lines(1, sizeof *instance);

    if (instance == NULL)
        return NULL;
    instance->pipeline = pipeline;
    instance->kind = kind;
    instance->segment = *segment;
    instance->segment.label = NULL;
    instance->segment.children = NULL;
    if (segment->arg == NULL)
        instance->segment.arg = options->args;
    if (segment->partitions == 0)
        instance->segment.partitions = WEIR_DEFAULT_PARTITIONS;
    instance->will_defer = segment->deferred_limit != 0;
    if (!instance->will_defer)
        instance->segment.deferred_limit = WEIR_DEFAULT_DEFERRED_LIMIT;
    instance->segment.unordered &= !segment->keep_order;
    instance->takes = instance->gives = &pipeline->input_type;
    instance->items = pipeline->input_type;
    instance->tick_ns = segment->on_tick != NULL ? (uint64_t)segment->tick_ms * NS_PER_MS : 0;
    instance->tick_due_ns = NEVER;
    instance->linger_ns = (uint64_t)segment->linger_ms * NS_PER_MS;
    instance->own_batch_size = segment->batch_size;
    instance->own_enabled = segment->disabled ? SWITCH_OFF : SWITCH_INHERIT;
    instance->own_log_level = segment->log_level;

    if (name(instance, prefix, segment->label) && (kind == WEIR_STAGE_PIPE || equip(instance)))
        return instance;
    free_instance(instance);
    return NULL;
}

weir__stages *weir__stages_create(size_t capacity)
{
    return calloc(1, sizeof(weir__stages) + capacity * sizeof(weir_instance *));
}

static const char *fault_of(const weir_segment *segment)
{
    bool is_pipe = segment->child_count > 0;

    if (segment->label != NULL && (segment->label[0] == '\0' || strchr(segment->label, '/')))
        return "a label cannot be empty or hold a '/'";
    if (is_pipe && segment->children == NULL)
        return "it has a child_count, but no children";
    if (segment->handler != NULL && (is_pipe || segment->children != NULL))
        return "it has both a handler and children";
    if (segment->handler == NULL && !is_pipe)
        return "it has neither a handler nor children";
    if (is_pipe && (segment->worker_open != NULL || segment->worker_close != NULL ||
                    segment->worker_finish != NULL))
        return "only a process can have worker state";
    if (is_pipe && (segment->key != NULL || segment->on_tick != NULL))
        return "only a process can have a key or on_tick";
    if (segment->partitions > WEIR_MAX_PARTITIONS)
        return "it asks for more partitions than WEIR_MAX_PARTITIONS";
    if (segment->blocking && segment->workers > WEIR_MAX_THREADS &&
        segment->workers != WEIR_ALL_WORKERS)
        return "it asks for more threads than WEIR_MAX_THREADS";
    if ((unsigned)segment->log_level > WEIR_LOG_DEBUG)
        return "its log_level is not a level";
    return NULL;
}

static const char *fault_of_place(const builder *builder, const weir_instance *parent,
                                  const char *label)
{
    if (parent == NULL)
        return NULL;
    if (parent->depth + 1 >= WEIR_MAX_DEPTH)
        return "pipes nest deeper than WEIR_MAX_DEPTH";
    if (builder->instances >= WEIR_MAX_SEGMENTS)
        return "the shape has more segments than WEIR_MAX_SEGMENTS";
    for (size_t i = 0; label != NULL && i < parent->child_count; i++)
        if (strcmp(parent->children[i]->label, label) == 0)
            return "a sibling has the same label";
    return NULL;
}

static weir_status refuse(const builder *builder, const weir_instance *parent, const char *label,
                          const char *fault)
{
    enum { PATH_SHOWN = 600 }; /* So that the fault always fits. */

    return weir_error_set(builder->error, WEIR_INVALID, "segment \"%.*s%s%.200s\": %s", PATH_SHOWN,
                          parent != NULL ? parent->path : "", parent != NULL ? "/" : "",
                          label != NULL ? label : "(no label)", fault);
}

static void adopt(builder *builder, weir_instance *parent, weir_instance *instance)
{
    *builder->link = instance;
    builder->link = &instance->following;
    builder->instances++;
    builder->processes += instance->kind == WEIR_STAGE_PROCESS;
    if (parent == NULL)
        return;

    instance->parent = parent;
    instance->depth = parent->depth + 1;
    if (parent->child_count > 0)
        parent->children[parent->child_count - 1]->next = instance;
    parent->children[parent->child_count++] = instance;
}

/* The settings that never change. settings.c has the others. */
static void inherit(weir_segment *segment, const weir_segment *parent)
{
    if (segment->linger_ms == 0)
        segment->linger_ms = parent->linger_ms;
    if (segment->queue_limit == 0)
        segment->queue_limit = parent->queue_limit;
    segment->keep_order |= parent->keep_order;
}

static weir_status build(builder *builder, const void *description, weir_instance *parent)
{
    weir_segment segment;

    weir__copy_sized(&segment, sizeof segment, description, builder->segment_size);
    const char *fault = fault_of(&segment);
    if (fault != NULL || (fault = fault_of_place(builder, parent, segment.label)) != NULL)
        return refuse(builder, parent, segment.label, fault);
    if (parent != NULL)
        inherit(&segment, &parent->segment);

    weir_instance *instance = weir__instance_create(
        builder->pipeline, &segment, segment.handler != NULL ? WEIR_STAGE_PROCESS : WEIR_STAGE_PIPE,
        parent != NULL ? parent->path : NULL);
    if (instance == NULL)
        return weir_error_no_memory(builder->error);
    adopt(builder, parent, instance);
    if (segment.child_count == 0)
        return WEIR_OK;

    instance->children = calloc(segment.child_count, sizeof(weir_instance *));
    weir_status status =
        instance->children != NULL ? WEIR_OK : weir_error_no_memory(builder->error);
    for (size_t i = 0; i < segment.child_count && status == WEIR_OK; i++)
        status =
            build(builder, (const char *)segment.children + i * builder->segment_size, instance);
    return status;
}

weir_status weir__tree_build(weir__pipeline *pipeline, const weir_segment *shape,
                             size_t segment_size, weir_error *error)
{
    builder builder = {pipeline, segment_size, &pipeline->root, .error = error};
    weir_status status = build(&builder, shape, NULL);

    if (status != WEIR_OK)
        return status;
    weir__stages *stages = pipeline->shape_stages = weir__stages_create(builder.processes);
    pipeline->output =
        weir__instance_create(pipeline, &(weir_segment){.label = "output"}, WEIR_STAGE_PIPE, NULL);
    if (stages == NULL || pipeline->output == NULL)
        return weir_error_no_memory(builder.error);
    if ((status = weir__types_assign(pipeline, error)) != WEIR_OK)
        return status;

    size_t output_limit = pipeline->options.output_limit;
    pipeline->output->position = SIZE_MAX;
    pipeline->output->capacity.fixed = output_limit != 0 ? output_limit : SIZE_MAX;
    pipeline->output->capacity.is_strict = output_limit != 0;
    pipeline->closing.at = weir__first_process(pipeline->root);
    for (weir_instance *at = pipeline->root; at != NULL; at = at->following) {
        at->drain = at->next != NULL     ? at->next
                    : at->parent != NULL ? at->parent->drain
                                         : pipeline->output;
        if (at->kind == WEIR_STAGE_PROCESS)
            stages->at[stages->count++] = at;
    }
    atomic_store(&pipeline->stages, stages);
    weir__settings_apply(pipeline);
    return WEIR_OK;
}

void weir__tree_free(weir__pipeline *pipeline)
{
    weir__stages *stages = atomic_load(&pipeline->stages);

    if (stages != NULL && stages != pipeline->shape_stages) {
        for (size_t i = 0; i < stages->count; i++)
            if (stages->at[i]->kind != WEIR_STAGE_PROCESS)
                free_instance(stages->at[i]);
        free(stages);
    }
    for (weir_instance *next = pipeline->root; next != NULL;) {
        weir_instance *instance = next;
        next = instance->following;
        free_instance(instance);
    }
    free_instance(pipeline->output);
    free(pipeline->shape_stages);
}
