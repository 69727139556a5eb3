/*
 * Compiled into every engine source of the stress build, ahead of its first line. It lets the
 * thread yield or sleep, by seed, before each atomic operation and each push and pop, and makes
 * chunks and spins so small that a few hundred items meet back-pressure and real sleeps.
 */
#ifndef TEST_SHAKE_H
#define TEST_SHAKE_H

#define CK_USE_CC_BUILTINS 0
#include <ck_stack.h>
#include <stdatomic.h>
#include <stdint.h>

#define CHUNK_BYTES ((size_t)512)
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

#define ck_stack_push_mpmc(stack, entry) (shake(), ck_stack_push_mpmc(stack, entry))
#define ck_stack_pop_mpmc(stack) (shake(), ck_stack_pop_mpmc(stack))
#define ck_stack_batch_pop_upmc(stack) (shake(), ck_stack_batch_pop_upmc(stack))

#endif
