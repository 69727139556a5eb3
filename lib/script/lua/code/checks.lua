-- The mistakes that can be found before any record is read.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local analysis = require("code/analysis")
local values = require("data/values")
local sandbox = require("sandbox/globals")

local C, call, refuse, pass_on = bindings.C, bindings.call, errors.refuse, errors.pass_on

local checks = {}

-- Names of Lua's that the sandbox leaves out. They are nil, as a script may test for them.
checks.withheld = {io = true, ffi = true, require = true, debug = true, jit = true, package = true,
    load = true, loadstring = true, loadfile = true, dofile = true, getfenv = true, setfenv = true,
    module = true, newproxy = true}

local entries = {
    step = {"each", "batch"}, target = {"each", "batch"}, source = {"read", "each"},
}

local advice = {
    step = "each(self, r) or batch(self, records)",
    target = "each(self, r) or batch(self, records)",
    source = "read(self)",
}

local record_names = {r = true, record = true, row = true, records = true}

-- Whether a function is written as in `each(r)`.
local function lacks_self(code, node)
    local closing = node.first
    while code.tokens[closing].kind ~= ")" do
        closing = closing + 1
    end
    return #node.parameters == 1 and record_names[code.tokens[closing - 1].text]
end

-- Those that need no schema.
function checks.alone(code, kind, params)
    local wanted = entries[kind]
    if wanted and not (code.defined[wanted[1]] or code.defined[wanted[2]]) then
        refuse(1, "the script must define a global function %s", advice[kind])
    elseif wanted and code.defined[wanted[1]] and code.defined[wanted[2]] then
        refuse(1, "the script defines both %s and %s; keep one", wanted[1], wanted[2])
    end
    for _, node in ipairs(code.nodes) do
        local name = analysis.parameter(node)
        if node.entry and kind ~= "expression" and lacks_self(code, node) then
            refuse(node.line, "the first parameter of %s is self, and the record comes second",
                node.assigned_to.name)
        elseif name and not node.assigned
            and not code.defined.params and type(params[name]) == "nil" then
            refuse(node.line, "unknown parameter %s%s", errors.quote(name),
                errors.suggest(name, params))
        elseif kind == "expression" and node.assigned and node.owner then
            if node.kind == "name" and not node.variable then
                refuse(node.line, "an expression keeps no state, so %s must be local", node.name)
            elseif node.kind == "index" and analysis.role(node.base) == "record" then
                refuse(node.line, "an expression cannot change the record; use set, or a script")
            end
        end
    end
end

local function type_of(schema, name)
    local index = name and C.weir_schema_find(schema, name) or -1
    return index >= 0 and schema.columns[index].type or values.NULL
end

local comparisons = {["=="] = "equality", ["~="] = "equality", ["<"] = "order", ["<="] = "order",
    [">"] = "order", [">="] = "order"}

local function is_number_literal(node)
    return analysis.number(node) or node.kind == "call" and analysis.is_global(node.base, "decimal")
end

local function check_comparison(schema, params, node, column, other)
    local name = analysis.column(column)
    local kind = type_of(schema, name)
    local ordered_by_parameter = comparisons[node.operator] == "order"
        and values.is_number(params[analysis.parameter(other) or false])
    if kind == values.TEXT and (is_number_literal(other) or ordered_by_parameter) then
        refuse(node.line, "column %s is text, but is compared with a number; convert it with "
            .. "`types: {%s: integer}` (or decimal), or put the number in quotes",
            errors.quote(name), name)
    elseif kind == values.TEXT and (other.kind == "true" or other.kind == "false") then
        refuse(node.line, "column %s is text, but is compared with %s; convert it with "
            .. "`types: {%s: boolean}`", errors.quote(name), other.kind, name)
    elseif other.kind == "string" and kind >= values.INTEGER and kind <= values.BOOLEAN then
        refuse(node.line, "column %s is of type %s, but is compared with text; %s",
            errors.quote(name), ffi.string(C.weir_type_name(kind)),
            other.value == "" and "an empty value is nil there" or "leave out the quotes")
    elseif other.kind == "string" and (kind == values.DATE or kind == values.TIMESTAMP) then
        local time, problem = values.convert(other.value, values.TIMESTAMP)
        if not time then
            refuse(node.line, "%s", problem or "an empty date or timestamp is nil, not text")
        end
    end
end

local function is_unknown(node)
    local name = node.name
    return not (node.variable or node.assigned or sandbox[name] or checks.withheld[name]
        or name == "params" or name == "_G")
end

local function check_global(schema, node)
    local name = node.name
    if not is_unknown(node) then
        return
    elseif C.weir_schema_find(schema, name) >= 0 then
        refuse(node.line, "unknown name %s; the column is r.%s", name, name)
    end
    refuse(node.line, "unknown name %s; a column is written r.%s, and text '\"%s\"'%s", name, name,
        name, node.parent and node.parent.base == node and errors.suggest(name, sandbox) or "")
end

local function check_label(node)
    local label = node.arguments[1]
    if label and label.kind == "string" and analysis.role(node.base) ~= "record" then
        pass_on(C.weir_context_check_location(call.context, errors.place(label.line), label.value))
    end
end

-- Those that need the schema of the records that the code will get.
function checks.against(code, kind, params, schema)
    for _, node in ipairs(code.nodes) do
        if analysis.column(node) then
            pass_on(C.weir_schema_require(call.context, schema, errors.place(node.line), node.name,
                nil))
        elseif node.kind == "binary" and comparisons[node.operator] then
            check_comparison(schema, params, node, node.left, node.right)
            check_comparison(schema, params, node, node.right, node.left)
        elseif node.kind == "name" and kind == "expression" then
            check_global(schema, node)
        elseif node.kind == "method" and kind == "step" and node.name:find("^inject_a[tf]") then
            check_label(node)
        end
    end
end

-- `counts` are all that it may name, if they are known.
function checks.without_record(code, counts)
    for _, node in ipairs(code.nodes) do
        if analysis.role(node) == "record" then
            refuse(node.line, "there is no record here, so %s cannot be used", node.name)
        elseif counts and node.kind == "name" and is_unknown(node) and not counts[node.name] then
            refuse(node.line, "unknown count %s (any counter can be written counters.NAME)%s",
                errors.quote(node.name), errors.suggest(node.name, counts))
        end
    end
end

return checks
