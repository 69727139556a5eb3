/* A batch: entries in memory, in any order, with room after them to sort them. One thread uses a
 * batch at a time. */
#ifndef WEIR_SORTER_BATCH_H
#define WEIR_SORTER_BATCH_H

#include <string.h>
#include <weir/sorter.h>

enum { WEIR__ENTRY_CACHE_LINE = 64 };

/** An entry is this header, its key and its data, with no alignment. */
typedef struct weir__entry_header {
    uint32_t size; /* of all three */
    uint32_t key_size;
} weir__entry_header;

static inline size_t weir__entry_size(const char *entry)
{
    weir__entry_header header;

    memcpy(&header, entry, sizeof header);
    return header.size;
}

static inline weir_name weir__entry_key(const char *entry)
{
    weir__entry_header header;

    memcpy(&header, entry, sizeof header);
    return (weir_name){entry + sizeof header, header.key_size};
}

/** The bytes need not exist. */
static inline void weir__entry_prefetch(const char *entry, size_t size)
{
    for (uintptr_t offset = 0; offset < size; offset += WEIR__ENTRY_CACHE_LINE)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch((const void *)((uintptr_t)entry + offset));
}

/** For a walk through entries. Each size is found only from the one before it, so without this the
 *  walk would wait for every cache line in turn. */
static inline void weir__entry_prefetch_ahead(const char *entry)
{
    enum { AHEAD = 32 * WEIR__ENTRY_CACHE_LINE, LINES = 3 };

    for (uintptr_t line = 0; line < LINES; line++)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch(
            (const void *)((uintptr_t)entry + AHEAD + line * WEIR__ENTRY_CACHE_LINE));
}

static inline bool weir__key_precedes(weir_name a, weir_name b)
{
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared > 0 ? memcmp(a.text, b.text, shared) : 0;

    return order != 0 ? order < 0 : a.size < b.size;
}

/** What is moved about in place of an entry while a batch is sorted. */
typedef struct weir__entry_ref {
    uint64_t digits; /* the part of the key that is being compared */
    uint32_t offset, size;
} weir__entry_ref;

/** All zeros is an empty batch. */
typedef struct weir__entry_batch {
    char *bytes;
    size_t size, count;
    size_t capacity; /* charged to the spill */
} weir__entry_batch;

/** The capacity that entries need to be held and sorted. */
static inline size_t weir__entry_batch_weight(size_t size, size_t count)
{
    return size + (2 * count + 2) * sizeof(weir__entry_ref);
}

/** Gives the batch another capacity, and keeps its entries. Returns false if memory ran out. */
bool weir__entry_batch_resize(weir__entry_batch *batch, weir_spill *spill, size_t capacity);

/** Leaves it empty. */
void weir__entry_batch_free(weir__entry_batch *batch, weir_spill *spill);

/** Each returns a reference to every entry, which are good until the batch changes. The first
 *  leaves them as they were added, and the second puts them in order. */
weir__entry_ref *weir__entry_batch_list(weir__entry_batch *batch);
const weir__entry_ref *weir__entry_batch_sort(weir__entry_batch *batch);

/** How many of the entries it takes to reach `wanted` bytes, at most `count`, and their size. */
size_t weir__entry_refs_within(const weir__entry_ref *refs, size_t count, size_t wanted,
                               size_t *size);

/** Copies the entries of `count` references one after another. */
void weir__entry_batch_gather(const weir__entry_batch *batch, const weir__entry_ref *refs,
                              size_t count, char *into);

#endif
