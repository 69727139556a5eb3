-- Raising errors and refusing jobs, and the parts of their messages.
local ffi = require("ffi")
local bindings = require("bindings")

local C, call, scratch = bindings.C, bindings.call, bindings.scratch

local errors = {NOT_FOUND = 3, CANCELLED = 4}

-- Raises an error in the user's code, whose place is added later.
function errors.fail(format, ...)
    error(string.format(format, ...), 0)
end

-- Likewise, with the message that a C function has left in the context.
function errors.fail_as_context()
    error(ffi.string(C.weir_context_error(call.context).message), 0)
end

-- For a call that fails only when memory runs out.
function errors.need(succeeded)
    if not succeeded then
        error("out of memory", 0)
    end
end

-- What a C function has just written to the scratch buffer, unless memory ran out.
function errors.scratch_text()
    errors.need(not scratch.failed)
    return ffi.string(scratch.data, scratch.size)
end

-- For a call that leaves its message in the context. The status stays, even under a user's pcall.
function errors.pass_on(status)
    if status ~= 0 then
        call.status = status
        error("stopped", 0)
    end
end

-- A node that stands for a line of the code in hand.
function errors.place(line)
    return ffi.new("weir_node", {file = call.code.file, line = call.code.line + line - 1})
end

-- Refuses the job for a mistake on that line of the code.
function errors.refuse(line, format, ...)
    local problem = C.weir_context_error(call.context)
    errors.pass_on(C.weir_node_refuse(errors.place(line), problem, "%s", format:format(...)))
end

function errors.quote(text)
    scratch.size = 0
    C.weir_text_quote(text, #text, scratch)
    return errors.scratch_text()
end

-- The end of a message about an unknown name, given a table whose keys are the known ones.
function errors.suggest(wanted, known)
    local names = {}
    for name in pairs(known) do
        names[#names + 1] = type(name) == "string" and name or nil
    end
    table.sort(names)
    local nearest = ffi.new("weir_nearest", {wanted = wanted})
    for _, name in ipairs(names) do
        C.weir_nearest_offer(nearest, name)
    end
    local best = nearest.best ~= nil and ffi.string(nearest.best)
    return best and names[1] and string.format('; did you mean "%s"?', best) or ""
end

return errors
