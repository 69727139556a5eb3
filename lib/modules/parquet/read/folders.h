/* Folders named key=value, in which Hive, Spark and others keep a column of the files below. */
#ifndef PQ_FOLDERS_H
#define PQ_FOLDERS_H

#include <weir/pool.h>
#include <weir/record.h>

typedef struct pq_folder {
    const char *key;
    weir_value value; /* text or null */
} pq_folder;

/** Lists those of a path, the outermost first, in `pool`. Of two with one key, the inner counts.
 *  Returns false if memory ran out. */
bool pq_folders_of(const char *path, weir_pool *pool, pq_folder **folders, size_t *count);

#endif
