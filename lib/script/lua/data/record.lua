-- A record as Lua sees it: an empty table whose metamethods lead to a view.
--
-- A view reads from its `base` and keeps what the script writes to itself, until a send puts both
-- into a record of the flow. So a send is a snapshot. `base` is the flow's record during the call
-- that brought it, and after that a copy in Lua's memory, or nothing: never a pointer gone stale.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local decode_json = require("data/json_decode")
local shapes = require("data/shapes")
local values = require("data/values")

local C, call, scratch, fail = bindings.C, bindings.call, bindings.scratch, errors.fail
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
record.check_name = check_name

-- The same for all names that would find one column.
local function folded(name)
    scratch.size = 0
    C.weir_text_lower(name, #name, scratch)
    return (string.gsub(errors.scratch_text(), " ", "_"))
end

local function look_up(columns, name)
    if type(name) ~= "string" then
        check_name(name)
    end
    local index = tonumber(C.weir_columns_find(columns, name))
    if index >= 0 then
        name = ffi.string(columns.names[index].text)
    end
    local key = index >= 0 and name or "\0" .. folded(name)
    return {index = index, name = name, key = key, handle = ffi.new("weir_column", name),
        may_be_path = index < 0 and string.find(name, ".", 1, true) ~= nil}
end

local MAX_REMEMBERED = 10000
local remembered, remembered_count = {}, 0

-- Where a name leads among these columns: its index or -1, the column's own spelling, and the
-- key under which a view keeps changes to it.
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
record.find = find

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
    if view.changed[column.key] ~= view.turn then
        view.changed[column.key] = view.turn
        view.count = view.count + 1
        view.order[view.count] = column
    end
    view.changes[column.key] = value
end

local function check_known(name)
    local known = call.code.known
    if known.list ~= nil and C.weir__known_columns_require(call.context, known, name) ~= 0 then
        errors.fail_as_context()
    end
end

local member = ffi.new("weir_value")

local function get_path(base, name)
    if not C.weir_record_find_path(base, name, member, scratch) then
        errors.need(not scratch.failed)
        return check_known(name)
    elseif member.type == JSON then
        return decode_json(values.read(member))
    end
    return values.read(member)
end

local function get(r, name)
    local view = r[VIEW]
    local base = use(view)
    local column = find(base.columns, name)
    if view.count > 0 and view.changed[column.key] == view.turn then
        return view.changes[column.key]
    elseif column.may_be_path then
        return get_path(base, name)
    elseif column.index < 0 then
        return check_known(name)
    end
    local value = base.values[column.index]
    if value.type ~= JSON then
        return values.read(value)
    end
    -- The script may change the table, so it counts as written.
    local nested = decode_json(values.read(value))
    if type(nested) == "table" then
        note_change(view, column, nested)
    end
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

-- A record with nothing behind it yet, and its view, which has:
--   own      the flow's record, during the call that brought it
--   held     the copy in Lua's memory, if `base` is one
--   changes  what was written, by key; `changed` has the `turn` in which each key last was, so
--            that nothing needs clearing between records, and `order` lists `count` of the columns
--   sent     whether `own` has been used for a send
--   spent    whether the code is done with it, so that a table may overwrite `own` without a copy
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
        view.memory = ffi.new("uint64_t[?]", C.weir__held_record_size(view.base) / 8 + 1)
        view.held = ffi.cast("weir__held_record *", view.memory)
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
        return shapes.keys(x)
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

return record
