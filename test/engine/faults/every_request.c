/* Fails each request in turn. The address sanitizer's run of this finds what is leaked. */
#include "faults.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <support/support.h>
#include <weir/weir.h>

TestSuite(faults, .timeout = 300);

enum { ITEMS = 3000, AGAIN = 1 << 20, SOURCES = 2 };

static _Atomic long alive, open_things;

static void drop(void *items, size_t count, void *args)
{
    (void)items, (void)args;
    alive -= (long)count;
}

static weir_status pass(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)items, (void)arg;
    return weir_forward(self, count);
}

static weir_status scatter(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)arg;
    weir_count(self, "batches", 1);
    weir_collect(self, "words", "word", 4);
    for (uint64_t *at = items; at < (uint64_t *)items + count; at++) {
        uint64_t again = *at | AGAIN;
        if (*at == again || *at % 50 > 1)
            weir_emit(self, at, 1);
        else
            (*at % 50 == 0 ? weir_recycle : weir_inject)(self, &again, 1);
    }
    return WEIR_OK;
}

static bool is_even(const void *item, void *arg)
{
    (void)arg;
    return *(const uint64_t *)item % 2 == 0;
}

static weir_status open_thing(weir_instance *self, void *arg)
{
    (void)self, (void)arg;
    open_things++;
    return WEIR_OK;
}

static weir_status close_thing(weir_instance *self, void *arg)
{
    (void)self, (void)arg;
    open_things--;
    return WEIR_OK;
}

static const weir_segment shape = {
    .label = "a label that is longer than the first block of the buffer that holds a path",
    .batch_size = 300,
    WEIR_CHILDREN({.handler = pass, .workers = 2, .allow = is_even},
                  {.handler = scatter, .workers = 2, .open = open_thing, .close = close_thing},
                  {WEIR_CHILDREN({.handler = pass, .blocking = true, .batch_size = 700})})};

static weir_instance *start(int threads, weir_error *error)
{
    const weir_options options = {
        .item_size = sizeof(uint64_t), .threads = threads, .drop = drop, .trace_capacity = 4};

    return weir_init(&shape, &options, error);
}

static void end(weir_instance *root, weir_status status, weir_error *error)
{
    *error = status == WEIR_OK ? (weir_error){0} : *weir_last_error(root);
    weir_destroy(root);
}

static uint64_t numbers[ITEMS];

/* Each of these returns whether its results are right for the way that it ended. */
typedef bool scenario(int threads, weir_error *error);

static bool enqueue_and_finish(int threads, weir_error *error)
{
    weir_instance *root = start(threads, error);

    if (root == NULL)
        return true;
    alive += ITEMS;
    weir_enqueue(root, numbers, 10);
    weir_enqueue(root, numbers + 10, ITEMS - 10);
    weir_status status = weir_finish(root);
    bool right = status != WEIR_OK || weir_ready(root) == ITEMS;
    end(root, status, error);
    return right;
}

static weir_status encode(weir_instance *self, void *items, size_t count, weir_buffer *encoded,
                          void *arg)
{
    (void)self, (void)arg;
    open_things++;
    weir_buffer_append(encoded, items, count * sizeof(uint64_t));
    return WEIR_OK;
}

static void release(weir_buffer *encoded, void *arg)
{
    (void)encoded, (void)arg;
    open_things--;
}

static weir_status check_product(weir_instance *self, void *items, size_t count,
                                 const weir_buffer *encoded, void *wrong)
{
    (void)self, (void)items;
    *(bool *)wrong |= encoded->size != count * sizeof(uint64_t);
    return WEIR_OK;
}

static weir_status on_loaded(weir_instance *self, const void *items, size_t count, void *arg)
{
    (void)self, (void)items, (void)count, (void)arg;
    return WEIR_OK;
}

static bool run_into_two_targets(int threads, weir_error *error)
{
    weir_array arrays[SOURCES] = {{numbers, ITEMS, 0}, {numbers, 10, 0}};
    weir_source sources[SOURCES] = {weir_array_source(&arrays[0]), weir_array_source(&arrays[1])};
    weir_collection collection = {0};
    bool wrong = false;
    const weir_target targets[] = {{.arg = &wrong,
                                    .allow = is_even,
                                    .encode = encode,
                                    .release = release,
                                    .on_loaded = on_loaded,
                                    .write = check_product},
                                   weir_collecting_target(&collection)};
    weir_instance *root = start(threads, error);

    if (root == NULL)
        return true;
    sources[0].decode = pass;
    weir_status status = weir_run(root, sources, SOURCES, targets, 2);
    end(root, status, error);
    alive += (long)(arrays[0].sent + arrays[1].sent - collection.count);
    weir_buffer_free(&collection.items);
    return !wrong && collection.kept == (status == WEIR_OK) &&
           (status != WEIR_OK || collection.count == ITEMS + 10);
}

static uint64_t key_of(const void *item, void *arg)
{
    (void)arg;
    return *(const uint64_t *)item % AGAIN % 7;
}

static weir_status defer_first(weir_instance *self, void *items, size_t count, void *arg)
{
    weir_deferred *deferred = weir_defer(self);

    if (deferred == NULL)
        return weir_fail_batch(self, "it has stopped");
    weir_complete(deferred, items, 1);
    return scatter(self, (uint64_t *)items + 1, count - 1, arg);
}

