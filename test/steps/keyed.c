/* unique, aggregate, lookup and the memory store. */
#include "jobs.h"

TestSuite(keyed, .timeout = 60);

Test(keyed, unique_compares_numbers_by_worth_and_text_as_it_is)
{
    assert_output(run_steps(quoted("{'k':100}\n{'k':1e2}\n{'k':100.00}\n{'k':'100'}\n{'k':'0100'}\n"
                                   "{'k':null}\n{'k':''}\n{'k':0}\n{'k':-0.0}\n"),
                            "- unique: k"),
                  "{'k':100}\n{'k':'0100'}\n{'k':null}\n{'k':''}\n{'k':0}\n");
    assert_output(run_steps("t,n\n2024-01-01T12:00:00Z,1\n2024-01-01T13:00:00+01:00,2\n",
                            "- types: {t: timestamp}\n- unique: t\n- select: n"),
                  "{'n':'1'}\n");
}

Test(keyed, unique_on_several_columns_or_whole_records)
{
    assert_output(run_steps("a,b\nab,c\na,bc\nab,c\n", "- unique: [a, b]"),
                  "{'a':'ab','b':'c'}\n{'a':'a','b':'bc'}\n");
    assert_output(
        run_steps(quoted("{'a':1,'b':2}\n{'b':2,'a':1}\n{'a':2,'b':1}\n"), "- unique: {}"),
        "{'a':1,'b':2}\n{'a':2,'b':1}\n");
    assert_failed(run_steps("a,b\n1,2\n1,3\n", "- unique: {key: a, duplicates: reject}"),
                  "a \"1\" came before");
    assert_failed(run_steps("{\"id\":1}\n", "- unique: idd"), "no column \"idd\"");
}

Test(keyed, aggregate_is_exact_and_in_order_of_first_appearance)
{
    assert_output(
        run_steps("k,v\nb,0.10\na,9\nb,0.20\na,10\nc,\n",
                  "- aggregate: {key: k, sum: v, count: n, min: v, max: {top: v}, mean: v}"),
        "{'k':'b','sum_v':0.30,'n':2,'min_v':'0.10','top':'0.20','mean_v':0.15}\n"
        "{'k':'a','sum_v':19,'n':2,'min_v':'9','top':'10','mean_v':9.5}\n"
        "{'k':'c','sum_v':null,'n':1,'min_v':null,'top':null,'mean_v':null}\n");
    assert_counts(5, 3, 3, 5, 0);
    assert_output(run_steps("{\"v\":9223372036854775807}\n{\"v\":9223372036854775807}\n{\"v\":1}\n",
                            "- aggregate: {sum: v}"),
                  "{'sum_v':18446744073709551615}\n");
    assert_output(run_steps("v,w\n0.1,a\n0.2,\n,ccc\n",
                            "- types: {v: float}\n"
                            "- aggregate: {sum: v, first: w, last: w, count: [true, {filled: w}]}"),
                  "{'sum_v':0.3,'first_w':'a','last_w':'ccc','count':3,'filled':2}\n");
}

Test(keyed, extremes_take_every_spelling_that_a_sum_does)
{
    assert_output(run_steps("v,day\n3,2024-10-01\n−5,2024-09-30\n\t20,\n1e1,\n",
                            "- aggregate: {sum: v, min: [v, day], max: v}"),
                  "{'sum_v':28,'min_v':'−5','min_day':'2024-09-30','max_v':'\\t20'}\n");
}

Test(keyed, aggregate_of_nothing)
{
    assert_output(run_steps("k,v\n", "- aggregate: {count: n, sum: v}"), "{'n':0,'sum_v':null}\n");
    assert_output(run_steps("k,v\n", "- aggregate: {key: k, count: n}"), "");
}

Test(keyed, a_rejected_record_changes_no_total)
{
    assert_output(run_steps("k,v,w\na,1,1\na,5,x\nb,1,y\n",
                            "- aggregate: {key: k, count: n, sum: [v, w]}" WITH_REJECTS),
                  "{'k':'a','n':1,'sum_v':1,'sum_w':1}\n");
    assert_counts(3, 1, 1, 1, 2);
    assert_output(
        run_steps("v\nnan\n1.5\n", "- types: {v: float}\n- aggregate: {max: v}" WITH_REJECTS),
        "{'max_v':1.5}\n");
}

static test_result join(const char *store, const char *kept, const char *input, const char *steps)
{
    test_write("store.csv", store);
    test_write("in.csv", input);
    return run_job(test_format("source: {csv: store.csv}\n%s\n---\n"
                               "source: {csv: in.csv}\ntarget: {jsonl: '-'}\nsteps:\n%s\n",
                               kept, steps));
}

