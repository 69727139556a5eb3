/* The jobs whose requests to the system are made to fail. */
#include "sweep.h"

#include <criterion/criterion.h>

TestSuite(failing, .timeout = 1800);

#define CSV "source: {csv: in.csv}\n"
#define TYPED "source: {csv: {path: in.csv, types: {id: integer, price: decimal, day: date}}}\n"
#define OLD_CSV "echo old >out/a.csv"
#define OLD_TABLE \
    "head -n 9 in.csv | sed s/50/75/ | weir load - out/a.db --table t --mode upsert --key id"

Test(failing, csv_to_csv)
{
    sweep((swept_job){.yaml = CSV "target: {csv: out/a.csv}", .before = OLD_CSV});
}

Test(failing, steps)
{
    sweep((swept_job){.yaml = TYPED
                      "batch_size: 16\n"
                      "steps:\n"
                      "- filter: r.id ~= 3\n"
                      "- set: {total: r.id * r.price, kind: upper(r.kind)}\n"
                      "- check: {required: id, pattern: {kind: '[A-C]'}, range: {id: [0, 99]},"
                      " one_of: {kind: [A, B, C]}}\n"
                      "- {allow: r.id > 9, steps: [explode: tags]}\n"
                      "- rename: {when: day}\n"
                      "- unique: [id, tags]\n"
                      "- drop: price\n"
                      "- aggregate: {key: kind, count: n, sum: total, max: tags}\n"
                      "- select: [kind, n, sum_total, max_tags]\n"
                      "target: {csv: out/new/a.csv}"});
}

Test(failing, script)
{
    sweep((swept_job){.yaml = "params: {n: 2}\n" TYPED "steps:\n"
                              "- script: |\n"
                              "    local kept\n"
                              "    function each(self, r)\n"
                              "      self:count('seen') self:collect('kinds', r.kind)\n"
                              "      if r.id == 5 then r.id = 500 return self:recycle(r) end\n"
                              "      if r.id == 6 then kept = r return end\n"
                              "      r.big = r.price * decimal('1e30') / params.n\n"
                              "      r.nested = {a = {1, upper(r.kind)}}\n"
                              "      self:emit(r) self:emit{id = r.id, day = r.day:format('%d')}\n"
                              "    end\n"
                              "    function close(self) if kept then self:emit(kept) end end\n"
                              "hooks: {on_write: self:count('out')}\n"
                              "validate: written == out\n"
                              "target: {csv: out/a.csv}",
                      .before = OLD_CSV});
}

Test(failing, nested)
{
    sweep((swept_job){.yaml = "source: {jsonl: nested.jsonl}\n"
                              "steps:\n"
                              "- types: {a.n: integer}\n"
                              "- unique: a.s\n"
                              "- rename: {s: a.s}\n"
                              "- explode: {column: a.l, flatten: true}\n"
                              "- flatten: {}\n"
                              "- set: {m: 'match(r.s, [[\\w]])'}\n"
                              "target: {csv: out/a.csv}",
                      .before = "printf '{\"a\":{\"s\":\"%s\\\\t\",\"n\":\"1\",\"l\":%s}}\\n' "
                                "x '[{\"b\":1},{\"c\":2}]' y '[]' >nested.jsonl"});
}

Test(failing, new_table)
{
    sweep((swept_job){.yaml = CSV "target: {sqlite: {path: out/a.db, table: t}}"});
}

Test(failing, spooled_table)
{
    sweep((swept_job){.yaml = "source: {jsonl: in.jsonl}\nsteps: [drop: k1]\n"
                              "target: {sqlite: {path: out/a.db, table: t}}"});
}

Test(failing, upsert)
{
    sweep((swept_job){.yaml =
                          CSV "target: {sqlite: {path: out/a.db, table: t, mode: upsert, key: id, "
                              "missing: delete}}",
                      .before = OLD_TABLE});
}

Test(failing, absent_columns)
{
    sweep((swept_job){
        .yaml = "source: {jsonl: sparse.jsonl}\nsteps: [select: [id, kind, price, tags]]\n"
                "target: {sqlite: {path: out/a.db, table: t, mode: upsert, key: id}}",
        .before = OLD_TABLE "; printf '{\"id\":%s}\\n' '1,\"kind\":\"x\"' 2 '900,\"price\":1'"
                            " >sparse.jsonl"});
}

Test(failing, statements)
{
    sweep((swept_job){
        .yaml = CSV "target:\n"
                    "  sql:\n"
                    "    dsn: dbi:SQLite:dbname=out/a.db\n"
                    "    queries:\n"
                    "    - |\n"
                    "      INSERT INTO t (id, kind) VALUES ($log->{id}, <<< upper(log.kind) >>>)\n"
                    "      SKIP-CONDITION: SELECT 1 FROM t WHERE id = $log->{id}\n",
        .before = OLD_TABLE});
}

Test(failing, query)
{
    sweep((swept_job){.yaml = "source: {sqlite: {path: out/a.db, query: SELECT * FROM t}}\n"
                              "target: {json: out/a.json}",
                      .before = OLD_TABLE});
}

