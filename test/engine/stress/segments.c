/* The callbacks of a random pipeline's segments. They decide item by item. */
#include "mix.h"
#include "trial.h"
#include "watchdog.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FAN_OUT = 4, FLOOD = 900, FLOOD_ONE_IN = 256 };

#define RAISE(at, amount) atomic_fetch_add_explicit(at, amount, memory_order_relaxed)

void trial_require(const trial *trial, bool condition, const char *fault)
{
    if (!condition) {
        (void)fprintf(stderr, "seed %" PRIu64 ": %s\n", trial->plan->seed, fault);
        abort();
    }
}

item trial_make(trial *trial, uint64_t value, uint32_t hops)
{
    item made = {value, (uint32_t)RAISE(&trial->made, 1), hops};

    RAISE(&trial->serial_sum, mix(made.serial));
    return made;
}

void trial_settle(void *items, size_t count, void *arg)
{
    trial *trial = arg;

    for (size_t i = 0; i < count; i++)
        RAISE(&trial->serial_sum, -mix(((item *)items)[i].serial));
    RAISE(&trial->settled, count);
    if (trial->plan->drive == DRIVE_RUN && trial->plan->admits)
        weir_source_wake(trial->root);
}

void trial_tally(tally *tally, const item *items, size_t count, bool in_order)
{
    watchdog_feed();
    RAISE(&tally->count, count);
    for (size_t i = 0; i < count; i++) {
        RAISE(&tally->sum, mix(items[i].value));
        if (in_order)
            tally->sequence = mix(tally->sequence ^ items[i].value);
    }
}

static void fan_out(weir_instance *self, trial *trial, item parent)
{
    size_t count = parent.value / RULES % FLOOD_ONE_IN == 0 ? FLOOD : FAN_OUT;

    for (size_t i = 0; i < count; i++) {
        item child = trial_make(trial, mix(parent.value + i), count == FLOOD ? 0 : parent.hops);
        weir_emit(self, &child, 1);
    }
    trial_settle(&parent, 1, trial);
}

/* A send takes its item whatever it returns, so the handler goes on to the end of its batch. */
static void send(weir_instance *self, trial_node *node, rule rule, item sent)
{
    const trial_node *other = &node->trial->nodes[node->plan->other];

    switch (rule) {
    case RULE_CONSUME:
        trial_settle(&sent, 1, node->trial);
        break;
    case RULE_FAN_OUT:
        fan_out(self, node->trial, sent);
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
    at->value = mix(at->value + (uint64_t)(node - node->trial->nodes));
    rule chosen = node->plan->rules[at->value % RULES];

    if (chosen < RULE_FAN_OUT)
        return chosen;
    if (at->hops == 0)
        return RULE_FORWARD;
    at->hops--;
    return chosen;
}

static weir_status meddle(weir_instance *self, trial *trial)
{
    if (trial->is_reference || RAISE(&trial->calls, 1) + 1 != trial->plan->stop_after)
        return WEIR_OK;
    if (trial->plan->meddling == MEDDLE_FAIL)
        return trial->plan->seed % 2 ? WEIR_FAILED : weir_fail(self, "as planned");
    if (trial->plan->meddling == MEDDLE_CANCEL && trial->plan->seed % 2)
        weir_cancel(self);
    return WEIR_OK;
}

static void enter(trial_node *node)
{
    trial_require(node->trial, RAISE(&node->calls_under_way, 1) < node->plan->segment.workers,
                  "more calls at once than workers");
}

static weir_status handle(weir_instance *self, void *batch, size_t count, void *arg)
{
    trial_node *node = arg;
    trial *trial = node->trial;
    item *items = batch;
    size_t forwarded = 0;

    enter(node);
    ++*(uint64_t *)weir_worker_state(self);
    trial_require(trial, count > 0, "an empty batch");
    trial_require(trial,
                  trial->plan->meddling == MEDDLE_BATCH_SIZES || count <= weir_batch_size(self),
                  "a batch over the batch size");
    trial_tally(&node->seen, items, count, node->plan->segment.workers == 1);

    for (size_t i = 0; i < count; i++) {
        item next = items[i];
        rule chosen = advance(node, &next);

        if (chosen == RULE_FORWARD) {
            items[forwarded++] = next;
            continue;
        }
        /* Forwarded items leave last, so the order would otherwise depend on the batches. */
        if (trial->plan->straight && chosen != RULE_CONSUME) {
            weir_emit(self, items, forwarded);
            forwarded = 0;
        }
        send(self, node, chosen, next);
    }
    weir_forward(self, forwarded);
    RAISE(&node->calls_under_way, -1U);
    return meddle(self, trial);
}

static bool allow(const void *candidate, void *arg)
{
    return ((const item *)candidate)->value / 7 % ((trial_node *)arg)->plan->one_in != 0;
}

static weir_status open_segment(weir_instance *self, void *arg)
{
    trial_node *node = arg;

    (void)self;
    RAISE(&node->trial->open_things, 1);
    return WEIR_OK;
}

static weir_status close_segment(weir_instance *self, void *arg)
{
    trial_node *node = arg;

    if (node->plan->child_count == 0)
        enter(node);
    for (uint64_t i = 0; i < node->plan->sent_on_close; i++) {
        item late = trial_make(node->trial, mix(i), 1);
        weir_emit(self, &late, 1);
    }
    node->calls_under_way = 0;
    RAISE(&node->trial->open_things, -1);
    return WEIR_OK;
}

static weir_status open_worker(weir_instance *self, void **state, void *arg)
{
    *state = calloc(1, sizeof(uint64_t));
    return *state != NULL ? open_segment(self, arg) : WEIR_NO_MEMORY;
}

static void close_worker(void *state, void *arg)
{
    free(state);
    RAISE(&((trial_node *)arg)->trial->open_things, -1);
}

weir_segment trial_shape(trial *trial, size_t index)
{
    trial_node *node = &trial->nodes[index];
    const plan_node *plan = &trial->plan->nodes[index];
    weir_segment segment = plan->segment;

    node->trial = trial;
    node->plan = plan;
    segment.label = plan->label;
    segment.arg = node;
    segment.allow = plan->one_in != 0 ? allow : NULL;
    if (plan->sent_on_close > 0) {
        segment.open = open_segment;
        segment.close = close_segment;
    }
    if (plan->child_count == 0) {
        segment.handler = handle;
        segment.worker_open = open_worker;
        segment.worker_close = close_worker;
        return segment;
    }
    for (size_t i = 0; i < plan->child_count; i++)
        node->children[i] = trial_shape(trial, plan->children[i]);
    segment.children = node->children;
    segment.child_count = plan->child_count;
    return segment;
}
