-- The way into C. Nothing from this module may ever reach a user's code.
local ffi = require("ffi")

-- The parts of the public headers that Lua reads. bridge.h declares the rest.
ffi.cdef([[
typedef int weir_status, weir_type, weir_route, weir_operation;
typedef struct weir_context weir_context;
typedef struct weir__tree weir__tree;
typedef struct { weir_status status; char message[1024]; } weir_error;
typedef struct { char *data; size_t size, capacity; bool failed; } weir_buffer;
typedef struct {
    union { const char *text; int64_t integer; double real; };
    uint32_t size;
    uint8_t type, flags;
    int16_t scale;
} weir_value;
typedef struct { const char *format, *decimal_mark, *thousands_mark; } weir_spelling;
typedef struct { const char *text; size_t size; } weir_name;
typedef struct { const weir_name *names; size_t count; uint32_t id; } weir_columns;
typedef struct { const weir_columns *columns; weir_value *values; } weir_record;
typedef struct { const char *name; uint64_t last_found; } weir_column;
typedef struct { char *data; size_t size, wanted; const char *file; } weir_block;
typedef struct weir_node {
    int kind;
    const char *key, *text;
    const struct weir_node *items;
    size_t count;
    const char *file;
    unsigned line, text_line;
    bool quoted;
} weir_node;
typedef struct { const char *wanted, *best; size_t distance; } weir_nearest;
typedef struct { const char *name; weir_type type; bool stray; } weir_schema_column;
typedef struct {
    weir_schema_column *columns; size_t count; bool closed, settled; uint32_t *index;
} weir_schema;
typedef struct { const char *name; int64_t value; bool counter; } weir_named_count;
]])
ffi.cdef(host.declarations)

local C = ffi.cast("const weir__bridge *", host.functions)
local call = ffi.cast("weir__call *", host.call)
local scratch = ffi.cast("weir_buffer *", host.scratch)

local bridge = {C = C, call = call, scratch = scratch, CANCELLED = 4}

-- Raises an error in the user's code, whose place is added later.
function bridge.fail(format, ...)
    error(string.format(format, ...), 0)
end

-- For a call that fails only when memory runs out.
function bridge.need(succeeded)
    if not succeeded then
        error("out of memory", 0)
    end
end

-- For a call that leaves its message in the context. The status stays, even under a user's pcall.
function bridge.pass_on(status)
    if status ~= 0 then
        call.status = status
        error("stopped", 0)
    end
end

-- A node that stands for a line of the code in hand.
function bridge.place(line)
    return ffi.new("weir_node", {file = call.code.file, line = call.code.line + line - 1})
end

-- Refuses the job for a mistake on that line of the code.
function bridge.refuse(line, format, ...)
    local problem = C.weir_context_error(call.context)
    bridge.pass_on(C.weir_node_refuse(bridge.place(line), problem, "%s", format:format(...)))
end

-- What a C function appends to a buffer for this text.
function bridge.through_buffer(append, text)
    scratch.size = 0
    append(text, #text, scratch)
    bridge.need(not scratch.failed)
    return ffi.string(scratch.data, scratch.size)
end

function bridge.quote(text)
    return bridge.through_buffer(C.weir_text_quote, text)
end

-- The end of a message about an unknown name, given a table whose keys are the known ones.
function bridge.suggest(wanted, known)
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

return bridge
