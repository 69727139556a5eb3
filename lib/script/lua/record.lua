-- A record as Lua sees it: an empty table whose metamethods lead to a view.
--
-- A view reads from its `base` and keeps what the script writes to itself, until a send puts both
-- into a record of the flow. So a send is a snapshot. `base` is the flow's record during the call
-- that brought it, and after that a copy in Lua's memory, or nothing: never a pointer gone stale.
local ffi = require("ffi")
local bridge = require("bridge")
local json = require("json")
local tables = require("tables")
local values = require("values")

local C, call, fail, need = bridge.C, bridge.call, bridge.fail, bridge.need
local type, rawget, JSON = type, rawget, values.JSON

local VIEW = {} -- the key of a record's view, which `pairs` and `next` hide from users

local record = {
    latest = nil, -- the view of this call that was last used
}

local function check_name(name)
    if type(name) ~= "string" or name == "" or string.find(name, "\0", 1, true) then
        fail("a column's name must be text, not %s", values.describe(name))
    end
    values.check_text(name, "a column's name")
end

local function look_up(columns, name)
    if type(name) ~= "string" then
        check_name(name)
    end
    local index = tonumber(C.weir_columns_find(columns, name))
    if index >= 0 then
        name = ffi.string(columns.names[index].text)
    end
    return {index = index, name = name, handle = ffi.new("weir_column", name)}
end

local MAX_REMEMBERED = 10000
local remembered, remembered_count = {}, 0

-- Where a name leads among these columns: its index or -1, and the column's own spelling.
local function find(columns, name)
    local id = columns.id
    local column = remembered[id] and remembered[id][name]
    if column then
        return column
    end
    column = look_up(columns, name)
    if remembered_count == MAX_REMEMBERED then
        remembered, remembered_count = {}, 0
    end
    if id ~= 0 then
        remembered[id] = remembered[id] or {}
        remembered[id][name] = column
        remembered_count = remembered_count + 1
    end
    return column
end

local function use(view)
    if view.own then
        record.latest, call.blamed = view, view.own
    elseif not view.base then
        fail("there is no record here")
    end
    return view.base
end

local function note_change(view, column, value)
    if not view.changes then
        view.changes, view.changed, view.order = {}, {}, {}
    end
    if view.changed[column.name] ~= view.turn then
        view.changed[column.name] = view.turn
        view.count = view.count + 1
        view.order[view.count] = column
    end
    view.changes[column.name] = value
end

local function check_known(name)
    local known = call.code.known
    if known.closed and C.weir_schema_require(call.context, known, nil, name, nil) ~= 0 then
        error(ffi.string(C.weir_context_error(call.context).message), 0)
    end
end

local function get(r, name)
    local view = r[VIEW]
    local base = use(view)
    local column = find(base.columns, name)
    if view.count > 0 and view.changed[column.name] == view.turn then
        return view.changes[column.name]
    elseif column.index < 0 then
        return check_known(name)
    end
    local value = base.values[column.index]
    if value.type ~= JSON then
        return values.read(value)
    end
    -- The script may change the table, so it counts as written.
    local nested = json.decode(values.read(value))
    note_change(view, column, nested)
    return nested
end

local function set(r, name, value)
    local view = r[VIEW]
    local column = find(use(view).columns, name)
    local kind = type(value)
    if view.read_only then
        fail("the record cannot be changed here")
    elseif kind == "string" then
        values.check_text(value, column.name)
    elseif kind == "function" or kind == "thread" then
        fail("a %s is not a value that a record can hold", kind)
    end
    if column.index < 0 and not column.checked then
        check_name(name)
        column.checked = true
    end
    note_change(view, column, value)
end

local Record = {__index = get, __newindex = set, __metatable = "record"}

-- A record with nothing behind it yet, and its view.
function record.new(read_only)
    local view = {turn = 0, count = 0, read_only = read_only, own = false, base = false,
        sent = false, held = false, spent = false}
    return setmetatable({[VIEW] = view}, Record), view
end

function record.view_of(x)
    return type(x) == "table" and rawget(x, VIEW)
end

-- Turns a view to a record of this call.
function record.attach(view, own)
    view.turn = view.turn + 1 -- which outdates all changes
    if view.turn % MAX_REMEMBERED == 0 then
        view.changes = nil
    end
    view.own, view.base, view.count, view.sent, view.held = own, own, 0, false, false
    view.spent = false
    record.latest, call.blamed = view, own
end

-- Moves a view's base into Lua's memory.
function record.hold(view)
    if not view.held then
        view.memory = ffi.new("uint64_t[?]", C.weir__held_size(view.base) / 8 + 1)
        view.held = ffi.cast("weir__held *", view.memory)
        C.weir__hold(view.base, view.held)
        view.base = ffi.cast("weir_record *", view.held)
    end
end

-- Ends a view's part in this call.
function record.detach(view)
    view.own = false
    if not view.held then
        view.base = false
    end
end

-- The names of a record's columns, or of a table's keys.
function record.keys(x)
    local view = record.view_of(x)
    if not view then
        return tables.keys(x)
    end
    local columns, names = use(view).columns, {}
    for i = 1, tonumber(columns.count) do
        names[i] = ffi.string(columns.names[i - 1].text)
    end
    for i = 1, view.count do
        local name = view.order[i].name
        names[#names + 1] = find(columns, name).index < 0 and name or nil
    end
    return names
end
json.keys_of = record.keys

local staged = ffi.new("weir_value")
local staged_from = {} -- keeps its bytes alive

-- Any Lua value as a weir_value, good until the next call. Without a name, text is taken as valid.
local function stage(x, name)
    local nested = type(x) == "table"
    if nested then
        x = json.encode(x)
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
record.stage = stage

-- A nested value that was only read keeps the spelling that it came with.
local function is_untouched(target, column, value)
    local index = find(target.columns, column.name).index
    if index < 0 or target.values[index].type ~= JSON then
        return false
    end
    local old, new = values.read(target.values[index]), json.encode(value)
    return old == new or json.encode(json.decode(old)) == new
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
    local value = view.changes[column.name]
    if type(value) ~= "table" or not is_untouched(target, column, value) then
        need(C.weir__store(target, column.handle, stage(value)) == 0)
    end
end

-- Makes a record of the flow equal to the view. Unless the view is held, it has the base's values.
function record.copy_view(target, view)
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
function record.copy_table(target, t)
    local keys = tables.keys(t)
    if not tables.shape_of(t) and record.latest and record.latest.base then
        keys = in_order_of(record.latest.base.columns, t, keys)
    end
    local columns = columns_of[keys] or make_columns(target, keys, tables.shape_of(t))
    need(C.weir_record_reshape(target, columns, nil) == 0)
    times(#keys, copy_field, target, t, keys)
end

return record
