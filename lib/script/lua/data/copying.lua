-- Putting what Lua has made into the flow's records.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local decode_json = require("data/json_decode")
local encode_json = require("data/json_encode")
local record = require("data/record")
local shapes = require("data/shapes")
local values = require("data/values")

local C, call, fail, need = bindings.C, bindings.call, errors.fail, errors.need
local check_name, find = record.check_name, record.find
local type, rawget, JSON = type, rawget, values.JSON

local copying = {}

local staged = ffi.new("weir_value")
local staged_from = {} -- keeps its bytes alive

-- Any Lua value as a weir_value, good until the next call. Without a name, text is taken as valid.
local function stage(x, name)
    local nested = type(x) == "table"
    if nested then
        x = encode_json(x)
    elseif name and type(x) == "string" then
        values.check_text(x, name)
    end
    staged_from[1] = x
    values.write(staged, x)
    if nested then
        staged.type = JSON
    end
    return staged
end
copying.stage = stage

-- A nested value that was only read keeps the spelling that it came with.
local function is_untouched(target, column, value)
    local index = find(target.columns, column.name).index
    if index < 0 or target.values[index].type ~= JSON then
        return false
    end
    local old, new = values.read(target.values[index]), encode_json(value)
    return old == new or encode_json(decode_json(old)) == new
end

local function check_width(count)
    if count > C.weir__max_columns(call.context) then
        fail("the record has more columns than max_columns")
    end
end

local MAX_UNROLLED = 32

local function loop(action, count, a, b, c)
    for i = 1, count do
        action(i, a, b, c)
    end
end

-- By count, a function that does as `loop` with no loop in it. The JIT often gives up on a loop
-- over records that has a short one inside.
local unrolled = setmetatable({}, {__index = function(made, count)
    local calls = {"return function(action, _, a, b, c)"}
    for i = 1, count do
        calls[i + 1] = string.format("action(%d, a, b, c)", i)
    end
    made[count] = load(table.concat(calls, " ") .. " end", "=weir")()
    return made[count]
end})

local function times(count, action, a, b, c)
    local run = count <= MAX_UNROLLED and unrolled[count] or loop
    run(action, count, a, b, c)
end

local function copy_change(i, target, view)
    local column = view.order[i]
    local value = view.changes[column.key]
    if type(value) ~= "table" or not is_untouched(target, column, value) then
        need(C.weir__store(target, column.handle, stage(value)) == 0)
    end
end

-- Makes a record of the flow equal to the view. Unless the view is held, it has the base's values.
function copying.copy_view(target, view)
    if view.held then
        need(C.weir__assign(target, view.base) == 0)
    end
    times(view.count, copy_change, target, view)
    check_width(target.columns.count)
end

local columns_of = setmetatable({}, {__mode = "k"}) -- by a shape's list of keys

local function make_columns(target, keys, shape)
    check_width(#keys)
    local names = ffi.new("weir_name[?]", #keys)
    for i, key in ipairs(keys) do
        check_name(key)
        names[i - 1].text, names[i - 1].size = key, #key
    end
    local columns = C.weir_record_columns(target, names, #keys)
    need(columns ~= nil)
    if shape and shape.keys == keys and columns.id ~= 0 then
        columns_of[keys] = columns
    end
    return columns
end

local function copy_field(i, target, t, keys)
    local value = stage(t[keys[i]], keys[i])
    need(C.weir_record_adopt(target, value) == 0)
    target.values[i - 1] = value
end

-- A table that was filled key by key is most often a copy of the record in hand, so it takes that
-- record's order as far as it goes.
local function in_order_of(columns, t, keys)
    local ordered, placed = {}, {}
    for i = 0, tonumber(columns.count) - 1 do
        local name = ffi.string(columns.names[i].text)
        placed[name] = type(rawget(t, name)) ~= "nil"
        ordered[#ordered + 1] = placed[name] and name or nil
    end
    for _, key in ipairs(keys) do
        ordered[#ordered + 1] = not placed[key] and key or nil
    end
    return ordered
end

-- Makes a record of the flow equal to a plain table.
function copying.copy_table(target, t)
    local keys = shapes.keys(t)
    if not shapes.shape_of(t) and record.latest and record.latest.base then
        keys = in_order_of(record.latest.base.columns, t, keys)
    end
    local columns = columns_of[keys] or make_columns(target, keys, shapes.shape_of(t))
    need(C.weir_record_reshape(target, columns, nil) == 0)
    times(#keys, copy_field, target, t, keys)
end

return copying
