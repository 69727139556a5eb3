/* A position says how far a load has come in one input, so that a rerun takes only the rest.
 *
 * A source names its inputs, and recognises them among the positions that an earlier run stored. A
 * target stores the positions together with its rows. Between the two, the run counts each input's
 * records and skips those that are loaded. It refuses input that may hold old records among new
 * ones. A source that uses <weir/input.h> gets all this with no code of its own.
 *
 * Unless a call says otherwise, make it on the thread that the component was called on. Text that
 * it takes or returns lasts as long as the document runs. */
#ifndef WEIR_POSITION_H
#define WEIR_POSITION_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WEIR_SAMPLE_SIZE = 32 };

/** The smallest distinct hashes of an input's records, in rising order. Comparing two samples shows
 *  whether two inputs have many records in common. */
typedef struct weir_sample {
    uint32_t count;
    uint32_t hashes[WEIR_SAMPLE_SIZE];
} weir_sample;

WEIR_API void weir_sample_add(weir_sample *sample, uint32_t hash);

/** Where a load stands in one input. */
typedef struct weir_position {
    uint64_t id;          /* it stays with the input when that moves or grows */
    const char *name;     /* for people, such as an absolute path */
    const char *identity; /* one line by which the source recognises it; empty once forgotten */
    const char *cursor;   /* where the source is to start, in its own terms; NULL for the top */

    /* What is committed after the cursor. */
    uint64_t records;
    uint64_t part; /* rows made of the last of those records, or 0 for all of them */
    uint64_t hash; /* of those records, or 0 if it is not known */
    weir_sample sample;
    const char *filter; /* one word that tells a part of those records from others; may be NULL */
    bool is_complete;   /* the input has no others */

    /* Records are settled once the run that committed them has finished. Until then a rerun reads
     * them again, because steps that keep state, the rejects and other targets may still need
     * them. */
    uint64_t settled;
    bool is_settled; /* it is complete, and none of it need be read again */
} weir_position;

/** Moves a position past a record with that hash. */
WEIR_API void weir_position_advance(weir_position *position, uint64_t record_hash);

/** Whether a run that did not finish has committed some of the input. */
WEIR_API bool weir_position_is_pending(const weir_position *position);

/* For sources. */

typedef enum weir_likeness {
    WEIR_INPUT_NEW,
    WEIR_INPUT_SAME,
    WEIR_INPUT_GROWN,  /* it starts with the stored input's records, and may have more */
    WEIR_INPUT_COPY,   /* it equals a stored input, but another input continues that */
    WEIR_INPUT_FORKED, /* likewise, but it has more records */
} weir_likeness;

typedef struct weir_input_match {
    const char *name, *identity;
    weir_likeness likeness;
    bool lacks_key; /* so `hash_record` gives a record that has changed another hash */
    size_t stored;  /* the index of the position that it is like */
    /* If a new input may be an edited version of a stored one, the source gives both the same
     * family, which is not 0. */
    uint64_t family;
    /* Set this if the records after the cursor may come in another order next time, or with others
     * among them. Each record is then recognised by this hash. Any worker may call it. */
    uint64_t (*hash_record)(const void *arg, const weir_record *record);
    const void *arg;
} weir_input_match;

/** A position that an earlier run stored. */
typedef struct weir_stored_position {
    weir_position position;
    bool is_taken;   /* an input of this run is the same, or has grown from it */
    uint64_t family; /* set by the source, if the position is not taken */
    bool is_live;    /* set by the target: the last run that read it has not finished */
    /* The target sets these. `would_double` means that it would add these records a second time if
     * it were given them again. `updates` means that it updates rows, and so wants any record that
     * has changed. */
    bool would_double, updates;
    bool is_dropped; /* the user has given up the rest of it */
    bool is_own;     /* set by the target: this very job stored it, and has not changed since */
} weir_stored_position;

/** Hashes of what a job does to records on their way into one target. They tell apart two jobs that
 *  read the same input into the same table. */
typedef struct weir_treatment {
    uint64_t filter; /* of all that decides which records arrive; 0 if all of them do */
    uint64_t whole;
    bool has_other_params; /* the job has parameters, and its filter reads none of them */
} weir_treatment;

typedef struct weir_position_calls {
    /** Fills in a zeroed match for each input that the source named, and sets `is_taken` on the
     *  stored positions that they continue. Among equal positions it takes the first. It is called
     *  once for each target that stores positions. */
    weir_status (*recognize)(weir_context *context, void *self, weir_stored_position *stored,
                             size_t stored_count, weir_input_match *matches);
    /** Called when all targets have kept the input's records up to `cursor`. Both this function and
     *  `cursor` may be NULL. */
    weir_status (*committed)(weir_context *context, void *self, size_t input, const char *cursor);
} weir_position_calls;

/** In `describe`: says that the source's inputs have positions. `key` is copied, and must be the
 *  same in every run that looks for its input in the same way.
 *
 *  A source with several inputs must read them in order, and set each block's `file` to the same
 *  pointer with which it named that input. If an input has changed, weir may call `open` and `read`
 *  to examine it before the real reading. */
