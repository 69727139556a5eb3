#include "components.h"

#include "support/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t n_of(const weir_record *record)
{
    static weir_column n = {.name = "N"};

    return weir_record_get(record, &n)->integer;
}

static weir_status describe_numbers(weir_context *context, void *self, weir_schema *schema)
{
    const numbers *source = weir_context_arg(context);

    (void)self;
    weir_schema_add(context, schema, "n", WEIR_INTEGER);
    weir_schema_add(context, schema, "text", WEIR_TEXT);
    schema->closed = schema->settled = !source->ragged && source->wide == 0;
    return source->is_file ? weir_context_add_input(context, "numbers.txt", 1) : WEIR_OK;
}

static weir_status open_numbers(weir_context *context, void *self)
{
    ((numbers *)weir_context_arg(context))->opened++;
    *(int64_t *)self = 0;
    return WEIR_OK;
}

static weir_record *add_number(weir_block *block, int64_t n, bool ragged)
{
    char *text = weir_block_alloc(block, 24);
    size_t size = (size_t)snprintf(text, 24, "t%" PRId64, n);
    weir_name names[] = {{"n", 1}, {"text", 4}, {text, size}};
    weir_record *record = weir_block_add(block, weir_block_columns(block, names, 2 + ragged),
                                         (uint64_t)n, text, size);

    record->values[0] = weir_value_integer(n);
    record->values[1] = weir_value_text(text, size);
    if (ragged)
        record->values[2] = weir_value_boolean(true);
    return record;
}

static void widen(weir_record *record, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char name[24];
        (void)snprintf(name, sizeof name, "w%zu", i);
        weir_record_set(record, &(weir_column){.name = name}, (weir_value){0});
    }
}

static weir_status read_numbers(weir_context *context, void *self, weir_block *block, bool *end)
{
    numbers *source = weir_context_arg(context);
    int64_t *made = self, last = source->fails_at > 0 ? source->fails_at : source->count;

    if (source->fails_at > 0 && *made == last)
        return weir_context_fail(context, "the disk is on fire");
    block->file = "numbers.txt";
    /* Small blocks put many boundaries in a small test. */
    for (int i = 0; i < 37 && *made < last && !weir_block_is_full(block); i++) {
        weir_record *record = add_number(block, ++*made, source->ragged);
        widen(record, *made == 1 ? source->wide : 0);
        if (*made == source->bad)
            weir_record_reject(context, record, "unreadable");
        if (*made <= source->blank)
            weir_record_drop(record);
        if (source->counts > 0 && *made >= source->counts)
            weir_context_count(context, "numbers", 1);
    }
    source->made = *made;
    *end = *made == source->count;
    return WEIR_OK;
}

const weir_source_type numbers_source = {.about = {.name = "numbers", .size = sizeof(int64_t)},
                                         .describe = describe_numbers,
                                         .open = open_numbers,
                                         .read = read_numbers};

typedef struct rule_state {
    weir_column trips, place;
    int64_t seen, finished;
} rule_state;

static weir_status bind_rule(weir_context *context, void *self, weir_schema *schema)
{
    const rule *rule = weir_context_arg(context);
    rule_state *state = self;

    state->trips.name = "trips";
    state->place.name = weir_context_label(context);
    if (rule->needs != NULL && weir_schema_require(context, schema, NULL, rule->needs, NULL))
        return WEIR_INVALID;
    if (rule->action == COUNT)
        return weir_schema_set(context, schema, state->place.name, WEIR_INTEGER);
    return rule->action == SEND ? weir_schema_set(context, schema, "trips", WEIR_INTEGER) : WEIR_OK;
}