static weir_status do_nothing(weir_instance *self, void *arg)
{
    (void)self, (void)arg;
    return WEIR_OK;
}

static bool share_keys_and_types(int threads, weir_error *error)
{
    static const weir_type number = {"number", sizeof(uint64_t), drop},
                           serial = {"serial", sizeof(uint64_t), drop};
    const weir_segment keyed = {
        .handler = defer_first, .key = key_of, .workers = 2, .worker_finish = do_nothing};
    const weir_segment stages = {
        WEIR_CHILDREN({.handler = pass, .takes = &number, .gives = &serial}, {WEIR_CHILDREN(keyed)},
                      {.allow = is_even, .keep_order = true, WEIR_CHILDREN(keyed)})};
    weir_array arrays[SOURCES] = {{numbers, 500, 0}, {numbers, 10, 0}};
    weir_source sources[SOURCES] = {weir_array_source(&arrays[0]), weir_array_source(&arrays[1])};
    weir_executor *executor = threads > 0 ? weir_executor_create(threads) : NULL;
    weir_instance *root =
        weir_init(&stages, &(weir_options){.threads = threads, .executor = executor}, error);

    weir_executor_destroy(executor);
    if (root == NULL)
        return true;
    sources[0].concurrent = sources[1].concurrent = true;
    weir_status status = weir_run(root, sources, SOURCES, NULL, 0);
    bool right = status != WEIR_OK || weir_ready(root) == 510;
    end(root, status, error);
    alive += (long)(arrays[0].sent + arrays[1].sent);
    return right;
}

static size_t entries_in(const char *folder)
{
    DIR *listing = opendir(folder);
    size_t count = 0;

    while (listing != NULL && readdir(listing) != NULL)
        count++;
    return listing != NULL && closedir(listing) == 0 ? count : 0;
}

static bool holds(const char *path, const char *text)
{
    char found[64] = "";
    FILE *file = fopen(path, "r");

    return file != NULL && fread(found, 1, sizeof found - 1, file) > 0 && fclose(file) == 0 &&
           strcmp(found, text) == 0;
}

static bool copy_files(int threads, weir_error *error)
{
    const weir_options options = {
        .item_size = sizeof(weir_bytes), .threads = threads, .drop = weir_bytes_drop};
    weir_file lines = {.path = "in"}, document = {.path = "in"}, out = {.path = "out"};
    const weir_source sources[] = {weir_line_source(&lines), weir_document_source(&document)};
    weir_target target = weir_line_target(&out);
    FILE *old = fopen("out", "w");

    if (old == NULL || fputs("old", old) < 0 || fclose(old) != 0)
        return false;
    size_t files = entries_in("."), descriptors = entries_in("/proc/self/fd");
    weir_instance *root = weir_init(&(weir_segment){.handler = pass}, &options, error);
    if (root != NULL)
        end(root, weir_run(root, sources, 2, &target, 1), error);
    return holds("out", error->status == WEIR_OK ? "a\nb\na\nb\n" : "old") &&
           entries_in(".") == files && entries_in("/proc/self/fd") == descriptors;
}

static bool is_clear(const weir_error *error)
{
    return strstr(error->message, "memory") != NULL ||
           strstr(error->message, "cannot start a thread") != NULL ||
           strstr(error->message, "Input/output error") != NULL;
}

static void fail_every_request(scenario *scenario)
{
    for (size_t i = 0; i < ITEMS; i++)
        numbers[i] = i;
    for (int variant = 0; variant < 4; variant++) {
        long failures = 0;

        for (long number = 1, happened = true; happened; number++) {
            weir_error error = {0};

            faults_arm(number, variant % 2);
            bool right = scenario(variant < 2 ? WEIR_INLINE : 2, &error);
            happened = faults_disarm();
            cr_assert(right && alive == 0 && open_things == 0, "request %ld: %s", number,
                      error.message);
            cr_assert(error.status == WEIR_OK || (happened && is_clear(&error)), "%s",
                      error.message);
            failures += error.status != WEIR_OK;
        }
        cr_assert_gt(failures, 20);
    }
}

Test(faults, in_a_pipeline)
{
    fail_every_request(enqueue_and_finish);
}

Test(faults, in_a_run)
{
    fail_every_request(run_into_two_targets);
}

Test(faults, with_keys_types_and_an_executor)
{
    fail_every_request(share_keys_and_types);
}

Test(faults, in_files)
{
    test_write("in", "a\nb");
    fail_every_request(copy_files);
}

static weir_status consume(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)self, (void)items, (void)count, (void)arg;
    return WEIR_OK;
}

Test(faults, a_steady_flow_allocates_nothing_more)
{
    const weir_segment chain = {WEIR_CHILDREN({.handler = pass, .workers = 2, .batch_size = 33},
                                              {.handler = pass}, {.handler = consume})};
    weir_instance *root = weir_init(&chain, &(weir_options){.threads = 2}, NULL);

    faults_arm(LONG_MAX, false);
    for (int round = 0; round < 4000; round++)
        weir_enqueue(root, numbers, ITEMS);
    weir_status status = weir_flush(root);
    long requests = faults_requests();
    faults_disarm();
    weir_destroy(root);
    cr_assert(status == WEIR_OK && requests < 1000, "%ld requests", requests);
}
