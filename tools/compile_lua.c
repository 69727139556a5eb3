/* A step of the build, run as `weir-compile-lua OUTPUT FILE.lua...`. It writes each file's name and
 * bytecode as a row of the table in lib/script/state.c. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const char *read_bytes(lua_State *lua, void *in, size_t *size)
{
    static char bytes[BUFSIZ];

    (void)lua;
    *size = fread(bytes, 1, sizeof bytes, in);
    return bytes;
}

static int write_bytes(lua_State *lua, const void *bytes, size_t size, void *out)
{
    (void)lua;
    for (size_t i = 0; i < size; i++)
        fprintf(out, "\\x%02x", ((const unsigned char *)bytes)[i]);
    return 0;
}

static bool write_row(lua_State *lua, const char *path, FILE *out)
{
    FILE *in = fopen(path, "r");

    if (in == NULL) {
        perror(path);
        return false;
    }

    bool is_loaded = lua_load(lua, read_bytes, in, "=weir") == 0;
    fclose(in);
    if (!is_loaded) {
        fprintf(stderr, "%s: %s\n", path, lua_tostring(lua, -1));
        return false;
    }
    fprintf(out, "MODULE(\"%.*s\", \"", (int)(strlen(path) - strlen(".lua")), path);
    lua_dump(lua, write_bytes, out);
    fputs("\"),\n", out);
    lua_pop(lua, 1);
    return true;
}

int main(int count, char **arguments)
{
    lua_State *lua = luaL_newstate();
    FILE *out = lua != NULL && count > 1 ? fopen(arguments[1], "w") : NULL;
    bool is_written = true;

    if (out == NULL) {
        perror("weir-compile-lua");
        return 1;
    }
    luaL_openlibs(lua); /* A 64-bit literal loads the FFI, which only these keep alive. */
    for (int i = 2; i < count && is_written; i++)
        is_written = write_row(lua, arguments[i], out);
    lua_close(lua);
    is_written &= ferror(out) == 0;
    return fclose(out) != 0 || !is_written;
}
