#include "states.h"

#include "completers.h"
#include "shake.h"

#include <stdlib.h>
#include <unistd.h>

enum { TICK_US = 100 };

struct state {
    atomic_uint calls_under_way;
    uint64_t calls; /* Plain, so that a sanitizer sees whether each call follows the last. */
    uint64_t *kept;
    size_t kept_count, capacity;
    bool is_finished;
};

state *state_enter(trial_node *node)
{
    state *state = weir_worker_state(node->instance);

    trial_require(node->trial, RAISE(&node->calls_under_way, 1) < node->plan->segment.workers,
                  "more calls at once than workers");
    trial_require(node->trial, RAISE(&state->calls_under_way, 1) == 0, "two calls on one state");
    state->calls++;
    shake();
    return state;
}

void state_leave(trial_node *node, state *state)
{
    RAISE(&state->calls_under_way, -1U);
    RAISE(&node->calls_under_way, -1U);
}

static bool ticks_send(const trial_node *node)
{
    return node->plan->segment.tick_ms != 0 && plan_ticks_send(node->trial->plan);
}

void state_keep(trial_node *node, state *state, item kept)
{
    trial_require(node->trial, !state->is_finished, "worker_finish ran before the input's end");
    if (state->kept_count == 0)
        RAISE(&node->unfinished_states, 1);
    if (state->kept_count == state->capacity)
        state->kept = trial_grow(node->trial, state->kept, &state->capacity, sizeof *state->kept);
    state->kept[state->kept_count++] = kept.value;
    RAISE(&node->trial->awaiting_tick, ticks_send(node));
    trial_settle(node->trial, kept);
}

static void send_kept(trial_node *node, state *state)
{
    for (size_t i = 0; i < state->kept_count; i++) {
        item sent = trial_make(node->trial, state->kept[i], HOPS, OWNER_HOOK);
        wide_item wide = item_widen(sent);

        RAISE(&node->trial->awaiting_tick, -(uint64_t)ticks_send(node));
        if (sent.value / RULES % 4 == 0)
            completers_emit(node, sent);
        else
            weir_emit(node->instance, &wide, 1);
    }
    if (state->kept_count > 0)
        RAISE(&node->unfinished_states, -1U);
    state->kept_count = 0;
}

weir_status state_open(weir_instance *self, void **opened, void *arg)
{
    (void)self;
    *opened = calloc(1, sizeof(state));
    if (*opened == NULL)
        return WEIR_NO_MEMORY;
    RAISE(&((trial_node *)arg)->trial->open_things, 1);
    return WEIR_OK;
}

void state_close(void *closed, void *arg)
{
    free(((state *)closed)->kept);
    free(closed);
    RAISE(&((trial_node *)arg)->trial->open_things, -1);
}

weir_status state_tick(weir_instance *self, void *arg)
{
    trial_node *node = arg;
    state *state = state_enter(node);

    (void)self;
    trial_require(node->trial, !state->is_finished && !PEEK(&node->closed), "a tick after the end");
    if (node->plan->keys == 0 && node->plan->segment.workers > 1)
        usleep(TICK_US); /* Long enough for another worker to try the slot. */
    if (ticks_send(node))
        send_kept(node, state);
    state_leave(node, state);
    return trial_should_fail(node->trial) ? WEIR_FAILED : WEIR_OK;
}

weir_status state_finish(weir_instance *self, void *arg)
{
    trial_node *node = arg;
    state *state = state_enter(node);

    (void)self;
    trial_require(node->trial, !state->is_finished && !PEEK(&node->closed),
                  "worker_finish ran twice, or after close");
    state->is_finished = true;
    send_kept(node, state);
    state_leave(node, state);
    return trial_should_fail(node->trial) ? WEIR_FAILED : WEIR_OK;
}
