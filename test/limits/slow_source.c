#include "support/support.h"

#include <criterion/criterion.h>

TestSuite(slow_source, .timeout = 60);

/* The script never ends, so its records are seen only if they go on while it runs. */
static void expect_early(const char *script, const char *threads, int count)
{
    test_write("job.yaml", test_format("source:\n  script: |\n    %s\n"
                                       "steps: [set: {n: r.n}]\ntarget: {jsonl: '-'}",
                                       script));
    test_result result =
        test_shell(test_format("rm -f pipe; mkfifo pipe; weir run job.yaml --threads %s >pipe &\n"
                               "timeout 20 head -n %d pipe | tail -n 1; kill $!; wait",
                               threads, count));
    cr_expect_str_eq(result.out, test_format("{\"n\":%d}\n", count), "%s: %s", script, result.err);
}

Test(slow_source, a_script_does_not_hold_its_records_back)
{
    for (int many = 0; many <= 1; many++) {
        const char *threads = many ? "2" : "1";
        expect_early("for n = 1, 3 do self:emit{n = n} end while true do end", threads, 3);
        expect_early("local n = 0 function read() n = n + 1 return n > 2 or {n = n} end", threads,
                     2);
    }
}
