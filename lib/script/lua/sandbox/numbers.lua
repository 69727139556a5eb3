-- The sandbox's functions of numbers. Lua's own are widened to take exact ones.
local values = require("data/values")
local operators = require("sandbox/operators")
local times = require("sandbox/times")

local is_box, is_exact, to_float = values.is_box, values.is_exact, values.to_float

local numbers = {math = {huge = math.huge, pi = math.pi, randomseed = math.randomseed}}

local function round(x, places)
    if type(x) == "nil" or type(x) == "number" and not (math.abs(x) < values.LIMIT) then
        return x
    end
    local number = operators.add(x, 0, "round's argument")
    local rounded = values.compute(values.ROUND, number, places or 0)
    return type(x) == "number" and to_float(rounded) or rounded
end
numbers.round = round

local function as_float(x)
    return is_exact(x) and to_float(x) or x
end

for name in string.gmatch([[acos asin atan atan2 cos cosh deg exp frexp ldexp log log10
    pow rad random sin sinh sqrt tan tanh]], "%w+") do
    local native = math[name]
    numbers.math[name] = function(...)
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

function numbers.math.floor(x)
    x = number_from(x, "floor")
    if type(x) == "number" then
        return math.floor(x)
    end
    local whole = round(values.compute(values.SUBTRACT, x, values.compute(values.REMAINDER, x, 1)))
    return values.convert(whole, values.INTEGER) or whole
end

function numbers.math.ceil(x)
    return operators.subtract(0, numbers.math.floor(operators.negate(number_from(x, "ceil"))))
end

-- Unlike `%`, its result has the sign of x.
function numbers.math.fmod(x, y)
    x, y = number_from(x, "fmod"), number_from(y, "fmod")
    if not (is_exact(x) or is_exact(y)) then
        return math.fmod(x, y)
    end
    local rest = operators.remainder(numbers.math.abs(x), numbers.math.abs(y))
    return operators.less(x, 0) and operators.negate(rest) or rest
end

function numbers.math.modf(x)
    x = number_from(x, "modf")
    if not is_exact(x) then
        return math.modf(x)
    end
    local whole = (x < 0 and numbers.math.ceil or numbers.math.floor)(x)
    return whole, operators.subtract(x, whole)
end

function numbers.math.abs(x)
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
numbers.math.min = extreme("min", operators.less)
numbers.math.max = extreme("max", operators.greater)

-- The exact number, if the text that Lua has read as a large one has no exponent.
local function read_large(text, base)
    local sign, digits = string.match(text, "^%s*([+-]?)0[xX](%x+)%s*$")
    if digits and (base or 16) == 16 then
        base = 16
    elseif (base or 10) ~= 10 then
        sign, digits = string.match(text, "^%s*([+-]?)(%w+)%s*$")
    else
        return not string.find(text, "[eExX]") and values.parse_number(text)
    end
    local number = values.parse_in_base(digits, base)
    return sign == "-" and operators.negate(number) or number
end

-- As Lua's, but with no "nan" or "inf", and no digit of a large number lost.
function numbers.tonumber(x, base)
    if type(x) == "string" then
        local number = (base or not string.find(x, "[nN]")) and tonumber(x, base) or nil
        return number and math.abs(number) >= values.LIMIT and read_large(x, base) or number
    elseif base then
        return tonumber(x, base)
    elseif is_exact(x) then
        return math.abs((to_float(x))) < values.LIMIT and to_float(x) or x
    end
    return type(x) == "number" and x or nil
end

for name, kind in pairs({integer = values.INTEGER, decimal = values.DECIMAL, float = values.FLOAT,
    boolean = values.BOOLEAN, date = values.DATE, timestamp = values.TIMESTAMP}) do
    numbers[name] = function(x, format)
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

return numbers
