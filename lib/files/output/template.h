/* A path with {column} in it, and the file name that each set of values gets. */
#ifndef WEIR_FILES_TEMPLATE_H
#define WEIR_FILES_TEMPLATE_H

#include <weir/record.h>

typedef struct weir__template_slot {
    weir_column column;
    const char *after; /* the text up to the next slot, or the end */
    char boundary;     /* a character of that text which the value must not show, or 0 */
    size_t room;       /* for the value, so that the name stays within what file systems take */
    bool is_partition; /* it is the value of a key=value folder that other programs will read */
} weir__template_slot;

typedef struct weir__template {
    char *text;         /* holds all the strings */
    const char *before; /* the first slot; the whole path if there is none */
    weir__template_slot *slots;
    size_t count;
} weir__template;

/** Returns WEIR_INVALID for an ill-formed path. The template must be freed in any case. */
weir_status weir__template_parse(weir__template *template, const char *path, weir_error *error);
void weir__template_free(weir__template *template);

/** Has each folder key={column} spelled as Hive does. Its capitals are then plain, so on a file
 *  system that ignores letter case, two values can share a path. */
void weir__template_find_partitions(weir__template *template);

/** Any thread: appends the record's values in the slots' columns, as a key for the call below. */
void weir__template_key(const weir__template *template, const weir_record *record,
                        weir_buffer *key);

/** Appends all of the path that follows `before`, with a NUL that the size does not count. No two
 *  keys give paths that differ only by letter case or Unicode normalisation. */
void weir__template_fill(const weir__template *template, const char *key, weir_buffer *path);

#endif
