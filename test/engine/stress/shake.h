/*
 * Compiled into every engine source of the stress build, ahead of its first line. It lets the
 * thread yield or sleep, by seed, before each atomic operation and each push and pop, and makes
 * chunks and spins so small that a few hundred items meet back-pressure and real sleeps.
 */
#ifndef TEST_SHAKE_H
#define TEST_SHAKE_H

#include "../../../lib/engine/stack.h"

#include <stdatomic.h>
#include <stdint.h>

#define CHUNK_BYTES ((size_t)512)
#define LONG_TAPES_BYTES 64
#define SPIN_NS 2000

void shake(void);

/* Threads start afresh from the seed, and pause at one point in `one_in`; 0 is never. */
void shake_reset(uint64_t seed, unsigned one_in);

#undef atomic_load
#undef atomic_store
#undef atomic_exchange
#undef atomic_fetch_add
#undef atomic_fetch_sub
#undef atomic_fetch_or
#undef atomic_fetch_and
#undef atomic_compare_exchange_strong

#define atomic_load(at) (shake(), atomic_load_explicit(at, memory_order_seq_cst))
#define atomic_store(at, value) (shake(), atomic_store_explicit(at, value, memory_order_seq_cst))
#define atomic_exchange(at, value) \
    (shake(), atomic_exchange_explicit(at, value, memory_order_seq_cst))
#define atomic_fetch_add(at, value) \
    (shake(), atomic_fetch_add_explicit(at, value, memory_order_seq_cst))
#define atomic_fetch_sub(at, value) \
    (shake(), atomic_fetch_sub_explicit(at, value, memory_order_seq_cst))
#define atomic_fetch_or(at, value) \
    (shake(), atomic_fetch_or_explicit(at, value, memory_order_seq_cst))
#define atomic_fetch_and(at, value) \
    (shake(), atomic_fetch_and_explicit(at, value, memory_order_seq_cst))
#define atomic_compare_exchange_strong(at, old, value)                                      \
    (shake(), atomic_compare_exchange_strong_explicit(at, old, value, memory_order_seq_cst, \
                                                      memory_order_seq_cst))

#define weir__stack_push(stack, entry) (shake(), weir__stack_push(stack, entry))
#define weir__stack_pop(stack) (shake(), weir__stack_pop(stack))
#define weir__stack_pop_all(stack) (shake(), weir__stack_pop_all(stack))

#endif
