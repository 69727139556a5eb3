#include "segments.h"

#include "completers.h"
#include "mix.h"
#include "states.h"

enum { FAN_OUT = 4, FLOOD = 900, FLOOD_ONE_IN = 256 };

static void fan_out(trial_node *node, item parent)
{
    size_t count = parent.value / RULES % FLOOD_ONE_IN == 0 ? FLOOD : FAN_OUT;

    for (size_t i = 0; i < count; i++) {
        wide_item child = item_widen(trial_make(node->trial, mix(parent.value + i),
                                                count == FLOOD ? 0 : parent.hops, parent.owner));
        weir_emit(node->instance, &child, 1);
    }
    trial_settle(node->trial, parent);
}

/* A send takes its item whatever it returns, so the handler goes on to the end of its batch. */
static void send(trial_node *node, state *state, rule rule, item next)
{
    const trial_node *other = &node->trial->nodes[node->plan->other];
    const wide_item sent = item_widen(next);
    weir_instance *self = node->instance;

    switch (rule) {
    case RULE_CONSUME:
        trial_settle(node->trial, next);
        break;
    case RULE_DEFER:
        completers_emit(node, next);
        break;
    case RULE_KEEP:
        state_keep(node, state, next);
        break;
    case RULE_FAN_OUT:
        fan_out(node, next);
        break;
    case RULE_EJECT:
        weir_eject(self, &sent, 1);
        break;
    case RULE_INJECT:
        weir_inject(self, &sent, 1);
        break;
    case RULE_INJECT_AT:
        weir_inject_at(self, other->plan->label, &sent, 1);
        break;
    case RULE_INJECT_AFTER:
        weir_inject_after(self, other->plan->label, &sent, 1);
        break;
    case RULE_RECYCLE:
        weir_recycle(self, &sent, 1);
        break;
    case RULE_POST:
        weir_post(self, other->instance, &sent, 1);
        break;
    default:
        weir_emit(self, &sent, 1);
    }
}

static rule advance(const trial_node *node, item *at)
{
    rule onward = node->plan->takes_wide == node->plan->gives_wide ? RULE_FORWARD : RULE_EMIT;

    at->value = mix(at->value + (uint64_t)(node - node->trial->nodes));
    rule chosen = node->plan->rules[at->value % RULES];

    /* An item that has spent a hop may have come back, after the states have finished. */
    if (chosen == RULE_FORWARD || (chosen == RULE_KEEP && at->hops < HOPS))
        return onward;
    if (chosen < RULE_FAN_OUT)
        return chosen;
    if (at->hops == 0)
        return onward;
    at->hops--;
    return chosen;
}

static uint64_t key_of(const void *keyed, void *arg)
{
    const trial_node *node = arg;

    return trial_load(node->trial, keyed, 0, node->plan->takes_wide).value / 11 % node->plan->keys;
}

static void note_key(trial_node *node, state *state, item seen)
{
    wide_item wide = item_widen(seen);
    uint64_t key = key_of(&wide, node);
    void *before = atomic_exchange_explicit(&node->state_by_key[key], state, memory_order_relaxed);

    trial_require(node->trial, before == NULL || before == state, "a key has two partitions");
    trial_tally(node->trial, &node->seen_by_key[key], seen, true);
}

/* The limits are checked in a serial process, where no other claim changes the figures. */
static void check_batch(const trial_node *node, size_t count)
{
    const trial *trial = node->trial;
    const plan_node *plan = node->plan;
    size_t batch_size = weir_batch_size(node->instance);

    trial_require(trial, count > 0, "an empty batch");
    trial_require(trial, trial->plan->meddling == MEDDLE_BATCH_SIZES || count <= batch_size,
                  "a batch over the batch size");
    if (plan->segment.workers > 1)
        return;
    if (plan->queue_limit != 0 && trial_has_exact_limits(trial)) {
        size_t pending = weir_pending(node->instance);
        trial_require(trial, pending <= plan->queue_limit || pending <= batch_size,
                      "a queue over its limit");
    }
    if (plan->segment.deferred_limit != 0 && plan->keys == 0)
        trial_require(trial, PEEK(&node->deferred) < plan->segment.deferred_limit,
                      "a batch began with too many results open");
}

