-- Single values, between C and Lua.
--
-- Null is nil. Text, booleans, floats and integers below 2^53 are Lua's own. The rest are boxes:
-- immutable structs that hold no pointer, so that a user's code can do no harm with one.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")

local C, scratch, fail = bindings.C, bindings.scratch, errors.fail
local type, tonumber, abs, floor = type, tonumber, math.abs, math.floor

local NULL, TEXT, INTEGER, DECIMAL, FLOAT, BOOLEAN, DATE, TIMESTAMP, JSON, BYTES =
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9
local SPELLED = 1
local LIMIT = 2 ^ 53

local values = {
    NULL = NULL, TEXT = TEXT, INTEGER = INTEGER, DECIMAL = DECIMAL, FLOAT = FLOAT,
    BOOLEAN = BOOLEAN, DATE = DATE, TIMESTAMP = TIMESTAMP, JSON = JSON, BYTES = BYTES,
    ADD = 0, SUBTRACT = 1, MULTIPLY = 2, DIVIDE = 3, REMAINDER = 4, ROUND = 5,
    LIMIT = LIMIT,
}

local Box = ffi.typeof([[struct {
    const int64_t _integer;
    const uint32_t _size;
    const uint8_t _type, _flags;
    const int16_t _scale;
}]])
values.Box = Box

local bytes_of = setmetatable({}, {__mode = "k"}) -- of the boxes that have any
local first, second, result = ffi.new("weir_value"), ffi.new("weir_value"), ffi.new("weir_value")
local problem, spelling = ffi.new("weir_error"), ffi.new("weir_spelling")
local room, size, sign, real = ffi.new("char[64]"), ffi.new("size_t[1]"), ffi.new("int[1]"),
    ffi.new("double[1]")

local function is_box(x)
    return type(x) == "cdata" and ffi.istype(Box, x)
end

-- Whether a Lua number is an integer with no digit in doubt.
local function is_whole(x)
    return floor(x) == x and abs(x) < LIMIT
end

local function is_number(x)
    return type(x) == "number" or is_box(x) and (x._type == INTEGER or x._type == DECIMAL)
end

function values.is_exact(x)
    return is_box(x) and is_number(x)
end

local function is_time(x)
    return is_box(x) and (x._type == DATE or x._type == TIMESTAMP)
end

values.is_box, values.is_whole, values.is_number, values.is_time =
    is_box, is_whole, is_number, is_time

local function box_with_bytes(kind, flags, bytes)
    local box = Box(0, #bytes, kind, flags, 0)
    bytes_of[box] = bytes
    return box
end

function values.bytes(text)
    return box_with_bytes(BYTES, 0, text)
end

-- A weir_value as Lua sees it. Nested JSON comes as its text.
local function read(value)
    local kind = value.type
    if kind == TEXT or kind >= JSON then
        return ffi.string(value.text, value.size)
    elseif kind == INTEGER then
        local number = tonumber(value.integer)
        if abs(number) < LIMIT then
            return number
        end
    elseif kind == NULL then
        return nil
    elseif kind == FLOAT then
        return value.real
    elseif kind == BOOLEAN then
        return value.integer ~= 0
    elseif kind == DECIMAL and bit.band(value.flags, SPELLED) ~= 0 then
        return box_with_bytes(DECIMAL, value.flags, ffi.string(value.text, value.size))
    end
    return Box(value.integer, value.size, kind, value.flags, value.scale)
end

-- Fills a weir_value, which points into `x`: the caller must keep that alive meanwhile.
local function write(value, x)
    local kind = type(x)
    value.size, value.flags, value.scale = 0, 0, 0
    if kind == "string" then
        value.type, value.text, value.size = TEXT, x, #x
    elseif kind == "number" then
        if is_whole(x) then
            value.type, value.integer = INTEGER, x
        else
            value.type, value.real = FLOAT, x
        end
    elseif kind == "nil" then
        value.type, value.integer = NULL, 0
    elseif kind == "boolean" then
        value.type, value.integer = BOOLEAN, x and 1 or 0
    elseif is_box(x) then
        value.type, value.flags, value.scale = x._type, x._flags, x._scale
        value.integer, value.size = x._integer, x._size
        if x._type == BYTES or bit.band(x._flags, SPELLED) ~= 0 then
            value.text = bytes_of[x]
        end
    else
        fail("a %s is not a value that a record can hold", kind)
    end
    return value
end

values.read, values.write = read, write

function values.check_text(text, what)
    if C.weir_text_valid_prefix(text, #text) ~= #text then
        fail("%s is not valid UTF-8; string.sub counts bytes, and utf8.sub characters", what)
    end
end

-- A number or a box as text, with every digit.
function values.print(x)
    local text = C.weir_value_print(write(first, x), room, size)
    return ffi.string(text, size[0])
end

function values.to_json(x)
    scratch.size = 0
    C.weir_value_to_json(write(first, x), scratch)
    return errors.scratch_text()
end

-- The exact number that a JSON number spells.
function values.number(text)
    C.weir__read_number(text, #text, result)
    return read(result)
end

-- The value as another type, or nil and a message.
local function convert(x, kind, format)
    spelling.format = format
    if format and C.weir_spelling_check(spelling, kind, problem) ~= 0
        or C.weir_value_convert(write(first, x), kind, spelling, scratch, problem) ~= 0 then
        return nil, ffi.string(problem.message)
    end
    return read(first)
end
values.convert = convert

-- The exact number that text spells in any usual way, or nil.
function values.parse_number(text)
    local number = convert(text, DECIMAL)
    if number and number._scale == 0 and bit.band(number._flags, SPELLED) == 0 then
        return (convert(number, INTEGER))
    end
    return number
end

-- The Lua number nearest to a number, and whether it has the same worth.
function values.to_float(x)
    if type(x) == "number" then
        return x, true
    end
    local same = C.weir_value_to_double(write(first, x), real)
    return real[0], same
end

-- Below, at or above zero, or nil if the two have no order.
function values.compare(a, b)
    if C.weir_value_compare(write(first, a), write(second, b), sign) then
        return sign[0]
    end
end

local operands = {} -- keeps the bytes of converted operands alive

-- A float stands for the shortest decimal that reads back as it: 0.1 is one tenth.
local function write_exact(value, x, index)
    if type(x) == "number" and not is_whole(x) then
        x = assert(convert(x, DECIMAL))
        operands[index] = x
    end
    write(value, x)
end

-- Exact arithmetic on two finite numbers.
function values.compute(operation, a, b)
    write_exact(second, b, 2)
    write_exact(first, a, 1)
    if C.weir_value_compute(operation, first, second, result, scratch, problem) ~= 0 then
        error(ffi.string(problem.message), 0)
    end
    return read(result)
end

-- The whole number that these digits spell in a base from 2 to 36.
function values.parse_in_base(digits, base)
    local number = 0
    for digit in string.gmatch(digits, ".") do
        number = values.compute(values.MULTIPLY, number, base)
        number = values.compute(values.ADD, number, tonumber(digit, 36))
    end
    return number
end

-- A value in a few words, for a message.
function values.describe(x)
    local kind = type(x)
    if kind == "nil" then
        return "null"
    elseif kind == "string" then
        return "the text " .. errors.quote(x)
    elseif is_number(x) then
        return "the number " .. values.print(x)
    elseif is_time(x) then
        return "the " .. ffi.string(C.weir_type_name(x._type)) .. " " .. values.print(x)
    end
    return kind == "boolean" and tostring(x) or is_box(x) and "bytes" or "a " .. kind
end

return values
