#include "path.h"

#include <stdlib.h>
#include <string.h>

/* Leaves out an ending that stands for each of the array's items. */
static const char *end_of_steps(const char *text, char mark)
{
    size_t size = strlen(text);
    const char *end = text + size;

    if (size >= 2 && strcmp(end - 2, mark == '.' ? "[]" : "/*") == 0)
        return end - 2;
    return mark == '.' && size >= 3 && strcmp(end - 3, "[*]") == 0 ? end - 3 : end;
}

bool weir__json_path_parse(weir__json_path *path, const char *text)
{
    char mark = text[0] == '/' ? '/' : '.';
    size_t most = strlen(text) + 1;

    /* The steps' bytes follow the steps. */
    *path = (weir__json_path){.steps = calloc(most, sizeof *path->steps + 1)};
    if (path->steps == NULL)
        return false;
    char *to = (char *)(path->steps + most);

    text += text[0] == '$' && (text[1] == '.' || text[1] == '\0');
    text += text[0] == mark;
    for (const char *at = text, *end = end_of_steps(text, mark); at < end; at++) {
        const char *start = to;
        for (; at < end && *at != mark; at++) {
            if (mark == '/' && at[0] == '~' && (at[1] == '0' || at[1] == '1'))
                *to++ = *++at == '0' ? '~' : '/';
            else
                *to++ = *at;
        }
        path->steps[path->count++] = (weir_name){start, (size_t)(to - start)};
    }
    return true;
}

void weir__json_path_free(weir__json_path *path)
{
    free(path->steps);
    *path = (weir__json_path){0};
}
