-- Tables, records and single values as JSON, with every digit kept.
local bindings = require("bindings")
local errors = require("errors")
local record = require("data/record")
local shapes = require("data/shapes")
local values = require("data/values")

-- The length that a table has as an array, or nil if it is an object.
local function array_length(t, keys)
    local shape = shapes.shape_of(t)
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
        errors.fail("a table holds itself, or is nested deeper than max_depth")
    end
    local keys = record.keys(x)
    local length = not record.view_of(x) and array_length(x, keys)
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

return function(x)
    local out = {}
    encode(x, out, tonumber(bindings.C.weir__max_depth(bindings.call.context)))
    return table.concat(out)
end
