/* Migrating what version 1 of weir_progress recorded. It had one row for a whole list of files,
 * with one hash of their content, or of a log's first two lines, and one count of records.
 *
 * The files are read once to turn that into a position for each. The first commit stores those
 * positions and deletes the old row, so a crash leaves one form or the other. */
#include "resume.h"
#include "sql/common/fingerprint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weir/ranks.h>
#include <xxhash.h>

enum { CHUNK_SIZE = 1 << 16 };

typedef struct named {
    const char *name;
    size_t input;
} named;

typedef struct migration {
    weir_context *context;
    weir__resume *resume;
    const weir_input_note *notes;
    named *by_path, *by_last_name;
    bool *wanted;
    bool afresh, repeats;

    /* Of the row in hand. */
    const weir__progress_row *old;
    weir_pool pool;
    named *files; /* `input` is SIZE_MAX for one that is no input */
    size_t file_count;
    bool meets_new; /* one of its paths is an input that has no position */
    bool is_needed; /* one is a file that a later run may be given */
    uint64_t left, hash;
    size_t reading;
    bool has_more; /* records follow those that were counted */
} migration;

static int by_name(const void *a, const void *b)
{
    return strcmp(((const named *)a)->name, ((const named *)b)->name);
}

static bool is_new(const migration *work, size_t input)
{
    const weir_history *history = &work->resume->history;

    return input != SIZE_MAX && history->matches[input].stored == SIZE_MAX &&
           history->positions[input].records == 0 && !history->positions[input].is_settled;
}

static size_t find_input(const migration *work, const named *list, const char *name)
{
    const named *found =
        bsearch(&(named){name, 0}, list, work->resume->history.count, sizeof *list, by_name);

    return found != NULL ? found->input : SIZE_MAX;
}

static weir_status list_files(migration *work)
{
    size_t size = weir__share_of(work->old->paths).key_size;
    char *text = weir_pool_text(&work->pool, work->old->paths, size);

    work->files = weir_pool_alloc(&work->pool, size / 2 + 1, sizeof *work->files);
    if (text == NULL || work->files == NULL)
        return WEIR_NO_MEMORY;
    work->file_count = 0;
    work->meets_new = work->is_needed = false;
    for (char *path; (path = strsep(&text, "\n")) != NULL && *path != '\0';) {
        size_t input = find_input(work, work->by_path, path);
        work->meets_new |= is_new(work, input);
        if (input == SIZE_MAX && access(path, F_OK) == 0)
            work->is_needed = true;
        else if (input == SIZE_MAX)
            input = find_input(work, work->by_last_name, basename(path));
        work->files[work->file_count++] = (named){path, input};
    }
    return WEIR_OK;
}

/* Whether the files start with the content that the row has a hash of, and how much follows it. */
static bool starts_with_content(const migration *work, const named *files, size_t count, bool *more)
{
    uint64_t hash = 0, left = work->old->content_size;
    char chunk[CHUNK_SIZE];

    *more = false;
    for (const named *each = files; each < files + count; each++) {
        FILE *file =
            fopen(each->input != SIZE_MAX ? work->notes[each->input].path : each->name, "rbe");
        if (file == NULL)
            return false;
        for (size_t got; !weir_context_stopped(work->context) &&
                         (got = fread(chunk, 1, left < CHUNK_SIZE ? left : CHUNK_SIZE, file)) > 0;
             left -= got)
            hash = XXH3_64bits_withSeed(chunk, got, hash);
        *more |= getc(file) != EOF;
        fclose(file);
    }
    return left == 0 && hash == work->old->content;
}

static weir_status count_record(void *arg, size_t input, const weir_record *record, uint64_t hash)
{
    migration *work = arg;
    weir_position *positions = work->resume->history.positions;
    weir_origin origin = weir_record_origin(record);

    work->has_more = work->left == 0;
    if (work->has_more)
        return WEIR_OK;
    work->left--;
    work->reading = input;
    work->hash =
        XXH3_64bits_withSeed(origin.raw, origin.raw == NULL ? 0 : origin.raw_size, work->hash);
    weir_position_advance(&positions[input], hash);
    return WEIR_OK;
}

