/* A set of names, each with a pointer. All zeros is an empty one. The names are not copied. */
#ifndef WEIR_JOB_DICTIONARY_H
#define WEIR_JOB_DICTIONARY_H

#include <stdbool.h>

typedef struct weir__dictionary {
    void *tree;
} weir__dictionary;

/** The pointer kept for a name, or NULL. */
void *weir__dictionary_get(const weir__dictionary *names, const char *name);

/** Keeps `value` for a name, in place of any earlier one. False if memory ran out. */
bool weir__dictionary_put(weir__dictionary *names, const char *name, const void *value);

void weir__dictionary_free(weir__dictionary *names);

#endif
