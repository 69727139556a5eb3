/* A module with a blocking step, which gives each record its share of a column's total. No share is
 * known until the last record has been seen.
 *
 *     cc -shared -fPIC percent.c -o percent.so $(pkg-config --cflags --libs weir-job)
 *     WEIR_MODULE_PATH=$PWD weir help percent
 */
#include <stdlib.h>
#include <weir/job.h>

typedef struct percent {
    weir_column column, result;
    int64_t total;
} percent;

static const weir_option options[] = {
    {"column", WEIR_OPTION_TEXT, offsetof(percent, column.name), "a column of integers",
     .flags = WEIR_OPTION_REQUIRED | WEIR_OPTION_MAIN},
    {0},
};

static weir_status bind_columns(weir_context *context, void *self, weir_schema *schema)
{
    percent *step = self;
    weir_status status = weir_schema_require(context, schema, NULL, step->column.name, NULL);

    step->result.name = "percent";
    return status == WEIR_OK ? weir_schema_set(context, schema, "percent", WEIR_FLOAT) : status;
}

/* Each worker has a sum of its own, so none needs a lock. */
static weir_status open_sum(weir_context *context, void *self, void **sum)
{
    (void)context, (void)self;
    *sum = calloc(1, sizeof(int64_t));
    return *sum != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static void close_sum(void *self, void *sum)
{
    (void)self;
    free(sum);
}

static weir_status add(weir_context *context, int64_t *sum, int64_t amount)
{
    if (__builtin_add_overflow(*sum, amount, sum))
        return weir_context_fail(context, "percent: the total is too large");
    return WEIR_OK;
}

static weir_status absorb(weir_context *context, void *self, weir_record **records,
                          const uint64_t *positions, size_t count)
{
    percent *step = self;
    weir_status status = WEIR_OK;

    (void)positions;
    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        const weir_value *value = weir_record_get(records[i], &step->column);
        if (value == NULL || value->type != WEIR_INTEGER || value->integer < 0)
            status = weir_record_reject(context, records[i], "expected an integer from 0 up");
        else
            status = add(context, weir_context_worker(context), value->integer);
    }
    return status;
}

/* So little is left to do that it asks for no tasks. */
static weir_status plan(weir_context *context, void *self, weir_round *round)
{
    percent *step = self;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < round->worker_count && status == WEIR_OK; i++)
        status = add(context, &step->total, *(const int64_t *)round->workers[i]);
    return status;
}

static weir_status revisit(weir_context *context, void *self, weir_record **records,
                           const uint64_t *positions, size_t count)
{
    percent *step = self;
    weir_status status = WEIR_OK;

    (void)context, (void)positions;
    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        double amount = (double)weir_record_get(records[i], &step->column)->integer;
        weir_value share = step->total > 0 ? weir_value_float(100 * amount / (double)step->total)
                                           : (weir_value){0};
        status = weir_record_set(records[i], &step->result, share);
    }
    return status;
}

static const weir_step_type percent_step = {
    .about = {"percent", "adds each record's share of a column's total", options,
              .size = sizeof(percent), .worker_open = open_sum, .worker_close = close_sum},
    .flags = WEIR_STEP_HOLDS,
    .bind = bind_columns,
    .absorb = absorb,
    .plan = plan,
    .revisit = revisit,
};

static const weir_step_type *const steps[] = {&percent_step, NULL};

WEIR_MODULE(.steps = steps);
