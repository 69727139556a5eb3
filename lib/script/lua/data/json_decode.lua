-- Valid JSON as tables, with every digit and the order of the keys kept.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local shapes = require("data/shapes")
local values = require("data/values")

local C, scratch = bindings.C, bindings.scratch

local whole, part, place = ffi.new("weir_value"), ffi.new("weir_value"), ffi.new("size_t[1]")

-- The parts of a nested value, their number, the places of those that are nested too, and whether
-- any is null.
local function parts_of(text)
    local parts, count, inner, has_nulls = {}, 0, {}, false
    values.write(whole, text)
    place[0] = 0
    while C.weir_nested_next(whole, place, part, scratch) do
        count = count + 1
        parts[count] = values.read(part)
        has_nulls = has_nulls or part.type == values.NULL
        inner[#inner + 1] = part.type == values.JSON and count or nil
    end
    errors.need(not scratch.failed)
    return parts, count, inner, has_nulls
end

local function decode(text)
    local opening = string.match(text, "^%s*([%[{])")
    if not opening then
        return parts_of("[" .. text .. "]")[1]
    end
    local parts, count, inner, has_nulls = parts_of(text)
    for _, index in ipairs(inner) do
        parts[index] = decode(parts[index])
    end
    if opening == "[" then
        local length = type(parts[count]) == "nil" and count or 0
        return setmetatable(parts, shapes.array_shape(length, has_nulls))
    end
    local object, keys, nulls = {}, {}, {}
    for i = 1, count, 2 do
        local key = parts[i]
        keys[#keys + 1] = nulls[key] == nil and key or nil
        object[key], nulls[key] = parts[i + 1], type(parts[i + 1]) == "nil"
    end
    return setmetatable(object, shapes.shape(keys, nulls))
end

return decode
