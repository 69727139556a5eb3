/* Counters, lists, rejects and the log. */
#include "numbers.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(stats, .timeout = 120);

HANDLER(count_by_remainder)
{
    char name[24];

    for (size_t i = 0; i < count; i++) {
        (void)snprintf(name, sizeof name, "%" PRIu64, NUMBERS[i] % 500);
        weir_count(self, name, 2);
    }
    return weir_forward(self, count);
}

HANDLER(list_all)
{
    char text[24];

    for (size_t i = 0; i < count; i++)
        weir_collect(self, "7", text, (size_t)snprintf(text, sizeof text, "%" PRIu64, NUMBERS[i]));
    return WEIR_OK;
}

Test(stats, they_span_pipelines_and_lists_keep_order_up_to_their_limit)
{
    weir_stats *stats = weir_stats_create(7000);
    const weir_segment shape = {WEIR_CHILDREN(
        {.handler = count_by_remainder, .workers = WEIR_ALL_WORKERS}, {.handler = list_all})};
    weir_statistic statistic;
    size_t names = 0, size = 0;

    for (uint64_t first = 0; first < 10000; first += 5000) {
        weir_instance *root = start_with(&shape, (weir_options){.threads = 4, .stats = stats});
        feed(root, first, 5000);
        cr_assert(weir_flush(root) == WEIR_OK && weir_stats_of(root) == stats);
        weir_destroy(root);
    }
    for (; weir_stats_at(stats, names, &statistic); names++)
        cr_assert_eq(statistic.count, statistic.is_list ? 10000 : 40);
    cr_assert(names == 501 && weir_stats_counter(stats, "7") == 40);
    cr_assert_eq(weir_stats_list(stats, "7").kept, 7000);
    for (size_t i = 0; i < 7000; i++)
        cr_assert_eq(strtoull(weir_stats_entry(stats, "7", i, NULL), NULL, 10), i);
    cr_assert(weir_stats_entry(stats, "7", 7000, &size) == NULL && size == 0);
    weir_stats_destroy(stats);
}

Test(stats, unknown_names_are_empty_and_entries_are_bytes)
{
    weir_stats *stats = weir_stats_create(0);
    size_t size = 0;

    cr_assert(weir_stats_counter(stats, "x") == 0 && weir_stats_list(stats, "x").count == 0);
    cr_assert_null(weir_stats_entry(stats, "x", 0, NULL));
    weir_stats_collect(stats, "x", "a\0b", 3);
    weir_stats_collect(stats, "x", NULL, 0);
    cr_assert(memcmp(weir_stats_entry(stats, "x", 0, &size), "a\0b", 4) == 0 && size == 3);
    cr_assert_str_empty(weir_stats_entry(stats, "x", 1, NULL));
    weir_stats_destroy(stats);
    weir_stats_destroy(NULL);
}

static void note_message(const weir_instance *from, weir_log_level level, const char *message,
                         void *arg)
{
    note("%s[%d %s %s]", (const char *)arg, level, weir_path(from), message);
}

HANDLER(reject_some)
{
    for (size_t i = 0; i < count; i++)
        if (NUMBERS[i] == 40000)
            weir_reject(self, &NUMBERS[i], "too %s", "round");
        else if (NUMBERS[i] == 45000)
            weir_reject(self, NULL, "one of these");
    return WEIR_OK;
}

Test(stats, a_reject_names_the_item_and_goes_on)
{
    const weir_segment shape = {
        .label = "main", WEIR_CHILDREN(WEIR_PROCESS("check", reject_some, .batch_size = 10))};
    weir_instance *root =
        start_with(&shape, (weir_options){.logger = note_message, .logger_arg = ""});

    feed(root, 1, 50000);
    cr_assert_eq(weir_flush(root), WEIR_OK);
    cr_assert_str_eq(take_notes(), "[2 main/check item 40000: too round] "
                                   "[2 main/check items 44991 to 45000: one of these]");
    cr_assert_str_eq(weir_stats_entry(weir_stats_of(root), WEIR_REJECTS, 0, NULL),
                     "main/check: item 40000: too round");
    cr_assert_eq(weir_figures_of(weir_child(root, 0)).rejected, 2);
    weir_destroy(root);
}

static const char *levels_logged(weir_instance *instance)
{
    for (int level = WEIR_LOG_INHERIT; level <= WEIR_LOG_DEBUG + 1; level++)
        weir_log(instance, (weir_log_level)level, "m");
    return take_notes();
}

Test(stats, log_levels_are_inherited_and_the_environment_raises_them)
{
    const weir_segment shape = {
        .label = "r", .log_level = WEIR_LOG_ERROR, WEIR_CHILDREN(WEIR_PROCESS("a", pass))};
    const weir_options options = {.logger = note_message, .logger_arg = "#"};

    cr_assert_eq(unsetenv("WEIR_DEBUG"), 0);
    weir_instance *root = start_with(&shape, options);
    cr_assert_str_eq(levels_logged(weir_child(root, 0)), "#[1 r/a m]");
    weir_set_log_level(root, WEIR_LOG_INHERIT);
    cr_assert_str_eq(levels_logged(weir_child(root, 0)), "#[1 r/a m] #[2 r/a m]");
    weir_destroy(root);

    for (int debug = 0; debug <= 2; debug++) {
        cr_assert_eq(setenv("WEIR_DEBUG", test_format("%d", debug), 1), 0);
        root = start_with(&shape, options);
        cr_assert_eq(weir_logs(root, WEIR_LOG_INFO), debug >= 1);
        cr_assert_eq(weir_logs(root, WEIR_LOG_DEBUG), debug == 2);
        weir_destroy(root);
    }
}

Test(stats, the_default_logger_keeps_control_characters_from_the_terminal)
{
    weir_instance *root = start(&(weir_segment)WEIR_PROCESS("p", pass), 1);
    int file = open(test_write("log", ""), O_WRONLY), saved = dup(STDERR_FILENO);

    cr_assert(dup2(file, STDERR_FILENO) >= 0);
    weir_log(root, WEIR_LOG_WARN, "a\033[2J\n\177\302\233b £");
    cr_assert(dup2(saved, STDERR_FILENO) >= 0 && close(file) == 0 && close(saved) == 0);
    cr_assert_str_eq(test_read("log", NULL), "warning: p: a?[2J????b £\n");
    weir_destroy(root);
}
