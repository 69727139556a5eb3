-- The functions that C calls. Their arguments and results are in bindings.call.
--
-- Each folder uses only those above it:
--   data/     values, tables and records, between C and Lua
--   sandbox/  all that a user's code can name, and what its operators do
--   code/     a user's text, parsed, checked, rewritten and loaded
--   run/      the entries
local bindings = require("bindings")
local loader = require("code/loader")

local call = bindings.call

local main = {}

-- A whole call of a script, with all that it inlines, is too long a trace for the default limits.
jit.opt.start("maxrecord=16000", "maxirconst=2000", "maxsnap=2000", "maxmcode=16384",
    "sizemcode=256", "loopunroll=60", "instunroll=16", "callunroll=8")

-- Nothing here minds a pause, so each collection runs to its end. Dead strings then leave the
-- string table sooner, which makes every new one cheaper.
collectgarbage("setstepmul", 100000)

function main.explain(problem)
    return call.placed and problem or loader.explain(problem)
end

for _, part in ipairs({"run/prepare", "run/expression", "run/script"}) do
    for name, entry in pairs(require(part)) do
        main[name] = entry
    end
end

return main
