/* An input with a known name and new content is a new export, or the old one edited. Its records
 * tell which: each stored position has a sample of the old ones, and the input is read once to see
 * how many of those it holds. Records, unlike bytes, say the same in every format. Each is also
 * tried without some of its columns, in case the export has gained them. */
#include "seek.h"

#include <stdlib.h>
#include <string.h>

/* An input that holds this share of a sample is taken to be an edited one. */
enum { EDITED_ONE_IN = 5, FILTER_BITS = 1 << 18 };

/* Among more records than this for each old one, some variant would match by chance. */
enum { MOST_GROWTH = 1024 };

/* One hash of a stored position's sample. */
typedef struct probe {
    uint64_t key; /* the hash, mixed with the family */
    size_t stored;
    size_t seen_in;    /* the last input that had it, plus one */
    uint64_t variants; /* a bit for each in which that input had it */
} probe;

typedef struct hit_counts {
    size_t input; /* plus one */
    uint8_t hits[WEIR__VARIANTS];
} hit_counts;

/* A position that an unfinished run has left, under its family and its count of records. */
typedef struct stop {
    uint64_t key;
    size_t stored;
} stop;

typedef struct member {
    uint64_t family;
    size_t stored;
} member;

typedef struct scanned_input {
    weir_position read;
    size_t resumes;      /* the stored position whose committed records it starts with, plus one */
    size_t likest, hits; /* the one of whose sample it holds the greatest share */
} scanned_input;

typedef struct comparison {
    weir_history *history;
    weir_pool pool;
    member *families; /* of stored positions, sorted */
    probe *probes;    /* sorted */
    stop *stops;      /* sorted */
    size_t family_count, probe_count, stop_count;
    uint8_t *filter;  /* a bit for each probe, which spares most records the search */
    hit_counts *hits; /* for each stored position */
    scanned_input *scanned;
    bool *wanted;
} comparison;

