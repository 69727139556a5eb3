-- The way into C. Nothing from this module may ever reach a user's code.
local ffi = require("ffi")

-- The parts of the C headers that Lua reads. bindings.h declares the rest.
ffi.cdef([[
typedef int weir_status, weir_value_type, weir_route, weir_operation;
typedef struct weir_context weir_context;
typedef struct weir__tree weir__tree;
typedef struct weir_pattern weir_pattern;
typedef struct weir_match weir_match;
typedef struct { size_t start, stop; } weir_match_group;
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
typedef struct {
    const char *name;
    weir_value_type type;
    bool stray, computed, not_null;
    const void *declared;
} weir_schema_column;
typedef struct {
    weir_schema_column *columns;
    size_t count;
    bool closed, settled;
    const void *index, *marks[3];
    bool marks_vary;
} weir_schema;
typedef struct { const char *name; int64_t value; bool counter; } weir_named_count;
typedef struct { const weir_schema *list; size_t count; } weir__known_columns;
typedef struct { weir_record record; const char *file; uint64_t line; } weir__held_record;
]])
ffi.cdef(host.declarations)

return {
    C = ffi.cast("const weir__functions *", host.functions),
    call = ffi.cast("weir__call *", host.call),
    scratch = ffi.cast("weir_buffer *", host.scratch),
}
