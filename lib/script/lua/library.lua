-- The sandbox: all that a user's code can name. It is built up from nothing, and holds no way to
-- files, programs, other code or the FFI.
local ffi = require("ffi")
local bridge = require("bridge")
local numbers = require("numbers")
local operators = require("operators")
local record = require("record")
local tables = require("tables")
local texts = require("texts")
local values = require("values")

local C, fail = bridge.C, bridge.fail
local is_box, is_number = values.is_box, values.is_number

local function pick(from, names)
    local picked = {}
    for name in names:gmatch("%S+") do
        picked[name] = from[name]
    end
    return picked
end

local library = pick(_G, "assert error pcall xpcall select unpack rawequal setmetatable")
library.os = pick(os, "clock date difftime time")
library.bit = pick(bit, "arshift band bnot bor bswap bxor lshift rol ror rshift tobit tohex")
library.coroutine = pick(coroutine, "create resume status wrap")
library.table = pick(table, "insert maxn move remove sort")
library.table.unpack = unpack
library.table.concat = texts.concat
local from_texts = pick(texts, "bytes json lower print split string tostring trim upper utf8")
for name, value in pairs(from_texts) do
    library[name] = value
end
for name, value in pairs(numbers) do
    library[name] = value
end
library.string.format = require("format")

function library.type(x)
    if not is_box(x) then
        return type(x)
    end
    return is_number(x) and "number" or ffi.string(C.weir_type_name(x._type))
end

function library.getmetatable(x)
    local is_users = type(x) == "table" and not tables.shape_of(x) and not record.view_of(x)
    return is_users and getmetatable(x) or nil
end

function library.rawget(t, key)
    if record.view_of(t) then
        return t[key]
    end
    return rawget(t, operators.key(key))
end

function library.rawset(t, key, value)
    if record.view_of(t) then
        fail("rawset cannot change a record")
    end
    return rawset(t, operators.key(key), value)
end

function library.pairs(t)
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

function library.ipairs(t)
    if type(t) ~= "table" then
        fail("ipairs takes a table, not %s", values.describe(t))
    end
    local length = tables.length_with_nulls(t)
    if length then
        return elements_to(length), t, 0
    end
    return ipairs(t)
end

function library.next(t, after)
    if not record.view_of(t) then
        return next(t, after)
    end
    local found = type(after) == "nil"
    for name, value in library.pairs(t) do
        if found then
            return name, value
        end
        found = name == after
    end
end

function library.coroutine.yield(...)
    if coroutine.running() == require("sending").producer then
        fail("attempt to yield from outside a coroutine")
    end
    return coroutine.yield(...)
end

function library.collectgarbage(what)
    return collectgarbage(what == "count" and "count" or "collect")
end

getmetatable("").__index = library.string
math.randomseed(host.seed)

return library
