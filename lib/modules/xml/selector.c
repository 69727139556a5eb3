#include "selector.h"

#include <string.h>

bool xml_selector_check(const char **path)
{
    if (strncmp(*path, "./", 2) == 0)
        *path += (*path)[2] == '/' ? 1 : 2;

    const char *text = *path;
    return text[strspn(text, "/")] != '\0' && strpbrk(text, "[]@()| ") == NULL &&
           strstr(text + 1, "//") == NULL;
}

/* Compares from the end: /a/b must reach back to the root, and a/b or //a/b need not. */
bool xml_selector_matches(const char *path, const char *const *open, size_t depth)
{
    const char *end = path + strlen(path);
    bool from_root = path[0] == '/' && path[1] != '/';

    for (;; depth--) {
        while (end > path && end[-1] == '/')
            end--;
        if (end == path || depth == 0)
            return end == path && (depth == 0 || !from_root);

        const char *step = end, *local = NULL;
        for (; step > path && step[-1] != '/'; step--)
            if (step[-1] == ':')
                local = step;
        local = local != NULL ? local : step;
        size_t size = (size_t)(end - local);
        if (*local != '*' &&
            (strncmp(open[depth - 1], local, size) != 0 || open[depth - 1][size] != '\0'))
            return false;
        end = step;
    }
}
