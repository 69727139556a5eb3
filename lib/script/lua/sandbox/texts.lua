-- The sandbox's functions of text. Where they take a number, it is printed with every digit.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local decode_json = require("data/json_decode")
local encode_json = require("data/json_encode")
local record = require("data/record")
local shapes = require("data/shapes")
local values = require("data/values")
local match = require("sandbox/patterns")

local C, call, scratch = bindings.C, bindings.call, bindings.scratch
local fail, is_box = errors.fail, values.is_box

local texts = {}

local function as_text(x)
    return (type(x) == "number" or is_box(x)) and values.print(x) or x
end

-- A place or a count may be an exact number too.
local function as_count(x)
    return values.is_exact(x) and (values.to_float(x)) or x
end

local function to_text(x)
    if record.view_of(x) or type(x) == "table" and (shapes.shape_of(x) or not getmetatable(x)) then
        return encode_json(x)
    end
    return tostring(as_text(x))
end
texts.tostring = to_text

function texts.print(...)
    local parts = {}
    for i = 1, select("#", ...) do
        parts[i] = to_text((select(i, ...)))
    end
    C.weir_context_log(call.context, "%s", table.concat(parts, "\t"))
end

function texts.concat(list, separator, first, last)
    local parts = {}
    first, last = first or 1, last or shapes.length_with_nulls(list) or #list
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
        scratch.size = 0
        append(text, #text, scratch)
        return errors.scratch_text()
    end)
end

local span_start, span_size = ffi.new("const char *[1]"), ffi.new("size_t[1]")

texts.upper = case_changer("upper", C.weir_text_upper)
texts.lower = case_changer("lower", C.weir_text_lower)
texts.trim = on_text("trim", function(text)
    span_start[0], span_size[0] = text, #text
    C.weir_text_trim(span_start, span_size)
    local skipped = tonumber(span_start[0] - ffi.cast("const char *", text))
    return string.sub(text, skipped + 1, skipped + tonumber(span_size[0]))
end)

texts.split = on_text("split", function(text, separator)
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

texts.utf8 = {
    len = on_text("utf8.len", function(text) return #character_starts(text) end),
    sub = on_text("utf8.sub", function(text, first, last)
        local starts = character_starts(text)
        first, last = as_count(first), as_count(last or -1)
        first = math.max(first < 0 and #starts + first + 1 or first, 1)
        last = math.max(last < 0 and #starts + last + 1 or last, 0)
        return string.sub(text, starts[first] or #text + 1, (starts[last + 1] or #text + 1) - 1)
    end),
}

local nested, digits = ffi.new("weir_value"), ffi.new("char[64]")

local function decode_text(text)
    if not string.find(text, "%S") then
        return nil
    end
    local depth = C.weir__max_depth(call.context)
    if C.weir_text_valid_prefix(text, #text) ~= #text
        or not C.weir_nested_read(text, #text, depth, nested) then
        fail("%s is not JSON, or is nested deeper than max_depth", errors.quote(text))
    end
    return decode_json(text)
end

texts.json = {encode = encode_json}

-- What a JSON source has decoded already stays as it is.
function texts.json.decode(x)
    if type(x) == "string" then
        return decode_text(x)
    end
    return x
end

texts.match = on_text("match", match)

texts.sha256 = on_text("sha256", function(text)
    C.weir__sha256(text, #text, digits)
    return ffi.string(digits, 64)
end)

texts.bytes = on_text("bytes", values.bytes)

texts.string = {char = string.char, upper = texts.upper, lower = texts.lower, trim = texts.trim,
    split = texts.split}
for name, as_second in pairs({byte = as_count, len = as_count, rep = as_count, reverse = as_count,
    sub = as_count, find = as_text, gmatch = as_text, match = as_text}) do
    local native = string[name]
    texts.string[name] = function(text, second, third, fourth)
        return native(as_text(text), as_second(second), as_count(third), fourth)
    end
end

function texts.string.gsub(text, pattern, replacement, most)
    local given = replacement
    if type(given) == "table" then
        replacement = function(key) return as_text(given[key]) end
    elseif type(given) == "function" then
        replacement = function(...) return as_text((given(...))) end
    end
    return string.gsub(as_text(text), as_text(pattern), as_text(replacement), as_count(most))
end

return texts
