#include "declare.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <weir/file_use.h>

/* `rest` is what follows "file:" in file://host/path?query#fragment. */
static void append_uri_path(const char *rest, weir_buffer *path)
{
    if (strncmp(rest, "//", 2) == 0)
        rest = strchrnul(rest + 2, '/');
    for (; *rest != '\0' && *rest != '?' && *rest != '#'; rest++) {
        char byte = *rest;
        if (byte == '%' && isxdigit((unsigned char)rest[1]) && isxdigit((unsigned char)rest[2])) {
            byte = (char)strtol((char[]){rest[1], rest[2], '\0'}, NULL, 16);
            rest += 2;
        }
        weir_buffer_append(path, &byte, 1);
    }
    weir_buffer_append(path, "", 1);
}

static weir_status declare_path(weir_context *context, const char *path)
{
    if (path[0] == '\0' || strcmp(path, ":memory:") == 0)
        return WEIR_OK;
    return weir_context_use_file(context, path, WEIR_FILE_DATABASE);
}

weir_status weir__sqlite_declare(weir_context *context, const char *name)
{
    static const char scheme[] = "file:";
    weir_buffer path = {0};

    if (strncmp(name, scheme, strlen(scheme)) != 0)
        return declare_path(context, name);
    append_uri_path(name + strlen(scheme), &path);

    weir_status status = path.failed ? weir_error_no_memory(weir_context_error(context))
                                     : declare_path(context, path.data);
    weir_buffer_free(&path);
    return status;
}