static weir_status apply_rule(weir_context *context, rule_state *state, weir_record *record)
{
    const rule *rule = weir_context_arg(context);
    const weir_value *trips = weir_record_get(record, &state->trips);
    int64_t taken = trips == NULL ? 0 : trips->integer;

    switch (rule->action) {
    case CHANGE:
        record->values[0].integer = n_of(record) / rule->every * 7 % 1009 + 1;
        return WEIR_OK;
    case DROP:
        weir_record_drop(record);
        return WEIR_OK;
    case REJECT:
        return weir_record_reject(context, record, "a multiple of %" PRId64, rule->every);
    case COPY:
        weir_record_copy(context, weir_record_copy(context, record))->values[0].integer += 1;
        return WEIR_OK;
    case MOVE:
        weir_record_copy(context, record);
        weir_record_retract(record);
        return WEIR_OK;
    case SEND:
        weir_record_set(record, &state->trips, weir_value_integer(taken + 1));
        return taken < 3 ? weir_record_send(context, record, rule->route, rule->location) : WEIR_OK;
    case SEND_FOREVER:
        return weir_record_send(context, record, rule->route, rule->location);
    case FAIL:
        return weir_record_fail(context, record, "no good");
    default:
        return weir_record_set(record, &state->place, weir_value_integer(++state->seen));
    }
}

static weir_status process_rule(weir_context *context, void *self, weir_record **records,
                                size_t count)
{
    const rule *rule = weir_context_arg(context);
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        if (n_of(records[i]) % rule->every == 0)
            status = apply_rule(context, self, records[i]);
    return status;
}

static weir_status finish_rule(weir_context *context, void *self, weir_block *block, bool *end)
{
    const rule *rule = weir_context_arg(context);
    rule_state *state = self;

    for (int i = 0; i < 20 && state->finished < rule->at_finish; i++)
        add_number(block, ++state->finished, false);
    *end = state->finished == rule->at_finish;
    return WEIR_OK;
}

#define RULE_STEP(step_flags)                                                         \
    {                                                                                 \
        .about = {.name = "rule", .size = sizeof(rule_state)}, .flags = (step_flags), \
        .bind = bind_rule, .process = process_rule, .finish = finish_rule             \
    }

const weir_step_type rule_step = RULE_STEP(0);
const weir_step_type ordered_rule_step = RULE_STEP(WEIR_STEP_SERIAL);
const weir_step_type routing_rule_step = RULE_STEP(WEIR_STEP_ROUTES);

weir_status unless_multiple(weir_context *context, void *arg, const weir_record *record,
                            bool *holds)
{
    (void)context;
    *holds = n_of(record) % *(int64_t *)arg != 0;
    return WEIR_OK;
}

static weir_status open_listing(weir_context *context, void *self, const weir_schema *schema,
                                unsigned *needs)
{
    listing *target = weir_context_arg(context);

    (void)self, (void)schema;
    target->opened++;
    target->inputs = 0;
    *needs = target->needs;
    return WEIR_OK;
}

static weir_status survey_listing(weir_context *context, void *self, const weir_rows *rows)
{
    (void)self;
    ((listing *)weir_context_arg(context))->surveyed += rows->count;
    return WEIR_OK;
}

static weir_status begin_listing(weir_context *context, void *self, const weir_columns *columns)
{
    listing *target = weir_context_arg(context);

    (void)self;
    target->columns_at_begin = columns->count;
    target->surveyed_at_begin = target->surveyed;
    return WEIR_OK;
}

static void list_values(const weir_value *values, size_t count, weir_buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        char room[WEIR_VALUE_ROOM];
        size_t size;
        const char *text = weir_value_print(&values[i], room, &size);
        if (size > 0)
            weir_buffer_printf(out, " %.*s", (int)size, text);
    }
}

static weir_status encode_listing(weir_context *context, void *self, const weir_rows *rows)
{
    const listing *target = weir_context_arg(context);

    (void)self;
    for (size_t i = 0; i < rows->count; i++) {
        weir_record *record = rows->records[i];
        weir_origin origin = weir_record_origin(record);

        if (n_of(record) == target->refuses_in_encode) {
            weir_record_reject(context, record, "cannot encode");
            continue;
        }
        weir_buffer_printf(rows->encoded, "%" PRIu64 ":%" PRIu64, origin.number, origin.line);
        if (target->needs & WEIR_NEEDS_TABLE)
            list_values(rows->values[i], rows->columns->count, rows->encoded);
        else
            list_values(record->values, record->columns->count, rows->encoded);
        weir_buffer_printf(rows->encoded, "\n");
    }
    return WEIR_OK;
}

