/*
 * Keeping the results of a parallel process in order.
 *
 * Each claim takes a ticket, and only the ticket whose turn it is hands over. A run that ends
 * early parks its outbox in a berth and then looks at the turn again; the holder of the turn
 * passes it on and then looks at the next berth. So one of them sees the other, and if both do,
 * a compare-and-swap on the berth's mark picks one. The mark holds the ticket, so that a thread
 * that stalls between the two steps cannot take a later run's results from the same berth.
 *
 * A claim is refused while its berth may be in use. That bounds the memory, and never holds back
 * the oldest run. models/order.pml checks all this.
 */
#ifndef WEIR_ENGINE_ORDER_H
#define WEIR_ENGINE_ORDER_H

#include "frame.h"

enum { BERTHS_PER_WORKER = 4 };

static inline bool weir__window_is_full(const weir__window *window)
{
    if (window->berths == NULL)
        return false;
    uint64_t next_ticket = atomic_load(&window->next_ticket);
    return next_ticket >= atomic_load(&window->turn) + window->size;
}

static inline bool weir__has_turn(weir__frame *frame)
{
    if (frame->awaits_turn && atomic_load(&frame->self->window.turn) == frame->ticket)
        frame->awaits_turn = false;
    return !frame->awaits_turn;
}

/*
 * Hands over the outbox of a run that has ended, now or in its turn, and never waits. Returns the
 * number of claimed items, this run's and others', whose results it has handed over.
 */
size_t weir__order_finish(weir__frame *frame, size_t claimed);

#endif
