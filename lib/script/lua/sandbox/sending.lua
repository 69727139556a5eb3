-- The `self` of a script: its routes, `reject`, `count` and `collect`.
--
-- Whatever is sent first for a record of the call takes that record's place, and each later send
-- gets a copy that stands after it. A table or a held record is sent for the record last used.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local copying = require("data/copying")
local record = require("data/record")
local values = require("data/values")
local texts = require("sandbox/texts")

local C, call, fail, need = bindings.C, bindings.call, errors.fail, errors.need

local EMIT, EJECT, INJECT, INJECT_AT, INJECT_AFTER, RECYCLE = 0, 1, 2, 3, 4, 5
local NO_MEMORY = 2

local sending = {
    numbered = false, -- whether the records that it makes get numbers for lines
    producer = nil, -- the coroutine that fills call.block
}

local made = 0

local LONGEST_HOLD = 0.02 -- seconds
local due = math.huge -- when the block must go on; never while it is empty
local is_adding = false -- its last record is not yet whole

local function may_yield()
    return coroutine.running() == sending.producer and coroutine.isyieldable()
end

local function hand_over_block()
    coroutine.yield()
    due = math.huge
end

-- A slow source's records go on without waiting for their block to fill.
function sending.hand_over_if_due()
    if not is_adding and C.weir__coarse_seconds() > due and may_yield() then
        hand_over_block()
    end
end

local function add_to_block(view)
    local block, held = call.block, view and view.held
    local other_file = held and block.file ~= nil and block.file ~= held.file
    if (other_file or C.weir_block_is_full(block)) and may_yield() then
        hand_over_block()
        block = call.block
    end
    if due == math.huge then
        due = C.weir__coarse_seconds() + LONGEST_HOLD
    end
    made = made + 1
    local line = sending.numbered and made or 0
    if held then
        block.file, line = held.file, held.line
    end
    return C.weir_block_add(block, nil, line, nil, 0)
end

local function claim(view)
    if call.block ~= nil then
        return add_to_block(view)
    end
    local owner = view and view.own and view or record.latest
    if not (owner and owner.own) then
        fail("a record can be sent only from each, batch or close")
    end
    record.latest, call.blamed = owner, owner.own
    if owner.sent then
        return C.weir_record_copy(call.context, owner.own)
    elseif owner ~= view and not owner.spent then
        record.hold(owner)
    end
    owner.sent = true
    return owner.own
end

-- A record of the flow that equals `x`. It stands as dropped until it is whole.
local function snapshot(x)
    local view = record.view_of(x)
    if type(x) ~= "table" or view and not view.base then
        fail("expected a record or a table to send, not %s", values.describe(x))
    end
    local target = claim(view)
    need(target ~= nil)
    C.weir_record_drop(target)
    if view then
        copying.copy_view(target, view)
    else
        copying.copy_table(target, x)
    end
    return target
end

local function send(x, route, location)
    local status = C.weir_record_send(call.context, snapshot(x), route, location)
    if status ~= 0 then
        need(status ~= NO_MEMORY)
        errors.fail_as_context()
    end
end

local function reject(target, reason)
    reason = type(reason) == "nil" and "rejected by the script" or texts.tostring(reason)
    errors.pass_on(C.weir_record_reject(call.context, target, "%s", reason))
end

local function check_text(x, what)
    if type(x) ~= "string" then
        fail("%s must be text, not %s", what, values.describe(x))
    end
    values.check_text(x, what)
    return x
end

local reporting = {}

function reporting.count(name, amount)
    local whole = type(amount) == "nil" and 1 or type(amount) ~= "table"
        and values.convert(amount, values.INTEGER)
    if not whole then
        fail("count takes a whole number, not %s", values.describe(amount))
    end
    C.weir_context_count(call.context, check_text(name, "a counter's name"),
        values.is_box(whole) and whole._integer or whole)
end

function reporting.collect(name, value)
    local text = check_text(type(value) == "nil" and "" or texts.tostring(value), "the value")
    C.weir_context_collect(call.context, check_text(name, "a list's name"), text, #text)
end

local actions = {step = {}, source = {}, target = {}}

function actions.step.emit(x) send(x, EMIT) end
function actions.step.eject(x) send(x, EJECT) end
function actions.step.inject(x) send(x, INJECT) end
function actions.step.recycle(x) send(x, RECYCLE) end
function actions.step.inject_at(label, x) send(x, INJECT_AT, check_text(label, "a label")) end
function actions.step.inject_after(label, x) send(x, INJECT_AFTER, check_text(label, "a label")) end

function actions.step.reject(x, reason)
    local view = record.view_of(x)
    if not (view and view.held and not view.own and record.latest) then
        return reject(snapshot(x), reason)
    end
    -- A record of an earlier call must not be reported with the line and text of this one.
    local copy = C.weir_record_copy(call.context, record.latest.own)
    need(copy ~= nil)
    C.weir_record_drop(copy)
    copying.copy_view(copy, view)
    if not C.weir__take_origin(copy, view.held) and view.held.file ~= nil then
        reason = string.format("%s (the record of %s:%d)", texts.tostring(reason),
            ffi.string(view.held.file), tonumber(view.held.line))
    end
    reject(copy, reason)
end

for _, name in ipairs({"emit", "reject"}) do
    local action = actions.step[name]
    actions.source[name] = function(x, reason)
        is_adding = true
        action(x, reason)
        is_adding = false
        sending.hand_over_if_due()
    end
end

function actions.target.reject(x, reason)
    local view = record.view_of(x)
    if not (view and view.own) then
        fail("a target can reject only a record that it has just been given")
    end
    reject(view.own, reason)
end

sending.emit, sending.emit_from_source = actions.step.emit, actions.source.emit

-- Scripts may keep fields of their own in it.
function sending.new_self(kind)
    local self = {}
    for _, group in ipairs({reporting, actions[kind]}) do
        for name, action in pairs(group) do
            self[name] = function(receiver, a, b)
                if not rawequal(receiver, self) then
                    fail("write self:%s(...), with a colon", name)
                end
                action(a, b)
            end
        end
    end
    return self
end

return sending
