/*
 * A correct program that passes plain memory between threads in each way that the engine offers.
 * It is built with the thread sanitizer, and the library without. With an argument it has a race.
 */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <weir/weir.h>

enum { ITEMS = 20000 };

typedef struct {
    weir_deferred *deferred;
    long *item;
} request;

static long step, touched, finished, written;

static weir_status set_step(weir_instance *self, void *arg)
{
    step = 1;
    return WEIR_OK;
}

static weir_status touch(weir_instance *self, void *items, size_t count, void *total)
{
    long *state = weir_worker_state(self);

    for (size_t i = 0; i < count; i++)
        ((long **)items)[i][1] += step;
    *(state != NULL ? state : (long *)total) += (long)count;
    weir_count(self, weir_label(self), count);
    return weir_forward(self, count);
}

static void *answer(void *arg)
{
    request *asked = arg;

    asked->item[1]++;
    weir_complete(asked->deferred, &asked->item, 1);
    free(asked);
    return NULL;
}

static weir_status defer_some(weir_instance *self, void *items, size_t count, void *arg)
{
    request *asked = malloc(sizeof *asked);
    pthread_t thread;

    *asked = (request){weir_defer(self), *(long **)items};
    if (pthread_create(&thread, NULL, answer, asked) != 0 || pthread_detach(thread) != 0)
        abort();
    return weir_emit(self, (long **)items + 1, count - 1);
}

static uint64_t key_of(const void *item, void *arg)
{
    return (uint64_t)(*(long *const *)item)[0];
}

static bool is_odd(const void *item, void *arg)
{
    return key_of(item, arg) % 2 == 1;
}

static weir_status open_state(weir_instance *self, void **state, void *arg)
{
    *state = calloc(1, sizeof(long));
    return WEIR_OK;
}

static weir_status visit_state(weir_instance *self, void *arg)
{
    *(long *)weir_worker_state(self) += step - 1;
    return WEIR_OK;
}

static void close_state(void *state, void *arg)
{
    finished += *(long *)state;
    free(state);
}

static void drop(void *items, size_t count, void *args)
{
    for (size_t i = 0; i < count; i++)
        free(((long **)items)[i]);
}

static long *make(long number)
{
    long *item = calloc(2, sizeof *item);

    item[0] = number;
    return item;
}

static weir_status read_item(weir_instance *self, bool *ended, void *next)
{
    long *item = make(++*(long *)next);

    *ended = *(long *)next == ITEMS / 2;
    return weir_emit(self, &item, 1);
}

static weir_status write_item(weir_instance *self, void *item, void *arg)
{
    written += (*(long **)item)[1] > 0;
    return WEIR_OK;
}

static void drive_by_hand(weir_instance *root)
{
    long *item = NULL;

    for (long i = 0; i < ITEMS; i++) {
        item = make(i);
        weir_enqueue(root, &item, 1);
    }
    if (weir_flush(root) != WEIR_OK || touched == 0)
        abort();
    weir_end_input(root);
    for (; weir_dequeue_wait(root, &item, 1, -1) == 1; free(item))
        written += item[1] > 0;
    if (!weir_is_finished(root))
        abort();
}

static weir_status race(weir_instance *self, void *items, size_t count, void *arg)
{
    step = 1;
    usleep(1000);
    step = 1;
    return weir_forward(self, count);
}

#define WITH_STATE                                                                      \
    .workers = 3, .worker_open = open_state, .worker_close = close_state, .tick_ms = 1, \
    .on_tick = visit_state, .worker_finish = visit_state

int main(int argc, char **argv)
{
    const weir_segment shape = {
        .open = set_step,
        WEIR_CHILDREN(
            WEIR_PROCESS("serial", touch, .arg = &touched),
            WEIR_PROCESS("race", race, .workers = 3, .blocking = true, .disabled = argc < 2),
            WEIR_PROCESS("parallel", touch, WITH_STATE, .batch_size = 7),
            WEIR_PROCESS("keyed", touch, WITH_STATE, .key = key_of),
            WEIR_PROCESS("odd", touch, WITH_STATE, .allow = is_odd, .keep_order = true,
                         .blocking = true),
            WEIR_PROCESS("later", defer_some, .workers = 2))};
    weir_executor *executor = weir_executor_create(3);

    for (int way = 0; way < 4; way++) {
        const weir_options options = {
            .threads = 3, .drop = drop, .executor = way % 2 ? executor : NULL};
        weir_instance *root = weir_init(&shape, &options, NULL);
        const weir_source sources[] = {{.read = read_item, .arg = &(long){0}, .concurrent = true},
                                       {.read = read_item, .arg = &(long){0}, .concurrent = true}};

        touched = finished = written = 0;
        if (way < 2)
            drive_by_hand(root);
        else
            weir_run(root, sources, 2, &(weir_target){.write_item = write_item}, 1);
        if (touched != ITEMS || written != ITEMS || finished != 2 * ITEMS + ITEMS / 2)
            abort();
        weir_destroy(root);
    }
    weir_executor_destroy(executor);
    return 0;
}
