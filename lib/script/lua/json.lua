-- Nested values: valid, compact JSON as tables, and tables as JSON, with every digit kept.
local ffi = require("ffi")
local bridge = require("bridge")
local tables = require("tables")
local values = require("values")

local C, scratch = bridge.C, bridge.scratch

local json = {}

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
    bridge.need(not scratch.failed)
    return parts, count, inner, has_nulls
end

function json.decode(text)
    local parts, count, inner, has_nulls = parts_of(text)
    for _, index in ipairs(inner) do
        parts[index] = json.decode(parts[index])
    end
    if string.sub(text, 1, 1) == "[" then
        local length = type(parts[count]) == "nil" and count or 0
        return setmetatable(parts, tables.array_shape(length, has_nulls))
    end
    local object, keys, nulls = {}, {}, {}
    for i = 1, count, 2 do
        local key = parts[i]
        keys[#keys + 1] = nulls[key] == nil and key or nil
        object[key], nulls[key] = parts[i + 1], type(parts[i + 1]) == "nil"
    end
    return setmetatable(object, tables.shape(keys, nulls))
end

-- The length that a table has as an array, or nil if it is an object.
local function array_length(t, keys)
    local shape = tables.shape_of(t)
    local last = keys[#keys] or 0
    for _, key in ipairs(keys) do
        if type(key) ~= "number" or key < 1 or not values.is_whole(key) then
            return nil
        end
    end
    if shape and shape.length then
        return math.max(last, shape.length)
    end
    -- A few numbers far apart, such as years, are names rather than places.
    return not shape and last <= 2 * #keys + 8 and last or nil
end

local function encode(x, out, room)
    if type(x) ~= "table" then
        if type(x) == "string" then
            values.check_text(x, "text in a table")
        end
        out[#out + 1] = values.to_json(x)
        return
    elseif room == 0 then
        bridge.fail("a table holds itself, or is nested deeper than max_depth")
    end
    local keys = json.keys_of(x)
    local length = getmetatable(x) ~= "record" and array_length(x, keys)
    out[#out + 1] = length and "[" or "{"
    for i = 1, length or #keys do
        out[#out + 1] = i > 1 and "," or nil
        local key = length and i or keys[i]
        if not length then
            encode(type(key) == "string" and key or values.print(key), out, room)
            out[#out + 1] = ":"
        end
        encode(x[key], out, room - 1)
    end
    out[#out + 1] = length and "]" or "}"
end

-- record.lua widens this to take records too.
json.keys_of = tables.keys

function json.encode(x)
    local out = {}
    encode(x, out, tonumber(bridge.C.weir__max_depth(bridge.call.context)))
    return table.concat(out)
end

return json
