-- The entries that come before any record is read. None of the user's code runs.
local bindings = require("bindings")
local errors = require("errors")
local checks = require("code/checks")
local build_tree = require("code/expression_tree")
local loader = require("code/loader")
local params = require("data/params")
local values = require("data/values")

local C, call = bindings.C, bindings.call

local entries = {}

-- Fills `tree`, if there is one, and notes the counters that the code names.
function entries.compile()
    local code, kind = loader.parse()
    local given = params.read()
    checks.alone(code, kind, given)
    loader.load(code, kind, {})
    for _, node in ipairs(code.nodes) do
        local name = node.kind == "method" and node.name == "count" and node.arguments[1]
        if name and name.kind == "string" then
            errors.pass_on(C.weir__name_counter(call.context, name.value))
        end
    end
    if code.root and call.tree ~= nil then
        build_tree(code.root, given)
    elseif kind == "step" and not (code.reroutes or code.lends_self) then
        C.weir_context_forgo_routes(call.context)
    end
end

-- Checks the code against `schema`, if there is one.
function entries.bind()
    local code, kind = loader.parse()
    if call.schema == nil then
        checks.without_record(code, call.counts ~= nil and params.counts())
    else
        checks.against(code, kind, params.read(), call.schema)
    end
end

local function open_up(schema)
    schema.closed, schema.settled, schema.marks_vary = false, false, true
    for i = 0, tonumber(schema.count) - 1 do
        local column = schema.columns[i]
        column.type, column.not_null, column.declared = values.NULL, false, nil
    end
end

-- Before a script is bound: widens `changed_schema` by the columns that it may set, and so read.
function entries.add_written()
    local code, schema = loader.parse(), call.changed_schema
    local count = schema.count
    for _, name in ipairs(code.written) do
        errors.pass_on(C.weir_schema_set(call.context, schema, name, values.NULL))
    end
    if code.writes_any or code.sends_any and code.reroutes then
        open_up(schema)
    elseif schema.count > count and code.writes_elsewhere or code.sends_tables then
        schema.settled = false
    end
    -- A table that it sends may lack any column.
    for i = 0, code.sends_tables and tonumber(schema.count) - 1 or -1 do
        schema.columns[i].not_null = false
    end
end

-- After it is bound: widens `changed_schema` by what it may send.
function entries.add_sent()
    if loader.parse().sends_any then
        open_up(call.changed_schema)
    end
end

return entries
