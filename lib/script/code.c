/* Each thread has a seat in the pool, and a seat has a state and a lock. Threads share a seat only
 * when there are more of them than seats, so the lock is nearly always free; it is held for the
 * whole of a call, and Lua never calls back into the pool. */
#include "code.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SEATS = 256, CACHE_LINE = 64 };

typedef struct seat {
    alignas(CACHE_LINE) pthread_mutex_t lock;
    weir__state *state;
} seat;

struct weir__pool {
    seat seats[SEATS];
    unsigned code_count;
};

static void destroy_pool(void *object)
{
    weir__pool *pool = object;

    for (size_t i = 0; i < SEATS; i++) {
        weir__state_close(pool->seats[i].state);
        pthread_mutex_destroy(&pool->seats[i].lock);
    }
    free(pool);
}

weir_status weir__pool_find(weir_context *context, weir__pool **pool)
{
    static const char name[] = "lua states";

    *pool = weir_context_shared(context, name);
    if (*pool != NULL)
        return WEIR_OK;
    weir__pool *made = aligned_alloc(CACHE_LINE, sizeof *made);
    if (made == NULL)
        return weir_error_no_memory(weir_context_error(context));
    made->code_count = 0;
    for (size_t i = 0; i < SEATS; i++)
        made->seats[i] = (seat){.lock = PTHREAD_MUTEX_INITIALIZER};
    if (weir_context_share(context, name, made, destroy_pool) != WEIR_OK)
        return weir_error_no_memory(weir_context_error(context));
    *pool = made;
    return WEIR_OK;
}

weir_status weir__pool_call(weir__pool *pool, const char *function, weir__call *call)
{
    static atomic_uint thread_count;
    static _Thread_local unsigned thread_number;

    if (thread_number == 0)
        thread_number = atomic_fetch_add_explicit(&thread_count, 1, memory_order_relaxed) + 1;
    seat *mine = &pool->seats[thread_number % SEATS];
    pthread_mutex_lock(&mine->lock);
    weir_status status = weir__state_call(&mine->state, function, call);
    pthread_mutex_unlock(&mine->lock);
    return status;
}

static unsigned line_of(const weir_node *node, const char *piece)
{
    unsigned line = node->text_line != 0 ? node->text_line : node->line;
    size_t offset = (uintptr_t)piece - (uintptr_t)node->text;

    if (node->text != NULL && offset <= strlen(node->text))
        for (size_t i = 0; i < offset; i++)
            line += node->text[i] == '\n';
    return line;
}

weir_status weir__code_compile(weir_context *context, weir__code *code, const char *kind,
                               const weir_node *node, const char *text, size_t size,
                               weir__tree *tree)
{
    weir__pool *pool;
    weir_status status = weir__pool_find(context, &pool);

    if (status != WEIR_OK)
        return status;
    *code = (weir__code){.kind = kind, .size = size, .id = ++pool->code_count};
    if (node != NULL) {
        code->file = node->file;
        code->line = line_of(node, text);
    }
    code->text = malloc(size + 1);
    if (code->text == NULL)
        return weir_error_no_memory(weir_context_error(context));
    memcpy(code->text, text, size);
    weir__call call = {.context = context, .code = code, .tree = tree};
    return weir__pool_call(pool, "compile", &call);
}

weir_status weir__code_compile_node(weir_context *context, weir__code *code, const char *kind,
                                    const weir_node *node)
{
    if (node->kind != WEIR_NODE_TEXT)
        return weir_node_refuse(node, weir_context_error(context),
                                "expected Lua, as text; write it as a block, after a |");
    return weir__code_compile(context, code, kind, node, node->text, strlen(node->text), NULL);
}

weir_status weir__code_bind(weir_context *context, weir__code *code, const weir_schema *schema,
                            bool *closed)
{
    weir__call call = {.context = context, .code = code};
    weir__pool *pool;
    weir_status status = weir__pool_find(context, &pool);

    if (status != WEIR_OK)
        return status;
    weir_schema_free(&code->known);
    if (schema != NULL) {
        if (weir_schema_copy(&code->known, schema) != WEIR_OK)
            return weir_error_no_memory(weir_context_error(context));
        call.schema = &code->known;
    }
    status = weir__pool_call(pool, "bind", &call);
    if (closed != NULL)
        *closed = call.answer;
    return status;
}

void weir__code_free(weir__code *code)
{
    weir_schema_free(&code->known);
    free(code->text);
    *code = (weir__code){0};
}
