/* Blocks and records, as the flow sees them.
 *
 * A block's records form a list in input order. A record made from another is linked in behind it,
 * by the thread that holds that other, so the order depends on what the steps did and never on
 * when they did it. */
#ifndef WEIR_RECORD_BLOCK_H
#define WEIR_RECORD_BLOCK_H

#include "arena.h"
#include "columns.h"

#include <weir/component.h>

typedef enum weir__mark {
    WEIR__ONWARD,
    WEIR__SENT, /* to `destination` */
    /* From here on, the record's way has ended. */
    WEIR__ARRIVED, /* at `target` */
    WEIR__DROPPED,
    WEIR__REJECTED, /* for `cause` */
    WEIR__RETRACTED,
    WEIR__SKIPPED,    /* an earlier run has loaded it */
    WEIR__ABSORBED,   /* by a blocking step, which is expected to give it back */
    WEIR__AGGREGATED, /* dropped by a blocking step, whose results sum it up */
    /* These two only end its way in this phase. */
    WEIR__HELD,   /* by the step `holder` */
    WEIR__PAUSED, /* at the gate `holder`, behind records that an earlier step holds */
} weir__mark;

enum {
    WEIR__INPUT = 1,  /* a source made it */
    WEIR__FRESH = 2,  /* copied during the call in hand */
    WEIR__FANNED = 4, /* several targets were given it, the others as twins */
    WEIR__TWIN = 8,   /* counts as one with the nearest fanned record before it */
};

typedef struct weir__reject_cause {
    const struct weir__operator *by; /* the flow's, which alone looks into it */
    char reason[];
} weir__reject_cause;

typedef struct weir__record {
    weir_record public;
    struct weir__block *block; /* NULL in a kept copy */
    _Atomic(struct weir__record *) next;
    union {
        /* During one call into a step: a fresh copy's forebear, and that one's latest copy. */
        struct weir__record *kin;
        uint64_t position; /* of a held record; 0 until it is absorbed */
    };
    union {
        const struct weir__destination *destination;
        const weir__reject_cause *cause;
        size_t target;
        void *holder;
        uint64_t key; /* on its way into a keyed step */
    };
    const char *raw;
    uint64_t line;
    uint32_t raw_size;
    uint32_t index;    /* of its origin among the block's inputs */
    uint32_t capacity; /* of `values` */
    uint32_t hops;     /* times that it was sent backwards */
    uint16_t gates_passed;
    _Atomic uint16_t parked_at; /* a gate's index plus one, or 0 */
    uint8_t mark;               /* a weir__mark */
    uint8_t flags;
} weir__record;

/** A copy that is in no block. Its values, and any columns of its own, follow it. */
typedef struct weir__kept_record {
    weir__record record;
    weir_origin origin;
} weir__kept_record;

/** What a block's records owe to one gate. */
typedef struct weir__gate_count {
    atomic_size_t upstream; /* those that may yet come to it */
    size_t parked;          /* those that wait there; the gate's own */
} weir__gate_count;

/** One target's batch of a block. */
typedef struct weir__target_batch {
    weir_rows rows;
    weir_buffer records, values, cells, encoded; /* what `rows` points into */
    bool is_sliced;                              /* see flow/sinks/slices.c */
    size_t encoded_size; /* kept apart, since `write` may take the bytes away */
} weir__target_batch;

/** Where a block stands, if a target stores positions. See flow/resume/tracking.h. */
typedef struct weir__block_start {
    size_t input;
    uint64_t before; /* records of that input; until the block is written, perhaps fewer */
} weir__block_start;

#define WEIR__NO_STEP SIZE_MAX

/** What all blocks of a flow have in common. */
typedef struct weir__block_kind {
    weir__catalog *catalog;
    size_t gate_count, target_count;
    size_t spare_columns; /* room in each record for columns that steps will add */
    bool counts_copies;   /* only blocking steps need that, for positions */
} weir__block_kind;

