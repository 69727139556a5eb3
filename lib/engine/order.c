#include "order.h"

#include "outbox.h"

static weir__berth *berth_of(const weir__window *window, uint64_t ticket)
{
    return &window->berths[ticket % window->size];
}

static bool unpark(weir__berth *berth, uint64_t ticket)
{
    uint64_t mark = ticket + 1;

    return atomic_compare_exchange_strong(&berth->mark, &mark, 0);
}

size_t weir__order_finish(weir__frame *frame, size_t claimed)
{
    weir__window *window = &frame->self->window;
    weir__cache *cache = weir__frame_cache(frame);
    weir__chunk *outbox = weir__outbox_take(frame);

    if (window->berths == NULL) {
        weir__outbox_hand_over(outbox, cache);
        return claimed;
    }

    uint64_t ticket = frame->ticket;
    weir__berth *berth = berth_of(window, ticket);
    berth->outbox = outbox;
    berth->claimed = claimed;
    if (!weir__has_turn(frame)) {
        atomic_store(&berth->mark, ticket + 1);
        if (!weir__has_turn(frame) || !unpark(berth, ticket))
            return 0;
    }

    size_t finished = 0;
    do {
        weir__outbox_hand_over(berth->outbox, cache);
        finished += berth->claimed;
        atomic_store(&window->turn, ++ticket);
        berth = berth_of(window, ticket);
    } while (unpark(berth, ticket));
    return finished;
}
