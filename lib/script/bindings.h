/* What the code in lua/ sees of C. Each declaration is written once, here: the compiler checks it,
 * and LuaJIT's FFI is given the same words as text. */
#ifndef WEIR_SCRIPT_BINDINGS_H
#define WEIR_SCRIPT_BINDINGS_H

#include "counters.h"
#include "expression_tree.h"
#include "held_record.h"
#include "known_columns.h"

#include <weir/expression.h>
#include <weir/nested.h>
#include <weir/pattern.h>

/* A user's Lua. `kind` is "expression", "step", "source", "target" or the name of a hook. */
#define WEIR__CODE                 \
    typedef struct weir__code {    \
        const char *kind;          \
        char *text;                \
        size_t size;               \
        const char *file;          \
        unsigned line;             \
        unsigned id;               \
        weir__known_columns known; \
    } weir__code;

/* The arguments and results of one call into Lua; the function that is called says which it uses.
 * If Lua fails with `status` set, the context has the message. Otherwise `blamed` is the record at
 * fault, and `placed` says that the error names its place in the code. */
#define WEIR__CALL                      \
    typedef struct weir__call {         \
        weir_context *context;          \
        const weir__code *code;         \
        weir_record *const *records;    \
        size_t record_count;            \
        weir_block *block;              \
        const weir_schema *schema;      \
        weir_schema *changed_schema;    \
        weir_column *column;            \
        weir__tree *tree;               \
        const weir_named_count *counts; \
        size_t count_count;             \
        const char *failure;            \
        weir_buffer *scratch;           \
        const weir_record *blamed;      \
        weir_status status;             \
        weir_value value;               \
        bool placed;                    \
        bool answer;                    \
    } weir__call;

WEIR__CODE
WEIR__CALL

/* None takes or returns a struct by value, which LuaJIT cannot compile. */
#define WEIR__FUNCTIONS(X)                                                                         \
    X(char *, weir_buffer_reserve, weir_buffer *, size_t)                                          \
    X(const char *, weir_type_name, weir_value_type)                                               \
    X(const char *, weir_value_print, const weir_value *, char *, size_t *)                        \
    X(void, weir_value_to_json, const weir_value *, weir_buffer *)                                 \
    X(bool, weir_value_compare, const weir_value *, const weir_value *, int *)                     \
    X(bool, weir_value_to_double, const weir_value *, double *)                                    \
    X(weir_status, weir_value_convert, weir_value *, weir_value_type, const weir_spelling *,       \
      weir_buffer *, weir_error *)                                                                 \
    X(weir_status, weir_spelling_check, const weir_spelling *, weir_value_type, weir_error *)      \
    X(weir_status, weir_value_compute, weir_operation, const weir_value *, const weir_value *,     \
      weir_value *, weir_buffer *, weir_error *)                                                   \
    X(bool, weir_nested_next, const weir_value *, size_t *, weir_value *, weir_buffer *)           \
    X(bool, weir_nested_read, const char *, size_t, size_t, weir_value *)                          \
    X(bool, weir_record_find_path, const weir_record *, const char *, weir_value *, weir_buffer *) \
    X(weir_status, weir_pattern_compile, const char *, unsigned, weir_pattern **, weir_error *)    \
    X(void, weir_pattern_free, weir_pattern *)                                                     \
    X(uint32_t, weir_pattern_group_count, const weir_pattern *)                                    \
    X(weir_status, weir_pattern_match, const weir_pattern *, const char *, size_t, weir_match *,   \
      weir_error *)                                                                                \
    X(weir_match *, weir_match_create, uint32_t)                                                   \
    X(void, weir_match_free, weir_match *)                                                         \
    X(const weir_match_group *, weir_match_groups, const weir_match *, uint32_t *)                 \
    X(size_t, weir_text_valid_prefix, const char *, size_t)                                        \
    X(void, weir_text_quote, const char *, size_t, weir_buffer *)                                  \
    X(void, weir_text_upper, const char *, size_t, weir_buffer *)                                  \
    X(void, weir_text_lower, const char *, size_t, weir_buffer *)                                  \
    X(void, weir_text_trim, const char **, size_t *)                                               \
    X(ptrdiff_t, weir_columns_find, const weir_columns *, const char *)                            \
    X(const weir_columns *, weir_record_columns, const weir_record *, const weir_name *, size_t)   \
    X(weir_status, weir_record_reshape, weir_record *, const weir_columns *, const ptrdiff_t *)    \
    X(weir_status, weir_record_adopt, const weir_record *, weir_value *)                           \
    X(weir_record *, weir_record_copy, weir_context *, weir_record *)                              \
    X(void, weir_record_drop, weir_record *)                                                       \
    X(weir_status, weir_record_send, weir_context *, weir_record *, weir_route, const char *)      \
    X(weir_status, weir_record_reject, weir_context *, weir_record *, const char *, ...)           \
    X(weir_record *, weir_block_add, weir_block *, const weir_columns *, uint64_t, const char *,   \
      size_t)                                                                                      \
    X(bool, weir_block_is_full, const weir_block *)                                                \
    X(weir_error *, weir_context_error, weir_context *)                                            \
    X(bool, weir_context_stopped, const weir_context *)                                            \
    X(void, weir_context_count, weir_context *, const char *, int64_t)                             \
    X(void, weir_context_collect, weir_context *, const char *, const char *, size_t)              \
    X(void, weir_context_log, weir_context *, const char *, ...)                                   \
    X(weir_status, weir_context_check_location, weir_context *, const weir_node *, const char *)   \
    X(void, weir_context_forgo_routes, weir_context *)                                             \
    X(weir_status, weir_node_refuse, const weir_node *, weir_error *, const char *, ...)           \
    X(void, weir_nearest_offer, weir_nearest *, const char *)                                      \
    X(ptrdiff_t, weir_schema_find, const weir_schema *, const char *)                              \
    X(weir_status, weir_schema_set, weir_context *, weir_schema *, const char *, weir_value_type)  \
    X(weir_status, weir_schema_require, weir_context *, const weir_schema *, const weir_node *,    \
      const char *, ptrdiff_t *)                                                                   \
    X(weir_status, weir__known_columns_require, weir_context *, const weir__known_columns *,       \
      const char *)                                                                                \
    X(int, weir__tree_add, weir__tree *, const char *, int, int, const weir_value *)               \
    X(weir_status, weir__name_counter, weir_context *, const char *)                               \
    X(const weir_node *, weir__params, const weir_context *)                                       \
    X(void, weir__sha256, const char *, size_t, char *)                                            \
    X(double, weir__coarse_seconds, void)                                                          \
    X(size_t, weir__max_depth, const weir_context *)                                               \
    X(size_t, weir__max_columns, const weir_context *)                                             \
    X(void, weir__read_number, const char *, size_t, weir_value *)                                 \
    X(weir_status, weir__store, weir_record *, weir_column *, const weir_value *)                  \
    X(weir_status, weir__assign, weir_record *, const weir_record *)                               \
    X(bool, weir__take_origin, weir_record *, const weir__held_record *)                           \
    X(size_t, weir__held_record_size, const weir_record *)                                         \
    X(void, weir__hold, const weir_record *, weir__held_record *)

#define WEIR__FIELD(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct weir__functions {
    WEIR__FUNCTIONS(WEIR__FIELD)
} weir__functions;

extern const weir__functions weir__bound_functions;
extern const char weir__bound_declarations[];

#endif
