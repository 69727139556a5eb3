-- string.format, with every digit of an exact number.
local values = require("data/values")
local numbers = require("sandbox/numbers")
local texts = require("sandbox/texts")

local is_exact, to_float, round = values.is_exact, values.to_float, numbers.round

local function pad(text, flags, width)
    local plus = string.match(flags, "%+") or string.match(flags, " ")
    if plus and string.sub(text, 1, 1) ~= "-" then
        text = plus .. text
    end
    local missing = (tonumber(width) or 0) - #text
    if string.find(flags, "-", 1, true) then
        return text .. string.rep(" ", missing)
    elseif string.find(flags, "0", 1, true) then
        return (string.gsub(text, "^[+ -]?", "%0" .. string.rep("0", missing), 1))
    end
    return string.rep(" ", missing) .. text
end

local function fixed(x, places)
    local whole, fraction = string.match(values.print(round(x, places)), "^([^.]*)%.?(.*)")
    return places == 0 and whole or whole .. "." .. fraction .. string.rep("0", places - #fraction)
end

-- Text with more digits than a double is sure to keep.
local function is_long_number(x)
    return type(x) == "string" and #x > 15 and math.abs(tonumber(x) or 0) >= values.LIMIT
end

local function format_one(x, flags, width, precision, letter)
    local places = precision ~= "" and (tonumber(string.sub(precision, 2)) or 0)
    if letter ~= "s" and letter ~= "q" and is_long_number(x) then
        x = numbers.tonumber(x)
    end
    if letter == "s" or letter == "q" then
        x = texts.tostring(x)
    elseif is_exact(x) and letter == "f" then
        return pad(fixed(x, places or 6), flags, width)
    elseif is_exact(x) and (letter == "d" or letter == "i") then
        local cut = x < 0 and numbers.math.ceil or numbers.math.floor
        local sign, digits = string.match(fixed(cut(x), 0), "^(-?)(.*)")
        return pad(sign .. string.rep("0", (places or 0) - #digits) .. digits, flags, width)
    elseif is_exact(x) and x._type == values.INTEGER and string.lower(letter) == "x" then
        local digits = bit.tohex(x._integer, letter == "x" and 16 or -16)
        return pad(string.match(digits, "^0*(.+)"), flags, width)
    elseif is_exact(x) then
        x = to_float(x)
    end
    return string.format("%" .. flags .. width .. precision .. letter, x)
end

-- Whether Lua's own format will do for it. Its %s shows 14 digits.
local function is_plain(x, pattern)
    if type(x) == "number" then
        return math.abs(x) < 1e14 and (math.floor(x) == x or not string.find(pattern, "s", 1, true))
    end
    return type(x) == "nil" or type(x) == "string" and not is_long_number(x)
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
    if select("#", ...) <= 4 and is_plain(a, pattern) and is_plain(b, pattern)
        and is_plain(c, pattern) and is_plain(d, pattern) then
        return string.format(pattern, a, b, c, d)
    end
    return format_exactly(pattern, {...})
end