static weir_status write_listing(weir_context *context, void *self, const weir_rows *rows)
{
    listing *target = weir_context_arg(context);
    weir_status status = WEIR_OK;

    (void)self;
    weir_buffer_append(&target->text, rows->encoded->data, rows->encoded->size);
    if (rows->count * rows->columns->count > target->most_cells)
        target->most_cells = rows->count * rows->columns->count;
    for (size_t i = 0; i < rows->input_count; i++)
        if (weir_record_origin(rows->inputs[i]).number != ++target->inputs)
            return weir_context_fail(context, "the inputs are out of order");
    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++) {
        int64_t n = n_of(rows->records[i]);
        if (n == target->refuses_in_write && weir_context_sleep(context, target->nap))
            status = weir_record_reject(context, rows->records[i], "cannot write");
        if (n == target->refuses_late)
            target->held = weir_record_keep(rows->records[i]);
        if (n == target->late_at)
            status = weir_record_reject(context, target->held, "too late");
        if (status == WEIR_OK)
            target->last_written = (uint64_t)n;
    }
    return status;
}

static weir_status finish_listing(weir_context *context, void *self)
{
    const listing *target = weir_context_arg(context);

    (void)self;
    if (target->held == NULL || target->late_at != 0)
        return WEIR_OK;
    return weir_record_reject(context, target->held, "too late");
}

static weir_status close_listing(weir_context *context, void *self, bool keep)
{
    listing *target = weir_context_arg(context);

    (void)self;
    free(target->held);
    target->held = NULL;
    target->closed = true;
    target->kept = keep;
    return WEIR_OK;
}

const weir_target_type listing_target = {.about = {.name = "listing"},
                                         .open = open_listing,
                                         .survey = survey_listing,
                                         .begin = begin_listing,
                                         .encode = encode_listing,
                                         .write = write_listing,
                                         .finish = finish_listing,
                                         .close = close_listing};

static const char *take_buffer(weir_buffer *buffer)
{
    weir_buffer_append(buffer, "", 1);

    const char *text = test_keep(buffer->data);
    *buffer = (weir_buffer){0};
    return text;
}

const char *take_text(listing *listing)
{
    return take_buffer(&listing->text);
}

static weir_status list_reject(weir_context *context, void *arg, const weir__rejection *rejection)
{
    (void)context;
    weir_buffer_printf(arg, "%" PRIu64 " %s %s\n", rejection->origin.line, rejection->segment,
                       rejection->reason);
    return WEIR_OK;
}

outcome run_flow(weir__flow_plan plan)
{
    weir_stats *stats = weir_stats_create(0);
    weir__session *session = weir__session_create(stats);
    weir_buffer rejects = {0};
    outcome result = {0};
    weir__flow *flow;

    plan.settings.max_hops = 10;
    if (plan.settings.max_columns == 0)
        plan.settings.max_columns = 32768;
    if (plan.settings.max_rejects == 0)
        plan.settings.max_rejects = UINT64_MAX;
    plan.hooks = (weir__flow_hooks){.arg = &rejects, .on_reject = list_reject};

    result.status = weir__flow_create(session, &plan, &flow, &result.error);
    if (result.status == WEIR_OK)
        result.status = weir__flow_bind(flow, WEIR__INPUTS_DUE, &result.error);
    if (result.status == WEIR_OK)
        result.status = weir__flow_run(flow, &result.error);
    result.counts = weir__flow_progress(flow).counts;
    result.counted = weir_stats_counter(stats, "numbers");
    result.rejects = take_buffer(&rejects);
    weir__flow_destroy(flow);
    weir__session_destroy(session);
    weir_stats_destroy(stats);
    return result;
}
