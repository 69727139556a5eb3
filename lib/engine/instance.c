/* Reading the tree. */
#include "capacity.h"

#include <string.h>

const char *weir_label(const weir_instance *self)
{
    return self->label;
}

const char *weir_id(const weir_instance *self)
{
    return self->id;
}

const char *weir_path(const weir_instance *self)
{
    return self->path;
}

weir_instance *weir_root(const weir_instance *self)
{
    return self->pipeline->root;
}

weir_instance *weir_parent(const weir_instance *self)
{
    return self->parent;
}

weir_instance *weir_next(const weir_instance *self)
{
    return self->next;
}

weir_instance *weir_child(const weir_instance *self, size_t index)
{
    return index < self->child_count ? self->children[index] : NULL;
}

size_t weir_child_count(const weir_instance *self)
{
    return self->child_count;
}

void *weir_args(const weir_instance *self)
{
    return self->pipeline->options.args;
}

size_t weir_item_size(const weir_instance *self)
{
    return (self->kind == WEIR_STAGE_DECODE ? self->gives : self->takes)->size;
}

unsigned weir_thread_count(const weir_instance *self)
{
    return self->pipeline->threads;
}

bool weir_has_allow(const weir_instance *self)
{
    return self->segment.allow != NULL;
}

static size_t pending_in(const weir_instance *instance)
{
    return weir__waiting(instance) + atomic_load(&instance->held.open);
}

size_t weir_pending(const weir_instance *self)
{
    size_t pending = pending_in(self);

    for (const weir_instance *under = self->following; under != NULL && under->depth > self->depth;
         under = under->following)
        pending += pending_in(under);
    return pending;
}

/* If the first label of `location` is that of `instance`, what comes after it; else NULL. */
static const char *after_label(const weir_instance *instance, const char *location)
{
    size_t length = strlen(instance->label);

    if (strncmp(location, instance->label, length) != 0)
        return NULL;
    return location[length] == '\0' || location[length] == '/' ? location + length : NULL;
}

/* Follows labels that begin with that of `instance`. */
static weir_instance *follow(weir_instance *instance, const char *location);

static weir_instance *follow_children(const weir_instance *pipe, const char *location)
{
    weir_instance *match = NULL;

    for (size_t i = 0; i < pipe->child_count && match == NULL; i++)
        match = follow(pipe->children[i], location);
    return match;
}

static weir_instance *follow(weir_instance *instance, const char *location)
{
    const char *rest = after_label(instance, location);

    if (rest == NULL)
        return NULL;
    return *rest == '\0' ? instance : follow_children(instance, rest + 1);
}

static weir_instance *search(weir_instance *pipe, const char *location, const weir_instance *left)
{
    weir_instance *best = follow_children(pipe, location);

    if (best != NULL)
        return best;
    for (size_t i = 0; i < pipe->child_count; i++) {
        weir_instance *child = pipe->children[i];
        weir_instance *match =
            child != left && child->child_count > 0 ? search(child, location, NULL) : NULL;
        if (match != NULL && (best == NULL || match->depth < best->depth))
            best = match;
    }
    return best != NULL ? best : follow(pipe, location);
}

weir_instance *weir_find(const weir_instance *self, const char *location)
{
    weir_instance *pipe = self->child_count > 0  ? self->children[0]->parent
                          : self->parent != NULL ? self->parent
                                                 : self->pipeline->root;
    weir_instance *match = NULL;

    for (const weir_instance *left = NULL; location != NULL && pipe != NULL && match == NULL;
         left = pipe, pipe = pipe->parent)
        match = search(pipe, location, left);
    return match;
}