WEIR_API weir_status weir_source_offer_positions(weir_context *context, const char *key,
                                                 const weir_position_calls *calls);

/** In `recognize`: the treatment for the target that stored the positions. */
WEIR_API weir_treatment weir_source_treatment(const weir_context *context);

/** In `describe`: whether the source should succeed when it finds no input, because all of it may
 *  have been loaded already. */
WEIR_API bool weir_source_may_be_empty(const weir_context *context, bool grows);

/** From `open` on, for the source's input number `index`: whether to skip it, and otherwise the
 *  cursor after which to start, or NULL for the top. */
WEIR_API bool weir_source_skips(const weir_context *context, size_t index);
WEIR_API const char *weir_source_cursor(const weir_context *context, size_t index);

/** In `read`, no later than the end of that input: reports the cursor after its last record, as one
 *  line. The cursor is copied, and stored with the run's last commit. */
WEIR_API weir_status weir_source_reach(weir_context *context, size_t index, const char *cursor);

/* For targets. */

enum {
    /* The target adds to what earlier runs wrote, so it is not given input that another target's
     * positions show as settled. A target that declares nothing is taken to replace its output, and
     * is given all the input. */
    WEIR_TARGET_APPENDS = 1,
    WEIR_TARGET_TRACKS = 2,      /* it will store positions, if the sources have them */
    WEIR_TARGET_TRACKS_LOGS = 4, /* likewise, but only for input that grows */
    WEIR_TARGET_COMMITS = 8,     /* what it delivers before the end is committed to a database */
};

/** In `configure`: declares which of those traits the target has. */
WEIR_API void weir_target_declare(weir_context *context, unsigned traits);

/** In `configure`: declares what the target itself does to records, as statements of the user's
 *  may. */
WEIR_API void weir_target_declare_treatment(weir_context *context, weir_treatment treatment);

/** From `open` on: the keys of all sources together, or NULL if any source has no positions. */
WEIR_API const char *weir_positions_key(const weir_context *context);

/** Whether a step keeps state, so that its rows depend on which records came before. */
WEIR_API bool weir_steps_keep_state(const weir_context *context);
/** Whether such a step gives totals of all its input, as `aggregate` does. */
WEIR_API bool weir_steps_give_totals(const weir_context *context);

/** Whether one of those steps sees all the input before it gives a row, so that a change late in
 * the input may change the first rows. */
WEIR_API bool weir_steps_look_ahead(const weir_context *context);

typedef enum weir_recall {
    WEIR_RECALL_ALL,
    WEIR_RECALL_PENDING, /* inputs that are not pending start from the top */
    WEIR_RECALL_NOTHING, /* all inputs start from the top, and keep only their ids */
} weir_recall;

typedef struct weir_history {
    weir_stored_position *stored;
    size_t stored_count;
    uint64_t seed; /* tells this load's ids from those of other loads */
    weir_recall memory;

    /* The results: a position and a match for every input of the document. The target may change
     * the positions until its `open` returns. A match's `stored` is SIZE_MAX if the input continues
     * no stored position. */
    weir_position *positions;
    weir_input_match *matches;
    size_t count;
} weir_history;

/** In `open`, if weir_positions_key() is not NULL: finds each input's position. It fails if an
 *  input has changed so that loading it could double records and skipping it could lose some. From
 *  then on the target is not given settled records, and must itself skip any others that are
 *  committed. Across ranks, only rank 0 finds positions, and the others get blank ones. */
WEIR_API weir_status weir_positions_find(weir_context *context, weir_history *history);

typedef weir_status weir_record_reader(void *arg, size_t input, const weir_record *record,
                                       uint64_t hash);

/** In `open`, after weir_positions_find(): calls `read` for each record of each input that is
 *  `wanted`. It may look only at the `raw` text of a record's origin. The records are not
 *  counted. */
WEIR_API weir_status weir_positions_scan(weir_context *context, const bool *wanted,
                                         weir_record_reader *read, void *arg);

/** Where a record, or the one that it was made from, stands in its input. */
typedef struct weir_row_place {
    size_t input;     /* one past the last, for a record that a step added at its end */
    uint64_t records; /* the input's records so far, including this one */
    uint64_t hash;    /* of those records, or of only this one if there is a `hash_record` */
    bool is_last;     /* the target gets no further row that was made of that record */
} weir_row_place;

/** In `write`: the place of a record from the rows, or from their `inputs`. */
WEIR_API weir_row_place weir_record_place(const weir_context *context, const weir_record *record);

/** From `write` on: an input's `records`, `hash` and `sample` up to the end of the current block.
 *  From `finish` on, its `cursor` is set too. */
WEIR_API const weir_position *weir_position_reached(const weir_context *context, size_t input);

/** The input's `filter`, once the input has been read to its end. For the input that was read last,
 *  it is valid only until the next block. */
WEIR_API const char *weir_position_filter(const weir_context *context, size_t input);

/** In `write`: leaves out a row that an earlier run has committed, and counts it as skipped. */
WEIR_API void weir_record_skip(weir_record *record);

#ifdef __cplusplus
}
#endif

#endif
