-- The sandbox: all that a user's code can name. It is built up from nothing, and holds no way to
-- files, programs, other code or the FFI. Lua's functions are widened to take exact numbers.
local ffi = require("ffi")
local bridge = require("bridge")
local json = require("json")
local operators = require("operators")
local record = require("record")
local tables = require("tables")
local times = require("times")
local values = require("values")

local C, call, fail = bridge.C, bridge.call, bridge.fail
local is_box, is_number, to_float = values.is_box, values.is_number, values.to_float
local type, select = type, select

local function pick(from, names)
    local picked = {}
    for name in names:gmatch("%S+") do
        picked[name] = from[name]
    end
    return picked
end

local library = pick(_G, "assert error ipairs pcall xpcall select unpack rawequal setmetatable")
library.os = pick(os, "clock date difftime time")
library.bit = pick(bit, "arshift band bnot bor bswap bxor lshift rol ror rshift tobit tohex")
library.coroutine = pick(coroutine, "create resume status wrap")
library.table = pick(table, "insert maxn move remove sort")
library.table.unpack = unpack
library.math = pick(math, "huge pi randomseed")
library.string = pick(string, "char")

-- Tables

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

-- Text

local function as_text(x)
    return (type(x) == "number" or is_box(x)) and values.print(x) or x
end

local function to_text(x)
    if record.view_of(x) or type(x) == "table" and (tables.shape_of(x) or not getmetatable(x)) then
        return json.encode(x)
    end
    return tostring(as_text(x))
end
library.tostring = to_text
library.json = {encode = json.encode}

function library.print(...)
    local parts = {}
    for i = 1, select("#", ...) do
        parts[i] = to_text((select(i, ...)))
    end
    C.weir_context_log(call.context, "%s", table.concat(parts, "\t"))
end

function library.table.concat(list, separator, first, last)
    local parts = {}
    first, last = first or 1, last or #list
    for i = first, last do
        parts[i] = as_text(list[i])
    end
    return table.concat(parts, separator, first, last)
end

-- Makes a function of text take null, which it gives back, and numbers.
local function on_text(name, change)
    return function(x, a, b)
        x = as_text(x)
        if type(x) == "string" then
            return change(x, a, b)
        elseif type(x) ~= "nil" then
            fail("%s takes text, not %s", name, values.describe(x))
        end
        return nil
    end
end

local function case_changer(name, append)
    return on_text(name, function(text)
        values.check_text(text, "the text")
        return bridge.through_buffer(append, text)
    end)
end

local span_start, span_size = ffi.new("const char *[1]"), ffi.new("size_t[1]")

library.upper = case_changer("upper", C.weir_text_upper)
library.lower = case_changer("lower", C.weir_text_lower)
library.trim = on_text("trim", function(text)
    span_start[0], span_size[0] = text, #text
    C.weir_text_trim(span_start, span_size)
    local skipped = tonumber(span_start[0] - ffi.cast("const char *", text))
    return string.sub(text, skipped + 1, skipped + tonumber(span_size[0]))
end)

