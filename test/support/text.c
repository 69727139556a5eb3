#include "support.h"

#include <criterion/criterion.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct kept {
    struct kept *next;
    void *memory;
} kept;

/* Being reachable from here is what tells a leak checker that the memory is not lost. */
static kept *volatile all_kept;

void *test_keep(void *memory)
{
    kept *entry = malloc(sizeof *entry);

    if (entry == NULL || memory == NULL)
        abort();
    *entry = (kept){all_kept, memory};
    all_kept = entry;
    return memory;
}

char *test_format(const char *format, ...)
{
    va_list arguments;
    char *text = NULL;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return test_keep(length < 0 ? NULL : text);
}

void test_assert_contains_at(const char *text, const char *part, const char *file, int line)
{
    cr_assert(text != NULL && strstr(text, part) != NULL, "%s:%d: expected \"%s\" in:\n%s", file,
              line, part, text != NULL ? text : "(null)");
}
