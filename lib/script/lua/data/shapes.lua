-- The order of a table's keys. LuaJIT's own changes from run to run, so a table made by a
-- constructor or from JSON carries a shape, as its metatable, and other keys are sorted.
local values = require("data/values")

local next, type, rawget, getmetatable = next, type, rawget, getmetatable

local SHAPE = {}

local shapes = {}

-- `keys` is a list of distinct names. Those in the set `nulls` count also when they are nil.
-- Setting `complete` in the shape promises that its tables never have any other key.
function shapes.shape(keys, nulls)
    local listed = {}
    for _, key in ipairs(keys) do
        listed[key] = true
    end
    return {[SHAPE] = true, keys = keys, listed = listed, nulls = nulls or listed}
end

-- `length` is that of an array that ends in null, else 0. `has_nulls` says that any element is.
function shapes.array_shape(length, has_nulls)
    return {[SHAPE] = true, length = length, has_nulls = has_nulls}
end

local function shape_of(t)
    local shape = getmetatable(t)
    return type(shape) == "table" and rawget(shape, SHAPE) and shape or nil
end
shapes.shape_of = shape_of

-- The length of an array from JSON that has nulls, at which Lua's own `#` and `ipairs` would stop.
function shapes.length_with_nulls(t)
    local shape = type(t) == "table" and shape_of(t)
    return shape and shape.has_nulls and math.max(table.maxn(t), shape.length)
end

-- Records that such an array has been given another length.
function shapes.set_length(t, length)
    shape_of(t).length = type(t[length]) == "nil" and length or 0
end

local function rank(key)
    return values.is_number(key) and 1 or type(key) == "string" and 2 or values.is_box(key) and 3
        or type(key) == "boolean" and 4 or 5
end

local function before(a, b)
    local a_rank, b_rank = rank(a), rank(b)
    if a_rank ~= b_rank then
        return a_rank < b_rank
    elseif a_rank <= 2 then
        return a < b
    end
    return a_rank < 5 and tostring(a) < tostring(b)
end

local NO_SHAPE = shapes.shape({})

-- All of a table's keys, in order. The list is its shape's own if it has just those.
function shapes.keys(t)
    local shape = shape_of(t)
    shape = shape and shape.keys and shape or NO_SHAPE
    if shape.complete then
        return shape.keys
    end
    local others, kind, sorted = nil, nil, true
    for key in next, t do
        if not shape.listed[key] then
            others = others or {}
            kind = (#others == 0 or kind == type(key)) and type(key)
            sorted = sorted and key == #others + 1
            others[#others + 1] = key
        end
    end
    if not others and shape.nulls == shape.listed then
        return shape.keys
    end
    others = others or {}
    if not sorted then
        table.sort(others, kind ~= "string" and kind ~= "number" and before or nil)
    end
    local keys = {}
    for _, key in ipairs(shape.keys) do
        if shape.nulls[key] or type(rawget(t, key)) ~= "nil" then
            keys[#keys + 1] = key
        end
    end
    return table.move(others, 1, #others, #keys + 1, keys)
end

return shapes