library.split = on_text("split", function(text, separator)
    separator = separator or ","
    if separator == "" then
        fail("split needs a separator that is not empty")
    end
    local parts, at = {}, 1
    repeat
        local first, last = string.find(text, separator, at, true)
        parts[#parts + 1] = string.sub(text, at, (first or 0) - 1)
        at = last and last + 1
    until not at
    return parts
end)

local function character_starts(text)
    local starts = {}
    for at in string.gmatch(text, "()[^\128-\191]") do
        starts[#starts + 1] = at
    end
    return starts
end

library.utf8 = {
    len = on_text("utf8.len", function(text) return #character_starts(text) end),
    sub = on_text("utf8.sub", function(text, first, last)
        local starts = character_starts(text)
        last = last or -1
        first = math.max(first < 0 and #starts + first + 1 or first, 1)
        last = math.max(last < 0 and #starts + last + 1 or last, 0)
        return string.sub(text, starts[first] or #text + 1, (starts[last + 1] or #text + 1) - 1)
    end),
}

for name, native in pairs(pick(string, "byte find gmatch gsub len match rep reverse sub")) do
    library.string[name] = function(text, ...) return native(as_text(text), ...) end
end
for name, own in pairs(pick(library, "upper lower trim split")) do
    library.string[name] = own
end

-- Numbers

local function is_exact(x)
    return is_box(x) and is_number(x)
end

local function round(x, places)
    if type(x) == "nil" or type(x) == "number" and not (math.abs(x) < values.LIMIT) then
        return x
    end
    local rounded = values.compute(values.ROUND, operators.add(x, 0, "round's argument"), places or 0)
    return type(x) == "number" and to_float(rounded) or rounded
end
library.round = round

local function pad(text, flags, width)
    if string.find(flags, "+", 1, true) and string.sub(text, 1, 1) ~= "-" then
        text = "+" .. text
    end
    local missing = (tonumber(width) or 0) - #text
    if string.find(flags, "-", 1, true) then
        return text .. string.rep(" ", missing)
    elseif string.find(flags, "0", 1, true) then
        return (string.gsub(text, "^[+-]?", "%0" .. string.rep("0", missing), 1))
    end
    return string.rep(" ", missing) .. text
end

local function fixed(x, places)
    local whole, fraction = string.match(values.print(round(x, places)), "^([^.]*)%.?(.*)")
    return places == 0 and whole or whole .. "." .. fraction .. string.rep("0", places - #fraction)
end

local function format_one(x, flags, width, precision, letter)
    if letter == "s" or letter == "q" then
        x = to_text(x)
    elseif is_exact(x) and letter == "f" then
        return pad(fixed(x, precision == "" and 6 or tonumber(string.sub(precision, 2)) or 0),
            flags, width)
    elseif is_exact(x) and (letter == "d" or letter == "i") then
        local cut = x < 0 and library.math.ceil or library.math.floor
        return pad(fixed(cut(x), 0), flags, width)
    elseif is_exact(x) and x._type == values.INTEGER and string.lower(letter) == "x" then
        local digits = bit.tohex(x._integer, letter == "x" and 16 or -16)
        return pad(string.match(digits, "^0*(.+)"), flags, width)
    elseif is_exact(x) then
        x = to_float(x)
    end
    return string.format("%" .. flags .. width .. precision .. letter, x)
end

local function is_plain(x)
    return type(x) == "string" or type(x) == "number" and math.abs(x) < 1e14
end

function library.string.format(pattern, ...)
    local plain = true
    for i = 1, select("#", ...) do
        plain = plain and is_plain((select(i, ...)))
    end
    if plain then
        return string.format(pattern, ...)
    end
    local arguments, used = {...}, 0
    return (string.gsub(pattern, "%%([-+ #0]*)(%d*)(%.?%d*)(.)", function(flags, width, precision, letter)
        if letter == "%" then
            return "%"
        end
        used = used + 1
        return format_one(arguments[used], flags, width, precision, letter)
    end))
end

local function as_float(x)
    return is_exact(x) and to_float(x) or x
end

for name, native in pairs(pick(math, "acos asin atan atan2 cos cosh deg exp fmod frexp ldexp log "
    .. "log10 modf pow rad random sin sinh sqrt tan tanh")) do
    library.math[name] = function(...)
        local a, b = ...
        if select("#", ...) > 1 then
            return native(as_float(a), as_float(b))
        elseif select("#", ...) == 1 then
            return native(as_float(a))
        end
        return native()
    end
end

local function number_from(x, name)
    return type(x) == "number" and x or operators.add(x, 0, name .. "'s argument")
end

function library.math.floor(x)
    x = number_from(x, "floor")
    if type(x) == "number" then
        return math.floor(x)
    end
    local whole = round(values.compute(values.SUBTRACT, x, values.compute(values.REMAINDER, x, 1)))
    return values.convert(whole, values.INTEGER) or whole
end

function library.math.ceil(x)
    return operators.subtract(0, library.math.floor(operators.negate(number_from(x, "ceil"))))
end

function library.math.abs(x)
    x = number_from(x, "abs")
    return type(x) == "number" and math.abs(x) or x < 0 and operators.negate(x) or x
end

local function extreme(name, beats)
    local function comparable(x)
        return values.is_time(x) and x or number_from(x, name)
    end
    return function(best, ...)
        best = comparable(best)
        for i = 1, select("#", ...) do
            local x = comparable((select(i, ...)))
            best = beats(x, best) and x or best
        end
        return best
    end
end
library.math.min = extreme("min", operators.less)
library.math.max = extreme("max", operators.greater)

-- As Lua's, but with no "nan" or "inf", and no digit of a large number lost.
function library.tonumber(x, base)
    if base then
        return tonumber(x, base)
    elseif type(x) == "string" then
        local number = not string.find(x, "[nN]") and tonumber(x) or nil
        if number and math.abs(number) >= values.LIMIT and not string.find(x, "[eExX]") then
            return values.parse_number(x)
        end
        return number
    elseif is_exact(x) then
        return math.abs((to_float(x))) < values.LIMIT and to_float(x) or x
    end
    return type(x) == "number" and x or nil
end

for name, kind in pairs({integer = values.INTEGER, decimal = values.DECIMAL, float = values.FLOAT,
    boolean = values.BOOLEAN, date = values.DATE, timestamp = values.TIMESTAMP}) do
    library[name] = function(x, format)
        if kind == values.DATE and is_box(x) and x._type == values.TIMESTAMP then
            return times.date_of(x)
        elseif kind == values.FLOAT and is_exact(x) then
            return (to_float(x))
        end
        local converted, problem = values.convert(x, kind, format and tostring(format))
        if problem then
            error(problem, 0)
        end
        return converted
    end
end

library.bytes = on_text("bytes", values.bytes)

getmetatable("").__index = library.string
math.randomseed(host.seed)

return library
