#include "folders.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Undoes %XX in place, unless it stands for a NUL. */
static char *unescape(char *text)
{
    char *to = text;

    for (const char *at = text; *at != '\0'; at++) {
        bool is_escape = *at == '%' && isxdigit((unsigned char)at[1]) &&
                         isxdigit((unsigned char)at[2]) && strncmp(at, "%00", 3) != 0;
        *to++ = is_escape ? (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at;
        at += is_escape ? 2 : 0;
    }
    *to = '\0';
    return text;
}

/* Null has a spelling of its own, so an empty value is empty text. */
static weir_value value_of(char *text)
{
    if (strcmp(text, "__HIVE_DEFAULT_PARTITION__") == 0)
        return (weir_value){0};

    weir_value value = weir_value_text(text, strlen(unescape(text)));
    value.flags = value.size == 0 ? WEIR_QUOTED : 0;
    return value;
}

bool pq_folders_of(const char *path, weir_pool *pool, pq_folder **folders, size_t *count)
{
    char *name = weir_pool_text(pool, path, strlen(path));
    size_t most = 0;

    for (const char *at = path; *at != '\0'; at++)
        most += *at == '=';
    *count = 0;
    if (name == NULL || (*folders = weir_pool_alloc(pool, most, sizeof **folders)) == NULL)
        return false;

    for (char *slash; (slash = strchr(name, '/')) != NULL; name = slash + 1) {
        *slash = '\0';
        char *equals = strchr(name, '=');
        if (equals == NULL || equals == name)
            continue;
        *equals = '\0';

        pq_folder folder = {unescape(name), value_of(equals + 1)};
        size_t at = 0;
        while (at < *count && strcmp((*folders)[at].key, folder.key) != 0)
            at++;
        *count += at == *count;
        (*folders)[at] = folder;
    }
    return true;
}
