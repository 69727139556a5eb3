-- Hands an expression to expression_tree.c, if it is made only of what that knows.
local ffi = require("ffi")
local bindings = require("bindings")
local analysis = require("code/analysis")
local values = require("data/values")

local C, call = bindings.C, bindings.call

local staged = ffi.new("weir_value")

local function add(operation, left, right, value)
    local index = C.weir__tree_add(call.tree, operation, left or -1, right or -1,
        values.write(staged, value))
    return index >= 0 and index or nil
end

local function constant(value)
    local is_bad_text = type(value) == "string"
        and C.weir_text_valid_prefix(value, #value) ~= #value
    return type(value) ~= "table" and not is_bad_text and add("constant", nil, nil, value) or nil
end

local makers = {decimal = values.DECIMAL, date = values.DATE, timestamp = values.TIMESTAMP}
local changers = {upper = true, lower = true, trim = true}
local keywords = {["true"] = {true}, ["false"] = {false}, ["nil"] = {}}

local MAX_DEPTH = 100

local function build(node, params, depth)
    local function operand(inner)
        return depth < MAX_DEPTH and build(inner, params, depth + 1) or nil
    end
    local kind = node.kind
    if analysis.number(node) then
        return constant(analysis.number(node))
    elseif kind == "string" then
        return constant(node.value)
    elseif keywords[kind] then
        return constant(keywords[kind][1])
    elseif analysis.parameter(node) then
        return constant(params[node.name])
    elseif analysis.column(node) then
        return add("column", nil, nil, node.name)
    elseif kind == "group" then
        return operand(node.inner)
    elseif kind == "unary" and node.operator == "not" then
        local left = operand(node.left)
        return left and add("not", left)
    elseif kind == "binary" then
        local left = operand(node.left)
        local right = left and operand(node.right)
        return right and add(node.operator, left, right)
    elseif kind == "call" and node.base.kind == "name" and #node.arguments == 1 then
        local name, argument = node.base.name, node.arguments[1]
        if makers[name] and argument.kind == "string" then
            local value = values.convert(argument.value, makers[name])
            return value and constant(value)
        end
        local left = changers[name] and operand(argument)
        return left and add(name, left)
    elseif kind == "call" and node.base.kind == "name" and node.base.name == "match" then
        local pattern = #node.arguments == 2 and node.arguments[2]
        local left = pattern and pattern.kind == "string" and operand(node.arguments[1])
        return left and add("match", left, nil, pattern.value) or nil
    end
end

return function(node, params)
    local root = build(node, params, 0)
    if root then
        add("result", root)
    end
end
