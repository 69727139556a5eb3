/* Every file here is made, or checked, by the format's own tool. */
#include "support/lines.h"

TestSuite(compression, .timeout = 120);

static const struct {
    const char *tool, *name, *extension;
} kinds[] = {{"bzip2 -1", "bzip2", "bz2"}, {"xz -0", "xz", "xz"}, {"pzstd -1 -q", "zstd", "zst"}};

enum { KINDS = sizeof kinds / sizeof *kinds };

Test(compression, reads_streams_that_follow_each_other)
{
    must_print("(echo n; seq 40000) >1; seq 40001 50000 >2; cat 1 2 >all; : >0", "");
    for (size_t i = 0; i < KINDS; i++) {
        must_print(
            test_format(
                "for n in 0 1 0 2; do %s <$n; done >in;"
                "weir load in - --to csv | cmp - all; weir load - - --to csv <in | cmp - all",
                kinds[i].tool),
            "");
        must_print(test_format("echo '{\"a\":1}' | %s >j.jsonl.%s; weir load j.jsonl.%s %zu.db &&"
                               "sqlite3 %zu.db 'select a from j'",
                               kinds[i].tool, kinds[i].extension, kinds[i].extension, i, i),
                   "1\n");
    }
}

Test(compression, refuses_what_is_cut_off_or_corrupt)
{
    for (size_t i = 0; i < KINDS; i++) {
        const char *cut = test_format("the %s data is cut off", kinds[i].name);
        const char *bad = test_format("not valid %s data", kinds[i].name);

        must_print(test_format("(echo n; seq 9000) | %s >whole", kinds[i].tool), "");
        must_fail("head -c -1 whole | weir load - out.csv", cut);
        must_fail("head -c 700 whole | weir load - out.csv", cut);
        /* Of pzstd, that is just the frame that announces the next. */
        must_fail("(cat whole; head -c 12 whole) | weir load - out.csv", cut);
        must_fail(test_format(": >in.%s; weir load in.%s out.csv", kinds[i].extension,
                              kinds[i].extension),
                  cut);
        must_fail("(cat whole; seq 30) | weir load - out.csv", bad);
        must_fail("(head -c -12 whole; printf 123456789012) | weir load - out.csv", bad);
    }
}

/* The zeros make the files large enough for threads. */
Test(compression, reads_the_blocks_of_xz_alike_on_any_number_of_threads)
{
    must_print("seq -f %0100.0f 12000 >text; xz -0 --threads=2 --block-size=256KiB <text >one;"
               "(cat one; head -c 2M /dev/zero; cat one) >whole; cat text text >all;"
               "head -c -500 whole >cut; (head -c -500 whole; seq 900) >bad",
               "");
    must_print("weir load whole - --from lines --to lines --threads 2 | cmp - all", "");
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        const char *load = test_format("weir load %s - --from lines --to lines --encoding latin1",
                                       is_cut ? "cut" : "bad");
        test_result one = test_shell(test_format("%s --threads 1 >1", load));
        test_result two = test_shell(test_format("%s --threads 2 >2", load));

        test_assert_contains(one.err, is_cut ? "the xz data is cut off" : "not valid xz data");
        cr_assert_str_eq(two.err, one.err);
        must_print("cmp 1 2", "");
    }
}

Test(compression, takes_a_long_window_within_max_memory)
{
    must_print("printf 'a\\n1\\n' | zstd --long=31 | tee long | weir load - - --to csv", "a\n1\n");
    must_fail("weir load long out.csv --max-memory 200MiB", "`max_memory`");
    must_fail("echo a | xz --lzma2=dict=192MiB,mf=hc3 | weir load - out.csv --max-memory 1MiB",
              "`max_memory`");
}

Test(compression, leaves_text_that_starts_like_it_alone)
{
    must_print("printf 'BZh1,P*M\\n1,2\\n' | weir load - - --to csv", "BZh1,P*M\n1,2\n");
}

Test(compression, writes_bzip2_and_xz)
{
    must_print(
        "(echo n; seq 60000) >in.csv; (cat in.csv; seq 60000) >twice; for kind in bz2 xz; do "
        "weir load in.csv o.csv.$kind; weir load in.csv o.csv.$kind --mode append; done;"
        "bzip2 -dc o.csv.bz2 | cmp - twice && xz -dc o.csv.xz | cmp - twice",
        "");
    must_print(
        "printf 'k\\na\\nb\\n' >k.csv; weir load k.csv '{k}.csv.bz2'; weir load k.csv '{k}.csv.xz';"
        "bzip2 -dc a.csv.bz2 b.csv.bz2; xz -dc a.csv.xz b.csv.xz",
        "k\na\nk\nb\nk\na\nk\nb\n");
}
