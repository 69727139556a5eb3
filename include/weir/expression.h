/* Lua in a job: expressions over a record or over counts, and hooks.
 *
 * Each object here belongs to one run, and uses that run's parameters and limits. Make it with any
 * context of the run, and free it before the run ends. A failure leaves its message in the context
 * of the call, with the code's file and line. */
#ifndef WEIR_EXPRESSION_H
#define WEIR_EXPRESSION_H

#include <weir/schema.h>

#ifdef __cplusplus
extern "C" {
#endif

/** An expression, or a body with `return`. It sees `params`, and the record as `r` or `log`. */
typedef struct weir_expression weir_expression;

/** Compiles a text node. Bad Lua gives WEIR_INVALID, and `*expression` is then NULL. */
WEIR_API weir_status weir_expression_compile(weir_context *context, const weir_node *node,
                                             weir_expression **expression);

/** Compiles a piece of a node's text, which is copied. If `text` points into node->text, messages
 *  count lines from there. `node` may be NULL. */
WEIR_API weir_status weir_expression_compile_part(weir_context *context, const weir_node *node,
                                                  const char *text, size_t size,
                                                  weir_expression **expression);

/** `expression` may be NULL. */
WEIR_API void weir_expression_free(weir_expression *expression);

/** Checks the columns that the code names against the schema. A NULL schema means that there will
 *  be no record, so code that uses the record is refused. Unless `type` is NULL, `*type` gets the
 *  type of the result, or WEIR_NULL if that is not known. Call it as often as needed, but not while
 *  records flow. */
WEIR_API weir_status weir_expression_bind(weir_context *context, weir_expression *expression,
                                          const weir_schema *schema, weir_value_type *type);

/* Any number of threads may evaluate one expression at once, and need no state of their own. An
 * error gives WEIR_FAILED and names the record's file and line. */

/** Whether the result is neither false nor nil. */
WEIR_API weir_status weir_expression_test(weir_context *context, weir_expression *expression,
                                          const weir_record *record, bool *holds);

/** Gives the result as a value. `record` may be NULL. If the value has bytes, they lie in the
 *  record, in the expression or in `scratch`, which is emptied first. */
WEIR_API weir_status weir_expression_evaluate(weir_context *context, weir_expression *expression,
                                              const weir_record *record, weir_value *value,
                                              weir_buffer *scratch);

/** In a step: drops each record for which the expression does not hold. */
WEIR_API weir_status weir_expression_filter(weir_context *context, weir_expression *expression,
                                            weir_record **records, size_t count);

/** In a step: sets a column of each record to the result. */
WEIR_API weir_status weir_expression_store(weir_context *context, weir_expression *expression,
                                           weir_column *column, weir_record **records,
                                           size_t count);

typedef struct weir_named_count {
    const char *name;
    int64_t value;
    bool counter; /* one of the run's named counters */
} weir_named_count;

/** Binds an expression that will see counts and no record. It refuses any name that is not among
 *  these counts. Their values are not used. */
WEIR_API weir_status weir_expression_bind_counts(weir_context *context, weir_expression *expression,
                                                 const weir_named_count *counts, size_t count);

/** Tests an expression that was bound with no schema. It sees each count by its name, and if two
 *  share a name, it sees the first. A counter is also `counters.NAME`, which is 0 if nothing was
 *  counted. Any other name is an error that suggests the nearest known one. */
WEIR_API weir_status weir_expression_test_counts(weir_context *context, weir_expression *expression,
                                                 const weir_named_count *counts, size_t count,
                                                 bool *holds);

/**
 * A job's hooks, which share one Lua state. Each is a body that sees `self` (for `count` and
 * `collect`) and `params`, or code that defines a function of the hook's name. A hook for records
 * sees each as `r`, read-only; on_error sees `message`; on_end sees `ok`, and `message` if not.
 *
 * Threads: calls on one set of hooks must not overlap.
 */
typedef struct weir_script_hooks weir_script_hooks;

typedef enum weir_script_hook {
    WEIR_HOOK_START,
    WEIR_HOOK_ERROR,
    WEIR_HOOK_END,
    WEIR_HOOK_LOADING,
    WEIR_HOOK_LOADED,
    WEIR_HOOK_WRITE,
} weir_script_hook;

/** Compiles a map from on_start, on_error, on_end, on_loading, on_loaded and on_write to code. An
 *  unknown key or bad Lua gives WEIR_INVALID, and `*hooks` is then NULL. Nothing runs yet. */
WEIR_API weir_status weir_script_hooks_compile(weir_context *context, const weir_node *map,
                                               weir_script_hooks **hooks);

/** In this call and the rest, `hooks` may be NULL, and a hook that is not set does nothing. */
WEIR_API void weir_script_hooks_free(weir_script_hooks *hooks);
WEIR_API bool weir_script_hooks_has(const weir_script_hooks *hooks, weir_script_hook hook);

/** Checks the columns that the hooks for records name, as weir_expression_bind() does. */
WEIR_API weir_status weir_script_hooks_bind(weir_context *context, weir_script_hooks *hooks,
                                            const weir_schema *schema);

/** Runs on_start, on_error or on_end. `failure` is the run's message, or NULL if all is well. The
 *  hook sees the counts, if there are any, as weir_expression_test_counts() describes. */
WEIR_API weir_status weir_script_hooks_call(weir_context *context, weir_script_hooks *hooks,
                                            weir_script_hook hook, const char *failure,
                                            const weir_named_count *counts, size_t count);

/** Runs on_loading, on_loaded or on_write for each record. */
WEIR_API weir_status weir_script_hooks_call_each(weir_context *context, weir_script_hooks *hooks,
                                                 weir_script_hook hook, weir_record *const *records,
                                                 size_t count);

#ifdef __cplusplus
}
#endif

#endif
