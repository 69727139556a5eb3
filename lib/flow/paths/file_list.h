/* The list of the files that a run touches, and the one check that no use of a file destroys what
 * another needs. Any thread may call. */
#ifndef WEIR_FLOW_FILE_LIST_H
#define WEIR_FLOW_FILE_LIST_H

#include <pthread.h>
#include <weir/options.h>
#include <weir/pool.h>

/** Of two uses that clash, the message blames the one that comes later here. */
typedef enum weir__file_role {
    WEIR__FILE_JOB,
    WEIR__FILE_INPUT,     /* of a source */
    WEIR__FILE_CONSULTED, /* such as a stylesheet */
    WEIR__FILE_JOURNAL,   /* a file that a database keeps beside its own */
    WEIR__FILE_DATABASE,
    WEIR__FILE_TARGET, /* a target's `path`, of which no more is known */
    WEIR__FILE_OUTPUT,
    WEIR__FILE_REJECTS,
    WEIR__FILE_SIDE, /* the statistics, trace or report */
} weir__file_role;

typedef struct weir__file_use {
    const char *path;
    weir__file_role role;
    size_t document;       /* from 1; 0 for the job as a whole */
    const void *owner;     /* one owner's uses never clash with each other */
    const weir_node *node; /* for the message; may be NULL */
    const char *noun;      /* likewise, if the role's own will not do */
} weir__file_use;

typedef struct weir__file_list {
    pthread_mutex_t lock; /* guards the rest */
    void *tree;
    weir_pool pool;
} weir__file_list;

void weir__file_list_init(weir__file_list *list);
void weir__file_list_free(weir__file_list *list);

/** Copies the use and its path into the list, or refuses it with WEIR_INVALID. A database brings
 *  its journals along. */
weir_status weir__file_list_add(weir__file_list *list, weir__file_use use, weir_error *error);

/** Only checks a use, whose path is absolute and leads through no symbolic link. */
weir_status weir__file_list_check(weir__file_list *list, weir__file_use use, weir_error *error);

#endif