static size_t first_with(const void *items, size_t count, size_t size, uint64_t key)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (weir__by_number((const char *)items + middle * size, &key) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool choose_inputs(comparison *work)
{
    const weir_history *history = work->history;
    bool any = false;

    for (size_t i = 0; i < history->stored_count; i++)
        if (history->stored[i].family != 0)
            work->families[work->family_count++] = (member){history->stored[i].family, i};
    qsort(work->families, work->family_count, sizeof *work->families, weir__by_number);
    for (size_t i = 0; i < history->count; i++) {
        const weir_input_match *match = &history->matches[i];
        work->wanted[i] = match->likeness == WEIR_INPUT_NEW &&
                          bsearch(&match->family, work->families, work->family_count,
                                  sizeof *work->families, weir__by_number) != NULL;
        any |= work->wanted[i];
    }
    return any;
}

/* A log that was edited beyond what is committed, or was first loaded as a plain file, goes on too.
 */
static bool may_resume(const weir_stored_position *stored, bool grows)
{
    return grows || weir_position_is_pending(&stored->position);
}

static weir_status list_probes(comparison *work)
{
    const weir_history *history = work->history;
    weir_pool *pool = &work->pool;

    work->probes = weir_pool_alloc(pool, work->family_count * WEIR_SAMPLE_SIZE, sizeof(probe));
    work->stops = weir_pool_alloc(pool, work->family_count, sizeof(stop));
    work->filter = weir_pool_alloc(pool, FILTER_BITS / 8, 1);
    work->hits = weir_pool_alloc(pool, history->stored_count, sizeof(hit_counts));
    work->scanned = weir_pool_alloc(pool, history->count, sizeof(scanned_input));
    if (!work->probes || !work->stops || !work->filter || !work->hits || !work->scanned)
        return WEIR_NO_MEMORY;

    for (size_t i = 0; i < history->stored_count; i++) {
        const weir_stored_position *stored = &history->stored[i];
        if (stored->family == 0)
            continue;
        work->stops[work->stop_count++] = (stop){stored->family ^ stored->position.hash, i};
        for (size_t at = 0; at < stored->position.sample.count; at++) {
            uint64_t key = stored->family ^ stored->position.sample.hashes[at];
            work->probes[work->probe_count++] = (probe){key, i, 0, 0};
            work->filter[key % FILTER_BITS / 8] |= (uint8_t)(1U << key % 8);
        }
    }
    qsort(work->probes, work->probe_count, sizeof(probe), weir__by_number);
    qsort(work->stops, work->stop_count, sizeof(stop), weir__by_number);
    return WEIR_OK;
}

static size_t sample_size(const comparison *work, size_t stored)
{
    return work->history->stored[stored].position.sample.count;
}

static void count_hits(comparison *work, size_t input, uint64_t key, unsigned variant)
{
    scanned_input *found = &work->scanned[input];
    probe *end = work->probes + work->probe_count;

    for (probe *each =
             work->probes + first_with(work->probes, work->probe_count, sizeof *each, key);
         each < end && each->key == key; each++) {
        hit_counts *own = &work->hits[each->stored];
        if (each->seen_in != input + 1)
            *each = (probe){key, each->stored, input + 1, 0};
        if (each->variants >> variant & 1)
            return;
        each->variants |= UINT64_C(1) << variant;
        if (variant > 0 && found->read.records / MOST_GROWTH >
                               work->history->stored[each->stored].position.records)
            continue;
        if (own->input != input + 1)
            *own = (hit_counts){.input = input + 1};

        size_t hits = ++own->hits[variant];
        if (found->hits == 0 || hits * sample_size(work, found->likest) >
                                    found->hits * sample_size(work, each->stored)) {
            found->likest = each->stored;
            found->hits = hits;
        }
    }
}

static weir_status look_at_record(void *arg, size_t input, const weir_record *record, uint64_t hash)
{
    comparison *work = arg;
    scanned_input *found = &work->scanned[input];
    uint64_t family = work->history->matches[input].family, key, hashes[WEIR__VARIANTS];

    weir_position_advance(&found->read, hash);
    for (uint64_t left = weir__record_variants(record, hashes); left != 0; left &= left - 1) {
        unsigned variant = (unsigned)__builtin_ctzll(left);
        key = family ^ (uint32_t)hashes[variant];
        /* With no value left, a variant would equal any empty record. */
        if ((variant == 0 || hashes[variant] != 0) &&
            work->filter[key % FILTER_BITS / 8] >> key % 8 & 1)
            count_hits(work, input, key, variant);
    }

    key = family ^ found->read.hash;
    size_t at = first_with(work->stops, work->stop_count, sizeof(stop), key);
    if (at < work->stop_count && work->stops[at].key == key)
        found->resumes = work->stops[at].stored + 1;
    return WEIR_OK;
}

static weir_status go_on_from(weir_history *history, size_t input, size_t stored)
{
    history->matches[input].likeness = WEIR_INPUT_GROWN;
    history->matches[input].stored = stored;
    history->stored[stored].is_taken = true;
    return WEIR_OK;
}

static bool is_edited(const comparison *work, const scanned_input *found)
{
    size_t old = sample_size(work, found->likest), now = found->read.sample.count;

    return found->hits > 0 && found->hits * EDITED_ONE_IN >= (old < now ? old : now);
}

/* The stored position of which an input is a part too small for the sample to show, or SIZE_MAX. */
static size_t find_whole(const comparison *work, size_t input)
{
    const weir_history *history = work->history;
    uint64_t family = history->matches[input].family;

    for (size_t at = first_with(work->families, work->family_count, sizeof(member), family);
         at < work->family_count && work->families[at].family == family; at++) {
        size_t stored = work->families[at].stored;
        if (weir__record_filter_holds(history->stored[stored].position.filter,
                                      &work->scanned[input].read.sample))
            return stored;
    }
    return SIZE_MAX;
}

static weir_status refuse_edit(weir_context *context, const char *name, const weir_position *old)
{
    if (weir_position_is_pending(old) && weir_steps_look_ahead(context))
        return weir_context_fail(
            context,
            "%s has changed since a run committed some of its rows, and a step "
            "that waits for all the input may now give other rows in their "
            "place; --continue goes on if it finds them unchanged, and otherwise "
            "remove them and use --again",
            name);
    if (weir_position_is_pending(old))
        return weir_context_fail(
            context,
            "%s has changed within the %ju records that are already "
            "committed; --continue skips that many, --again starts from the top",
            name, (uintmax_t)old->records);
    return weir_context_fail(
        context,
        "%s has changed, and still holds many of the %ju records that were "
        "loaded from it. If it has only grown, --continue skips that many records and loads the "
        "rest. To load only mended rejects, put them in a file with another name and load that. "
        "If it is a new export, give it another name to load all of it. --again loads all input "
        "once more",
        name, (uintmax_t)old->records);
}

static weir_status judge(weir_context *context, comparison *work, size_t input, bool grows)
{
    weir_history *history = work->history;
    const scanned_input *found = &work->scanned[input];

    if (found->resumes > 0) {
        const weir_stored_position *stored = &history->stored[found->resumes - 1];
        if (!stored->is_taken && may_resume(stored, grows))
            return go_on_from(history, input, found->resumes - 1);
    }

    size_t old = is_edited(work, found) ? found->likest : find_whole(work, input);
    if (old == SIZE_MAX)
        return WEIR_OK;

    const weir_stored_position *likest = &history->stored[old];
    if (!weir_context_settings(context)->carry_on)
        return refuse_edit(context, history->matches[input].name, &likest->position);
    return likest->is_taken ? WEIR_OK : go_on_from(history, input, old);
}

/* To load the new content without a word would leave the rest of the old one unloaded. */
static weir_status judge_replaced(weir_context *context, const weir_history *history,
                                  weir_stored_position *stored)
{
    const weir_position *old = &stored->position;

    for (size_t i = 0; i < history->count; i++) {
        const weir_input_match *match = &history->matches[i];
        if (match->likeness != WEIR_INPUT_NEW || strcmp(match->name, old->name) != 0)
            continue;
        stored->is_dropped = true;
        if (stored->family == 0 || old->is_complete || weir_context_settings(context)->carry_on)
            return WEIR_OK;
        return weir_context_fail(context,
                                 "%s has other content now, and a run stopped after %ju records of "
                                 "the old; put the old content back to load its rest, or give that "
                                 "up with --continue",
                                 old->name, (uintmax_t)old->records);
    }
    return WEIR_OK;
}

static weir_status compare(weir_context *context, comparison *work)
{
    size_t count;
    const weir_input_note *notes = weir_context_inputs(context, &count);
    weir_status status = list_probes(work);

    if (status == WEIR_OK)
        status = weir_positions_scan(context, work->wanted, look_at_record, work);
    for (size_t i = 0; i < work->history->count && status == WEIR_OK; i++)
        if (work->wanted[i])
            status = judge(context, work, i, notes[i].grows);
    return status;
}

weir_status weir__judge_changed_inputs(weir_context *context, weir_history *history)
{
    comparison work = {.history = history};
    weir_status status = WEIR_OK;

    work.families = weir_pool_alloc(&work.pool, history->stored_count, sizeof *work.families);
    work.wanted = weir_pool_alloc(&work.pool, history->count, sizeof *work.wanted);
    if (work.families == NULL || work.wanted == NULL)
        status = WEIR_NO_MEMORY;
    else if (choose_inputs(&work))
        status = compare(context, &work);
    weir_pool_free(&work.pool);

    /* A run stops in one input, so few positions are live and incomplete. */
    for (size_t i = 0; i < history->stored_count && status == WEIR_OK; i++) {
        weir_stored_position *stored = &history->stored[i];
        if (stored->is_live && !stored->is_taken && !stored->position.is_complete &&
            weir_position_is_pending(&stored->position))
            status = judge_replaced(context, history, stored);
    }
    return status;
}
