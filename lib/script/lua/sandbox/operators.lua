-- What rewrite.lua puts in place of Lua's operators. They do as Lua does, except where that would
-- lose a digit, and their errors name the operand: `left` and `right` are the operands as written.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local shapes = require("data/shapes")
local values = require("data/values")
local times = require("sandbox/times")

local C, call, fail = bindings.C, bindings.call, errors.fail
local is_box, is_number, is_time, is_whole =
    values.is_box, values.is_number, values.is_time, values.is_whole
local compute, describe, to_float = values.compute, values.describe, values.to_float
local ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, LIMIT =
    values.ADD, values.SUBTRACT, values.MULTIPLY, values.DIVIDE, values.REMAINDER, values.LIMIT
local type, abs = type, math.abs

local operators = {}

local function as_number(x, name)
    local number = type(x) == "string" and values.parse_number(x) or x
    if type(x) == "nil" then
        fail("%s is null, so there is nothing to calculate with; test it first, or write (%s or 0)",
            name, name)
    elseif not is_number(number) then
        fail("%s is %s, not a number", name, describe(x))
    end
    return number
end

local function is_finite(x)
    return type(x) ~= "number" or abs(x) < math.huge
end

local function has_metamethods(x)
    return type(x) == "table" and type(getmetatable(x)) == "table"
end

-- `native` is Lua's own operator. It is good for two Lua numbers unless `overflows` says otherwise.
local function arithmetic(operation, native, overflows)
    return function(a, b, left, right)
        if has_metamethods(a) or has_metamethods(b) then
            return native(a, b)
        end
        a, b = as_number(a, left), as_number(b, right)
        if type(a) == "number" and type(b) == "number" then
            if not (is_whole(a) and is_whole(b) and overflows(a, b)) then
                return native(a, b)
            end
        elseif not (is_finite(a) and is_finite(b)) then
            return native(to_float(a), (to_float(b)))
        end
        return compute(operation, a, b)
    end
end

local add = arithmetic(ADD, function(a, b) return a + b end,
    function(a, b) return abs(a + b) >= LIMIT end)
local subtract = arithmetic(SUBTRACT, function(a, b) return a - b end,
    function(a, b) return abs(a - b) >= LIMIT end)
local multiply = arithmetic(MULTIPLY, function(a, b) return a * b end,
    function(a, b) return abs(a * b) >= LIMIT end)
local divide = arithmetic(DIVIDE, function(a, b) return a / b end, function() return false end)
local remainder = arithmetic(REMAINDER, function(a, b) return a % b end,
    function(a, b) return b ~= 0 and abs(a) + abs(b) >= LIMIT end)

function operators.add(a, b, left, right)
    if type(a) == "number" and type(b) == "number" and abs(a + b) < LIMIT then
        return a + b
    elseif is_time(a) then
        return times.add(a, (to_float(as_number(b, right))))
    elseif is_time(b) then
        return times.add(b, (to_float(as_number(a, left))))
    end
    return add(a, b, left, right)
end

function operators.subtract(a, b, left, right)
    if type(a) == "number" and type(b) == "number" and abs(a - b) < LIMIT then
        return a - b
    elseif is_time(a) then
        return is_time(b) and times.subtract(a, b) or times.add(a, -to_float(as_number(b, right)))
    end
    return subtract(a, b, left, right)
end

function operators.multiply(a, b, left, right)
    if type(a) == "number" and type(b) == "number" and abs(a * b) < LIMIT then
        return a * b
    end
    return multiply(a, b, left, right)
end

function operators.divide(a, b, left, right)
    if type(a) == "number" and type(b) == "number" then
        return a / b
    end
    return divide(a, b, left, right)
end

function operators.remainder(a, b, left, right)
    if type(a) == "number" and type(b) == "number" and abs(a) + abs(b) < LIMIT then
        return a % b
    end
    local rest = remainder(a, b, left, right)
    if is_box(rest) and rest._type == values.DECIMAL and rest._scale == 0 then
        return values.convert(rest, values.INTEGER) or rest
    end
    return rest
end

local MAX_EXACT_POWER = 256

function operators.power(a, b, left, right)
    if has_metamethods(a) or has_metamethods(b) then
        return a ^ b
    end
    a, b = as_number(a, left), to_float(as_number(b, right))
    local rough = to_float(a) ^ b
    if not (is_whole(b) and b >= 0 and b <= MAX_EXACT_POWER)
        or type(a) == "number" and not (is_whole(a) and abs(rough) >= LIMIT) then
        return rough
    end
    local product = 1
    for _ = 1, b do
        product = compute(MULTIPLY, product, a)
    end
    return product
end

function operators.negate(x, name)
    if type(x) == "number" or has_metamethods(x) then
        return -x
    end
    return subtract(0, x, "0", name)
end

function operators.length(x, name)
    if type(x) ~= "string" and type(x) ~= "table" then
        fail("%s is %s, which has no length", name, describe(x))
    end
    return shapes.length_with_nulls(x) or #x
end