static void send_batch(trial_node *node, state *state, void *items, size_t count)
{
    trial *trial = node->trial;
    const plan_node *plan = node->plan;
    size_t forwarded = 0;

    for (size_t i = 0; i < count; i++) {
        item next = trial_load(trial, items, i, plan->takes_wide);

        trial_tally(trial, &node->seen, next, plan->segment.workers == 1 && plan->keys == 0);
        if (plan->keys > 0)
            note_key(node, state, next);
        rule chosen = advance(node, &next);
        if (chosen == RULE_FORWARD) {
            item_store(items, forwarded++, plan->gives_wide, next);
            continue;
        }
        /* Forwarded items leave last, so the order would otherwise depend on the batches. */
        if (trial->plan->straight && chosen != RULE_CONSUME) {
            weir_emit(node->instance, items, forwarded);
            forwarded = 0;
        }
        send(node, state, chosen, next);
    }
    weir_forward(node->instance, forwarded);
}

static weir_status handle(weir_instance *self, void *items, size_t count, void *arg)
{
    trial_node *node = arg;
    bool fails = trial_should_fail(node->trial);
    uint64_t manner = node->trial->plan->seed % 3;

    if (fails && manner == 0) {
        weir_forward(self, node->plan->takes_wide == node->plan->gives_wide ? count : 0);
        return weir_fail_batch(self, "as planned");
    }
    state *state = state_enter(node);
    check_batch(node, count);
    send_batch(node, state, items, count);
    state_leave(node, state);
    return !fails ? WEIR_OK : manner == 1 ? WEIR_FAILED : weir_fail(self, "as planned");
}

static bool allow(const void *candidate, void *arg)
{
    const trial_node *node = arg;
    item seen = trial_load(node->trial, candidate, 0, node->plan->takes_wide);

    return seen.value / 7 % node->plan->one_in != 0;
}

static weir_status open_segment(weir_instance *self, void *arg)
{
    (void)self;
    RAISE(&((trial_node *)arg)->trial->open_things, 1);
    return WEIR_OK;
}

static weir_status close_segment(weir_instance *self, void *arg)
{
    trial_node *node = arg;
    trial *trial = node->trial;

    atomic_store_explicit(&node->closed, true, memory_order_relaxed);
    trial_require(trial, RAISE(&node->calls_under_way, 1) == 0, "a call beside close");
    trial_require(trial, PEEK(&node->unfinished_states) == 0 || trial_has_stopped(trial),
                  "close ran before worker_finish");
    for (uint64_t i = 0; i < node->plan->sent_on_close; i++) {
        wide_item late = item_widen(trial_make(trial, mix(i), 1, OWNER_HOOK));

        if (i % 8 == 7 && node->plan->child_count == 0)
            completers_emit(node, late.item);
        else
            weir_emit(self, &late, 1);
    }
    RAISE(&node->calls_under_way, -1U);
    RAISE(&trial->open_things, -1);
    return WEIR_OK;
}

static const weir_type *type_of(bool is_wide)
{
    static const weir_type narrow = {"narrow", sizeof(item), trial_drop_narrow},
                           wide = {"wide", sizeof(wide_item), trial_drop_wide};

    return is_wide ? &wide : &narrow;
}

static void equip_process(weir_segment *segment, const trial_node *node)
{
    const plan_node *plan = node->plan;
    role role = node->trial->role;

    segment->handler = handle;
    segment->worker_open = state_open;
    segment->worker_close = state_close;
    segment->worker_finish = plan->finishes ? state_finish : NULL;
    segment->on_tick = segment->tick_ms != 0 && role == ROLE_SUBJECT ? state_tick : NULL;
    segment->key = plan->keys > 0 && role != ROLE_KEYLESS ? key_of : NULL;
    segment->gives = plan->takes_wide != plan->gives_wide ? type_of(plan->gives_wide) : NULL;
}

weir_segment segments_shape(trial *trial, size_t index)
{
    trial_node *node = &trial->nodes[index];
    const plan_node *plan = &trial->plan->nodes[index];
    weir_segment segment = plan->segment;

    node->trial = trial;
    node->plan = plan;
    segment.label = plan->label;
    segment.arg = node;
    segment.allow = plan->one_in != 0 ? allow : NULL;
    segment.takes = trial->plan->typed && index % 2 == 0 ? type_of(plan->takes_wide) : NULL;
    if (trial->role != ROLE_SUBJECT)
        segment.queue_limit = 0;
    if (plan->sent_on_close > 0) {
        segment.open = open_segment;
        segment.close = close_segment;
    }
    if (plan->child_count == 0) {
        equip_process(&segment, node);
        return segment;
    }
    for (size_t i = 0; i < plan->child_count; i++)
        node->children[i] = segments_shape(trial, plan->children[i]);
    segment.children = node->children;
    segment.child_count = plan->child_count;
    return segment;
}
