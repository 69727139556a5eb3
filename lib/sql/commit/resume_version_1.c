/* Migrating what version 1 of weir_progress recorded. It had one row for a whole list of files,
 * with one hash of their content, or of a log's first two lines, and one count of records.
 *
 * The files are read once to turn that into a position for each. The first commit stores those
 * positions and deletes the old row, so a crash leaves one form or the other. */
#include "resume_version_1.h"
#include "sql/common/fingerprint.h"

#include <string.h>

static weir_status take_as_loaded(weir__migration *work)
{
    const weir_history *history = &work->resume->history;

    for (size_t i = 0; i < work->file_count; i++)
        if (weir__migration_is_new(work, work->files[i].input))
            work->wanted[work->files[i].input] = true;

    weir_status status = weir__migration_count_records(work, UINT64_MAX);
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
            resume,
            (weir__refused_row){weir__refused_row_key(input, resume->rank, records, rows[i].part),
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

static weir_status refuse(const weir__migration *work, const char *what)
{
    return weir_context_fail(
        work->context,
        "%s has changed since an earlier version of weir committed %ju records; "
        "--continue skips that many, --again starts from the top",
        what, (uintmax_t)work->old->records);
}

/* One count ran through all the logs, so lines that an earlier one has gained shift all the rest.
 */
static weir_status refuse_logs(const weir__migration *work)
{
    return weir_context_fail(work->context,
                             "an earlier version of weir counted %ju records through %zu logs "
                             "together, and one before the last has grown or changed, so it is not "
                             "known which are loaded; delete the rows of these logs from the "
                             "table, and give --again to load them from the top",
                             (uintmax_t)work->old->records, work->file_count);
}

/* Steps that keep state must see the same records first. Rows that they added at their end are the
 * same only if no input follows. */
static bool has_same_course(const weir__migration *work)
{
    const weir_history *history = &work->resume->history;

    for (size_t i = 0; i < history->count; i++)
        if (!work->wanted[i] && (i < work->reading || !work->has_more))
            return false;
    return true;
}

/* The row's count of records runs through the wanted inputs. */
static weir_status take_position(weir__migration *work, bool is_verified)
{
    weir__resume *resume = work->resume;
    const weir__progress_row *old = work->old;
    bool carries_on = weir_context_settings(work->context)->carry_on;
    bool has_state = !old->finished && weir_steps_keep_state(work->context);
    weir_status status = weir__migration_count_records(work, old->records);

    if (status != WEIR_OK)
        return status;

    bool differs = work->left > 0 || (!is_verified && work->hash != old->consumed);
    if (differs && work->file_count > 1 && weir__inputs_grow(work->context))
        return refuse_logs(work);

    bool has_strayed = has_state && (old->job != resume->mine.job || !has_same_course(work));
    if (has_state && resume->looks_ahead && old->records > 0 && (differs || has_strayed))
        return weir__resume_refuse_moved_rows(work->context);
    if (differs && !carries_on)
        return refuse(work, "the input");
    if (has_strayed && !carries_on)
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
    resume->course = WEIR__RESUMES;
    if (old->records > 0)
        resume->history.positions[work->reading].part = old->part;
    if (has_state && (!carries_on || resume->looks_ahead))
        skip_by_count(resume, old);
    return take_refusals(work->context, resume, old->load_id,
                         resume->old.load_id != 0 ? NULL : work->wanted);
}

/* Marks the row's files as wanted, up to the first that is not a new input or is out of its old
 * order. */
static void want_files(weir__migration *work)
{
    for (size_t i = 0; i < work->file_count && weir__migration_is_new(work, work->files[i].input) &&
                       (i == 0 || work->files[i].input > work->files[i - 1].input);
         i++)
        work->wanted[work->files[i].input] = true;
}

/* A log is found by its first lines, as it may have been rotated since. */
static bool want_log(weir__migration *work)
{
    size_t count = work->resume->history.count;
    bool more;

    for (size_t first = 0; first < count; first++) {
        if (!weir__migration_is_new(work, first) ||
            !weir__migration_starts_with_content(work, &(weir__old_file){"", first}, 1, &more))
            continue;
        for (size_t i = first; i < count && i < first + work->file_count; i++)
            work->wanted[i] = weir__migration_is_new(work, i);
        return true;
    }
    return false;
}

static weir_status resume_across_ranks(weir__migration *work, bool is_same)
{
    size_t count = weir__run_key_parse(work->old->paths).count;

    if (count != work->resume->rank_count || !is_same || work->old->job != work->resume->mine.job ||
        work->file_count != work->resume->history.count)
        return weir__resume_refuse_ranks(work->context, count);
    for (size_t i = 0; i < work->file_count; i++)
        if (work->files[i].input != i || !weir__migration_is_new(work, i))
            return weir__resume_refuse_ranks(work->context, count);
    work->resume->course = WEIR__RESUMES;
    return WEIR_OK;
}

/* Version 1 kept one hash for all of a load's files. If a finished load had one file and its
 * content differs, that load is taken for an earlier export, as version 1 took it. If it had
 * several, nothing says which of them have changed. */
static weir_status judge_changed(weir__migration *work, bool has_grown)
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

static bool has_new_input(const weir__migration *work)
{
    for (size_t i = 0; i < work->file_count; i++)
        if (weir__migration_is_new(work, work->files[i].input))
            return true;
    return false;
}

/* In the first round only what is certain is taken, as one row may explain another's files. */
static weir_status migrate_load(weir__migration *work, bool is_last_round, bool *is_spent)
{
    const weir__progress_row *old = work->old;
    bool in_ranks = weir__run_key_parse(old->paths).count > 1, more = false;

    if (work->afresh || (old->finished && (work->repeats || old->records == 0))) {
        *is_spent = work->meets_new;
        return WEIR_OK;
    }
    bool starts = has_new_input(work) &&
                  weir__migration_starts_with_content(work, work->files, work->file_count, &more);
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
    size_t size = weir__run_key_parse(old->paths).key_size;

    for (size_t i = 0; i < progress->old_count; i++) {
        const weir__progress_row *each = &progress->old_loads[i];
        if (each->job == old->job && each->load_id != resume->old.load_id &&
            weir__run_key_parse(each->paths).key_size == size &&
            memcmp(each->paths, old->paths, size) == 0)
            weir__resume_retire(resume, each->load_id);
    }
}

static bool has_run_before(const weir__resume *resume)
{
    for (size_t i = 0; i < resume->progress.run_count; i++)
        if (resume->progress.runs[i].job == resume->mine.job)
            return true;
    return false;
}

static bool are_all_inputs(const weir__migration *work)
{
    for (size_t i = 0; i < work->file_count; i++)
        if (work->files[i].input == SIZE_MAX || weir__migration_is_new(work, work->files[i].input))
            return false;
    return true;
}

/* Another job's finished row may be another document's, which has yet to migrate it. */
static weir_status consider(weir__migration *work, bool is_own, bool is_last_round, bool *is_spent)
{
    const weir__progress_row *old = work->old;

    if ((old->job == work->resume->mine.job) != is_own ||
        weir__run_key_parse(old->paths).rank > 0 ||
        !weir__tables_overlap(old->targets, work->resume->old.tables) ||
        (!is_own && (old->targets[0] == '\0' || (old->finished && work->resume->only_changes) ||
                     (old->finished && has_run_before(work->resume)))))
        return WEIR_OK;
    memset(work->wanted, 0, work->resume->history.count * sizeof *work->wanted);

    weir_status status = weir__migration_list_files(work);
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
    size_t unused;
    weir__migration work = {context, resume, weir_context_inputs(context, &unused),
                            .afresh = afresh, .repeats = repeats};
    weir_status status = WEIR_OK;

    if (progress->old_count == 0)
        return WEIR_OK;
    bool *spent = weir_pool_alloc(&resume->pool, progress->old_count, sizeof *spent);
    if (spent == NULL || !weir__migration_index_inputs(&work))
        return WEIR_NO_MEMORY;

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
        weir__run_key share = weir__run_key_parse(old->paths);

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
