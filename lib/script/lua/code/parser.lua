-- Parses Lua that LuaJIT has accepted already, so it meets no errors.
--
-- The result has the `tokens`, and the `nodes` of all expressions, inner ones first. A node has a
-- `kind`, a `line`, its `first` and `last` token and its `parent`; a statement is only a parent.
-- A "name" has its local `variable`, if it is not global. `bodies` lists the tokens after which a
-- loop, a function or a jump begins.
local lex = require("code/lexer")

local binding = { -- how tightly each operator holds on to its left and its right
    ["or"] = {1, 1}, ["and"] = {2, 2}, ["<"] = {3, 3}, [">"] = {3, 3}, ["<="] = {3, 3},
    [">="] = {3, 3}, ["~="] = {3, 3}, ["=="] = {3, 3}, [".."] = {5, 4}, ["+"] = {6, 6},
    ["-"] = {6, 6}, ["*"] = {7, 7}, ["/"] = {7, 7}, ["%"] = {7, 7}, ["^"] = {10, 9},
}
local UNARY = 8
local ends_block = {["end"] = true, ["else"] = true, ["elseif"] = true, ["until"] = true,
    eof = true}

local tokens, at, nodes, bodies, scope, owner -- `owner` is the function being read
local expression, block

local function peek(ahead)
    return tokens[at + (ahead or 0)].kind
end

local function take()
    at = at + 1
    return tokens[at - 1]
end

local function accept(kind)
    return peek() == kind and take()
end

local function adopt(parent, children)
    for _, child in ipairs(children) do
        child.parent = parent
    end
    return parent
end

