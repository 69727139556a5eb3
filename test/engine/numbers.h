/* Pipelines of 64-bit numbers, which most tests of the engine use. */
#ifndef TEST_NUMBERS_H
#define TEST_NUMBERS_H

#include <criterion/criterion.h>
#include <stdatomic.h>
#include <support/support.h>
#include <weir/weir.h>

#define HANDLER(name)                                                                     \
    static weir_status name(                                                              \
        __attribute__((unused)) weir_instance *self, __attribute__((unused)) void *items, \
        __attribute__((unused)) size_t count, __attribute__((unused)) void *arg)
#define HOOK(name)                                                       \
    static weir_status name(__attribute__((unused)) weir_instance *self, \
                            __attribute__((unused)) void *arg)
#define NUMBERS ((uint64_t *)items)

/* The head of a `for` over inline mode, and pools smaller and larger than the machine. */
#define EACH_MODE(threads)     \
    int threads = WEIR_INLINE; \
    (threads) <= 16;           \
    (threads) = (threads) < 0 ? 1 : 4 * (threads)

/* How many items `drop` has had since the last start(). */
extern _Atomic uint64_t dropped;

weir_instance *start(const weir_segment *shape, int threads);
weir_instance *start_with(const weir_segment *shape, weir_options options);

/* Enqueues first, first + 1, ... and returns how many it handed over, a failed call's included. */
uint64_t feed(weir_instance *root, uint64_t first, uint64_t total);

/* Flushes, and gives the output as "1 2 3". */
const char *output_of(weir_instance *root);

/* Finishes, checks that the output is 0, 1, ... up to `total`, and destroys the pipeline. */
void expect_in_order(weir_instance *root, uint64_t total);

/* Checks that weir_init() refuses the shape with this in its message. */
void expect_bad_shape(const weir_segment *shape, const char *message);

/* Sleeps until at least so many items are ready. */
void await_output(weir_instance *root, size_t count);

/* Checks how the pipeline has stopped, and destroys it. */
void expect_stop(weir_instance *root, weir_status status, const char *message);

/* Sleeps until the value is at least `wanted`. The suite's timeout ends a wait that never does. */
void await_count(const _Atomic uint64_t *value, uint64_t wanted);

weir_status pass(weir_instance *self, void *items, size_t count, void *arg);
weir_status copy(weir_instance *self, void *items, size_t count, void *arg);
bool is_even(const void *item, void *arg);

uint64_t itself(const void *item, void *arg); /* A key. */

/* For sink(), which expects 0, 1, 2, ... */
typedef struct {
    uint64_t seen, calls, short_calls, out_of_order;
} tally;

weir_status sink(weir_instance *self, void *items, size_t count, void *arg);

/* For count_up(), which sends the numbers below `end`, seven at a time. */
typedef struct {
    _Atomic uint64_t next;
    uint64_t end;
} range;

weir_status count_up(weir_instance *self, bool *ended, void *arg);

/* Words that callbacks on any thread add to, to show the order of events. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *take_notes(void);

#endif
