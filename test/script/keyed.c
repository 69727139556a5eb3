/* A script with a `key`. */
#include "../steps/jobs.h"

#include <stdlib.h>
#include <weir/buffer.h>

TestSuite(keyed_script, .timeout = 120);

enum { ROWS = 12000, KEYS = 200 };

/* One key holds half the rows. Each row says how many of its key came before it. */
static void write_input(void)
{
    test_random random = {5};
    weir_buffer text = {0};
    int seen[KEYS] = {0};

    weir_buffer_printf(&text, "k,before\n");
    for (int i = 0; i < ROWS; i++) {
        uint64_t key = test_random_below(&random, 2) ? 0 : test_random_below(&random, KEYS);
        weir_buffer_printf(&text, "%d,%d\n", (int)key, seen[key]++);
    }
    test_write("in.csv", text.data);
    weir_buffer_free(&text);
}

static const char *output_with(const char *threads)
{
    test_result result = test_weir("run", "job.yaml", "--quiet", "--threads", threads);

    cr_assert_eq(result.status, 0, "%s", result.err);
    return result.out;
}

Test(keyed_script, sees_each_key_in_order_and_closes_alike_on_any_threads)
{
    write_input();
    test_write("job.yaml", "source: {csv: {path: in.csv, types: {k: integer}}}\n"
                           "target: {csv: '-'}\nsteps:\n- script:\n    key: k\n    code: |\n"
                           "      local seen, rows = {}, 0\n"
                           "      function each(self, r)\n"
                           "        r.before = seen[r.k] or 0\n"
                           "        seen[r.k], rows = r.before + 1, rows + 1\n"
                           "        return r\n"
                           "      end\n"
                           "      function close(self) self:emit{k = -1, before = rows} end\n");

    const char *input = test_read("in.csv", NULL), *output = output_with("1");
    cr_assert(strncmp(output, input, strlen(input)) == 0);
    cr_assert(strcmp(output, output_with("4")) == 0);

    long rows = 0, copies = 0;
    for (const char *at = output + strlen(input); (at = strstr(at, "-1,")) != NULL; at++, copies++)
        rows += strtol(at + 3, NULL, 10);
    cr_assert_eq(rows, ROWS);
    cr_assert_gt(copies, 1);
}

Test(keyed_script, a_recycled_record_follows_its_new_key)
{
    assert_output(run_steps("k,n\na,1\nb,2\nc,3\nd,4\n",
                            "- script:\n    key: [k]\n    code: |\n"
                            "      local n = 0\n"
                            "      function each(self, r)\n"
                            "        if r.k ~= 'z' then r.k = 'z' return self:recycle(r) end\n"
                            "        n = n + 1\n"
                            "      end\n"
                            "      function close(self) if n > 0 then self:emit{n = n} end end"),
                  "{'n':4}\n");
}

Test(keyed_script, closes_once_with_no_input_and_names_its_mistakes)
{
    static const char step[] =
        "- script: {key: %s, code: 'function each() %s end function close(self) "
        "self:emit{n = 0} end'}";

    assert_output(run_steps("name,v\n", test_format(step, "name", "")), "{'n':0}\n");
    assert_refused(run_steps("name,v\na,1\n", test_format(step, "nane", "")),
                   "nearest is \"name\"");
    assert_failed(run_steps("name,v\na,1\n", test_format(step, "name", "error(\"no\")")), "no");
    assert_refused(run_job("source: {script: {key: k, code: return}}\ntarget: {csv: '-'}"), "key");
}
