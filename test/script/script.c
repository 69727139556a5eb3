#include "../steps/jobs.h"

#include <signal.h>
#include <unistd.h>

TestSuite(script, .timeout = 60);

static const char three[] = "n,t\n1,a\n2,b\n3,c\n";

/* The lines of a script as a YAML block. */
static const char *block(const char *code)
{
    const char *text = "|\n";

    for (const char *end; *code != '\0'; code = end + (*end != '\0')) {
        end = strchrnul(code, '\n');
        text = test_format("%s      %.*s\n", text, (int)(end - code), code);
    }
    return text;
}

/* The script starts on line 6 of the job. */
static test_result run_script(const char *input, const char *code, const char *rest)
{
    return run_steps(input, test_format("- label: mine\n  script: %s%s", block(code), rest));
}

static test_result each(const char *input, const char *body)
{
    return run_script(input, test_format("function each(self, r) %s end", body), "");
}

Test(script, a_record_is_returned_sent_or_dropped)
{
    assert_output(
        each(three, "if r.n == '1' then return r elseif r.n == '3' then self:emit(r) end"),
        "{'n':'1','t':'a'}\n{'n':'3','t':'c'}\n");
    assert_counts(3, 0, 2, 1, 0);
}

Test(script, a_send_is_a_snapshot)
{
    assert_output(each("n,t\n1,a\n",
                       "self:emit{first = r.n} r.t = 'b' self:emit(r) r.t = nil r.u = 1 "
                       "self:emit(r) self:emit{last = r.u} r.n = 'unsent'"),
                  "{'first':'1'}\n{'n':'1','t':'b'}\n{'n':'1','t':null,'u':1}\n{'last':1}\n");
    assert_counts(1, 3, 4, 0, 0);
    assert_output(
        each("n,t\n1,a\n", "self:emit(r) r.n = r.n + 1 self:emit(r) r.n = r.n + 1 return r"),
        "{'n':'1','t':'a'}\n{'n':2,'t':'a'}\n{'n':3,'t':'a'}\n");
}

Test(script, tables_have_the_same_order_on_every_run)
{
    assert_output(each("n,t\n1,a\n", "local t = {z = 1, m = nil, a = 2} t.y = 3 t.b = 4 return t"),
                  "{'z':1,'m':null,'a':2,'b':4,'y':3}\n");
    assert_output(each("n,t\n1,a\n",
                       "r.x = 1 local s = '' for k, v in pairs(r) do s = s .. k .. v end "
                       "for k in pairs{'p', [true] = 1, [5] = 1, b = 1} do "
                       "s = s .. tostring(k) end return {s = s .. next(r, 'n')}"),
                  "{'s':'n1tax1b15truet'}\n");
    assert_failed(each(three, "return {1, 2}"), "name must be text");
    assert_failed(each(three, "return true"), "expected a record");
}

Test(script, nested_values_can_be_changed_in_place)
{
    assert_output(each(quoted("{'a':{'k':1.0,'n':null,'gone':1,'l':[1,null]},'b':[1E2]}\n"),
                       "r.a.gone = nil r.a.new = r.b[1] + 1 r.a.l[1] = {} return r"),
                  "{'a':{'k':1.0,'n':null,'l':[[],null],'new':101},'b':[1E2]}\n");
}

Test(script, inserting_and_removing_count_the_nulls_of_an_array)
{
    assert_output(each(quoted("{'a':[1,null,3,null],'b':[null,2,null],'c':[1,null,null]}\n"),
                       "table.insert(r.a, 5) table.insert(r.b, 1, 0) "
                       "r.d = table.remove(r.c, 1) table.remove(r.c) return r"),
                  "{'a':[1,null,3,null,5],'b':[0,null,2,null],'c':[null],'d':1}\n");
}

Test(script, an_added_column_is_found_as_any_other_is)
{
    assert_output(each("{\"a\":1}\n", "r['Été Total'] = 1 r.b = r['été_total'] "
                                      "r['été total'] = 2 r.c = r['Été Total'] return r"),
                  "{'a':1,'Été Total':2,'b':1,'c':2}\n");
}

Test(script, batch_open_and_close)
{
    assert_output(run_script(three,
                             "function open(self) self.seen = 0 end\n"
                             "function batch(self, records)\n"
                             "  for _, r in ipairs(records) do\n"
                             "    self.seen = self.seen + 1\n"
                             "    self:count('total', r.n) self:collect('ts', r.t)\n"
                             "    if r.n == '2' then self:reject(r, 'two')\n"
                             "    else self:emit{t = r.t} end\n"
                             "  end\n"
                             "end\n"
                             "function close(self) self:emit{seen = self.seen} end",
                             WITH_REJECTS),
                  "{'t':'a'}\n{'t':'c'}\n{'seen':3}\n");
    assert_counts(3, 1, 3, 0, 1);
    test_assert_contains(statistics(), "\"total\":6");
    test_assert_contains(statistics(), "\"ts\":[\"a\",\"b\",\"c\"]");
    test_assert_contains(test_read("rejects.jsonl", NULL), "\"line\":3");
    assert_output(
        run_script("n,t\n", "function each() end function close(self) self:emit{a = 1} end", ""),
        "{'a':1}\n");
}

