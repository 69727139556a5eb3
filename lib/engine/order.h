/*
 * Keeping the results of a parallel or keyed process in order.
 *
 * Each claim takes a ticket, and only the ticket whose turn it is hands over. A run that ends
 * early parks its outbox in a berth and then looks at the turn again; the holder of the turn
 * passes it on and then looks at the next berth. So one of them sees the other, and if both do,
 * a compare-and-swap on the berth's mark picks one. The mark holds the ticket, so that a thread
 * that stalls between the two steps cannot take a later run's results from the same berth.
 *
 * A claim is refused while its berth may be in use. That bounds the memory, and never holds back
 * the oldest run. Berths come free only when their thread stops handing over. Otherwise, in front
 * of a slow process, the others could keep it at that for ever: it would never count its work as
 * done, which a flush waits for, nor free its call slot. models/order.pml checks all this.
 */
#ifndef WEIR_ENGINE_ORDER_H
#define WEIR_ENGINE_ORDER_H

#include "frame.h"

/*
 * Hands over the outbox of a run that has ended, now or in its turn, and never waits for that turn.
 * `claimed` is the run's number of items, or 0 for a visit. Returns the work, this run's and
 * others', whose results it has handed over.
 */
weir__amount weir__order_finish(weir__frame *frame, size_t claimed);

#endif
