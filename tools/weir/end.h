/* An end of a load is one of its sources, or its target. Flags become its options here. */
#ifndef WEIR_COMMAND_END_H
#define WEIR_COMMAND_END_H

#include "place.h"

/** What a job that is to be printed has left out so far. All its ends share one. */
typedef struct secrets {
    bool are_hidden;
    size_t urls;
} secrets;

typedef struct end {
    place where;
    weir_node options; /* a map of those gathered so far */
    secrets *secrets;  /* NULL if the job is to be run, and so needs them */
} end;

/** The end's option of that name, or NULL. */
const weir_option *option_of(const end *side, const char *name);

/** Gives that option a flag's text. Returns false if the end has no such option. */
bool put_if_taken(end *side, const char *name, const char *text);

/** The map's entry for the key, which is added as an empty node of that kind if there is none. */
weir_node *entry_of(weir_node *map, const char *key, weir_node_kind kind);

#endif
