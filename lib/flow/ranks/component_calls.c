/* What a component may ask about ranks, and send to them. */
#include "flow/operators/step.h"
#include "team.h"

#include <string.h>
#include <weir/ranks.h>

size_t weir_rank(const weir_context *context)
{
    const weir__team *team = context->op->common->team;

    return team != NULL ? team->rank : 0;
}

size_t weir_rank_count(const weir_context *context)
{
    const weir__team *team = context->op->common->team;

    return team != NULL ? team->count : 1;
}

weir_status weir_ranks_refuse(weir_context *context, const char *reason)
{
    const weir__step_op *step = context->op->step;

    if (weir_rank_count(context) == 1 || (step != NULL && !step->enabled))
        return WEIR_OK;
    return weir__operator_refuse_ranks(context->op, reason, &context->error);
}

weir_status weir_ranks_exchange(weir_context *context, const weir_buffer *sent,
                                const weir_buffer **received)
{
    weir__team *team = context->op->common->team;

    *received = team->received;
    return weir__team_exchange(team, context->op->path, sent, &context->error);
}

weir_status weir_ranks_gather(weir_context *context, const weir_buffer *sent,
                              const weir_buffer **received)
{
    weir__team *team = context->op->common->team;

    *received = team->received;
    return weir__team_send(team, context->op->path, sent, WEIR__ALL_RANKS, &context->error);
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
