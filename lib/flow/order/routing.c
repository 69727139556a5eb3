#include "routing.h"

#include "flow/operators/step.h"

#include <inttypes.h>
#include <string.h>

typedef struct weir__destination {
    struct weir__destination *next;
    weir_route route;
    bool backwards;
    const char *entry; /* the location to give to the engine */
    char location[];   /* as the step named it */
} destination;

static const weir__step_op *find_step(const weir__step_op *from, const char *location,
                                      weir_error *error)
{
    const weir__step_op *found =
        weir__step_op_of(from->section, weir_find(from->instance, location));
    const char *slash = strrchr(location, '/');
    weir_nearest nearest = {.wanted = slash != NULL ? slash + 1 : location};

    if (found != NULL && found->section == from->section)
        return found;
    for (const weir__step_op *step = from->section; step != NULL; step = step->next)
        if (step->section == from->section && step->plan->use.label != NULL)
            weir_nearest_offer(&nearest, step->plan->use.label);
    if (nearest.best == NULL)
        weir_error_set(error, WEIR_NOT_FOUND, "there is no step \"%s\"", location);
    else
        weir_error_set(error, WEIR_NOT_FOUND, "there is no step \"%s\"; the nearest is \"%s\"",
                       location, nearest.best);
    return NULL;
}

weir_status weir_context_check_location(weir_context *context, const weir_node *node,
                                        const char *location)
{
    const weir__step_op *step = context->op->step;
    weir_error missing;

    if (step == NULL)
        return weir_node_refuse(node, &context->error, "only a step can send records to another");
    if (find_step(step, location, &missing) != NULL)
        return WEIR_OK;
    return weir_node_refuse(node, &context->error, "%s", missing.message);
}

static weir_status add_destination(weir_context *context, weir_route route, const char *location)
{
    const weir__step_op *from = context->op->step, *to = NULL;

    if (route == WEIR_INJECT_AT || route == WEIR_INJECT_AFTER) {
        to = find_step(from, location, &context->error);
        if (to == NULL)
            return WEIR_NOT_FOUND;
    }

    destination *added = weir_pool_alloc(&context->pool, 1, sizeof *added + strlen(location) + 1);
    if (added == NULL)
        return WEIR_NO_MEMORY;
    *added = (destination){.next = context->destinations,
                           .route = route,
                           .backwards = route == WEIR_INJECT || route == WEIR_RECYCLE,
                           .entry = added->location};
    stpcpy(added->location, location);
    if (to != NULL)
        added->backwards = (route == WEIR_INJECT_AT ? to->index : to->end) <= from->index;
    if (route == WEIR_INJECT_AT && to->gate != NULL)
        added->entry = to->gate->label;
    else if (route == WEIR_INJECT_AT && to->key_label != NULL)
        added->entry = to->key_label;
    context->destinations = added;
    return WEIR_OK;
}

weir_status weir_record_send(weir_context *context, weir_record *record, weir_route route,
                             const char *location)
{
    const weir__step_op *step = context->op->step;
    const destination *known = context->destinations;

    if (route == WEIR_EMIT) {
        weir__record_of(record)->mark = WEIR__ONWARD;
        return WEIR_OK;
    }
    if (step == NULL || !(step->flags & WEIR_STEP_ROUTES))
        return weir_record_fail(context, record, "only a step with WEIR_STEP_ROUTES may route");
    if (location == NULL || (route != WEIR_INJECT_AT && route != WEIR_INJECT_AFTER))
        location = "";

    while (known != NULL && !(known->route == route && strcmp(known->location, location) == 0))
        known = known->next;
    if (known == NULL) {
        weir_status status = add_destination(context, route, location);
        if (status != WEIR_OK)
            return status;
        known = context->destinations;
    }
    weir__record_of(record)->mark = WEIR__SENT;
    weir__record_of(record)->destination = known;
    context->eventful = true;
    return WEIR_OK;
}

static bool may_copy(const weir__operator *op, weir__block *block)
{
    weir__ledger *ledger = &op->common->ledger;

    return weir__ledger_may_grow(ledger, block, op->common->plan->settings.max_memory) ||
           (op->step != NULL && (op->step->flags & WEIR_STEP_JOINS) &&
            weir__ledger_may_grow(ledger, block, weir_memory_size() / 2));
}

weir_record *weir_record_copy(weir_context *context, weir_record *record)
{
    weir__record *original = weir__record_of(record);

    if (!(context->processing || context->revisiting) || original->block == NULL)
        return NULL;

    if (!may_copy(context->op, original->block)) {
        context->overgrown = record;
        context->eventful = true;
        return NULL;
    }

    weir__record *forebear = original->flags & WEIR__FRESH ? original->kin : original;
    weir__record *copy =
        weir__record_clone(original, forebear->kin != NULL ? forebear->kin : forebear);
    if (copy == NULL)
        return NULL;
    copy->flags = WEIR__FRESH;
    copy->kin = forebear;
    forebear->kin = copy;
    weir__ledger_add(copy);
    context->eventful = true;
    return &copy->public;
}

void weir__record_await(weir__record *record, weir__step_op *step)
{
    weir__block *block = record->block;
    size_t first = atomic_load_explicit(&block->first_waiter, memory_order_relaxed);

    record->holder = step;
    if (!atomic_load_explicit(&block->has_held, memory_order_relaxed))
        atomic_store_explicit(&block->has_held, true, memory_order_relaxed);
    while (step->type->revisit != NULL && step->index < first &&
           !atomic_compare_exchange_weak(&block->first_waiter, &first, step->index))
        continue;
}

