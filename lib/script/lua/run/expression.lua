-- The entries that evaluate expressions. One state serves all those of a run.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local loader = require("code/loader")
local copying = require("data/copying")
local params = require("data/params")
local record = require("data/record")
local values = require("data/values")

local C, call, need = bindings.C, bindings.call, errors.need

local entries = {}

local expressions = {}
local subject, subject_view = record.new(true)

local function load_expression()
    local id = call.code.id
    if not expressions[id] then
        local globals = loader.new_globals(true)
        local code, kind = loader.parse()
        loader.load(code, kind, globals)()
        expressions[id] = globals.expression
    end
    return expressions[id]
end

local NO_COUNTS = {}

local function evaluate_once()
    local expression = load_expression()
    loader.counts = call.counts ~= nil and params.counts() or NO_COUNTS
    if call.record_count == 0 then
        subject_view.own, subject_view.base = false, false
    else
        record.attach(subject_view, call.records[0])
    end
    return (expression(subject, subject))
end

-- Answers for one record or none, and perhaps `counts`.
function entries.test()
    call.answer = evaluate_once() and true or false
end

-- Puts the result in `value`, and its bytes in `scratch`.
function entries.evaluate()
    local value = copying.stage(evaluate_once(), "the result")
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

function entries.filter()
    local expression = load_expression()
    for i = 0, tonumber(call.record_count) - 1 do
        record.attach(subject_view, call.records[i])
        if not expression(subject, subject) then
            C.weir_record_drop(call.records[i])
        end
    end
end

-- Puts each result in `column`.
function entries.store()
    local expression = load_expression()
    for i = 0, tonumber(call.record_count) - 1 do
        record.attach(subject_view, call.records[i])
        local value = copying.stage((expression(subject, subject)), "the result")
        need(C.weir__store(call.records[i], call.column, value) == 0)
    end
end

return entries
