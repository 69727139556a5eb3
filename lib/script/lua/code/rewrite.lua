-- Turns parsed code into the Lua that runs: operators become calls of operators.lua, constructors
-- remember the order of their keys, and loops can be stopped. Every token stays on its line.
local analysis = require("code/analysis")
local shapes = require("data/shapes")
local operators = require("sandbox/operators")

local calls = {
    ["+"] = "add", ["-"] = "subtract", ["*"] = "multiply", ["/"] = "divide", ["%"] = "remainder",
    ["^"] = "power", ["<"] = "less", ["<="] = "at_most", [">"] = "greater", [">="] = "at_least",
}

local helpers = {"negate", "length", "text", "numeric", "same", "key", "at", "tick"}
for _, name in pairs(calls) do
    helpers[#helpers + 1] = name
end

local MAX_QUOTED_TOKENS = 12

-- Calls within calls soon reach Lua's limit on nesting, so a longer run of operators is a chain.
local MAX_NESTED_OPERATORS = 24

local tokens, constants, shape_list

-- `a + b - c` is chain(a, add)(b, "a", "b", subtract)(c, "a + b", "c").
local function chain(value, operator)
    local function link(operand, left_spelling, right_spelling, following)
        value, operator = operator(value, operand, left_spelling, right_spelling), following
        if following then
            return link
        end
        return value
    end
    return link
end

local function is_operation(node)
    return node.kind == "binary" and calls[node.operator]
end

local function mark_chains(nodes)
    for _, node in ipairs(nodes) do
        node.run = is_operation(node) and (node.left.run or 0) + 1 or nil
    end
    for i = #nodes, 1, -1 do
        local node = nodes[i]
        node.chained = node.run and (node.continued or node.run > MAX_NESTED_OPERATORS)
        if node.chained then
            node.left.continued = true
        end
    end
end

-- An operand as it was written, as a Lua string.
local function spelling(node)
    if node.last - node.first >= MAX_QUOTED_TOKENS then
        return '"the value"'
    end
    local text = tokens[node.first].text
    for i = node.first + 1, node.last do
        text = text .. (tokens[i].space == "" and "" or " ") .. tokens[i].text
    end
    return string.format("%q", (text:gsub("%c", " ")))
end

local function wrap(node, before, after)
    local first, last = tokens[node.first], tokens[node.last]
    first.before = before .. (first.before or "")
    last.after = (last.after or "") .. after
end

-- The outer parentheses prevent a tail call, which would lose the line for an error.
local function call(node, helper, ...)
    wrap(node, "(__" .. helper .. "(", table.concat({"", ...}, ",") .. "))")
end

local function rewrite_equality(node)
    local left, right = node.left, node.right
    if analysis.parameter(left) or analysis.parameter(right) then
        tokens[node.sign].replacement = ","
        call(node, "same", "nil")
        wrap(node, node.operator == "~=" and "(not" or "(", ")")
    elseif analysis.column(left) and analysis.number(right) then
        call(left, "numeric", spelling(left))
    elseif analysis.column(right) and analysis.number(left) then
        call(right, "numeric", spelling(right))
    end
end

local function rewrite_key(key)
    if key.kind ~= "string" then
        call(key, "key")
    end
end

local rewriters = {}

function rewriters.binary(node)
    if node.chained then
        tokens[node.sign].replacement = ",__" .. calls[node.operator] .. ")("
        wrap(node, "", "," .. spelling(node.left) .. "," .. spelling(node.right))
        if not node.continued then
            wrap(node, "(__chain(", "))")
        end
    elseif calls[node.operator] then
        tokens[node.sign].replacement = ","
        call(node, calls[node.operator], spelling(node.left), spelling(node.right))
    elseif node.operator == ".." then
        for _, operand in ipairs({node.left, node.right}) do
            if operand.kind ~= "string" and operand.operator ~= ".." then
                call(operand, "text", spelling(operand))
            end
        end
    elseif node.operator == "==" or node.operator == "~=" then
        rewrite_equality(node)
    end
end

function rewriters.unary(node)
    if node.operator == "#" or node.operator == "-" and type(analysis.number(node)) ~= "number" then
        tokens[node.first].replacement = ""
        call(node, node.operator == "#" and "length" or "negate", spelling(node.left))
    end
end

function rewriters.number(node)
    local number = analysis.number(node)
    if number and (type(number) ~= "number" or node.text:find("[lL]$")) then
        constants[#constants + 1] = number
        tokens[node.first].replacement = string.format("(__constants[%d])", #constants)
    end
end

function rewriters.index(node)
    if node.key and node.assigned then
        rewrite_key(node.key)
    elseif node.key and node.key.kind ~= "string" then
        tokens[node.key.first - 1].replacement, tokens[node.last].replacement = ",", ","
        -- It may begin a statement, which must not get a parenthesis in front.
        wrap(node, " __at(", spelling(node.base) .. ")")
        if node.parent and node.parent.kind == "return" then
            wrap(node, "(", ")")
        end
    end
end

function rewriters.table(node)
    for _, key in ipairs(node.computed) do
        rewrite_key(key)
    end
    local keys, seen = {}, {}
    for _, name in ipairs(node.names) do
        keys[#keys + 1] = not seen[name] and name or nil
        seen[name] = true
    end
    if #keys == 0 then
        return
    end
    local shape = shapes.shape(keys)
    shape_list[#shape_list + 1] = shape
    shape.complete = node.sent_at_once and #node.computed == 0 and not node.has_items
    wrap(node, " __shape(", "," .. #shape_list .. ")")
    if node.bare then
        -- A call's parenthesis must be on the line of the function's name.
        local previous = tokens[node.first - 1]
        previous.after = (previous.after or "") .. "("
        wrap(node, "", ")")
    end
end

local function join()
    local parts = {"local __constants, __chain, __shape, __", table.concat(helpers, ", __"),
        " = ...;"}
    for _, token in ipairs(tokens) do
        parts[#parts + 1] = token.space .. (token.before or "") .. (token.replacement or token.text)
            .. (token.after or "")
    end
    return table.concat(parts)
end

-- Returns the new source, and a list of the arguments that its chunk must be called with.
return function(code)
    tokens, constants, shape_list = code.tokens, {}, {}
    mark_chains(code.nodes)
    for _, node in ipairs(code.nodes) do
        if rewriters[node.kind] then
            rewriters[node.kind](node)
        end
        if node.is_loop_bound and node.kind ~= "number" then
            call(node, "key") -- which makes a whole decimal a Lua number
        end
    end
    for _, index in ipairs(code.bodies) do
        local following = tokens[index + 1]
        following.before = " __tick();" .. (following.before or "")
    end

    local own_shape_list = shape_list
    local arguments = {constants, chain,
        function(t, index) return setmetatable(t, own_shape_list[index]) end}
    for _, name in ipairs(helpers) do
        arguments[#arguments + 1] = operators[name]
    end
    return join(), arguments
end
