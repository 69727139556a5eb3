#include "soak.h"

#include "mix.h"
#include "watchdog.h"

#include <weir/weir.h>

enum { STAGES = 32, ITEMS = 20000 };

typedef struct {
    uint64_t next;
    bool wrong;
} expectation;

static weir_status count_up(weir_instance *self, void *items, size_t count, void *arg)
{
    weir_status status = WEIR_OK;

    (void)items, (void)count, (void)arg;
    for (uint64_t number = 0; number < ITEMS && status == WEIR_OK; number++)
        status = weir_emit(self, &number, 1);
    return status;
}

static weir_status add_one(weir_instance *self, void *items, size_t count, void *by_copy)
{
    watchdog_feed();
    for (size_t i = 0; i < count; i++)
        ((uint64_t *)items)[i]++;
    return by_copy != NULL ? weir_emit(self, items, count) : weir_forward(self, count);
}

static weir_status check(weir_instance *self, void *items, size_t count, void *arg)
{
    expectation *expected = arg;

    (void)self;
    for (size_t i = 0; i < count; i++)
        expected->wrong |= ((uint64_t *)items)[i] != STAGES + expected->next++;
    return WEIR_OK;
}

bool soak(uint64_t seed)
{
    uint64_t random = mix(seed);
    expectation expected = {0};
    weir_segment chain[STAGES + 2] = {{.handler = count_up}};

    for (size_t i = 1; i <= STAGES; i++)
        chain[i] = (weir_segment){.handler = add_one,
                                  .arg = draw(&random, 4) == 0 ? &expected : NULL,
                                  .batch_size = draw(&random, 4) == 0 ? draw(&random, 100) : 0,
                                  .workers = WEIR_ALL_WORKERS};
    chain[STAGES + 1] = (weir_segment){.handler = check, .arg = &expected};

    const weir_segment shape = {
        .batch_size = 1 + draw(&random, 32), .children = chain, .child_count = STAGES + 2};
    const weir_options options = {.item_size = sizeof(uint64_t),
                                  .threads = 2 + (int)draw(&random, 15)};
    weir_instance *root = weir_init(&shape, &options, NULL);
    bool ran =
        root != NULL && weir_enqueue(root, &seed, 1) == WEIR_OK && weir_flush(root) == WEIR_OK;

    weir_destroy(root);
    return ran && !expected.wrong && expected.next == ITEMS;
}
