/* What an operand of `weir load` stands for. */
#ifndef WEIR_COMMAND_PLACE_H
#define WEIR_COMMAND_PLACE_H

#include <weir/job.h>

typedef struct place {
    weir_role role;
    const weir_component *component;
    bool is_url;
    bool is_tabbed; /* the format was given as tsv */
} place;

/** Finds the source or target by `format` if that is not NULL, else by the operand's scheme or
 *  extension. Returns an exit status, and has said why if it is not 0. */
int find_place(const char *operand, weir_role role, const char *format, place *found);

/** A file's name without its folder and extensions, or NULL if that names nothing in particular. */
const char *base_name_of(const char *operand);

#endif