typedef struct weir__block {
    weir_block public;
    const weir__block_kind *kind;
    size_t capacity; /* of public.data */
    weir__arena arena;

    weir__record *first, *last; /* `last` only while the block is being filled */
    weir_buffer added;          /* the records that weir_block_add() made, as an array */
    uint64_t *source_count;     /* gets the number read, if they come straight from a source */
    bool from_step;             /* those count as created, not as read, */
    bool gives_back;            /* unless they stand in for records that the step absorbed */
    bool for_one_target;        /* that step is a target's own */
    uint64_t first_number;      /* 0 until the ledger knows it */
    atomic_size_t copies;
    weir_buffer files;      /* of the first added records, where weir_record_set_file() gave one */
    bool is_decoded;        /* by the reader */
    atomic_bool may_widen;  /* a record has arrived with columns that its target may not know */
    atomic_bool lost_value; /* memory ran out in weir_record_get(), which cannot say so */
    weir__block_start start;
    weir_buffer hashes; /* one for each added record, if a target stores positions */

    /* The ledger's. */
    struct weir__block *next;
    uint64_t sequence;
    bool filled;
    atomic_size_t live;
    atomic_size_t weighed; /* what its arena had taken when its growth was last allowed */
    weir__gate_count *gates;

    /* For blocking steps. A step is given by its index in tree order, or is WEIR__NO_STEP. */
    atomic_bool has_held;
    atomic_size_t first_waiter; /* the first step that will revisit one of its records */
    size_t barrier;             /* the first that will revisit one of this or any earlier block */
    uint64_t first_position;

    /* The sink's. */
    weir__target_batch *batches;
    weir_job_counts counts;
    struct {
        uint64_t absorbed;   /* records that count as absorbed */
        uint64_t fanned;     /* those of them that several targets were given */
        uint64_t twins;      /* absorbed copies of records that count at another target */
        uint64_t given_back; /* results that stand in for absorbed records or twins */
        uint64_t skipped;    /* such results that an earlier run has loaded */
    } blocking;
    const weir__record *first_rejected;
    uint64_t unreported;    /* records that are marked as rejected, and not yet reported */
    uint64_t rejected_late; /* of counts.written, those since rejected through a kept copy */
    bool marked_again;      /* a record that had arrived has since been dropped or rejected */
} weir__block;

weir__block *weir__block_create(const weir__block_kind *kind);
void weir__block_destroy(weir__block *block);

/** Empties the block for another use. */
void weir__block_reset(weir__block *block);

/** The memory that the block's records take, beside the input itself. */
static inline size_t weir__block_taken(const weir__block *block)
{
    return atomic_load_explicit(&block->arena.taken, memory_order_relaxed);
}

/** The memory that rows take as a table, in which each has a value in every column. */
static inline size_t weir__table_size(const weir_rows *rows)
{
    return rows->count * rows->columns->count * sizeof(weir_value);
}

/** After a batch's last slice. Otherwise every block would keep the room for one, and the memory of
 *  a run would depend on how far its source ever got ahead. */
void weir__batch_free_table(weir__target_batch *batch);

/** What a delivered block took as records or as a table, whichever is more, and as encoded. */
size_t weir__block_overhead(const weir__block *block);

/** Forgets all but the first `count` records of a block that is being filled. */
void weir__block_truncate(weir__block *block, size_t count);

static inline weir_record **weir__block_added(const weir__block *block, size_t *count)
{
    *count = block->added.size / sizeof(weir_record *);
    return (weir_record **)block->added.data;
}

/** Makes an unmarked copy, with values of its own, and links it in behind `after`. */
weir__record *weir__record_clone(const weir__record *record, weir__record *after);

/** The start of a path finds a column of another spelling only up to this many bytes. */
enum { WEIR__LONGEST_LOOSE_START = 255 };

/** weir_record_get() for a name that no column has. */
weir_value *weir__record_get_path(const weir_record *record, const char *path);

/** As weir_record_set_copy() for each record and its value, but faster. */
weir_status weir__records_set_copies(weir_record *const *records, size_t count, weir_column *column,
                                     const weir_value *values);

static inline weir__record *weir__record_of(const weir_record *record)
{
    return (weir__record *)record;
}

/* Acquire pairs with the release in weir__record_clone(): a gate walks the list while records that
 * have passed it by are still being copied. */
static inline weir__record *weir__record_next(const weir__record *record)
{
    return atomic_load_explicit(&record->next, memory_order_acquire);
}

static inline void weir__record_prefetch(const weir__record *record)
{
    __builtin_prefetch(record);
    __builtin_prefetch(&record->flags);
}

/** Ends a record's way, or changes how it ended. */
void weir__record_end(weir__record *record, weir__mark mark);

/** Makes `array` a list of the records that are not marked. Returns how many there are. */
size_t weir__list_onward(weir_record *const *records, size_t count, weir_buffer *array);

/** Adds to a buffer that is used as an array of pointers. */
static inline void weir__push_pointer(weir_buffer *array, const void *pointer)
{
    if (array->capacity - array->size < sizeof pointer &&
        weir_buffer_reserve(array, sizeof pointer) == NULL)
        return;
    *(const void **)(void *)(array->data + array->size) = pointer;
    array->size += sizeof pointer;
}

#endif
