#include "numbers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(ready, .timeout = 120);

Test(ready, an_array_goes_into_a_collection)
{
    static uint64_t numbers[10000];
    weir_collection collection = {0};
    const weir_source sources[] = {weir_array_source(&(weir_array){0}),
                                   weir_array_source(&(weir_array){numbers, 10000, 0})};
    weir_target target = weir_collecting_target(&collection);
    weir_instance *root = start(&(weir_segment){.handler = pass, .workers = 2}, 2);

    for (size_t i = 0; i < 10000; i++)
        numbers[i] = i * i;
    cr_assert_eq(weir_run(root, sources, 2, &target, 1), WEIR_OK);
    weir_destroy(root);
    cr_assert(collection.kept && collection.count == 10000 && collection.batches == 50);
    cr_assert_arr_eq(collection.items.data, numbers, sizeof numbers);
    cr_assert_eq(dropped, 0);
    weir_buffer_free(&collection.items);
}

/* Returns the failure's message, or "". */
static const char *convey(weir_source source, weir_target target)
{
    const weir_options options = {.item_size = sizeof(weir_bytes), .drop = weir_bytes_drop};
    weir_instance *root = weir_init(&(weir_segment){.handler = pass}, &options, NULL);
    weir_status status = weir_run(root, &source, 1, &target, 1);
    const char *message =
        test_format("%s", status == WEIR_OK ? "" : weir_last_error(root)->message);

    weir_destroy(root);
    return message;
}

static const char *copy_lines(const char *from, const char *to, size_t limit)
{
    return convey(weir_line_source(&(weir_file){.path = from, .limit = limit}),
                  weir_line_target(&(weir_file){.path = to}));
}

static const char *copy_document(const char *from, const char *to, size_t limit)
{
    return convey(weir_document_source(&(weir_file){.path = from, .limit = limit}),
                  weir_document_target(&(weir_file){.path = to}));
}

static void expect_file(const char *name, const char *bytes, size_t size)
{
    size_t found = 0;
    const char *text = test_read(name, &found);

    cr_assert_eq(found, size);
    cr_assert_arr_eq(text, bytes, size);
}

Test(ready, lines_lose_only_their_endings_and_documents_nothing)
{
    static const char input[] = "\none\r\ntw\0o\n\r\nth\rree",
                      lines[] = "\none\ntw\0o\n\nth\rree\n";

    test_write_bytes("in", input, sizeof input - 1);
    cr_assert_str_empty(copy_lines("in", "out", 0));
    expect_file("out", lines, sizeof lines - 1);
    cr_assert_str_empty(copy_document("in", "out", 0));
    expect_file("out", input, sizeof input - 1);

    test_write("in", "");
    cr_assert_str_empty(copy_lines("in", "out", 0));
    expect_file("out", "", 0);
    cr_assert_str_empty(copy_document("in", "out", 0));
    expect_file("out", "", 0);
}

Test(ready, lines_may_span_reads_and_the_output_may_be_the_input)
{
    weir_buffer text = {0};

    for (int i = 0; i < 3000; i++)
        weir_buffer_printf(&text, "%*d\n", i == 1000 ? 200000 : i % 300, i);
    test_write("both", test_keep(text.data));
    cr_assert_str_empty(copy_lines("both", "both", 200000));
    expect_file("both", text.data, text.size);
}

Test(ready, a_failure_leaves_the_old_file_and_no_other)
{
    test_write("in", "short\na long line\n");
    test_write("out", "old");
    test_assert_contains(copy_lines("in", "out", 10), "in: line 2 is longer than the limit of 10");
    test_assert_contains(copy_lines("/dev/zero", "out", 10), "line 1 is longer");
    test_assert_contains(copy_document("in", "out", 10), "in is longer than the limit of 10");
    test_assert_contains(copy_lines("absent", "out", 0), "cannot open absent: No such file");
    test_assert_contains(copy_lines(".", "out", 0), "cannot read .: Is a directory");
    test_assert_contains(copy_document(".", "out", 0), "cannot read .: Is a directory");
    test_assert_contains(copy_lines("in", "absent/out", 0), "cannot create absent/out: No such");
    test_assert_contains(copy_lines("in", "in/out", 0), "Not a directory");
    test_assert_contains(copy_lines("in", "/dev/full", 0), "cannot write /dev/full: No space");
    expect_file("out", "old", 3);
    cr_assert_str_eq(test_shell("ls -A | grep -c weir").out, "0\n");
}

Test(ready, a_replaced_file_keeps_its_mode_and_its_links)
{
    struct stat found;

    test_write("in", "new\n");
    cr_assert(chmod(test_write("real", "old"), 0660) == 0 && symlink("real", "link") == 0);
    cr_assert_str_empty(copy_lines("in", "link", 0));
    expect_file("real", "new\n", 4);
    cr_assert(stat("real", &found) == 0 && (found.st_mode & 0777) == 0660);
}

Test(ready, no_path_means_the_standard_streams)
{
    int in = open(test_write("in", "a\nb\n"), O_RDONLY),
        out = open(test_write("out", ""), O_WRONLY);

    cr_assert(dup2(in, STDIN_FILENO) >= 0 && dup2(out, STDOUT_FILENO) >= 0);
    cr_assert_str_empty(copy_lines(NULL, NULL, 0));
    expect_file("out", "a\nb\n", 4);
    cr_assert(close(in) == 0 && close(out) == 0);
}

Test(ready, a_path_to_standard_output_adds_to_what_is_there)
{
    int out = open(test_write("log", "earlier\n"), O_WRONLY | O_APPEND);

    cr_assert(dup2(out, STDOUT_FILENO) >= 0 && close(out) == 0);
    cr_assert_str_empty(copy_lines(test_write("in", "a\n"), "/dev/stdout", 0));
    expect_file("log", "earlier\na\n", 10);
}

Test(ready, a_file_may_have_the_longest_name)
{
    const char *name = test_format("%0*d", NAME_MAX, 7);

    cr_assert_str_empty(copy_lines(test_write("in", "a\n"), name, 0));
    expect_file(name, "a\n", 2);
}

static weir_status refuse(weir_instance *self, void *item, void *arg)
{
    (void)arg;
    return weir_fail(self, "got %s", ((weir_bytes *)item)->data);
}

Test(ready, a_failure_ends_a_run_whose_input_is_open_and_silent)
{
    const weir_options options = {.item_size = sizeof(weir_bytes), .drop = weir_bytes_drop};
    weir_instance *root =
        weir_init(&(weir_segment){.handler = pass, .batch_size = 1}, &options, NULL);
    weir_source source = weir_line_source(&(weir_file){0});
    weir_target target = weir_callback_target(refuse, NULL);
    int ends[2];

    cr_assert(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) >= 0 &&
              write(ends[1], "a\nb", 3) == 3);
    weir_run(root, &source, 1, &target, 1);
    expect_stop(root, WEIR_FAILED, "got a");
}

Test(ready, the_item_size_is_checked)
{
    weir_source source = weir_line_source(&(weir_file){0});
    weir_target target = weir_line_target(&(weir_file){0});

    for (size_t targets = 0; targets <= 1; targets++) {
        weir_instance *root = start(&(weir_segment){.handler = pass}, 1);
        weir_run(root, &source, 1, &target, targets);
        expect_stop(root, WEIR_INVALID, "item_size must be sizeof(weir_bytes)");
    }
}
