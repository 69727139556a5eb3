#include "counter.h"

void weir__counter_add(weir__counter *counter, uint64_t amount)
{
    static atomic_uint threads_seen;
    static _Thread_local unsigned thread_number;

    if (thread_number == 0)
        thread_number = atomic_fetch_add_explicit(&threads_seen, 1, memory_order_relaxed) + 1;
    atomic_fetch_add_explicit(&counter->stripes[thread_number % COUNTER_STRIPES].value, amount,
                              memory_order_relaxed);
}

uint64_t weir__counter_sum(const weir__counter *counter)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNTER_STRIPES; i++)
        sum += atomic_load_explicit(&counter->stripes[i].value, memory_order_relaxed);
    return sum;
}
