/* JSON by its brackets and quotes alone: enough to tell where its records are. */
#ifndef WEIR_FILES_JSON_OUTLINE_H
#define WEIR_FILES_JSON_OUTLINE_H

#include <weir/advice.h>

/** Goes through the members of an array or an object. */
typedef struct weir__json_members {
    const char *key; /* with its quotes; NULL in an array */
    size_t key_size;
    const char *value; /* which may be cut off by the end of the text */
    size_t size;
    bool is_closed; /* after the last: the closing bracket came where it should */
    size_t count;   /* so far */
    const char *at, *end;
    bool in_object;
} weir__json_members;

/** `text` starts with the opening bracket. */
weir__json_members weir__json_members_of(const char *text, size_t size);
bool weir__json_next_member(weir__json_members *members);

/** Whether the start of a file is plainly that of JSON or JSON Lines. */
bool weir__json_is_at(const char *text, size_t size);

/** Whether it is an object of several objects that have a key in common. */
bool weir__json_is_keyed(const char *text, size_t size);

/** Leaves in `advice` the ways to read records from the start of a file. With `choose_source`, they
 *  include --from. */
void weir__json_advise(const char *text, size_t size, bool choose_source, weir_advice *advice);

#endif
