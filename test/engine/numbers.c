#include "numbers.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <unistd.h>

_Atomic uint64_t dropped;

static void count_dropped(void *items, size_t count, void *args)
{
    (void)items, (void)args;
    dropped += count;
}

weir_instance *start_with(const weir_segment *shape, weir_options options)
{
    weir_error error;

    dropped = 0;
    options.item_size = sizeof(uint64_t);
    options.drop = options.drop != NULL ? options.drop : count_dropped;
    weir_instance *root = weir_init(shape, &options, &error);
    cr_assert_not_null(root, "%s", error.message);
    return root;
}

weir_instance *start(const weir_segment *shape, int threads)
{
    return start_with(shape, (weir_options){.threads = threads});
}

uint64_t feed(weir_instance *root, uint64_t first, uint64_t total)
{
    enum { AT_ONCE = 997 };
    uint64_t items[AT_ONCE], sent = 0;

    for (weir_status status = WEIR_OK; sent < total && status == WEIR_OK;) {
        size_t count = total - sent < AT_ONCE ? (size_t)(total - sent) : AT_ONCE;
        for (size_t i = 0; i < count; i++)
            items[i] = first + sent + i;
        status = weir_enqueue(root, items, count);
        sent += count;
    }
    return sent;
}

const char *output_of(weir_instance *root)
{
    const char *text = "";

    cr_assert_eq(weir_flush(root), WEIR_OK);
    for (uint64_t item = 0; weir_dequeue(root, &item, 1) == 1;)
        text = test_format("%s%s%" PRIu64, text, *text != '\0' ? " " : "", item);
    return text;
}

void expect_in_order(weir_instance *root, uint64_t total)
{
    uint64_t seen = 0, out_of_order = 0;

    cr_assert_eq(weir_finish(root), WEIR_OK);
    for (uint64_t item = 0; weir_dequeue(root, &item, 1) == 1;)
        out_of_order += item != seen++;
    cr_assert_eq(seen, total);
    cr_assert_eq(out_of_order, 0);
    weir_destroy(root);
}

void expect_bad_shape(const weir_segment *shape, const char *message)
{
    weir_error error;

    cr_assert_null(weir_init(shape, NULL, &error));
    cr_assert_eq(error.status, WEIR_INVALID);
    test_assert_contains(error.message, message);
}

void await_output(weir_instance *root, size_t count)
{
    while (weir_ready(root) < count)
        usleep(200);
}

void expect_stop(weir_instance *root, weir_status status, const char *message)
{
    cr_assert_eq(weir_flush(root), status);
    cr_assert_eq(weir_last_error(root)->status, status);
    test_assert_contains(weir_last_error(root)->message, message);
    weir_destroy(root);
}

void await_count(const _Atomic uint64_t *value, uint64_t wanted)
{
    while (*value < wanted)
        usleep(100);
}

weir_status pass(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)items, (void)arg;
    return weir_forward(self, count);
}

weir_status copy(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)arg;
    return weir_emit(self, items, count);
}

bool is_even(const void *item, void *arg)
{
    (void)arg;
    return *(const uint64_t *)item % 2 == 0;
}

uint64_t itself(const void *item, void *arg)
{
    (void)arg;
    return *(const uint64_t *)item;
}

weir_status sink(weir_instance *self, void *items, size_t count, void *arg)
{
    tally *tally = arg;

    for (size_t i = 0; i < count; i++)
        tally->out_of_order += NUMBERS[i] != tally->seen++;
    tally->calls++;
    tally->short_calls += count < weir_batch_size(self);
    return WEIR_OK;
}

weir_status count_up(weir_instance *self, bool *ended, void *arg)
{
    range *range = arg;
    uint64_t items[7];
    size_t count = 0;

    while (count < 7 && range->next < range->end)
        items[count++] = range->next++;
    *ended = range->next == range->end;
    return weir_emit(self, items, count);
}

static pthread_mutex_t notes_lock = PTHREAD_MUTEX_INITIALIZER;
static weir_buffer notes;

void note(const char *format, ...)
{
    char word[WEIR_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(word, sizeof word, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&notes_lock);
    weir_buffer_printf(&notes, "%s%s", notes.size > 0 ? " " : "", word);
    pthread_mutex_unlock(&notes_lock);
}

const char *take_notes(void)
{
    pthread_mutex_lock(&notes_lock);
    const char *text = test_format("%s", notes.size > 0 ? notes.data : "");
    weir_buffer_free(&notes);
    pthread_mutex_unlock(&notes_lock);
    return text;
}
