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

Test(compression, reads_the_blocks_of_xz_alike_on_any_number_of_threads)
{
    must_print("(echo n; seq 150000) >all; xz -0 --threads=2 --block-size=256KiB <all >whole;"
               "cat whole whole | weir load - - --to csv --skip 150001 --threads 2 | cmp - all;"
               "head -c -3000 whole >cut; (cat cut; seq 900) >bad;"
               "for file in cut bad; do for n in 1 2; do"
               "  weir load -q $file - --to csv --threads $n >$n.out 2>$n.err || :;"
               "done; cmp 1.out 2.out; cmp 1.err 2.err; grep -o 'xz data[a-z :]*[a-z]' 2.err; done",
               "xz data is cut off\nxz data: it is corrupt\n");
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
