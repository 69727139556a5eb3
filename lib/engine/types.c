#include "types.h"

#include "entry.h"

/* The walk through the tree. */
typedef struct {
    weir__pipeline *pipeline;
    const weir__item_type *arriving;
    const weir_instance *giver; /* The last process so far. */
    weir_error *error;
} walk;

#define REFUSE(walk, instance, format, ...)                                                      \
    weir_error_set((walk)->error, WEIR_INVALID, "segment \"%.400s\": " format, (instance)->path, \
                   __VA_ARGS__)

static weir__item_type *find(weir__pipeline *pipeline, const char *name)
{
    weir__item_type *type = &pipeline->input_type;

    while (type != NULL && (type->name == NULL || strcmp(type->name, name) != 0))
        type = type->next;
    return type;
}

/* The pipeline's own items have no name until a segment that they reach takes a type that fits. */
static bool names_the_input(const walk *walk, const weir_type *given)
{
    const weir__item_type *input = &walk->pipeline->input_type;

    return walk->arriving == input && input->name == NULL &&
           (input->size == given->size ||
            (walk->giver == NULL && walk->pipeline->options.item_size == 0));
}

static weir__item_type *add(walk *walk, const weir_type *given, bool is_input)
{
    weir__item_type *input = &walk->pipeline->input_type;
    weir__item_type *type = is_input ? input : calloc(1, sizeof *type);
    size_t name_size = strlen(given->name) + 1;

    if (type == NULL)
        return NULL;
    if (!is_input) {
        type->next = input->next;
        input->next = type;
    }
    type->size = given->size;
    type->drop = given->drop != NULL ? given->drop : type->drop;
    type->arg = input->arg;
    type->name = malloc(name_size);
    if (type->name == NULL)
        return NULL;
    memcpy(type->name, given->name, name_size);
    return type;
}

static weir_status resolve(walk *walk, const weir_instance *instance, const weir_type *given,
                           bool is_taken, const weir__item_type **type)
{
    if (given->name == NULL || given->size == 0 || given->size > WEIR_MAX_ITEM_SIZE)
        return REFUSE(walk, instance, "a type needs a name, and a size from 1 to %d",
                      WEIR_MAX_ITEM_SIZE);

    *type = find(walk->pipeline, given->name);
    if (*type == NULL)
        *type = add(walk, given, is_taken && names_the_input(walk, given));
    if (*type == NULL)
        return weir_error_no_memory(walk->error);
    if ((*type)->size != given->size || (given->drop != NULL && given->drop != (*type)->drop))
        return REFUSE(walk, instance, "two different types are both named %.200s", given->name);
    return WEIR_OK;
}

static weir_status refuse_arrival(const walk *walk, const weir_instance *instance, const char *verb,
                                  const weir__item_type *declared)
{
    if (walk->giver == NULL)
        return REFUSE(walk, instance,
                      "it %s %.100s (%zu bytes), but the pipeline takes %.100s (%zu bytes)", verb,
                      declared->name, declared->size, weir__type_name(walk->arriving),
                      walk->arriving->size);
    return REFUSE(walk, instance,
                  "it %s %.100s (%zu bytes), but \"%.300s\" gives %.100s (%zu bytes)", verb,
                  declared->name, declared->size, walk->giver->path,
                  weir__type_name(walk->arriving), walk->arriving->size);
}

static weir_status assign(walk *walk, weir_instance *instance)
{
    const weir_segment *segment = &instance->segment;
    weir_status status = WEIR_OK;

    instance->takes = walk->arriving;
    if (segment->takes != NULL &&
        (status = resolve(walk, instance, segment->takes, true, &instance->takes)) != WEIR_OK)
        return status;
    if (instance->takes != walk->arriving)
        return refuse_arrival(walk, instance, "takes", instance->takes);

    for (size_t i = 0; i < instance->child_count && status == WEIR_OK; i++)
        status = assign(walk, instance->children[i]);
    instance->gives = walk->arriving;
    if (status == WEIR_OK && segment->gives != NULL)
        status =
            resolve(walk, instance, segment->gives, instance->child_count > 0, &instance->gives);
    if (status != WEIR_OK)
        return status;
    if (instance->child_count > 0 && instance->gives != walk->arriving)
        return refuse_arrival(walk, instance, "gives", instance->gives);
    if (instance->takes != instance->gives && (segment->allow != NULL || segment->disabled))
        return REFUSE(walk, instance, "items cannot skip it, as it takes %.200s but gives %.200s",
                      weir__type_name(instance->takes), weir__type_name(instance->gives));

    walk->arriving = instance->gives;
    walk->giver = instance->child_count == 0 ? instance : walk->giver;
    return WEIR_OK;
}

weir_status weir__types_assign(weir__pipeline *pipeline, weir_error *error)
{
    walk walk = {pipeline, &pipeline->input_type, NULL, error};
    weir_status status = assign(&walk, pipeline->root);

    if (status != WEIR_OK)
        return status;
    for (weir_instance *at = pipeline->root; at != NULL; at = at->following) {
        at->segment.takes = at->segment.gives = NULL;
        at->items = weir__holds_entries(at) ? weir__entry_type(at) : *at->takes;
        at->can_forward = at->takes->size == at->gives->size;
    }
    pipeline->output->takes = pipeline->output->gives = pipeline->root->gives;
    pipeline->output->items = *pipeline->root->gives;
    return WEIR_OK;
}

void weir__types_free(weir__pipeline *pipeline)
{
    free(pipeline->input_type.name);
    for (weir__item_type *next = pipeline->input_type.next; next != NULL;) {
        weir__item_type *type = next;
        next = type->next;
        free(type->name);
        free(type);
    }
}
