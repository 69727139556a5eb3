/* Options: the tree that a job file is read into, and the tables that turn it into a component's
 * fields. One table drives parsing, checking, help, manual pages and the JSON Schema. */
#ifndef WEIR_OPTIONS_H
#define WEIR_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <weir/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weir_node_kind { WEIR_NODE_TEXT, WEIR_NODE_LIST, WEIR_NODE_MAP } weir_node_kind;

/** A part of a job. Read-only, and it outlives every component made from it. */
typedef struct weir_node {
    weir_node_kind kind;
    const char *key;  /* its name in a map, else NULL */
    const char *text; /* of a text node, which has no type until an option gives it one */
    const struct weir_node *items; /* of a list or map, in the order written */
    size_t count;
    const char *file;   /* NULL if it was not written in a file */
    unsigned line;      /* of its key, if it has one */
    unsigned text_line; /* on which the text itself starts */
    bool quoted;        /* written in quotes or as a block, so `5` is meant as text */
} weir_node;

/** The entry of a map with that key, or NULL. `map` may be NULL. */
WEIR_API const weir_node *weir_node_get(const weir_node *map, const char *key);

/** Sets `error` to "file:line: message" and returns WEIR_INVALID. `node` may be NULL. */
WEIR_API weir_status weir_node_refuse(const weir_node *node, weir_error *error, const char *format,
                                      ...) __attribute__((format(printf, 3, 4)));

/** A list of text nodes. If the job gave a single text, it is a list of one. */
typedef struct weir_texts {
    const weir_node *items;
    size_t count;
} weir_texts;

typedef enum weir_option_kind {
    WEIR_OPTION_TEXT,   /* const char * */
    WEIR_OPTION_FLAG,   /* bool */
    WEIR_OPTION_COUNT,  /* uint64_t; may end in KiB, MiB or GiB */
    WEIR_OPTION_NUMBER, /* double */
    WEIR_OPTION_CHOICE, /* int: the index in `choices` */
    WEIR_OPTION_TEXTS,  /* weir_texts */
    WEIR_OPTION_NODE,   /* const weir_node *, for the component to read */
} weir_option_kind;

enum {
    WEIR_OPTION_REQUIRED = 1,
    WEIR_OPTION_MAIN = 2,    /* takes the whole value in the short form, `csv: in.csv` */
    WEIR_OPTION_CODE = 4,    /* Lua or SQL, into which ${name} is never pasted */
    WEIR_OPTION_SECRET = 8,  /* may hold a password, so it is never shown */
    WEIR_OPTION_TUNING = 16, /* does not affect the result, so a rerun may change it */
    /* The option maps columns to values. A job may also put the column first, as in `price: {range:
     * [1, 5]}`, so the component must accept a list of such entries too. */
    WEIR_OPTION_BY_COLUMN = 32,
    /* The option names files that are read, so nothing else in the job may replace them. A source's
     * `path` needs no such flag. */
    WEIR_OPTION_READS = 64,
};

/** One row of an option table, which ends with a row of zeros. If a table has only one option and
 *  that is WEIR_OPTION_MAIN, it takes the whole value even when that is a map, as in `set: {a:
 *  1}`. */
typedef struct weir_option {
    const char *name;
    weir_option_kind kind;
    size_t offset; /* of the field that gets the value */
    const char *help;
    const char *initial; /* the default, spelled as in a job; NULL leaves the field zero */
    unsigned flags;
    const char *const *choices; /* ends with NULL */
} weir_option;

/** Fills the fields from `node`, which is NULL if no options were given. The fields point into the
 *  node. An unknown, missing or ill-formed option gives WEIR_INVALID, with its file and line and
 *  the nearest known name. */
WEIR_API weir_status weir_options_read(const weir_option *table, const weir_node *node,
                                       void *fields, weir_error *error);

/** The row of that name, or NULL. `table` may be NULL. */
WEIR_API const weir_option *weir_option_find(const weir_option *table, const char *name);

/** Finds the known name that is nearest to a misspelt one. Set `wanted` and zero the rest. Then
 *  pass each known name to weir_nearest_offer(), and read `best`. */
typedef struct weir_nearest {
    const char *wanted;
    const char *best; /* NULL until one is near: it differs in a third of its letters at most, or
                       * one of the two holds the other */
    size_t distance;
} weir_nearest;

WEIR_API void weir_nearest_offer(weir_nearest *nearest, const char *name);

#ifdef __cplusplus
}
#endif

#endif
