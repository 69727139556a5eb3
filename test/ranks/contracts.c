/* How a module's step learns of the other ranks' records. The step here adds a column with the
 * number of records on all ranks. */
#include "ranks.h"

#include <stdatomic.h>
#include <weir/ranks.h>

TestSuite(contracts, .timeout = 60);

typedef struct counter {
    _Atomic int64_t own;
    int64_t all;
    weir_column column;
} counter;

static weir_status open_step(weir_context *context, void *arg)
{
    counter *self = arg;

    (void)context;
    self->own = 0;
    self->column.name = "all";
    return WEIR_OK;
}

static weir_status absorb(weir_context *context, void *self, weir_record **records,
                          const uint64_t *positions, size_t count)
{
    ((counter *)self)->own += (int64_t)count;
    return positions[0] >> WEIR_POSITION_RANK_SHIFT == weir_rank(context)
               ? WEIR_OK
               : weir_record_fail(context, records[0], "its position has another rank");
}

static weir_status plan(weir_context *context, void *self, weir_round *round)
{
    (void)context, (void)self;
    round->exchanges = round->number == 0;
    return WEIR_OK;
}

static weir_status pack(weir_context *context, void *self, size_t rank, weir_buffer *message)
{
    int64_t own = ((counter *)self)->own;

    (void)context, (void)rank;
    weir_buffer_append(message, &own, sizeof own);
    return WEIR_OK;
}

static weir_status unpack(weir_context *context, void *self, size_t rank, weir_buffer message)
{
    int64_t count;

    (void)context, (void)rank;
    weir_message_take(&message, &count, sizeof count);
    ((counter *)self)->all += count;
    return WEIR_OK;
}

static weir_status revisit(weir_context *context, void *self, weir_record **records,
                           const uint64_t *positions, size_t count)
{
    counter *total = self;
    weir_status status = WEIR_OK;

    (void)positions;
    weir_context_count(context, "seen", (int64_t)count);
    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        status = weir_record_set(records[i], &total->column, weir_value_integer(total->all));
    return status;
}

Test(contracts, a_blocking_step_exchanges_its_state)
{
    const weir_step_type step = {
        {.name = "total", .size = sizeof(counter), .ranks = WEIR_RANKS_SHARED},
        WEIR_STEP_HOLDS,
        .open = open_step,
        .absorb = absorb,
        .plan = plan,
        .pack = pack,
        .unpack = unpack,
        .revisit = revisit};
    const weir_step_type *const steps[] = {&step, NULL};
    const weir_module module = {WEIR_MODULE_VERSION, .steps = steps};

    test_write("in.csv", "n\n1\n2\n3\n4\n5\n6\n7\n");
    outcome result = run_trial("source: {csv: in.csv}\nsteps: [total]\ntarget: {csv: out.csv}\n", 3,
                               (trial){.module = &module});
    cr_assert_eq(result.status, WEIR_OK, "%s", result.message);
    cr_assert_str_eq(joined("out.csv"), "n,all\n1,7\n2,7\n3,7\n4,7\n5,7\n6,7\n7,7\n");
    cr_assert(result.counts.read == 7 && result.counts.written == 7);
    test_assert_contains(result.statistics, "seen=7\n");
}