static const char towns[] = "code,town\n1,Oslo\n2,Rome\n";
static const char by_code[] = "target: {memory: {name: towns, key: code}}";

Test(keyed, lookup_and_what_is_missing)
{
    static const char input[] = "code,n\n2,a\n3,b\n";

    assert_failed(join(towns, by_code, input, "- lookup: towns"), "code \"3\" is not in towns");
    assert_output(join(towns, by_code, input, "- lookup: {from: towns, missing: drop}"),
                  "{'code':'2','n':'a','town':'Rome'}\n");
    assert_output(
        join(towns, by_code, input,
             "- lookup: {from: towns, key: code, take: {t: town, n: town}, missing: keep}"),
        "{'code':'2','n':'Rome','t':'Rome'}\n{'code':'3','n':'b','t':null}\n");
}

Test(keyed, a_typed_key_finds_its_text_twin)
{
    static const char prices[] = "code,town\n4.50,a\n7,b\n";

    assert_output(join(prices, by_code, "code,n\n4.50,1\n7.0,2\n",
                       "- types: {code: decimal}\n- lookup: towns\n- select: town"),
                  "{'town':'a'}\n{'town':'b'}\n");
    assert_output(join(prices, test_format("steps: [{types: {code: decimal}}]\n%s", by_code),
                       "code,n\n4.50,1\n7,2\n", "- lookup: towns\n- select: town"),
                  "{'town':'a'}\n{'town':'b'}\n");
    assert_failed(join(prices, by_code, "code,n\n007,1\n", "- lookup: towns"), "is not in towns");
}

Test(keyed, repeated_keys)
{
    static const char twice[] = "a,b,town\n1,x,Oslo\n1,y,Bern\n1,x,Rome\n";
    static const char kept[] = "target: {memory: {name: t, key: [a, b], duplicates: %s}}";
    static const char input[] = "p,q\n1,x\n",
                      steps[] = "- lookup: {from: t, key: [p, q]}\n- select: town";

    assert_failed(join(twice, test_format(kept, "error"), input, steps), "store.csv:2");
    assert_output(join(twice, test_format(kept, "first"), input, steps), "{'town':'Oslo'}\n");
    assert_output(join(twice, test_format(kept, "last"), input, steps), "{'town':'Rome'}\n");
    assert_output(join(twice, test_format(kept, "all"), input, steps),
                  "{'town':'Oslo'}\n{'town':'Rome'}\n");
    assert_counts(1, 1, 2, 0, 0);
}

Test(keyed, lookup_mistakes)
{
    static const char input[] = "code,town\n1,a\n";

    assert_refused(join(towns, by_code, input, "- lookup: tows"), "nearest is \"towns\"");
    assert_refused(join(towns, by_code, input, "- lookup: {from: towns, take: twn}"),
                   "nearest is \"town\"");
    assert_refused(join(towns, by_code, input, "- lookup: towns"), "say which columns");
    assert_refused(join(towns, by_code, input, "- lookup: {from: towns, key: [code, town]}"),
                   "key has 2 columns");
    assert_refused(join(towns, "target: {memory: towns}", input, "- lookup: towns"), "needs a key");
}

Test(keyed, memory_keeps_order_types_and_origins)
{
    test_write("in.csv", "n,m\n1,a\n2,b\n");
    static const char first[] = "source: {csv: {path: in.csv, types: {n: integer}}}\n"
                                "target: {memory: m}\n---\nsource: {memory: m}\n";

    assert_output(run_job(test_format("%ssteps: [{set: {n: r.n * 2}}]\ntarget: {memory: m}\n---\n"
                                      "source: {memory: m}\ntarget: {jsonl: '-'}\n",
                                      first)),
                  "{'n':2,'m':'a'}\n{'n':4,'m':'b'}\n");
    assert_failed(
        run_job(test_format("%ssteps: [{check: r.n < 2}]\ntarget: {jsonl: '-'}\n", first)),
        "in.csv:3");
}

static test_result count_up(int last, const char *rest)
{
    return run_job(test_format("source:\n  script: |\n    function read(self)\n"
                               "      for i = 1, %d do self:emit{n = i, k = i %% 5000} end\n"
                               "    end\n%s\n",
                               last, rest));
}

Test(keyed, many_keys)
{
    assert_output(count_up(20000, "steps:\n- unique: n\n- aggregate: {key: k, count: c}\n"
                                  "- aggregate: {key: c, count: groups, first: k, last: k}\n"
                                  "target: {csv: '-'}"),
                  "c,groups,first_k,last_k\n4,5000,1,0\n");
}