/* Moves the wanted inputs' positions past so many records in all. */
static weir_status count_records(migration *work, uint64_t records)
{
    work->left = records;
    work->hash = work->resume->old.seed;
    work->reading = 0;
    work->has_more = false;
    return weir_positions_scan(work->context, work->wanted, count_record, work);
}

static weir_status take_as_loaded(migration *work)
{
    const weir_history *history = &work->resume->history;

    for (size_t i = 0; i < work->file_count; i++)
        if (is_new(work, work->files[i].input))
            work->wanted[work->files[i].input] = true;

    weir_status status = count_records(work, UINT64_MAX);
    for (size_t i = 0; i < history->count; i++) {
        weir_position *position = &history->positions[i];
        if (work->wanted[i]) {
            position->settled = position->records;
            position->is_complete = position->is_settled = true;
        }
    }
    return status;
}

/* Keys the refusals as the run will look for them: by input, unless it skips by count. */
static weir_status take_refusals(weir_context *context, weir__resume *resume, uint64_t id,
                                 const bool *inputs)
{
    weir_buffer list = {0};
    weir_status status = weir__resume_read_rows(context, resume, id, &list);
    const weir__progress_row *rows = (const weir__progress_row *)list.data;

    for (size_t i = 0; status == WEIR_OK && i < list.size / sizeof *rows; i++) {
        uint64_t records = rows[i].records, input = id;
        for (size_t at = 0; inputs != NULL && at < resume->history.count && input == id; at++) {
            const weir_position *position = &resume->history.positions[at];
            if (inputs[at] && records <= position->records)
                input = position->id;
            else if (inputs[at])
                records -= position->records;
        }
        weir__resume_add_refusal(
            resume, (weir__refusal){weir__refusal_key(input, resume->rank, records, rows[i].part),
                                    rows[i].reason, inputs != NULL});
    }
    weir_buffer_free(&list);
    return status;
}

static void skip_by_count(weir__resume *resume, const weir__progress_row *old)
{
    resume->old.load_id = old->load_id;
    resume->old.from = (weir__old_position){old->records, old->part};
}

static weir_status refuse(const migration *work, const char *what)
{
    return weir_context_fail(
        work->context,
        "%s has changed since an earlier version of weir committed %ju records; "
        "--continue skips that many, --again starts from the top",
        what, (uintmax_t)work->old->records);
}

/* Steps that keep state must see the same records first. Rows that they added at their end are the
 * same only if no input follows. */
static bool has_same_course(const migration *work)
{
    const weir_history *history = &work->resume->history;

    for (size_t i = 0; i < history->count; i++)
        if (!work->wanted[i] && (i < work->reading || !work->has_more))
            return false;
    return true;
}

/* The row's count of records runs through the wanted inputs. */
static weir_status take_position(migration *work, bool is_verified)
{
    weir__resume *resume = work->resume;
    const weir__progress_row *old = work->old;
    bool carries_on = weir_context_settings(work->context)->carry_on;
    bool has_state = !old->finished && weir_steps_keep_state(work->context);
    weir_status status = count_records(work, old->records);

    if (status != WEIR_OK)
        return status;
    if (!carries_on && (work->left > 0 || (!is_verified && work->hash != old->consumed)))
        return refuse(work, "the input");
    if (!carries_on && has_state && (old->job != resume->mine.job || !has_same_course(work)))
        return refuse(work, "the job or its list of files");

    for (size_t i = 0; i < resume->history.count; i++) {
        weir_position *position = &resume->history.positions[i];
        if (work->wanted[i] && old->finished)
            position->settled = position->records;
        else if (work->wanted[i] && i < work->reading)
            position->is_complete = true;
    }
    resume->mine.memory = old->memory;
    resume->old.is_followed = true;
    if (old->finished)
        return WEIR_OK;
    resume->resuming = true;
    if (old->records > 0)
        resume->history.positions[work->reading].part = old->part;
    if (has_state && !carries_on)
        skip_by_count(resume, old);
    return take_refusals(work->context, resume, old->load_id,
                         resume->old.load_id != 0 ? NULL : work->wanted);
}

