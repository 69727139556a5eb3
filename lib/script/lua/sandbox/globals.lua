-- The sandbox: all that a user's code can name. It is built up from nothing, and holds no way to
-- files, programs, other code or the FFI.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local record = require("data/record")
local shapes = require("data/shapes")
local values = require("data/values")
local numbers = require("sandbox/numbers")
local operators = require("sandbox/operators")
local sending = require("sandbox/sending")
local texts = require("sandbox/texts")

local C, fail = bindings.C, errors.fail
local is_box, is_number = values.is_box, values.is_number

local function pick(from, names)
    local picked = {}
    for name in names:gmatch("%S+") do
        picked[name] = from[name]
    end
    return picked
end

local sandbox = pick(_G, "assert error pcall xpcall select unpack rawequal setmetatable")
sandbox.os = pick(os, "clock date difftime time")
sandbox.bit = pick(bit, "arshift band bnot bor bswap bxor lshift rol ror rshift tobit tohex")
sandbox.coroutine = pick(coroutine, "create resume status wrap")
sandbox.table = pick(table, "maxn move sort")
sandbox.table.unpack = unpack
sandbox.table.concat = texts.concat
local from_texts = pick(texts,
    "bytes json lower match print sha256 split string tostring trim upper utf8")
for name, value in pairs(from_texts) do
    sandbox[name] = value
end
for name, value in pairs(numbers) do
    sandbox[name] = value
end
sandbox.string.format = require("sandbox/format")

function sandbox.type(x)
    if not is_box(x) then
        return type(x)
    end
    return is_number(x) and "number" or ffi.string(C.weir_type_name(x._type))
end

function sandbox.getmetatable(x)
    local is_users = type(x) == "table" and not shapes.shape_of(x) and not record.view_of(x)
    return is_users and getmetatable(x) or nil
end

function sandbox.rawget(t, key)
    if record.view_of(t) then
        return t[key]
    end
    return rawget(t, operators.key(key))
end

function sandbox.rawset(t, key, value)
    if record.view_of(t) then
        fail("rawset cannot change a record")
    end
    return rawset(t, operators.key(key), value)
end

function sandbox.pairs(t)
    if type(t) ~= "table" then
        fail("pairs takes a table, not %s", values.describe(t))
    end
    local keys, i, is_record = record.keys(t), 0, record.view_of(t)
    return function()
        repeat
            i = i + 1
        until i > #keys or is_record or type(rawget(t, keys[i])) ~= "nil"
        if i <= #keys then
            return keys[i], t[keys[i]]
        end
    end
end

local function elements_to(length)
    return function(t, index)
        if index < length then
            return index + 1, t[index + 1]
        end
    end
end

function sandbox.ipairs(t)
    if type(t) ~= "table" then
        fail("ipairs takes a table, not %s", values.describe(t))
    end
    local length = shapes.length_with_nulls(t)
    if length then
        return elements_to(length), t, 0
    end
    return ipairs(t)
end

function sandbox.table.insert(t, ...)
    local length = shapes.length_with_nulls(t)
    if not length then
        return table.insert(t, ...)
    end
    local at, value = ...
    if select("#", ...) == 1 then
        at, value = length + 1, at
    end
    table.move(t, at, length, at + 1)
    t[at] = value
    shapes.set_length(t, math.max(length + 1, at))
end

function sandbox.table.remove(t, at)
    local length = shapes.length_with_nulls(t)
    if not length then
        return table.remove(t, at)
    end
    at = at or length
    local removed = t[at]
    if at >= 1 and at <= length then
        table.move(t, at + 1, length + 1, at)
        shapes.set_length(t, length - 1)
    end
    return removed
end

function sandbox.next(t, after)
    if not record.view_of(t) then
        return next(t, after)
    end
    local found = type(after) == "nil"
    for name, value in sandbox.pairs(t) do
        if found then
            return name, value
        end
        found = name == after
    end
end

function sandbox.coroutine.yield(...)
    if coroutine.running() == sending.producer then
        fail("attempt to yield from outside a coroutine")
    end
    return coroutine.yield(...)
end

function sandbox.collectgarbage(what)
    return collectgarbage(what == "count" and "count" or "collect")
end

getmetatable("").__index = sandbox.string
math.randomseed(host.seed)

return sandbox