weir_status weir__hold_for_step(weir_context *context, weir__record *record)
{
    weir__step_op *step = context->op->step;

    if (step == NULL || step->type->absorb == NULL)
        return weir_record_fail(context, &record->public,
                                "only a step with `absorb` may hold records");
    if (step->is_closed)
        return weir_record_fail(
            context, &record->public,
            "the record was sent back to this step, which has begun to give its results");
    weir__record_await(record, step);
    return WEIR_OK;
}

/* Lists the records that go on, each followed by its fresh copies, and ends the others. */
static weir_status list_onward_and_end_rest(weir_context *context, weir_instance *self,
                                            weir_record **records, size_t count)
{
    weir__passage ended = weir__passage_to_end(&context->op->common->ledger, self);

    context->records.size = 0;
    for (size_t i = 0; i < count; i++) {
        weir__record *record = weir__record_of(records[i]);
        const weir__record *last = record->kin != NULL ? record->kin : record;

        for (bool more = true; more; record = weir__record_next(record)) {
            more = record != last;
            record->kin = NULL;
            record->flags &= (uint8_t)~WEIR__FRESH;
            if (record->mark <= WEIR__SENT)
                weir__push_pointer(&context->records, record);
            else
                weir__end_way(context, &ended, record);
        }
    }
    return context->records.failed ? WEIR_NO_MEMORY : weir__passage_report(&ended);
}

static weir_status send(weir_context *context, weir_instance *self, const destination *to,
                        weir__record **records, size_t count)
{
    switch (to == NULL ? WEIR_EMIT : to->route) {
    case WEIR_EJECT:
        return weir_eject(self, records, count);
    case WEIR_INJECT:
        return weir_inject(self, records, count);
    case WEIR_INJECT_AT:
        return weir_inject_at(self, to->entry, records, count);
    case WEIR_INJECT_AFTER:
        return weir_inject_after(self, to->entry, records, count);
    case WEIR_RECYCLE:
        /* A step that is finishing has an empty queue, whose back is its front. */
        return context->processing ? weir_recycle(self, records, count)
                                   : weir_post(self, self, records, count);
    default:
        return weir_emit(self, records, count);
    }
}

static const destination *destination_of(const weir__record *record)
{
    return record->mark == WEIR__SENT ? record->destination : NULL;
}

/* Sends, in one call and in order, all that go where the first goes, and leaves the rest. */
static weir_status send_with_first(weir_context *context, weir_instance *self,
                                   weir__record **records, size_t *count, weir__record **group)
{
    const destination *to = destination_of(records[0]);
    const weir__step_op *step = context->op->step;
    uint64_t max_hops = weir_context_settings(context)->max_hops;
    size_t grouped = 0, left = 0;

    for (size_t i = 0; i < *count; i++) {
        weir__record *record = records[i];
        if (destination_of(record) != to) {
            records[left++] = record;
            continue;
        }
        if (to != NULL && to->backwards && ++record->hops > max_hops)
            return weir_record_fail(context, &record->public,
                                    "the record was sent backwards more than %" PRIu64
                                    " times; max_hops raises the limit",
                                    max_hops);
        record->mark = WEIR__ONWARD;
        if (to != NULL && to->route == WEIR_RECYCLE && step->key_label != NULL)
            record->key = step->type->key(step->op.self, &record->public);
        group[grouped++] = record;
    }
    *count = left;
    return send(context, self, to, group, grouped);
}

weir_status weir__route_records(weir_context *context, weir_instance *self, weir_record **records,
                                size_t count, weir_status status_of_call)
{
    /* The step saw only a NULL from weir_record_copy(), and cannot have named the cause. */
    if (context->overgrown != NULL)
        return weir_record_fail(context, context->overgrown,
                                "copies of records need more than %" PRIu64
                                " bytes of memory; raise max_memory",
                                weir_context_settings(context)->max_memory);

    weir_status status = status_of_call == WEIR_OK
                             ? list_onward_and_end_rest(context, self, records, count)
                             : status_of_call;

    count = context->records.size / sizeof(weir__record *);
    if (status != WEIR_OK || count == 0)
        return status;
    if (context->op->step == NULL || !(context->op->step->flags & WEIR_STEP_ROUTES))
        return weir_emit(self, context->records.data, count);

    weir__record **group =
        (weir__record **)weir_buffer_reserve(&context->records, context->records.size);
    if (group == NULL)
        return WEIR_NO_MEMORY;
    while (count > 0 && status == WEIR_OK)
        status =
            send_with_first(context, self, (weir__record **)context->records.data, &count, group);
    return status;
}

weir_status weir__launch_block(weir_context *context, weir_instance *self, weir__block *block,
                               size_t gates_passed)
{
    weir__ledger *ledger = &context->op->common->ledger;
    size_t count;
    weir_record **records = weir__block_added(block, &count);

    weir__ledger_fill(ledger, self, block, gates_passed);

    /* A block's records have no copies yet, and as a rule no marks. */
    weir_status status = count > 0 && weir__list_onward(records, count, &context->records) == count
                             ? weir_emit(self, records, count)
                             : weir__route_records(context, self, records, count, WEIR_OK);
    return status == WEIR_OK ? weir__ledger_let_go(ledger, self, block) : status;
}