-- An operand of `..`.
function operators.text(x, name)
    if type(x) == "number" or is_box(x) then
        return values.print(x)
    elseif type(x) == "nil" then
        fail('%s is null, so it cannot be joined; test it first, or write (%s or "")', name, name)
    end
    return x
end

-- Text beside a date or timestamp is read as one.
local function beside(x, other)
    if type(x) == "string" and is_time(other) then
        return values.convert(x, other._type) or values.convert(x, values.TIMESTAMP) or x
    end
    return x
end

local function compare(a, b)
    a, b = beside(a, b), beside(b, a)
    if is_number(a) and is_number(b) or is_box(a) and is_box(b) then
        return values.compare(a, b)
    end
end

local function order(a, b, left, right)
    local sign = compare(a, b)
    if sign then
        return sign
    elseif is_number(a) and is_number(b) then
        return 0 / 0
    elseif type(a) == "nil" or type(b) == "nil" then
        local name = type(a) == "nil" and left or right
        fail("%s is null, so it has no order; test it first, as in (%s and ...)", name, name)
    end
    local advice = (type(a) == "string" and is_number(b) or type(b) == "string" and is_number(a))
        and "; give the column a type with `types`" or ""
    fail("cannot compare %s with %s%s", describe(a), describe(b), advice)
end

local function is_native(a, b)
    local kind = type(a)
    return kind == type(b) and kind ~= "cdata" and kind ~= "nil"
end

function operators.less(a, b, left, right)
    if is_native(a, b) then
        return a < b
    end
    return order(a, b, left, right) < 0
end

function operators.at_most(a, b, left, right)
    if is_native(a, b) then
        return a <= b
    end
    return order(a, b, left, right) <= 0
end

function operators.greater(a, b, left, right)
    if is_native(a, b) then
        return a > b
    end
    return order(a, b, left, right) > 0
end

function operators.at_least(a, b, left, right)
    if is_native(a, b) then
        return a >= b
    end
    return order(a, b, left, right) >= 0
end

-- A column that is compared with a number literal, where its type was not known beforehand.
function operators.numeric(x, name)
    if type(x) == "string" and values.parse_number(x) then
        fail("%s is %s, which never equals a number; give the column a type with `types`", name,
            describe(x))
    end
    return x
end

-- A parameter has no type of its own, so it equals both its text and the value that this spells.
function operators.same(a, b)
    if type(a) == "string" then
        a, b = b, a
    end
    if type(b) == "string" and (is_number(a) or type(a) == "boolean") then
        return values.print(a) == b
    end
    return a == b
end

local canonical = setmetatable({}, {__mode = "v"})

local function worth_of(box)
    if is_time(box) then
        return string.format("%d %d %d %d", box._type, bit.band(box._flags, 2),
            tonumber(box._integer), tonumber(box._size))
    end
    local text = values.print(box)
    if is_number(box) and string.find(text, "^[^eE]*%.[^eE]*$") then
        return (string.gsub(text, "%.?0*$", ""))
    end
    return text
end

-- A table's key. Lua would tell equal boxes apart, so one stands for them all.
function operators.key(x)
    if not is_box(x) then
        return x
    end
    if is_number(x) then
        local number, same = to_float(x)
        if same and is_whole(number) then
            return number
        end
    end
    local worth = worth_of(x)
    local found = canonical[worth] or x
    canonical[worth] = found
    return found
end

-- Reads `t[key]`. A decimal or a time also finds the entry of the number or text that it equals.
function operators.at(t, key, name)
    if type(t) == "nil" or type(t) == "number" or type(t) == "boolean" then
        fail("%s is %s, which has no entries", name, describe(t))
    elseif not is_box(key) then
        return t[key]
    end
    local found = t[operators.key(key)]
    if type(found) ~= "nil" then
        return found
    elseif is_time(key) then
        return t[values.print(key)]
    end
    local number, same = to_float(key)
    if same then
        return t[number]
    end
    return nil
end

local PATIENCE = 10000
local countdown = ffi.new("int[1]", PATIENCE)

-- Called while code runs for long. A source puts its own in its place.
function operators.now_and_then() end

-- Stands in every loop and function, since no hook can interrupt compiled code. Once the run has
-- stopped it fails every time, so a pcall in a loop cannot hold out. Code that is called
-- because of a failure may finish.
function operators.tick()
    countdown[0] = countdown[0] - 1
    if countdown[0] < 0 then
        countdown[0] = 0
        errors.pass_on(call.status)
        if call.failure == nil and C.weir_context_stopped(call.context) then
            errors.pass_on(errors.CANCELLED)
        end
        countdown[0] = PATIENCE
        operators.now_and_then()
    end
end

ffi.metatype(values.Box, {
    __eq = function(a, b) return compare(a, b) == 0 end,
    __lt = function(a, b) return order(a, b, "a value", "a value") < 0 end,
    __le = function(a, b) return order(a, b, "a value", "a value") <= 0 end,
    __tostring = values.print,
    __index = function(box, name)
        if not is_time(box) then
            fail("%s has no %s; tostring() makes it text", describe(box), tostring(name))
        end
        return times.index(box, name)
    end,
})

return operators
