#include "dictionary.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct named {
    const char *name;
    const void *value;
} named;

static int compare(const void *a, const void *b)
{
    return strcmp(((const named *)a)->name, ((const named *)b)->name);
}

void *weir__dictionary_get(const weir__dictionary *names, const char *name)
{
    named **found = tfind(&(named){name, NULL}, &names->tree, compare);
    return found != NULL ? (void *)(*found)->value : NULL;
}

bool weir__dictionary_put(weir__dictionary *names, const char *name, const void *value)
{
    named *entry = malloc(sizeof *entry);

    if (entry == NULL)
        return false;
    entry->name = name;
    named **kept = tsearch(entry, &names->tree, compare);
    if (kept == NULL || *kept != entry)
        free(entry);
    if (kept != NULL)
        (*kept)->value = value;
    return kept != NULL;
}

void weir__dictionary_free(weir__dictionary *names)
{
    tdestroy(names->tree, free);
    names->tree = NULL;
}
