/* The `records_at` option: a JSON Pointer, /a/b, or a.b with the $. and [*] that other tools put
 * around it. */
#ifndef WEIR_FILES_JSON_PATH_H
#define WEIR_FILES_JSON_PATH_H

#include <weir/record.h>

/** All zeros is the path of the top-level value. */
typedef struct weir__json_path {
    weir_name *steps; /* keys, or indexes in digits */
    size_t count;
} weir__json_path;

/** Returns false if memory ran out. */
bool weir__json_path_parse(weir__json_path *path, const char *text);
void weir__json_path_free(weir__json_path *path);

#endif