/* Enough records for blocks to be used again, sent on by the script and compared with the input. */
static void assert_passes_all(const char *code)
{
    cr_assert_eq(test_shell("(echo n,t; seq 60000 | sed 's/.*/&,text of &/') > in.csv").status, 0);
    test_result result = run_job(test_format(
        "source: {csv: in.csv}\ntarget: {csv: out.csv}\nsteps:\n- script: %s", block(code)));
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_expect_eq(test_shell("cmp in.csv out.csv").status, 0, "%s", code);
}

Test(script, a_record_may_be_kept_in_any_way)
{
    assert_passes_all("function each(self, r) local last = previous previous = r return last end\n"
                      "function close(self) self:emit(previous) end");
    assert_passes_all("local all = {} function each(self, r) all[#all + 1] = r end\n"
                      "function close(self) for _, r in ipairs(all) do self:emit(r) end end");
    assert_passes_all("local all = {}\n"
                      "function each(self, r) all[#all + 1] = function() return r end end\n"
                      "function close(self) for _, f in ipairs(all) do self:emit(f()) end end");
    assert_passes_all("local all = {} function batch(self, records) all[#all + 1] = records end\n"
                      "function close(self) for _, list in ipairs(all) do\n"
                      "  for _, r in ipairs(list) do self:emit{n = r.n, t = r.t} end end end");
}

Test(script, a_kept_record_is_rejected_as_itself)
{
    assert_output(
        run_script(three,
                   "function each(self, r)\n"
                   "  if r.n == '1' then first = r elseif r.n == '3' then self:reject(first) end\n"
                   "end",
                   WITH_REJECTS),
        "");
    test_assert_contains(test_read("rejects.jsonl", NULL), "\"line\":2");
    cr_assert_null(strstr(test_read("rejects.jsonl", NULL), "3,c"));
}

Test(script, all_six_routes)
{
    assert_output(
        run_steps("n,path\nemit,\neject,\ninject,\nat,\nafter,\nrecycle,\n",
                  test_format("- steps:\n  - set: {path: r.path .. 'a'}\n  - script: %s"
                              "  - set: {path: r.path .. 'b'}\n"
                              "- {label: c, set: {path: r.path .. 'c'}}\n"
                              "- {label: d, set: {path: r.path .. 'd'}}\n- select: path",
                              block("function each(self, r)\n"
                                    "  local first = not r.path:find('s')\n"
                                    "  r.path = r.path .. 's'\n"
                                    "  if r.n == 'at' then self:inject_at('d', r)\n"
                                    "  elseif r.n == 'after' then self:inject_after('d', r)\n"
                                    "  else self[first and r.n or 'emit'](self, r) end\n"
                                    "end"))),
        "{'path':'asbcd'}\n{'path':'ascd'}\n{'path':'asasbcd'}\n{'path':'asd'}\n{'path':'as'}\n"
        "{'path':'assbcd'}\n");
}

Test(script, mistakes_are_refused_before_the_run)
{
    assert_refused(run_script(three, "function each(self, r)\n  if r then\nend", ""),
                   "job.yaml:8: bad Lua");
    assert_refused(run_script(three, "local function each() end", ""), "each(self, r)");
    assert_refused(run_script(three, "function each() end function batch() end", ""), "keep one");
    assert_refused(run_script(three, "function each(self, row)\n  return row.tt and row\nend", ""),
                   "job.yaml:7: there is no column \"tt\"");
    assert_refused(run_script(three,
                              "function batch(self, rs) for i = 1, #rs do\n"
                              "local r = rs[i] if r.n > 1 then end end end",
                              ""),
                   "types");
    assert_refused(each(three, "self:inject_at('mien', r)"), "nearest is \"mine\"");
    assert_failed(each(three, "self:inject_at('mi' .. 'en', r)"), "nearest is \"mine\"");
}

