#include "state.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <time.h>

struct weir__lua_state {
    lua_State *lua; /* its stack holds the table that lua/main.lua returns, and `explain` from it */
    lua_Alloc allocate;
    void *heap;
    size_t used, limit;
    bool over_limit;
    weir__call call;
    weir_buffer scratch;
};

enum { FUNCTIONS = 1, EXPLAIN = 2 };

#define MODULE(name, bytecode)                   \
    {                                            \
        (name), (bytecode), sizeof(bytecode) - 1 \
    }
static const struct {
    const char *name, *bytecode;
    size_t size;
} modules[] = {
#include "bytecode.inc"
};

static void *allocate_within_limit(void *arg, void *memory, size_t old_size, size_t size)
{
    weir__lua_state *state = arg;

    if (size > old_size && state->used + (size - old_size) > state->limit) {
        state->over_limit = true;
        return NULL;
    }
    memory = state->allocate(state->heap, memory, old_size, size);
    if (memory != NULL || size == 0)
        state->used += size - old_size;
    return memory;
}

/* Differs between states, and between runs. */
static lua_Number random_seed(const weir__lua_state *state)
{
    struct timespec now = {0};

    (void)timespec_get(&now, TIME_UTC);
    return (lua_Number)((uintptr_t)state ^ (uintptr_t)now.tv_sec ^ (uintptr_t)now.tv_nsec << 20);
}

/* Runs protected, and leaves the main module in the registry. */
static int load_modules(lua_State *lua)
{
    weir__lua_state *state = lua_touserdata(lua, 1);

    luaL_openlibs(lua);
    lua_getglobal(lua, "package");
    lua_getfield(lua, -1, "preload");
    for (size_t i = 0; i < sizeof modules / sizeof *modules; i++) {
        if (luaL_loadbuffer(lua, modules[i].bytecode, modules[i].size, "=weir") != 0)
            return lua_error(lua);
        lua_setfield(lua, -2, modules[i].name);
    }

    lua_newtable(lua);
    lua_pushstring(lua, weir__bound_declarations);
    lua_setfield(lua, -2, "declarations");
    lua_pushlightuserdata(lua, (void *)&weir__bound_functions);
    lua_setfield(lua, -2, "functions");
    lua_pushlightuserdata(lua, &state->call);
    lua_setfield(lua, -2, "call");
    lua_pushlightuserdata(lua, &state->scratch);
    lua_setfield(lua, -2, "scratch");
    lua_pushnumber(lua, random_seed(state));
    lua_setfield(lua, -2, "seed");
    lua_setglobal(lua, "host");

    lua_getglobal(lua, "require");
    lua_pushliteral(lua, "main");
    lua_call(lua, 1, 1);
    lua_setfield(lua, LUA_REGISTRYINDEX, "weir");
    return 0;
}

static weir_status open_state(weir_context *context, weir__lua_state **opened)
{
    weir__lua_state *state = calloc(1, sizeof *state);

    if (state == NULL || (state->lua = luaL_newstate()) == NULL) {
        free(state);
        return weir_error_set(weir_context_error(context), WEIR_NO_MEMORY, "out of memory for Lua");
    }
    lua_State *lua = state->lua;
    state->allocate = lua_getallocf(lua, &state->heap);
    if (lua_cpcall(lua, load_modules, state) != 0) {
        weir_status status =
            weir_context_fail(context, "cannot start Lua: %s", lua_tostring(lua, -1));
        weir__lua_state_close(state);
        return status;
    }
    lua_getfield(lua, LUA_REGISTRYINDEX, "weir");
    lua_getfield(lua, FUNCTIONS, "explain");
    state->used = (size_t)lua_gc(lua, LUA_GCCOUNT, 0) * 1024 + (size_t)lua_gc(lua, LUA_GCCOUNTB, 0);
    lua_setallocf(lua, allocate_within_limit, state);
    *opened = state;
    return WEIR_OK;
}

void weir__lua_state_close(weir__lua_state *state)
{
    if (state == NULL)
        return;
    /* LuaJIT gives its heap back only if it finds its own allocator in place. */
    lua_setallocf(state->lua, state->allocate, state->heap);
    lua_close(state->lua);
    weir_buffer_free(&state->scratch);
    free(state);
}

static weir_status report(weir__lua_state *state, const weir__call *call, int outcome)
{
    weir_node location = {.file = call->code->file, .line = call->code->line};
    const char *label = weir_context_label(call->context);
    weir_error cause;

    if (outcome == LUA_ERRMEM && !state->over_limit)
        return weir_error_no_memory(weir_context_error(call->context));
    if (state->over_limit) {
        weir_node_refuse(&location, &cause,
                         "Lua needs more than %zu bytes of memory; raise max_script_memory",
                         state->limit);
    } else {
        bool is_text = lua_type(state->lua, -1) == LUA_TSTRING;
        weir_node_refuse(call->placed ? NULL : &location, &cause, "%s",
                         is_text ? lua_tostring(state->lua, -1) : "Lua failed");
    }
    if (call->blamed != NULL)
        return weir_record_fail(call->context, call->blamed, "%s", cause.message);
    if (label == NULL || *label == '\0')
        return weir_context_fail(call->context, "%s", cause.message);
    return weir_context_fail(call->context, "%s: %s", label, cause.message);
}

weir_status weir__lua_state_call(weir__lua_state **kept, const char *function, weir__call *call)
{
    weir_status status = *kept == NULL ? open_state(call->context, kept) : WEIR_OK;
    weir__lua_state *state = *kept;

    if (state == NULL)
        return status;
    state->limit = weir_context_settings(call->context)->max_script_memory;
    state->over_limit = false;
    state->call = *call;
    /* The table holds the name already, so looking it up allocates nothing and cannot throw. */
    lua_getfield(state->lua, FUNCTIONS, function);
    int outcome = lua_pcall(state->lua, 0, 0, EXPLAIN);
    *call = state->call;
    status = outcome != 0 && call->status == WEIR_OK ? report(state, call, outcome) : call->status;
    lua_settop(state->lua, EXPLAIN);
    return status;
}
