/* What a component may ask about ranks, and of them. */
#include "team.h"
#include "works.h"

#include <string.h>
#include <weir/ranks.h>

size_t weir_rank(const weir_context *context)
{
    const weir__team *team = context->part->flow->team;

    return team != NULL ? team->rank : 0;
}

size_t weir_rank_count(const weir_context *context)
{
    const weir__team *team = context->part->flow->team;

    return team != NULL ? team->count : 1;
}

weir_status weir_ranks_refuse(weir_context *context, const char *reason)
{
    const weir__stage *stage = context->part->stage;

    if (weir_rank_count(context) == 1 || (stage != NULL && !stage->enabled))
        return WEIR_OK;
    return weir__spread_refuse(context->part, reason, &context->error);
}

bool weir_step_is_parallel(const weir_context *context)
{
    const weir__stage *stage = context->part->stage;

    return stage != NULL && stage->plan->workers != 0 && stage->plan->workers != 1;
}

/* Each input weighs a byte more than its size, so that an empty one also falls to some rank. */
static uint64_t weigh(const weir_buffer *inputs, size_t count)
{
    const weir_input_note *notes = (const weir_input_note *)inputs->data;
    uint64_t weight = 0;

    for (size_t i = 0; i < count; i++)
        weight += notes[i].size + 1;
    return weight;
}

/* Only one reader can tell where a limit falls. */
static uint64_t start_of_share(const weir__flow *flow, size_t rank, uint64_t total)
{
    size_t count = flow->team->count;

    if (flow->plan->settings.limited)
        return rank == 0 ? 0 : total;
    return total / count * rank + (total % count * rank + count - 1) / count;
}

weir_status weir__spread_weigh(weir__flow *flow)
{
    uint64_t total = weigh(&flow->inputs, flow->inputs.size / sizeof(weir_input_note)), start = 0;

    flow->share_from = start_of_share(flow, flow->team->rank, total);
    flow->share_to = start_of_share(flow, flow->team->rank + 1, total);
    for (size_t i = 0; i < flow->plan->source_count; i++) {
        weir__inlet *inlet = &flow->inlets[i];
        const weir_input_note *notes = (const weir_input_note *)inlet->inputs.data;
        size_t count = inlet->inputs.size / sizeof *notes;

        inlet->starts = weir_pool_alloc(&flow->pool, count + 2, sizeof *inlet->starts);
        if (inlet->starts == NULL)
            return WEIR_NO_MEMORY;
        inlet->starts[0] = start;
        for (size_t j = 0; j < count || j == 0; j++)
            inlet->starts[j + 1] = start += (j < count ? notes[j].size : 0) + 1;
    }
    return WEIR_OK;
}

bool weir_ranks_share(const weir_context *context, size_t index, uint64_t *from, uint64_t *to)
{
    const weir__flow *flow = context->part->flow;
    const uint64_t *starts = context->part->inlet->starts;
    uint64_t start = starts[index], last = starts[index + 1] - 1;

    if (flow->share_from == flow->share_to || flow->share_from > last || flow->share_to <= start)
        return false;
    *from = flow->share_from > start ? flow->share_from - start : 0;
    *to = (flow->share_to < last ? flow->share_to : last) - start;
    return true;
}

weir_status weir_ranks_exchange(weir_context *context, const weir_buffer *sent,
                                const weir_buffer **received)
{
    weir__team *team = context->part->flow->team;

    *received = team->received;
    return weir__team_exchange(team, context->part->path, sent, &context->error);
}

weir_status weir_ranks_gather(weir_context *context, const weir_buffer *sent,
                              const weir_buffer **received)
{
    weir__team *team = context->part->flow->team;

    *received = team->received;
    return weir__team_send(team, context->part->path, sent, WEIR__ALL_RANKS, &context->error);
}

weir_status weir_ranks_wait(weir_context *context)
{
    const weir_buffer *received;

    return weir_rank_count(context) == 1 ? WEIR_OK
                                         : weir_ranks_gather(context, &(weir_buffer){0}, &received);
}

void weir_message_add_text(weir_buffer *message, const char *text, size_t size)
{
    weir_buffer_append(message, &size, sizeof size);
    if (size > 0)
        weir_buffer_append(message, text, size);
    weir_buffer_append(message, "", 1);
}

void weir_message_take(weir_buffer *message, void *into, size_t size)
{
    memcpy(into, message->data, size);
    message->data += size;
    message->size -= size;
}

weir_name weir_message_take_text(weir_buffer *message)
{
    weir_name text;

    weir_message_take(message, &text.size, sizeof text.size);
    text.text = message->data;
    message->data += text.size + 1;
    message->size -= text.size + 1;
    return text;
}