Test(script, later_steps_know_the_columns_that_it_may_add)
{
    static const char adds[] = "function each(self, r) r.added = 1 return r end";

    static const char *const misspelt[] = {"- select: addded", "- types: {addded: integer}",
                                           "- explode: addded", "- aggregate: {key: addded}"};

    for (size_t i = 0; i < sizeof misspelt / sizeof *misspelt; i++)
        assert_refused(run_script(three, adds, misspelt[i]), "nearest is \"added\"");
    assert_output(run_script("n,t\n1,a\n", adds, "- filter: r.added == 1\n- select: added"),
                  "{'added':1}\n");
    assert_output(
        run_script("n,t\n1,a\n", "function each(self, r) r[r.t] = 1 return r end", "- select: a"),
        "{'a':1}\n");
    assert_output(run_script("n,t\n1,a\n",
                             "local function add(x) x.b = 2 return x end\n"
                             "function each(self, r) return add(r) end",
                             "- select: b"),
                  "{'b':2}\n");
}

Test(script, an_error_names_the_step_the_line_and_the_record)
{
    static const char code[] = "function each(self, r)\n  if r.n == '2' then\n    %s\n  end\nend";
    test_result result = run_script(three, test_format(code, "error('boom')"), "");

    assert_failed(result, "job.yaml:8: line 3 of the script: boom");
    assert_failed(result, "in.csv:3");
    assert_failed(result, "mine");
    assert_failed(run_script(three, test_format(code, "return r.t + 1"), ""),
                  "line 3 of the script");
    assert_failed(run_script(three, test_format(code, "error{code = 5}"), ""), "{\"code\":5}");
    assert_failed(run_script(three, test_format(code, "r.t = '\\255'"), ""),
                  "line 3 of the script");
    assert_failed(run_script(three, test_format(code, "self.emit(r)"), ""), "with a colon");
    assert_failed(
        run_script(three, "function each() end\nfunction close()\n  local x = nil + 1\nend", ""),
        "line 3 of the script");
    assert_failed(run_script(three, "function each() end function open(self) self:emit{} end", ""),
                  "only from each, batch or close");
}

Test(script, the_sandbox_has_no_way_out)
{
    assert_output(
        each("n,t\n1,a\n",
             "local found = {} "
             "for _, name in ipairs(split('io,ffi,require,package,debug,jit,load,loadstring,"
             "loadfile,dofile,getfenv,setfenv,newproxy,module,host')) do "
             "found[#found + 1] = _G[name] and name end "
             "return {found = found, os = os.execute or os.remove or os.getenv or os.exit, "
             "dump = string.dump or ('').dump or table.foreach, "
             "meta = getmetatable(r) or getmetatable('') or getmetatable(decimal(1)), "
             "first = next(r), changed = pcall(setmetatable, r, {})}"),
        "{'found':[],'os':null,'dump':null,'meta':null,'first':'n','changed':false}\n");
    assert_refused(run_steps(three, "- script: \"\\eLJ\\x02\""), "bad Lua");
}

Test(script, print_goes_to_the_log)
{
    test_result result = each("n,t\n1,a\n", "print('seen', r)");

    assert_output(result, "");
    test_assert_contains(result.err, "{\"n\":\"1\",\"t\":\"a\"}");
}

Test(script, memory_is_limited)
{
    assert_failed(run_script(three,
                             "function each() local t = {} for i = 1, 1e9 do t[i] = {i} end end",
                             "max_script_memory: 8MiB"),
                  "raise max_script_memory");
}

Test(script, each_state_has_its_own_random_numbers)
{
    static const char body[] = "return {x = math.random()}";

    cr_assert_str_neq(each(three, body).out, each(three, body).out);
}

Test(script, several_workers_each_close)
{
    test_result result = run_job(
        test_format("source:\n  script: %starget: {csv: '-'}\nsteps:\n- workers: 3\n  script: %s"
                    "- aggregate: {sum: n}\n",
                    block("function read(self) for i = 1, 30000 do self:emit{n = 1} end end"),
                    block("local n = 0 function each(self, r) n = n + r.n end\n"
                          "function close(self) self:emit{n = n} end")));

    assert_output(result, "sum_n\n30000\n");
}

Test(script, an_endless_source_streams)
{
    test_write("job.yaml", test_format("max_script_memory: 4MiB\nsource:\n  script: %s"
                                       "steps: [{aggregate: {max: n}}]\ntarget: {csv: '-'}\n",
                                       block("function open() n = 0 end\n"
                                             "function read() n = n + 1 return {n = n} end")));
    assert_output(test_weir("run", "job.yaml", "--limit", "200000"), "max_n\n200000\n");
}

static const char *job_to_csv(const char *source, const char *body)
{
    return test_format("source: {csv: '%s'}\ntarget: {csv: '-'}\nsteps:\n  - script: %s", source,
                       block(test_format("function each(self, r) %s end", body)));
}

