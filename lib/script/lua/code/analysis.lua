-- What can be told about parsed code without running it: which expressions are records, whether one
-- may outlive its call, and which columns the code may add. Where it cannot tell, it assumes the
-- worst, which costs speed or a check but never a right answer.
local values = require("data/values")

local analysis = {}

local signatures = {
    expression = {"record", "record"},
    read = {"self"}, open = {"self"}, close = {"self"},
    each = {"self", "record"}, batch = {"self", "records"},
    on_loading = {"self", "record"}, on_loaded = {"self", "record"}, on_write = {"self", "record"},
}

-- The argument of each method that is the record.
local routes = {emit = 1, eject = 1, inject = 1, recycle = 1, inject_at = 2, inject_after = 2}
local methods = setmetatable({reject = 1, count = 0, collect = 0}, {__index = routes})

local function is_global(node, name)
    return node.kind == "name" and not node.variable and node.name == name
end
analysis.is_global = is_global

local function is_iteration(node)
    return node.kind == "call" and (is_global(node.base, "pairs") or is_global(node.base, "ipairs"))
        and node.parent and node.parent.kind == "for" and node.arguments[1]
end

-- "record", "records", "self" or nil.
local function role(node)
    if node.kind == "index" then
        return not node.assigned and role(node.base) == "records" and "record" or nil
    end
    local variable = node.kind == "name" and node.variable
    if not variable or variable.reassigned then
        return nil
    elseif variable.element_of then
        local list = is_iteration(variable.element_of)
        return list and role(list) == "records" and "record" or nil
    end
    return variable.role or variable.value and role(variable.value)
end
analysis.role = role

-- The name in `r.name`.
function analysis.column(node)
    return node.kind == "index" and role(node.base) == "record" and node.name or nil
end

-- The name in `params.name`.
function analysis.parameter(node)
    return node.kind == "index" and is_global(node.base, "params") and node.name or nil
end

local function read_number(text)
    local hexadecimal = text:match("^0[xX](%x+)[uU]?[lL]*$")
    if hexadecimal then
        return values.parse_in_base(hexadecimal, 16)
    end
    local digits = text:match("^(%d+)[uU]?[lL][lL]$") or text:match("^%d+%.?%d*$")
    local number = tonumber(digits or text)
    local safe_below = text:find(".", 1, true) and 1e13 or values.LIMIT
    if digits and number >= safe_below then
        return values.parse_number(digits)
    end
    return number
end

-- The worth of a number literal, perhaps with a minus sign, to the last digit.
function analysis.number(node)
    if node.kind == "number" then
        return read_number(node.text)
    elseif node.kind == "unary" and node.operator == "-" and node.left.kind == "number" then
        local number = read_number(node.left.text)
        return type(number) == "number" and -number
            or number and values.compute(values.SUBTRACT, 0, number)
    end
    return nil
end

-- Marks the functions that weir calls. Returns false if they may also be called some other way.
local function find_entries(code, kind)
    local only_ours = true
    for _, node in ipairs(code.nodes) do
        local target = node.assigned_to
        local name = target and target.kind == "name" and not target.variable and target.name
        if name then
            code.defined[name] = true
        end
        if name and signatures[name] and (name == "expression") == (kind == "expression") then
            node.entry = node.kind == "function" and not node.variadic
            only_ours = only_ours and node.entry
            for i, variable in ipairs(node.entry and node.parameters or {}) do
                variable.role = signatures[name][i]
                only_ours = only_ours and not (variable.role and variable.reassigned)
            end
        elseif node.kind == "name" and not node.variable then
            if node.assigned then
                code.defined[node.name] = true
            end
            only_ours = only_ours and node.name ~= "_G"
                and not (signatures[node.name] and not node.assigned)
        elseif node.kind == "index" and node.assigned then
            only_ours = only_ours and not (node.name and methods[node.name])
        end
    end
    return only_ours and not code.defined.pairs and not code.defined.ipairs
end

-- Whether this use of a record, or of a batch, lets nothing keep it.
local function is_fleeting(node)
    local parent = node.parent
    if node.variable and node.variable.owner ~= node.owner then
        return false
    elseif node.initializes then
        return not node.initializes.reassigned
    elseif not parent then
        return false
    elseif parent.kind == "call" then
        return is_iteration(parent) == node
    elseif parent.kind == "method" then
        return parent.base ~= node and role(parent.base) == "self" and methods[parent.name]
    end
    return parent.kind == "index" and parent.base == node
        or parent.kind == "unary"
        or parent.kind == "return" and node.owner.entry
end

local function may_hold(code)
    for _, node in ipairs(code.nodes) do
        local variable = node.variable
        if variable and variable.reassigned and variable.element_of then
            return true
        elseif (role(node) == "record" or role(node) == "records") and not is_fleeting(node) then
            return true
        end
    end
    return false
end

-- Whether this use of `self` could lead to a route without naming it.
local function is_loan(node)
    local parent = node.parent
    if not parent or parent.base ~= node then
        return true
    elseif parent.kind == "method" then
        return not methods[parent.name]
    end
    return parent.kind ~= "index" or not (parent.name or parent.assigned)
end

local function is_own_table(node)
    local variable = node.kind == "name" and node.variable
    return variable and not variable.reassigned and variable.value
        and variable.value.kind == "table" or role(node) == "self"
end

local function note_write(code, node)
    if role(node.base) ~= "record" and (not code.holds or is_own_table(node.base)) then
        return
    elseif node.name then
        table.insert(code.written, node.name)
        code.writes_elsewhere = code.writes_elsewhere or role(node.base) ~= "record"
    else
        code.writes_any = true
    end
end

local function note_send(code, node, is_certain)
    if not node or node.kind == "nil" or role(node) == "record" then
        return
    end
    code.sends_tables, node.sent_at_once = true, is_certain
    if node.kind == "table" and #node.computed == 0 then
        table.move(node.names, 1, #node.names, #code.written + 1, code.written)
    else
        code.sends_any = true
    end
end

-- Adds to parsed code:
--   defined       the set of globals that it assigns
--   holds         whether a record may be used after its call
--   written       the columns that it may set; writes_any, if there may be others;
--                 writes_elsewhere, if some may be mere keys of its tables
--   sends_tables  whether it may send new records; sends_any, if their columns are unknown
--   reroutes      whether it may send a record anywhere but onwards
--   lends_self    whether `self` goes where its use cannot be followed
function analysis.gather(code, kind)
    code.defined, code.written = {}, {}
    local only_ours = find_entries(code, kind)
    code.holds = not only_ours or may_hold(code)
    if not only_ours then
        code.sends_tables, code.sends_any, code.reroutes = true, true, true
    end
    for _, node in ipairs(code.nodes) do
        if node.kind == "index" and node.assigned then
            note_write(code, node)
        elseif node.kind == "method" and routes[node.name] then
            code.reroutes = code.reroutes or node.name ~= "emit"
            note_send(code, node.arguments[routes[node.name]],
                only_ours and role(node.base) == "self")
        elseif node.kind == "index" and role(node.base) ~= "record"
            and (node.name and routes[node.name] or node.parent and node.parent.base == node
                and node.parent.kind == "call" and not node.name) then
            code.sends_tables, code.sends_any, code.reroutes = true, true, true
        elseif role(node) == "self" and is_loan(node) then
            code.lends_self = true
        end
        if node.parent and node.parent.kind == "return" and node.owner and node.owner.entry then
            note_send(code, node, only_ours)
        end
    end
end

return analysis
