/* A first pipeline: square every number on all cores, then halve the even squares. */
#include <inttypes.h>
#include <stdio.h>
#include <weir/weir.h>

static weir_status square(weir_instance *self, void *items, size_t count, void *arg)
{
    uint64_t *values = items;

    (void)arg;
    for (size_t i = 0; i < count; i++)
        values[i] *= values[i];
    return weir_forward(self, count);
}

static bool is_even(const void *item, void *arg)
{
    (void)arg;
    return *(const uint64_t *)item % 2 == 0;
}

static weir_status halve(weir_instance *self, void *items, size_t count, void *arg)
{
    uint64_t *values = items;

    (void)arg;
    for (size_t i = 0; i < count; i++)
        values[i] /= 2;
    return weir_forward(self, count);
}

int main(void)
{
    const weir_segment shape = {
        .label = "main",
        .batch_size = 256,
        WEIR_CHILDREN(WEIR_PROCESS("square", square, .workers = WEIR_ALL_WORKERS),
                      WEIR_PROCESS("halve", halve, .allow = is_even)),
    };
    weir_error error;
    weir_instance *pipeline =
        weir_init(&shape, &(weir_options){.item_size = sizeof(uint64_t)}, &error);

    if (pipeline == NULL) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (uint64_t number = 1; number <= 1000; number++)
        weir_enqueue(pipeline, &number, 1);

    /* A failure sticks, so one check covers every call before it. */
    weir_status status = weir_flush(pipeline);
    uint64_t sum = 0;
    for (uint64_t result = 0; weir_dequeue(pipeline, &result, 1) == 1;)
        sum += result;
    if (status == WEIR_OK)
        printf("sum: %" PRIu64 "\n", sum);
    else
        fprintf(stderr, "%s\n", weir_last_error(pipeline)->message);
    weir_destroy(pipeline);
    return status == WEIR_OK && sum == 250250000 ? 0 : 1;
}
