-- What a job gives its code besides records: parameters and counts.
local ffi = require("ffi")
local bindings = require("bindings")
local shapes = require("data/shapes")
local values = require("data/values")

local C, call = bindings.C, bindings.call

local TEXT_NODE, LIST_NODE = 0, 1

local params = {}

-- Unquoted text is a number or a boolean only if that prints back as it was written.
local function read_text(text, quoted)
    if quoted then
        return text
    elseif text == "true" or text == "false" then
        return text == "true"
    end
    local whole = text:match("^-?(%d+)$") or text:match("^-?(%d+)%.%d+$")
    return whole and not whole:find("^0.") and values.number(text) or text
end

local function read_node(node)
    if node.kind == TEXT_NODE then
        return read_text(ffi.string(node.text), node.quoted)
    end
    local items, keys = {}, {}
    for i = 1, tonumber(node.count) do
        local item = node.items[i - 1]
        keys[i] = node.kind == LIST_NODE and i or ffi.string(item.key)
        items[keys[i]] = read_node(item)
    end
    return node.kind == LIST_NODE and items or setmetatable(items, shapes.shape(keys))
end

function params.read()
    local map = C.weir__params(call.context)
    return map ~= nil and map.kind ~= TEXT_NODE and read_node(map) or {}
end

local Counters = {__index = function() return 0 end}

-- The counts of this call by name, with the run's counters also under `counters`, and all
-- under `counts`.
function params.counts()
    local counts = {counters = setmetatable({}, Counters)}
    counts.counts = counts
    for i = 0, tonumber(call.count_count) - 1 do
        local count = call.counts[i]
        local name = ffi.string(count.name)
        local value = values.number(string.format("%d", count.value))
        counts[name] = counts[name] or value
        if count.counter and not rawget(counts.counters, name) then
            counts.counters[name] = value
        end
    end
    return counts
end

return params