/* Wants the row's files for as long as they are new inputs, in their old order. */
static void want_files(migration *work)
{
    for (size_t i = 0; i < work->file_count && is_new(work, work->files[i].input) &&
                       (i == 0 || work->files[i].input > work->files[i - 1].input);
         i++)
        work->wanted[work->files[i].input] = true;
}

/* A log is found by its first lines, as it may have been rotated since. */
static bool want_log(migration *work)
{
    size_t count = work->resume->history.count;
    bool more;

    for (size_t first = 0; first < count; first++) {
        if (!is_new(work, first) || !starts_with_content(work, &(named){"", first}, 1, &more))
            continue;
        for (size_t i = first; i < count && i < first + work->file_count; i++)
            work->wanted[i] = is_new(work, i);
        return true;
    }
    return false;
}

static weir_status resume_across_ranks(migration *work, bool is_same)
{
    size_t count = weir__share_of(work->old->paths).count;

    if (count != work->resume->rank_count || !is_same || work->old->job != work->resume->mine.job ||
        work->file_count != work->resume->history.count)
        return weir__resume_refuse_ranks(work->context, count);
    for (size_t i = 0; i < work->file_count; i++)
        if (work->files[i].input != i || !is_new(work, i))
            return weir__resume_refuse_ranks(work->context, count);
    work->resume->resuming = true;
    return WEIR_OK;
}

/* With only one hash, a finished load of one file whose content differs is taken for an earlier
 * export, as version 1 took it. Of several files, nothing says which have changed. */
static weir_status judge_changed(migration *work, bool has_grown)
{
    if (work->old->finished && work->file_count == 1 && !has_grown)
        return WEIR_OK;
    if (work->old->finished && !weir__inputs_grow(work->context) && !has_grown)
        return weir_context_settings(work->context)->carry_on
                   ? take_as_loaded(work)
                   : weir_context_fail(work->context,
                                       "an earlier version of weir loaded %s and other files, of "
                                       "which some have since changed or gone; --continue takes "
                                       "those that are still there as loaded, --again loads them",
                                       work->files[0].name);
    if (work->old->finished && has_grown && !weir_context_settings(work->context)->carry_on)
        return refuse(work, work->files[work->file_count - 1].name);
    want_files(work);
    return take_position(work, false);
}

static bool has_new_input(const migration *work)
{
    for (size_t i = 0; i < work->file_count; i++)
        if (is_new(work, work->files[i].input))
            return true;
    return false;
}

/* In the first round only what is certain is taken, as one row may explain another's files. */
static weir_status migrate_load(migration *work, bool is_last_round, bool *is_spent)
{
    const weir__progress_row *old = work->old;
    bool in_ranks = weir__share_of(old->paths).count > 1, more = false;

    if (work->afresh || (old->finished && (work->repeats || old->records == 0))) {
        *is_spent = work->meets_new;
        return WEIR_OK;
    }
    bool starts =
        has_new_input(work) && starts_with_content(work, work->files, work->file_count, &more);
    bool is_log = weir__inputs_grow(work->context);

    if (in_ranks && !old->finished) {
        *is_spent = false;
        return work->meets_new && !is_last_round ? resume_across_ranks(work, starts && !more)
                                                 : WEIR_OK;
    }
    if (starts && !more && old->finished && !is_log) {
        *is_spent = !work->is_needed;
        return take_as_loaded(work);
    }
    if (starts && !more && !is_log) {
        *is_spent = true;
        want_files(work);
        return take_position(work, true);
    }
    if (is_log && old->records > 0 && want_log(work)) {
        *is_spent = true;
        return take_position(work, false);
    }
    *is_spent = is_last_round && work->meets_new;
    return *is_spent ? judge_changed(work, starts) : WEIR_OK;
}

static void retire_load(weir__resume *resume, const weir__progress_row *old)
{
    const weir__progress_table *progress = &resume->progress;
    size_t size = weir__share_of(old->paths).key_size;

    for (const weir__progress_row *each = progress->old_loads;
         each < progress->old_loads + progress->old_count; each++)
        if (each->job == old->job && each->load_id != resume->old.load_id &&
            weir__share_of(each->paths).key_size == size &&
            memcmp(each->paths, old->paths, size) == 0)
            weir__resume_retire(resume, each->load_id);
}