Test(failing, several_targets)
{
    sweep((swept_job){.yaml = CSV "targets:\n"
                                  "- {csv: out/a.csv, steps: [drop: tags]}\n"
                                  "- jsonl: out/b.jsonl\n"
                                  "- sqlite: {path: out/a.db, table: t}",
                      .before = OLD_CSV});
}

Test(failing, rejects)
{
    sweep((swept_job){.yaml = CSV "steps: [check: {one_of: {kind: [a, b]}}]\n"
                                  "target: {csv: out/a.csv}\n"
                                  "rejects: {path: out/rejects.jsonl, limit: 100}",
                      .before = OLD_CSV});
}

Test(failing, old_rejects)
{
    sweep((swept_job){.yaml = CSV "steps: [check: {one_of: {kind: [a, b]}}]\n"
                                  "target: {csv: out/a.csv}\nrejects: out/rejects.jsonl",
                      .before = "echo '{\"file\":\"old.csv\",\"line\":2,\"segment\":\"csv\","
                                "\"reason\":\"bad\"}' >out/rejects.jsonl"});
}

/* The reasons are kept just before the rows. */
Test(failing, rejected_rows)
{
    sweep((swept_job){.yaml = CSV "steps: [check: {one_of: {kind: [a, b]}}]\n"
                                  "target: {csv: out/a.csv}\nrejects: out/bad.csv",
                      .before =
                          "printf 'n\\n1\\nx\\n' >old.csv;"
                          "weir load old.csv - --to csv --type n=integer --rejects out/bad.csv",
                      .keeps_early = true});
}

/* The stored entries are those of a replaced export, and of a log that has grown since. */
Test(failing, rerun)
{
#define RERUN                                                      \
    "sources: [csv: day.csv, csv: {path: day.log, grows: true}]\n" \
    "target: {sqlite: {path: out/a.db, table: t, mode: append, once: true}}"
    sweep((swept_job){.yaml = RERUN,
                      .before =
                          "printf 'n\\n1\\n' | tee day.csv >day.log; echo '" RERUN "' >first.yaml;"
                          "weir run first.yaml; printf 'n\\n2\\n' >day.csv; echo 3 >>day.log"});
}

Test(failing, compressed)
{
    sweep((swept_job){.yaml = "source: {csv: {path: 'in*.gz', encoding: latin1}}\n"
                              "target: {csv: out/a.csv.zst}"});
}

Test(failing, bzip2_and_xz)
{
    sweep((swept_job){.yaml = "source: {csv: in.csv.xz}\ntarget: {csv: out/a.csv.bz2}",
                      .before = "xz -0 <in.csv >in.csv.xz"});
}

Test(failing, json)
{
    sweep((swept_job){.yaml =
                          "sources: [jsonl: in.jsonl, json: {path: in.json, records_at: /rows}]\n"
                          "target: {jsonl: out/a.jsonl.gz}"});
}

Test(failing, append)
{
    sweep((swept_job){.yaml = "source: {lines: {path: in.csv, pattern: '(?<first>[^,]*),.*'}}\n"
                              "target: {lines: {path: out/a.csv, mode: append}}",
                      .before = OLD_CSV});
}

Test(failing, split)
{
    sweep((swept_job){.yaml = CSV "target: {csv: 'out/{kind}.csv'}", .before = OLD_CSV});
}

Test(failing, chained_documents)
{
    sweep((swept_job){.yaml = "x-in: &in {csv: in.csv}\n"
                              "source: *in\n"
                              "target: {memory: {name: kinds, key: kind, duplicates: last}}\n"
                              "---\n" CSV "steps: [lookup: {from: kinds, take: {last: id}}]\n"
                              "target: {csv: out/a.csv}\n"
                              "---\n"
                              "sources: [csv: out/a.csv, memory: kinds]\n"
                              "target: {jsonl: out/b.jsonl}",
                      .before = OLD_CSV,
                      .keeps_early = true});
}

Test(failing, spilled_sort_and_join)
{
    sweep((swept_job){.yaml = CSV "max_memory: 1\n"
                                  "target: {memory: {name: ids, key: id, duplicates: all}}\n"
                                  "---\n" TYPED "max_memory: 1\n"
                                  "steps:\n"
                                  "- lookup: {from: ids, take: {same: kind}}\n"
                                  "- sort: [kind, -price]\n"
                                  "- sort: {by: day, limit: 5}\n"
                                  "target: {csv: out/a.csv}",
                      .before = OLD_CSV});
}

Test(failing, spilled_groups)
{
    sweep((swept_job){.yaml = TYPED "max_memory: 1\n"
                                    "steps:\n"
                                    "- unique: {}\n"
                                    "- unique: {key: id, keep: {max: price}}\n"
                                    "- aggregate: {key: id, count_distinct: tags, mean: price}\n"
                                    "target: {csv: out/a.csv}",
                      .before = OLD_CSV});
}

Test(failing, reports)
{
    sweep((swept_job){.yaml = CSV "target: {csv: out/a.csv}", .before = OLD_CSV, .reports = true});
}
