/*
 * Named counters and named lists. Any thread may add and read, during a run or after it.
 * A counter and a list may share a name. Names and entries are copied, and the copies that are
 * read back last until weir_stats_destroy().
 */
#ifndef WEIR_STATS_H
#define WEIR_STATS_H

#include <stdint.h>
#include <weir/segment.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_stats weir_stats;

enum { WEIR_DEFAULT_LIST_LIMIT = 100000 };

/**
 * Makes statistics to pass in weir_options, where they outlive a pipeline and may span several.
 * A list keeps its first `list_limit` entries (0: the default) and counts the rest.
 * Returns NULL if memory runs out.
 */
WEIR_API weir_stats *weir_stats_create(size_t list_limit);
WEIR_API void weir_stats_destroy(weir_stats *stats);

/** The statistics that the pipeline of `self` adds to. */
WEIR_API weir_stats *weir_stats_of(const weir_instance *self);

/** Adds to a counter, with no lock after its first use. Returns WEIR_OK or WEIR_NO_MEMORY. */
WEIR_API weir_status weir_stats_count(weir_stats *stats, const char *name, uint64_t amount);

/** Adds `size` bytes to a list, in the order of the calls. Returns WEIR_OK or WEIR_NO_MEMORY. */
WEIR_API weir_status weir_stats_collect(weir_stats *stats, const char *name, const char *text,
                                        size_t size);

/** The same for callbacks: they fail the pipeline if memory runs out. */
WEIR_API weir_status weir_count(weir_instance *self, const char *name, uint64_t amount);
WEIR_API weir_status weir_collect(weir_instance *self, const char *name, const char *text,
                                  size_t size);

/** A counter or a list at one moment. */
typedef struct weir_statistic {
    const char *name;
    bool is_list;
    uint64_t count; /**< A counter's value, or all the entries that a list was given. */
    size_t kept;    /**< The entries that a list holds. */
} weir_statistic;

/** A counter's value; 0 if it was never used. */
WEIR_API uint64_t weir_stats_counter(weir_stats *stats, const char *name);

/** A list's sizes; zeros if it was never used. */
WEIR_API weir_statistic weir_stats_list(weir_stats *stats, const char *name);

/** An entry of a list, with a NUL after it, or NULL past the end. `size` may be NULL. */
WEIR_API const char *weir_stats_entry(weir_stats *stats, const char *name, size_t index,
                                      size_t *size);

/** Walks the counters and lists in order of first use. Returns false past the end. */
WEIR_API bool weir_stats_at(weir_stats *stats, size_t index, weir_statistic *statistic);

#ifdef __cplusplus
}
#endif
#endif
