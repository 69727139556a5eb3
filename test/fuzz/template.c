/* The input is three lines: a path template and two values. Neither value may change how deep the
 * path goes, and they may not share a file where letter case and normalisation are ignored. */
#include "files/output/template.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

static size_t count_slashes(const char *text)
{
    size_t count = 0;

    for (; (text = strchr(text, '/')) != NULL; text++)
        count++;
    return count;
}

/* Returns the path folded, or NULL if the template is not UTF-8. */
static char *fill(const weir__template *template, const char *value)
{
    weir_buffer key = {0}, path = {0};
    uint32_t size = (uint32_t)strlen(value);
    size_t slashes = 0;
    uint8_t *folded = NULL;

    for (size_t i = 0; i < template->count; i++) {
        weir_buffer_append(&key, &size, sizeof size);
        weir_buffer_append(&key, value, size);
        slashes += count_slashes(template->slots[i].after);
    }
    weir_buffer_printf(&path, "/");
    weir__template_fill(template, key.data, &path);
    if (count_slashes(path.data) != slashes + 1 || strcspn(path.data + 1, "/") > NAME_MAX)
        abort();
    weir_buffer_printf(&path, "/");
    if (strstr(path.data, "/../") || strstr(path.data, "/./") || strstr(path.data, "//"))
        abort();
    utf8proc_map((uint8_t *)path.data, 0, &folded,
                 UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD);
    weir_buffer_free(&key);
    weir_buffer_free(&path);
    return (char *)folded;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *second = text;
    const char *path = strsep(&second, "\n"), *first = strsep(&second, "\n");
    weir__template template = {0};

    if (second != NULL && weir__template_parse(&template, path, NULL) == WEIR_OK &&
        template.count > 0) {
        char *a = fill(&template, first), *b = fill(&template, second);
        if (a != NULL && b != NULL && (strcmp(a, b) == 0) != (strcmp(first, second) == 0))
            abort();
        free(a);
        free(b);
    }
    weir__template_free(&template);
    free(text);
    return 0;
}
