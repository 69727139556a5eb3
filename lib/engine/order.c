#include "order.h"

#include "hand_over.h"
#include "outbox.h"

static weir__berth *berth_of(const weir__window *window, uint64_t ticket)
{
    return &window->berths[ticket % window->size];
}

static bool unpark(weir__berth *berth, uint64_t ticket)
{
    uint64_t mark = ticket + 1;

    if (!atomic_compare_exchange_strong(&berth->mark, &mark, 0))
        return false;
    weir__received(berth);
    return true;
}

weir__amount weir__order_finish(weir__frame *frame, size_t claimed)
{
    weir__window *window = &frame->self->window;
    weir__chunk *outbox = weir__outbox_take(frame);
    weir__amount finished = {0};

    if (!frame->has_ticket) {
        weir__hand_over_last(frame, outbox);
        return (weir__amount){claimed, claimed == 0};
    }

    uint64_t ticket = frame->ticket;
    weir__berth *berth = berth_of(window, ticket);
    berth->outbox = outbox;
    berth->claimed = claimed;
    if (!weir__has_turn(frame)) {
        weir__given(berth);
        atomic_store(&berth->mark, ticket + 1);
        if (!weir__has_turn(frame) || !unpark(berth, ticket))
            return finished;
    }

    do {
        weir__hand_over_last(frame, berth->outbox);
        finished.items += berth->claimed;
        finished.tasks += berth->claimed == 0;
        atomic_store(&window->turn, ++ticket);
        berth = berth_of(window, ticket);
    } while (unpark(berth, ticket));
    weir__raise_to(&window->start, ticket);
    return finished;
}