Test(script, a_plain_script_streams_from_a_pipe_to_a_table)
{
    test_write("job.yaml", job_to_csv("in.fifo", "r.u = r.t .. r.t self:emit(r)"));
    /* The input ends only once output has come. */
    test_result result =
        test_shell("mkfifo in.fifo out.fifo; timeout 20 weir run job.yaml >out.fifo & "
                   "exec 3<out.fifo 4>in.fifo; echo n,t >&4; seq -f %g,a 5000 >&4; head -n 2 <&3; "
                   "exec 4>&-; cat <&3 >/dev/null; wait $!");
    assert_output(result, "n,t,u\n1,a,aa\n");
}

Test(script, a_table_has_the_columns_that_the_code_sets_and_no_others)
{
    test_write("in.csv", three);
    assert_output(run_job(job_to_csv("in.csv", "if r.n == '2' then r.u = 1 end return r")),
                  "n,t,u\n1,a,\n2,b,1\n3,c,\n");
    assert_output(run_job(job_to_csv("in.csv", "seen = {} seen.last = r return r")), three);
}

Test(script, a_route_works_however_it_is_reached)
{
    static const char *const ways[] = {
        "local route = self['ej' .. 'ect'] route(self, r)",
        "rawget(self, 'eject')(self, r)",
        "for name, f in pairs(self) do if name == 'eject' then f(self, r) end end",
        "self.go = function(s, x) local f = s['ej' .. 'ect'] f(s, x) end self:go(r)",
    };

    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        assert_output(run_script("n\n1\n", test_format("function each(self, r) %s end", ways[i]),
                                 "- filter: 'false'"),
                      "{'n':'1'}\n");
}

Test(script, a_target_gets_each_record)
{
    test_write("in.csv", three);
    test_result result = run_job(test_format(
        "source: {csv: in.csv}\ntarget:\n  script: %s" WITH_REJECTS,
        block("local seen = ''\n"
              "function each(self, r) if r.n == '2' then self:reject(r) else seen = seen .. r.t "
              "end end\n"
              "function close(self, ok) self:collect('seen', seen .. tostring(ok)) end")));

    assert_output(result, "");
    assert_counts(3, 0, 2, 0, 1);
    test_assert_contains(statistics(), "\"seen\":[\"actrue\"]");
}

Test(script, an_endless_loop_ends_when_the_run_is_interrupted)
{
    test_write("in.csv", three);
    test_write(
        "job.yaml",
        test_format("source: {csv: in.csv}\ntarget: {csv: out.csv}\n"
                    "hooks: {on_end: print('ended in good order')}\nsteps:\n- script: %s",
                    block("function each() print('looping')\n"
                          "  while true do pcall(function() while true do end end) end end")));
    test_process process = test_weir_start("run", "job.yaml");
    while (strstr(test_read(process.err_path, NULL), "looping") == NULL)
        usleep(10000);
    cr_assert_eq(kill(process.pid, SIGINT), 0);
    assert_failure(test_wait(process), 128 + SIGINT, "ended in good order");
    cr_assert_not(test_exists("out.csv"));
}

Test(script, hooks_share_a_state_and_see_the_outcome)
{
    static const char hooks[] =
        "hooks:\n  on_start: seen = ''\n  on_write: seen = seen .. r.t\n"
        "  on_loading: function on_loading(self, row) self:count('n', row.n) end\n"
        "  on_error: self:collect('error', message)\n"
        "  on_end: self:collect('end', seen .. tostring(ok))\n";

    cr_assert_eq(run_steps(three, test_format("- filter: 'true'\n%s", hooks)).status, 0);
    test_assert_contains(statistics(), "\"end\":[\"abctrue\"]");
    test_assert_contains(statistics(), "\"n\":6");
    assert_failed(run_steps(three, test_format("- filter: error('boom')\n%s", hooks)), "boom");
    test_assert_contains(statistics(), "\"end\":[\"false\"]");
    test_assert_contains(statistics(), "boom\"]");
    assert_failed(run_steps(three, "- filter: 'true'\nhooks: {on_write: r.t = 1}"),
                  "cannot be changed");
    assert_refused(run_steps(three, "- filter: 'true'\nhooks: {on_ned: x = 1}"), "on_end");
}

Test(script, validate_sees_counts_and_counters)
{
    static const char code[] = "function each(self, r) self:count('seen') return r end";

    cr_assert_eq(
        run_script(three, code, "validate: read == 3 and seen == written and counters.no == 0")
            .status,
        0);
    assert_failed(run_script(three, code, "validate: counters.seen > 3"), "validate");
    assert_refused(run_script(three, code, "validate: writen > 0"), "\"written\"");
    assert_refused(run_script(three, code, "validate: r.n"), "there is no record");
}