static bool has_run_before(const weir__resume *resume)
{
    for (size_t i = 0; i < resume->progress.run_count; i++)
        if (resume->progress.runs[i].job == resume->mine.job)
            return true;
    return false;
}

static bool are_all_inputs(const migration *work)
{
    for (size_t i = 0; i < work->file_count; i++)
        if (work->files[i].input == SIZE_MAX || is_new(work, work->files[i].input))
            return false;
    return true;
}

/* Another job's finished row may be another document's, which has yet to migrate it. */
static weir_status consider(migration *work, bool is_own, bool is_last_round, bool *is_spent)
{
    const weir__progress_row *old = work->old;

    if ((old->job == work->resume->mine.job) != is_own || weir__share_of(old->paths).rank > 0 ||
        !weir__tables_overlap(old->targets, work->resume->old.tables) ||
        (!is_own && (old->targets[0] == '\0' || (old->finished && work->resume->only_changes) ||
                     (old->finished && has_run_before(work->resume)))))
        return WEIR_OK;
    memset(work->wanted, 0, work->resume->history.count * sizeof *work->wanted);

    weir_status status = list_files(work);
    if (status == WEIR_OK)
        status = migrate_load(work, is_last_round, is_spent);
    *is_spent = status == WEIR_OK && (*is_spent || (old->finished && are_all_inputs(work)));
    if (*is_spent && (is_own || !old->finished))
        retire_load(work->resume, old);
    weir_pool_free(&work->pool);
    return status;
}

weir_status weir__resume_migrate(weir_context *context, weir__resume *resume, bool afresh,
                                 bool repeats)
{
    const weir__progress_table *progress = &resume->progress;
    size_t count = resume->history.count, unused;
    migration work = {context, resume, weir_context_inputs(context, &unused), .afresh = afresh,
                      .repeats = repeats};
    weir_status status = WEIR_OK;

    if (progress->old_count == 0)
        return WEIR_OK;
    work.by_path = weir_pool_alloc(&resume->pool, count, sizeof(named));
    work.by_last_name = weir_pool_alloc(&resume->pool, count, sizeof(named));
    work.wanted = weir_pool_alloc(&resume->pool, count, sizeof(bool));
    bool *spent = weir_pool_alloc(&resume->pool, progress->old_count, sizeof(bool));
    if (work.by_path == NULL || work.by_last_name == NULL || work.wanted == NULL || spent == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        work.by_path[i] = (named){resume->history.positions[i].name, i};
        work.by_last_name[i] = (named){basename(resume->history.positions[i].name), i};
    }
    qsort(work.by_path, count, sizeof(named), by_name);
    qsort(work.by_last_name, count, sizeof(named), by_name);

    /* The job's own rows come first in each of the two rounds. */
    for (int turn = 0; turn < 4; turn++) {
        for (size_t i = 0; i < progress->old_count && status == WEIR_OK; i++) {
            work.old = &progress->old_loads[i];
            status = spent[i] ? WEIR_OK : consider(&work, turn % 2 == 0, turn >= 2, &spent[i]);
        }
    }
    return status;
}

weir_status weir__resume_migrate_share(weir_context *context, weir__resume *resume)
{
    const weir__progress_table *progress = &resume->progress;
    const char *first = resume->history.count > 0 ? resume->history.positions[0].name : "";

    for (size_t i = 0; i < progress->old_count; i++) {
        const weir__progress_row *old = &progress->old_loads[i];
        weir__share share = weir__share_of(old->paths);

        if (share.rank != resume->rank || share.count != resume->rank_count ||
            old->job != resume->mine.job || strcspn(old->paths, "\n") != strlen(first) ||
            strncmp(old->paths, first, strlen(first)) != 0)
            continue;
        resume->mine.memory = old->memory;
        skip_by_count(resume, old);
        return take_refusals(context, resume, old->load_id, NULL);
    }
    return WEIR_OK;
}
