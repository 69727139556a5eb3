/* A claim on a serial process, with the run before it ending at every point of the claim. */
#include "points.h"

#include <criterion/criterion.h>
#include <engine/work.h>
#include <pthread.h>
#include <semaphore.h>

TestSuite(claims, .timeout = 120);

static sem_t entered, released;
static pthread_t earlier;
static unsigned ends_at;
static bool has_recycled;

static weir_status recycle_once(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)arg;
    if (has_recycled)
        return weir_forward(self, count);
    has_recycled = true;
    sem_post(&entered);
    sem_wait(&released);
    return weir_recycle(self, items, count);
}

static void *run_once(void *process)
{
    weir__work(process, NULL, NULL);
    return NULL;
}

static void end_earlier_run(unsigned point)
{
    if (point != ends_at)
        return;
    sem_post(&released);
    pthread_join(earlier, NULL);
}

/* Returns false if the claim was over before that point. */
static bool try_point(unsigned point)
{
    weir_instance *process =
        weir_init(&(weir_segment){.handler = recycle_once, .batch_size = 1},
                  &(weir_options){.item_size = sizeof(int), .threads = WEIR_INLINE}, NULL);
    int out[2];

    has_recycled = false;
    ends_at = point;
    cr_assert_eq(weir_enqueue(process, (int[]){1, 2}, 2), WEIR_OK);
    cr_assert_eq(pthread_create(&earlier, NULL, run_once, process), 0);
    sem_wait(&entered);

    at_each_point(end_earlier_run);
    weir__work(process, NULL, NULL);
    bool reached = at_each_point(NULL) > point;
    if (!reached)
        end_earlier_run(point);

    cr_assert_eq(weir_flush(process), WEIR_OK);
    cr_assert_eq(weir_dequeue(process, out, 2), 2);
    cr_expect(out[0] == 1 && out[1] == 2, "overtaken at point %u", point);
    weir_destroy(process);
    return reached;
}

Test(claims, what_a_run_gives_back_is_never_overtaken)
{
    unsigned point = 0;

    sem_init(&entered, 0, 0);
    sem_init(&released, 0, 0);
    while (try_point(point))
        point++;
    cr_assert_gt(point, 2);
}
