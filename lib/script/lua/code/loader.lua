-- A user's code, from its text to a function in the sandbox, and the wording of its errors.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")
local analysis = require("code/analysis")
local checks = require("code/checks")
local parse = require("code/parser")
local rewrite = require("code/rewrite")
local params = require("data/params")
local sandbox = require("sandbox/globals")

local call, refuse = bindings.call, errors.refuse

local loader = {
    counts = {}, -- what globals that were never set stand for
}

local hook_parameters = {
    on_start = "self", on_error = "self, message", on_end = "self, ok, message",
    on_loading = "self, r", on_loaded = "self, r", on_write = "self, r",
}

local function syntax_error(source)
    return select(2, load(source, "=code", "t", {}))
end

local function refuse_syntax(text, problem, hint)
    local line, message = problem:match("^code:(%d+): (.*)")
    local line_count = select(2, text:gsub("\n*$", "", 1):gsub("\n", "")) + 1
    refuse(math.min(tonumber(line) or 1, line_count), "bad Lua: %s%s",
        message or problem, hint or "")
end

local hints = {
    ["near '='$"] = "; to compare, write ==",
    ["near '!'$"] = "; Lua writes ~= and not",
    ["near '[&|]'$"] = "; Lua writes and, or",
}

local function hint_for(problem)
    for pattern, hint in pairs(hints) do
        if problem:find(pattern) then
            return hint
        end
    end
end

-- Gives the source of a chunk that defines the function `expression`, and whether that has just one
-- expression in it.
local function frame_expression(text)
    local problem = syntax_error("return " .. text) or syntax_error("return (" .. text .. "\n)")
    if not problem then
        return "function expression(r, log) return " .. text .. "\nend", true
    elseif not text:find("%S") then
        refuse(1, "the expression is empty")
    elseif text:find("%f[%w_]return%f[^%w_]") then
        problem = syntax_error(text)
    end
    if problem then
        refuse_syntax(text, problem, hint_for(problem))
    end
    return "function expression(r, log) " .. text .. "\nend", false
end

local function analyse(source, kind)
    local problem = syntax_error(source)
    if problem then
        refuse_syntax(source, problem, hint_for(problem))
    end
    local code = parse(source)
    analysis.gather(code, kind)
    return code
end

local function uses_global(code, name)
    for _, node in ipairs(code.nodes) do
        if analysis.is_global(node, name) then
            return true
        end
    end
    return false
end

-- Parses the code of this call. A lone expression is also given as `root`.
function loader.parse()
    local text, kind = ffi.string(call.code.text, call.code.size), ffi.string(call.code.kind)
    if kind == "expression" then
        local source, is_lone = frame_expression(text)
        local code = analyse(source, kind)
        code.root = is_lone and code.nodes[#code.nodes - 1]
        return code, kind
    end
    if hook_parameters[kind] and text:find("^%s*function%s*%(") then
        text = kind .. " = " .. text
    end
    local code = analyse(text, kind)
    if hook_parameters[kind] and not code.defined[kind] then
        code = analyse(("function %s(%s) %s\nend"):format(kind, hook_parameters[kind], text), kind)
    elseif kind == "source" and not (code.defined.read or code.defined.each)
        and uses_global(code, "self") then
        code = analyse(("function read(self) %s\nend"):format(text), kind)
    end
    return code, kind
end

local function find_global(_, name)
    return loader.counts[name] or sandbox[name]
end

local function find_global_strictly(globals, name)
    local found = find_global(globals, name)
    if not found and not checks.withheld[name] then
        errors.fail("unknown name %s%s", tostring(name), errors.suggest(tostring(name),
            next(loader.counts) and loader.counts or sandbox))
    end
    return found
end

function loader.new_globals(strict)
    local globals = {params = params.read()}
    for name, value in pairs(sandbox) do
        globals[name] = value
    end
    globals._G = globals
    return setmetatable(globals, {__index = strict and find_global_strictly or find_global})
end

local places = {} -- by the name of a chunk

-- Rewrites parsed code, and gives the function that runs its top level.
function loader.load(code, kind, globals)
    local source, arguments = rewrite(code)
    local name = "lua#" .. call.code.id
    local chunk, problem = load(source, "=" .. name, "t", globals)
    if not chunk then
        refuse_syntax(source, (problem:gsub("^" .. name, "code")))
    end
    places[name] = {
        file = call.code.file ~= nil and ffi.string(call.code.file), line = call.code.line,
        what = hook_parameters[kind] and kind or kind ~= "expression" and "the script",
    }
    return function()
        chunk(unpack(arguments))
    end
end

local function innermost_line(thread)
    for level = 0, math.huge do
        local frame = thread and debug.getinfo(thread, level, "Sl")
            or not thread and debug.getinfo(level, "Sl")
        if not frame then
            return "lua#" .. call.code.id
        elseif places[frame.short_src] then
            return frame.short_src, frame.currentline
        end
    end
end

-- The message for an error that is being raised, or that has ended `thread`.
function loader.explain(problem, thread)
    local message = select(2, pcall(sandbox.tostring, problem))
    message = tostring(message):gsub("^weir:%d+: ", ""):gsub(" to 'expression'", "")
    local name, line, rest = message:match("^(lua#%d+):(%d+): (.*)")
    if places[name] then
        message = rest
    else
        name, line = innermost_line(thread)
    end
    local place = places[name] or {}
    local where = place.file and ("%s:%d: "):format(place.file, place.line + (line or 1) - 1) or ""
    if place.what and line then
        where = ("%sline %d of %s: "):format(where, line, place.what)
    end
    call.placed = true
    return where .. message
end

return loader
