/* A step of the build: writes the bytecode of each of weir's own Lua modules, as the rows of a
 * table for lib/script/state.c. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *text;
} modules[] = {
#include "modules.inc"
};

static int write_bytes(lua_State *lua, const void *bytes, size_t size, void *out)
{
    (void)lua;
    for (size_t i = 0; i < size; i++)
        fprintf(out, "\\x%02x", ((const unsigned char *)bytes)[i]);
    return 0;
}

/* A module with a fault gets no bytecode. The fault is reported when its text is loaded. */
static void write_module(lua_State *lua, const char *text, FILE *out)
{
    fputs("BYTECODE(\"", out);
    if (luaL_loadbuffer(lua, text, strlen(text), "=weir") == 0)
        lua_dump(lua, write_bytes, out);
    fputs("\"),\n", out);
    lua_pop(lua, 1);
}

int main(int count, char **arguments)
{
    FILE *out = count == 2 ? fopen(arguments[1], "w") : NULL;
    lua_State *lua = out != NULL ? luaL_newstate() : NULL;

    if (lua == NULL)
        return 1;
    luaL_openlibs(lua); /* A 64-bit literal loads the FFI, which only these keep alive. */
    for (size_t i = 0; i < sizeof modules / sizeof *modules; i++)
        write_module(lua, modules[i].text, out);
    lua_close(lua);
    return (ferror(out) | fclose(out)) != 0;
}
