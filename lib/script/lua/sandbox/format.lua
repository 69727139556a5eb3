-- string.format, with every digit of an exact number.
local values = require("data/values")
local numbers = require("sandbox/numbers")
local texts = require("sandbox/texts")

local is_exact, to_float, round = values.is_exact, values.to_float, numbers.round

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
        x = texts.tostring(x)
    elseif is_exact(x) and letter == "f" then
        return pad(fixed(x, precision == "" and 6 or tonumber(string.sub(precision, 2)) or 0),
            flags, width)
    elseif is_exact(x) and (letter == "d" or letter == "i") then
        local cut = x < 0 and numbers.math.ceil or numbers.math.floor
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
    return type(x) == "nil" or type(x) == "string" or type(x) == "number" and math.abs(x) < 1e14
end

local function format_exactly(pattern, arguments)
    local used = 0
    local function format_next(flags, width, precision, letter)
        if letter == "%" then
            return "%"
        end
        used = used + 1
        return format_one(arguments[used], flags, width, precision, letter)
    end
    return (string.gsub(pattern, "%%([-+ #0]*)(%d*)(%.?%d*)(.)", format_next))
end

return function(pattern, ...)
    local a, b, c, d = ...
    if select("#", ...) <= 4 and is_plain(a) and is_plain(b) and is_plain(c) and is_plain(d) then
        return string.format(pattern, a, b, c, d)
    end
    return format_exactly(pattern, {...})
end
