-- The entries that run scripts and hooks. A state has one script, or one job's hooks.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local loader = require("code/loader")
local params = require("data/params")
local record = require("data/record")
local operators = require("sandbox/operators")
local sending = require("sandbox/sending")

local C, call = bindings.C, bindings.call

local entries = {}

local globals, self
local loaded = {} -- what is known of each piece of code
local spare = {} -- records that no code holds on to, to be used again

local function load_script()
    local id = call.code.id
    if not loaded[id] then
        local code, kind = loader.parse()
        globals = globals or loader.new_globals(false)
        self = self or sending.new_self(kind)
        loaded[id] = {kind = kind, holds = code.holds, read_only = kind:find("^on_") ~= nil}
        loader.load(code, kind, globals)()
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
            attached[1].spent = not script.holds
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
        errors.fail("batch cannot return records; send each with self:emit")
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

function entries.open()
    begin()
    run("open")
end

function entries.process()
    local script = begin()
    if rawget(globals, "batch") then
        run_batch(script, globals.batch)
    else
        run_each(script, globals.each)
    end
end

-- For a target; `failure` is set unless all went well.
function entries.close()
    begin()
    run("close", call.failure == nil)
end

local function read_source()
    operators.now_and_then = sending.hand_over_if_due
    run("open")
    local name = rawget(globals, "read") and "read" or "each"
    local result = run(name)
    while result do
        if result ~= true then
            sending.emit_from_source(result)
        end
        result = run(name)
    end
    run("close")
end

-- Goes on with a source, or a step's `close`, until `block` is full. Answers whether it has ended.
function entries.produce()
    local script = begin()
    if not sending.producer then
        sending.numbered = script.kind == "source"
        sending.producer = coroutine.create(sending.numbered and read_source
            or function() run("close") end)
    end
    local succeeded, problem = coroutine.resume(sending.producer)
    if not succeeded then
        error(loader.explain(problem, sending.producer), 0)
    end
    call.answer = coroutine.status(sending.producer) == "dead"
end

function entries.hook()
    loader.counts = params.counts()
    local kind = begin().kind
    local message = call.failure ~= nil and ffi.string(call.failure) or nil
    if kind == "on_end" then
        run(kind, not message, message)
    else
        run(kind, message)
    end
end

function entries.hook_each()
    local script = begin()
    run_each(script, globals[script.kind])
end

return entries
