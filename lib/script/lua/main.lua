-- The functions that C calls. Their arguments and results are in bridge.call.
local ffi = require("ffi")
local bridge = require("bridge")
local checks = require("checks")
local params = require("params")
local plant = require("tree")
local program = require("program")
local record = require("record")
local sending = require("sending")
local values = require("values")

local C, call, need = bridge.C, bridge.call, bridge.need

local main = {}

-- A whole call of a script, with all that it inlines, is too long a trace for the default limits.
jit.opt.start("maxrecord=16000", "maxirconst=2000", "maxsnap=2000", "maxmcode=16384",
    "sizemcode=256", "loopunroll=60", "instunroll=16", "callunroll=8")

function main.explain(problem)
    return call.placed and problem or program.explain(problem)
end

-- Checking. None of the user's code runs.

-- Fills `tree`, if there is one.
function main.compile()
    local code, kind = program.parse()
    local given = params.read()
    checks.alone(code, kind, given)
    program.load(code, kind, {})
    if code.root and call.tree ~= nil then
        plant(code.root, given)
    elseif kind == "step" and not (code.reroutes or code.lends_self) then
        C.weir_context_forgo_routes(call.context)
    end
end

-- Checks the code against `schema`, if there is one, and answers whether that stays closed.
function main.bind()
    local code, kind = program.parse()
    if call.schema == nil then
        checks.without_record(code, call.counts ~= nil and params.counts())
    else
        call.answer = checks.against(code, kind, params.read(), call.schema)
    end
end

-- Expressions. One state serves all those of a run.

local expressions = {}
local subject, subject_view = record.new(true)

local function load_expression()
    local id = call.code.id
    if not expressions[id] then
        local globals = program.new_globals(true)
        local code, kind = program.parse()
        program.load(code, kind, globals)()
        expressions[id] = globals.expression
    end
    return expressions[id]
end

local NO_COUNTS = {}

local function evaluate_once()
    local expression = load_expression()
    program.counts = call.counts ~= nil and params.counts() or NO_COUNTS
    if call.record_count == 0 then
        subject_view.own, subject_view.base = false, false
    else
        record.attach(subject_view, call.records[0])
    end
    return (expression(subject, subject))
end

-- Answers for one record or none, and perhaps `counts`.
function main.test()
    call.answer = evaluate_once() and true or false
end

-- Puts the result in `value`, and its bytes in `scratch`.
function main.evaluate()
    local value = record.stage(evaluate_once(), "the result")
    call.value = value
    if value.size > 0 and value.type ~= values.TIMESTAMP then
        local room = C.weir_buffer_reserve(call.scratch, value.size)
        need(room ~= nil)
        ffi.copy(room, value.text, value.size)
        call.value.text, call.scratch.size = room, value.size
    elseif value.type == values.TEXT or value.type == values.BYTES then
        call.value.text = ""
    end
end

function main.filter()
    local expression = load_expression()
    for i = 0, tonumber(call.record_count) - 1 do
        record.attach(subject_view, call.records[i])
        if not expression(subject, subject) then
            C.weir_record_drop(call.records[i])
        end
    end
end

-- Puts each result in `column`.
function main.store()
    local expression = load_expression()
    for i = 0, tonumber(call.record_count) - 1 do
        record.attach(subject_view, call.records[i])
        local value = record.stage((expression(subject, subject)), "the result")
        need(C.weir__store(call.records[i], call.column, value) == 0)
    end
end

-- Scripts and hooks. A state has one script, or one job's hooks.

local globals, self
local loaded = {} -- what is known of each piece of code
local spare = {} -- records that no code holds on to, to be used again

local function load_script()
    local id = call.code.id
    if not loaded[id] then
        local code, kind = program.parse()
        globals = globals or program.new_globals(false)
        self = self or sending.new_self(kind)
        loaded[id] = {kind = kind, holds = code.holds, read_only = kind:find("^on_") ~= nil}
        program.load(code, kind, globals)()
    end
    return loaded[id]
end

local function run(name, ...)
    local defined = rawget(globals, name)
    if defined then
        return defined(self, ...)
    end
end

local function present(script, index, slot)
    local r = not script.holds and spare[slot] or record.new(script.read_only)
    spare[slot] = not script.holds and r
    record.attach(record.view_of(r), call.records[index])
    return r
end

local function withdraw(script, view)
    if script.kind == "step" and not view.sent then
        C.weir_record_drop(view.own)
    end
    if script.holds then
        record.hold(view)
    end
    record.detach(view)
end

local attached = {} -- the views of this call, which an error must not leave pointing at records

local function run_each(script, each)
    for i = 0, tonumber(call.record_count) - 1 do
        local r = present(script, i, 1)
        attached[1] = record.view_of(r)
        local result = each(self, r)
        if result and script.kind == "step" then
            attached[1].spent = not script.holds -- so a table may overwrite it without a copy
            sending.emit(result)
        end
        withdraw(script, attached[1])
    end
    attached[1] = nil
end

local function run_batch(script, batch)
    local records, count = {}, tonumber(call.record_count)
    for i = count, 1, -1 do
        records[i] = present(script, i - 1, i)
        attached[i] = record.view_of(records[i])
    end
    local result = batch(self, records)
    if result and script.kind == "step" then
        bridge.fail("batch cannot return records; send each with self:emit")
    end
    for i = count, 1, -1 do
        withdraw(script, attached[i])
        attached[i] = nil
    end
end

-- Comes first in each call, because the last may have ended in an error.
local function begin()
    for i, view in pairs(attached) do
        record.detach(view)
        attached[i] = nil
    end
    record.latest = nil
    return load_script()
end

function main.open()
    begin()
    run("open")
end

function main.process()
    local script = begin()
    if rawget(globals, "batch") then
        run_batch(script, globals.batch)
    else
        run_each(script, globals.each)
    end
end

-- For a target; `failure` is set unless all went well.
function main.close()
    begin()
    run("close", call.failure == nil)
end

local function read_source()
    run("open")
    local name = rawget(globals, "read") and "read" or "each"
    local result = run(name)
    while result do
        if result ~= true then
            sending.emit(result)
        end
        result = run(name)
    end
    run("close")
end

-- Goes on with a source, or a step's `close`, until `block` is full. Answers whether it has ended.
function main.produce()
    local script = begin()
    if not sending.producer then
        sending.numbered = script.kind == "source"
        sending.producer = coroutine.create(sending.numbered and read_source
            or function() run("close") end)
    end
    local succeeded, problem = coroutine.resume(sending.producer)
    if not succeeded then
        error(program.explain(problem, sending.producer), 0)
    end
    call.answer = coroutine.status(sending.producer) == "dead"
end

function main.hook()
    program.counts = params.counts()
    local kind = begin().kind
    local message = call.failure ~= nil and ffi.string(call.failure) or nil
    if kind == "on_end" then
        run(kind, not message, message)
    else
        run(kind, message)
    end
end

function main.hook_each()
    local script = begin()
    run_each(script, globals[script.kind])
end

return main
