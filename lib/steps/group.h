/* A group is what a step knows about the records that have one key. It is plain bytes with no
 * pointers, so it has the same form in a table, in a temporary file and in a message to another
 * rank. Groups lie one after another, aligned to 8. */
#ifndef WEIR_STEPS_GROUP_H
#define WEIR_STEPS_GROUP_H

#include "values.h"

#include <weir/context.h>

typedef struct weir__group {
    uint64_t position;   /* in the input, of the record that stands for the group */
    uint32_t key_size;   /* see key.h */
    uint32_t state_size; /* with the padding after it, so the step must know where a state ends */
    char bytes[];        /* the key, and then the state */
} weir__group;

/** The position of a group that has moved, whose old bytes are to be passed over. */
#define WEIR__MOVED UINT64_MAX

/** A position after that of any record. */
#define WEIR__LATEST (UINT64_MAX - 1)

/** How two groups with one key become one. The result must not depend on the order of merging. */
typedef struct weir__merger {
    /* Any thread: merges `other` into `own`, whose position it sets too. It either changes the
     * state where it is, or appends a whole new one to the empty buffer. If it is NULL, groups have
     * no state and keep the earlier position. */
    void (*merge)(const void *arg, weir__group *own, const weir__group *other, weir_buffer *state);
    const void *arg;
} weir__merger;

static inline const char *weir__group_state(const weir__group *group)
{
    return group->bytes + group->key_size;
}

static inline size_t weir__group_size(const weir__group *group)
{
    return sizeof *group + group->key_size + group->state_size;
}

/** Whole groups, which it does not own. */
typedef struct weir__groups {
    const char *bytes;
    size_t size;
} weir__groups;

static inline weir__groups weir__groups_in(const weir_buffer *buffer)
{
    return (weir__groups){buffer->data, buffer->size};
}

/** Takes the first group off, or returns NULL if there is none. */
static inline const weir__group *weir__groups_next(weir__groups *groups)
{
    while (groups->size > 0) {
        const weir__group *group = (const void *)groups->bytes;
        groups->bytes += weir__group_size(group);
        groups->size -= weir__group_size(group);
        if (group->position != WEIR__MOVED)
            return group;
    }
    return NULL;
}

/* To add a group to a buffer: begin it, append its key, end the key, append its state, and end it.
 * The first call returns the `start` that the others take. Check out->failed afterwards. */

static inline size_t weir__group_begin(weir_buffer *out, uint64_t position)
{
    size_t start = out->size;

    weir__append(out, &(weir__group){.position = position}, sizeof(weir__group));
    return start;
}

static inline void weir__group_end_key(weir_buffer *out, size_t start)
{
    if (!out->failed)
        ((weir__group *)(void *)(out->data + start))->key_size =
            (uint32_t)(out->size - start - sizeof(weir__group));
}

static inline void weir__group_end(weir_buffer *out, size_t start)
{
    size_t end = (out->size + 7) & ~(size_t)7;

    weir__append(out, &(uint64_t){0}, sizeof(uint64_t));
    out->failed |= end - start > UINT32_MAX / 2;
    if (out->failed)
        return;

    weir__group *group = (void *)(out->data + start);
    group->state_size = (uint32_t)(end - start - sizeof *group - group->key_size);
    out->size = end;
}

#endif