local function finish(node, first, ...)
    node.first, node.last, node.owner = first, at - 1, owner
    node.line = node.line or tokens[first].line
    nodes[#nodes + 1] = node
    return adopt(node, {...})
end

local function open_scope()
    scope = setmetatable({}, {__index = scope})
end

local function close_scope()
    scope = getmetatable(scope).__index
end

local function declare(name)
    scope[name] = {owner = owner}
    return scope[name]
end

local function mark_body()
    bodies[#bodies + 1] = at - 1
end

local function list_of(read)
    local items = {}
    repeat
        items[#items + 1] = read()
    until not accept(",")
    return items
end

local function take_name()
    return take().text
end

local function name()
    local text = take_name()
    return finish({kind = "name", name = text, variable = scope[text]}, at - 1)
end

local function function_body(first, is_method)
    local node = {kind = "function", outer = owner}
    owner = node
    open_scope()
    take()
    node.parameters = {is_method and declare("self") or nil}
    for _, parameter in ipairs(peek() == ")" and {} or list_of(take_name)) do
        node.parameters[#node.parameters + 1] = declare(parameter)
        node.variadic = parameter == "..."
    end
    take()
    mark_body()
    block()
    take()
    close_scope()
    owner = node.outer
    return finish(node, first)
end

-- `names` are the keys that are known; `computed` are the other expressions in brackets.
local function constructor()
    local first, node = at, {kind = "table", names = {}, computed = {}}
    take()
    while peek() ~= "}" do
        if accept("[") then
            local key = expression()
            table.insert(key.kind == "string" and node.names or node.computed, key.value or key)
            at = at + 2
        elseif peek() == "name" and peek(1) == "=" then
            table.insert(node.names, take_name())
            take()
        else
            node.has_items = true
        end
        expression().parent = node
        local _ = accept(",") or accept(";")
    end
    take()
    return finish(node, first)
end

local function string_literal()
    return finish({kind = "string", value = loadstring("return " .. take().text)()}, at - 1)
end

local function arguments()
    if peek() == "string" then
        return {string_literal()}
    elseif peek() == "{" then
        local only = constructor()
        only.bare = true
        return {only}
    end
    take()
    local items = peek() == ")" and {} or list_of(expression)
    take()
    return items
end

local function field(base)
    local token = take()
    return finish({kind = "index", base = base, name = token.text, line = token.line}, base.first,
        base)
end

local function suffixed()
    local first, node = at, nil
    if accept("(") then
        local inner = expression()
        take()
        node = finish({kind = "group", inner = inner}, first, inner)
    else
        node = name()
    end
    while true do
        if accept(".") then
            node = field(node)
        elseif accept("[") then
            local key = expression()
            take()
            node = finish({kind = "index", base = node, key = key,
                name = key.kind == "string" and key.value or nil}, first, node, key)
        elseif peek() == ":" or peek() == "(" or peek() == "{" or peek() == "string" then
            local method = accept(":") and take_name() or nil
            node = {kind = method and "method" or "call", base = node, name = method,
                arguments = arguments()}
            finish(adopt(node, node.arguments), first, node.base)
        else
            return node
        end
    end
end

local function simple()
    local first, kind = at, peek()
    if kind == "string" then
        return string_literal()
    elseif kind == "{" then
        return constructor()
    elseif accept("function") then
        return function_body(first)
    elseif kind == "name" or kind == "(" then
        return suffixed()
    end
    return finish({kind = kind, text = take().text}, first)
end

function expression(limit)
    local first, node = at, nil
    if peek() == "not" or peek() == "-" or peek() == "#" then
        node = {kind = "unary", operator = take().kind}
        node.left = expression(UNARY)
        finish(node, first, node.left)
    else
        node = simple()
    end
    while binding[peek()] and binding[peek()][1] > (limit or 0) do
        node = {kind = "binary", left = node, sign = at, operator = take().kind}
        node.right = expression(binding[node.operator][2])
        finish(node, first, node.left, node.right)
    end
    return node
end

local function assign(target, value)
    target.assigned = true
    if target.variable then
        target.variable.reassigned = true
    end
    if value then
        value.assigned_to = target
    end
end

local function loop_body()
    take()
    mark_body()
    block()
    take()
end

local statements = {}

statements["local"] = function()
    if accept("function") then
        local variable = declare(take_name())
        variable.value = function_body(at - 2)
        return
    end
    local names = list_of(take_name)
    local initial = accept("=") and list_of(expression) or {}
    for i, declared in ipairs(names) do
        local variable = declare(declared)
        variable.value = initial[i]
        if initial[i] then
            initial[i].initializes = variable
        end
    end
end

statements["function"] = function()
    local first, target, is_method = at - 1, name(), false
    while peek() == "." or peek() == ":" do
        is_method = take().kind == ":"
        target = field(target)
    end
    assign(target, function_body(first, is_method))
end

statements["for"] = function()
    local names = list_of(take_name)
    local counts = take().kind == "="
    local sources = list_of(expression)
    for _, source in ipairs(sources) do
        source.is_loop_bound = counts
    end
    adopt({kind = "for"}, sources)
    open_scope()
    for i, declared in ipairs(names) do
        declare(declared).element_of = i == 2 and sources[1] or nil
    end
    loop_body()
    close_scope()
end

statements["while"] = function()
    expression()
    loop_body()
end

statements["repeat"] = function()
    mark_body()
    block(true)
    take()
    expression()
    close_scope()
end

statements["if"] = function()
    local word = "if"
    while word ~= "end" do
        if word ~= "else" then
            expression()
            take()
        end
        block()
        word = take().kind
    end
end

statements["do"] = function()
    block()
    take()
end

statements["return"] = function()
    if not ends_block[peek()] and peek() ~= ";" then
        adopt({kind = "return"}, list_of(expression))
    end
end

statements["::"] = function()
    at = at + 2
end

statements["break"] = function() end
statements[";"] = function() end

local function statement()
    if statements[peek()] then
        statements[take().kind]()
    elseif tokens[at].text == "goto" and peek(1) == "name" then
        mark_body()
        at = at + 2
    else
        local targets = list_of(suffixed)
        if accept("=") then
            local assigned = list_of(expression)
            for i, target in ipairs(targets) do
                assign(target, assigned[i])
            end
        end
    end
end

function block(leave_open)
    open_scope()
    while not ends_block[peek()] do
        statement()
    end
    if not leave_open then
        close_scope()
    end
end

return function(source)
    tokens, at, nodes, bodies, scope, owner = lex(source), 1, {}, {}, {}, nil
    block()
    return {tokens = tokens, nodes = nodes, bodies = bodies}
end
