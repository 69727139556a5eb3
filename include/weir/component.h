/* Sources, steps and targets of records. Built-in ones, modules and a caller's own all fill in the
 * same constant tables.
 *
 * Each use in a job gets, for each run, its own zeroed `self` of `size` bytes with the options
 * filled in. Every call but the one that does the work may be left NULL. Calls on one `self` never
 * overlap, and each sees the last one's writes, except where "any worker" is said. */
#ifndef WEIR_COMPONENT_H
#define WEIR_COMPONENT_H

#include <weir/schema.h>

#ifdef __cplusplus
extern "C" {
#endif

/** How a component takes part in a run that is spread over ranks. See <weir/ranks.h>. */
typedef enum weir_ranks_way {
    WEIR_RANKS_REFUSED,
    /* Each rank's copy gets that rank's records, and meets the other copies where it must. */
    WEIR_RANKS_SHARED,
    WEIR_RANKS_ADDS,  /* likewise, for a step whose results must follow all other records */
    WEIR_RANKS_WHOLE, /* a target that needs every record on every rank, so each reads them all */
} weir_ranks_way;

/** What all three kinds have. */
typedef struct weir_component {
    const char *name;
    const char *help; /* one line */
    const weir_option *options;
    size_t size;

    /** Checks the options and prepares what follows from them. It touches nothing outside. */
    weir_status (*configure)(weir_context *context, void *self);
    /** Always called once `configure` has been, also if that failed. */
    void (*destroy)(void *self);

    /** State for one call at a time, of those that run on any worker. It is made by any worker when
     *  it is first needed. See weir_context_worker(). All are closed before `destroy`. */
    weir_status (*worker_open)(weir_context *context, void *self, void **worker);
    void (*worker_close)(void *self, void *worker);

    weir_ranks_way ranks;
} weir_component;

typedef struct weir_source_type {
    weir_component about;

    /** Fills an empty schema, and names the inputs with weir_context_add_input(). It may read a
     *  header, and hold on to what it took from a pipe. It returns WEIR_NOT_FOUND for a missing
     *  input, and is then called again if an earlier document may have made it. */
    weir_status (*describe)(weir_context *context, void *self, weir_schema *schema);

    /** Starts from the top, also if the last reading was closed before its end. */
    weir_status (*open)(weir_context *context, void *self);
    /** Puts the next stretch of input, perhaps none, in an empty block: as records, or as bytes for
     *  `decode`. If it fails, blocks read earlier are still judged first. */
    weir_status (*read)(weir_context *context, void *self, weir_block *block, bool *end);
    /** Any worker: turns the block's bytes into records. A bad one is added, then rejected. */
    weir_status (*decode)(weir_context *context, void *self, weir_block *block);
    /** Follows each `open` that succeeded, after the last `decode`. */
    void (*close)(weir_context *context, void *self);

    /** Only across ranks, before `open`: narrows the source to this rank's share. Without it, one
     *  rank reads the whole source. */
    weir_status (*divide)(weir_context *context, void *self);
} weir_source_type;

enum {
    /* It keeps state: it has one worker unless the job says more, and with one it sees records in
     * input order. Other steps run on every worker. */
    WEIR_STEP_ORDERED = 1,
    WEIR_STEP_SERIAL = 2, /* likewise, and more workers are refused */
    WEIR_STEP_ROUTES = 4, /* it may call weir_record_send() */
    WEIR_STEP_BLOCKS = 8, /* it waits on I/O: see weir_segment.blocking */
    /* It looks only at the columns that its `bind` requires, so a source need not read the others
     * for its sake. See weir_context_uses_column(). */
    WEIR_STEP_NAMES_COLUMNS = 16,
    /* Its `finish` adds no records, so a rerun need not treat it as a step that keeps state. */
    WEIR_STEP_ONLY_REPORTS = 32,
    WEIR_STEP_KEYED = 64,  /* it keeps state for each key, on every core: see `key` */
    WEIR_STEP_HOLDS = 128, /* every record goes to `absorb`, and `process` is not called */
    /* It has `absorb`, but what becomes of a record does not depend on the others, so a rerun need
     * not treat it as a step that keeps state. */
    WEIR_STEP_INDEPENDENT = 256,
    /* Its copies stand for data that it holds, so they cannot go on for ever. They may pass a small
     * max_memory, up to half of weir_memory_size(), so that the budget does not decide the outcome.
     */
    WEIR_STEP_JOINS = 512,
    /* It never drops a record or sends one elsewhere, so it is no filter: see weir_treatment. Only
     * the type's own flags can say this. */
    WEIR_STEP_KEEPS_ALL = 1024,
};

/** A held record's position is a number that rises in input order, whatever the threads and routes.
 *  Positions have gaps, and only their order may show in a result. The bits from this one up are
 *  the rank. */
enum { WEIR_POSITION_RANK_SHIFT = 48 };

/** One round of a blocking step's work between its last `absorb` and its first result. */
typedef struct weir_round {
    size_t number; /* from 0 */
    /* The states that `worker_open` made for `process` and `absorb`, in no order. There may be
     * none. They stay open until all the step's results are written. */
    void *const *workers;
    size_t worker_count;

    /* For `plan` to set. If it sets neither, the rounds are over. */
    bool exchanges; /* first `pack` and `unpack`, if there are several ranks; all must set it */
    size_t tasks;   /* then `combine`, so many times */
} weir_round;

typedef struct weir_step_type {
    weir_component about;
    unsigned flags;

    /** Checks the columns that the step needs, and changes the schema as the step changes records.
     *  It may be called more than once; the last call counts. NULL means that it may do anything.
     */
    weir_status (*bind)(weir_context *context, void *self, weir_schema *schema);

    weir_status (*open)(weir_context *context, void *self);
    /** Any worker, unless the step has only one: changes, marks and copies records. */
    weir_status (*process)(weir_context *context, void *self, weir_record **records, size_t count);
    /** After the last record, on success: adds records to empty blocks, as a source's `read` does,
     *  until it sets `*end`. They may be marked as in `process`. */
    weir_status (*finish)(weir_context *context, void *self, weir_block *block, bool *end);

    /** Any thread, with WEIR_STEP_KEYED: a hash that is equal for records with equal keys. Those
     *  come to `process` in input order, one call at a time, with the same worker state. */
    uint64_t (*key)(void *self, const weir_record *record);

    /* A blocking step is one that must see all its records before it can give any. It holds them,
     * with WEIR_STEP_HOLDS or weir_record_hold(), and takes them in with `absorb`. When the input
     * has ended, `plan` and `combine` merge the workers' states. Then the step either makes new
     * records with `finish` and `fill`, or has the held ones brought back to `revisit`. */

    /** Any worker: takes the held records of one block, in input order, and copies what it needs.
     *  Each worker state gets rising positions. It may drop or reject records, and the others go to
     *  `revisit`. With no `revisit`, those that it drops count as aggregated, and the others are
     *  expected back as results. */
    weir_status (*absorb)(weir_context *context, void *self, weir_record **records,
                          const uint64_t *positions, size_t count);
    /** After the last record, also if there was none, and again after each round that it asks for.
     */
    weir_status (*plan)(weir_context *context, void *self, weir_round *round);
    /** Each is called for every rank in rising order, this one included. `pack` fills an empty
     *  message for that rank. What `unpack` gets from it is good until the next meeting. */
    weir_status (*pack)(weir_context *context, void *self, size_t rank, weir_buffer *message);
    weir_status (*unpack)(weir_context *context, void *self, size_t rank, weir_buffer message);
    /** Any worker: one of a round's tasks, such as merging one partition of all the states. */
    weir_status (*combine)(weir_context *context, void *self, size_t task);
    /** Any worker, after each `finish`: adds records to that block, as a source's `decode` does. It
     *  must not call weir_block_reserve(). */
    weir_status (*fill)(weir_context *context, void *self, weir_block *block);
    /** Any worker: gets the held records of one block again, with the same positions, and may do
     *  all that `process` may but hold them. They have waited in a temporary file, so order,
     *  origins, rejects and counts are as if the step had never held them. */
    weir_status (*revisit)(weir_context *context, void *self, weir_record **records,
                           const uint64_t *positions, size_t count);
} weir_step_type;

/** In a step's `configure`: replaces its type's flags for this use. */
WEIR_API void weir_step_set_flags(weir_context *context, unsigned flags);

/** In `process`: marks the record for `absorb`. Unless the step is keyed, it must then hold every
 *  later record too. A step with `revisit` delays all output from that record's block on. */
WEIR_API void weir_record_hold(weir_record *record);

/** The records of one block that reached a target, in input order. There may be none. A block whose
 *  records have few of a table's many columns comes in several slices, each with its own inputs. */
typedef struct weir_rows {
    weir_record *const *records;
    size_t count;
    /* For a target that asked for WEIR_NEEDS_TABLE: every column so far, and for each record a
     * value in each, null where it has none. Columns are only ever added, at the end. */
    const weir_columns *columns;
    const weir_value *const *values;
    /* Empty when `encode` gets it, and as that left it when `write` does, which may exchange it for
     * another. */
    weir_buffer *encoded;
    /* The block's records as they were read, wherever they ended. Only their origins may be read.
     */
    weir_record *const *inputs;
    size_t input_count;
    bool continues; /* in `write`: this is a slice, and not the block's last */
} weir_rows;

enum {
    WEIR_NEEDS_TABLE = 1,  /* see weir_rows */
    WEIR_NEEDS_SURVEY = 2, /* every row goes through `survey` before `begin`; implies the table */
    /* Beside a survey: discarded work leaves no trace, so `begin` may come after a sample of the
     * rows. Each row then goes through `survey` just before `encode`, and `survey` must call
     * weir_context_guessed_wrong() if `begin` would have done otherwise. After that, a new column
     * or a reject, the target is discarded, and a new one gets a whole survey. */
    WEIR_MAY_GUESS = 4,
};

/** The least number of records in such a sample. */
enum { WEIR_SAMPLE_RECORDS = 100000 };

typedef struct weir_target_type {
    weir_component about;
    bool internal; /* it changes nothing outside the run, so it takes part in a dry run */
    bool previews; /* it takes part in a dry run with `preview` set, and then changes nothing */

    /** Checks the columns that the target needs. It may be called more than once. */
    weir_status (*bind)(weir_context *context, void *self, const weir_schema *schema);

    /** Gets ready, before any input is spent, and sets WEIR_NEEDS_ flags in `*needs`. */
    weir_status (*open)(weir_context *context, void *self, const weir_schema *schema,
                        unsigned *needs);
    /** Any worker, in no order. For this, files are read twice if the job has no steps; otherwise
     *  the rows wait in a temporary file. */
    weir_status (*survey)(weir_context *context, void *self, const weir_rows *rows);
    /** Called once, before the first `encode`, also if there are no rows. With a settled schema or
     *  after a whole survey, `columns` are all that there will be. */
    weir_status (*begin)(weir_context *context, void *self, const weir_columns *columns);
    /** Any worker: prepares rows for `write`, and may be asked to do so again for fewer of them.
     *  Records that it rejects or drops are taken out of the rows that `write` gets. */
    weir_status (*encode)(weir_context *context, void *self, const weir_rows *rows);
    /** Takes each block's rows in input order. It may reject or drop records too. */
    weir_status (*write)(weir_context *context, void *self, const weir_rows *rows);
    /** After the last `write`, on success: does all that can fail short of keeping the work. Every
     *  target finishes and is validated before any is kept. */
    weir_status (*finish)(weir_context *context, void *self);
    /** Follows an `open` that succeeded, on every path: keeps the work or discards it. */
    weir_status (*close)(weir_context *context, void *self, bool keep);
} weir_target_type;

/* A module's version has six bits for the revision of the interface, and six for the size in words
 * of each table. New calls go at the end of a table, and are NULL in a module that was built
 * before them, so only a change of meaning needs a new revision. */
enum {
    WEIR_MODULE_REVISION = 4,
    WEIR_MODULE_VERSION = WEIR_MODULE_REVISION | sizeof(weir_component) / sizeof(void *) << 6 |
                          sizeof(weir_source_type) / sizeof(void *) << 12 |
                          sizeof(weir_step_type) / sizeof(void *) << 18 |
                          sizeof(weir_target_type) / sizeof(void *) << 24
};

/** What a module offers. Each list ends with NULL, or is NULL. */
typedef struct weir_module {
    unsigned version;
    const weir_source_type *const *sources;
    const weir_step_type *const *steps;
    const weir_target_type *const *targets;
} weir_module;

/** Defines a module's one exported name: WEIR_MODULE(.steps = my_steps); */
#define WEIR_MODULE(...)                   \
    __attribute__((visibility("default"))) \
    const weir_module weir_module_entry = {.version = WEIR_MODULE_VERSION, __VA_ARGS__}

#ifdef __cplusplus
}
#endif

#endif
