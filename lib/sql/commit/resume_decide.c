/* What a run makes of earlier ones: it resumes one, starts anew on what is not loaded, or refuses.
 */
#include "resume_decision.h"
#include "sql/common/fingerprint.h"

#include <string.h>
#include <weir/ranks.h>

typedef struct tally {
    size_t known, unsettled;   /* inputs */
    uint64_t records, pending; /* that are committed */
    bool by_other_job;
} tally;

static tally count_inputs(const weir__resume *resume)
{
    const weir_history *history = &resume->history;
    tally found = {0};

    for (size_t i = 0; i < history->count; i++) {
        const weir_position *position = &history->positions[i];
        size_t stored = history->matches[i].stored;
        bool is_known = position->records > 0 || position->is_settled || position->cursor != NULL;

        found.known += is_known;
        found.unsettled += !position->is_settled;
        found.records += position->records;
        found.pending += position->records - position->settled;
        found.by_other_job |=
            is_known && stored != SIZE_MAX && resume->entries[stored].job != resume->mine.job;
    }
    return found;
}

/* If `run` may be this job's before an edit, says how its load differs from this one. Otherwise
 * returns NULL. */
static const char *find_edit(const weir__resume *resume, const weir__run_entry *run)
{
    const char *own = resume->mine.tables;

    if (strcmp(run->key, resume->mine.key) != 0 || strcmp(run->tables, own) == 0)
        return NULL;
    if (resume->only_changes)
        return strncmp(run->tables, own, (size_t)(strrchr(own, ' ') - own)) == 0
                   ? "changed the same tables with other statements"
                   : NULL;
    return strchr(run->tables, '(') == NULL &&
                   weir__tables_within(run->tables, own) != weir__tables_within(own, run->tables)
               ? "wrote to some of the same tables, but not to just these"
               : NULL;
}

/* A job that has gained or lost a table is a new load, but the tables that it kept have its rows.
 */
static weir_status check_other_loads(const weir__decision *work)
{
    const weir__resume *resume = work->resume;
    const weir__progress_table *progress = &resume->progress;

    if (resume->rows.size > 0 || work->afresh || work->repeats)
        return WEIR_OK;
    for (size_t i = 0; i < progress->run_count; i++) {
        const char *edit = find_edit(resume, &progress->runs[i]);
        if (edit != NULL && !weir__resume_has_opened(work->context, progress->runs[i].tables))
            return weir_context_fail(
                work->context,
                "this input was loaded by a job that %s; --again loads it with "
                "this one too",
                edit);
    }
    return WEIR_OK;
}

static weir_status check_known(const weir__decision *work, tally found)
{
    weir_context *context = work->context;

    if (found.known > 0 && work->news.lost != NULL && !work->carries_on)
        return weir_context_fail(context,
                                 "records of this input are committed, but table \"%s\" is %s and "
                                 "others are not; --again starts from the top, --continue loads "
                                 "only what is new",
                                 work->news.lost, work->news.fate);
    if (found.known > 0 && work->facts->deletes && work->resume->course == WEIR__STARTS &&
        !work->carries_on)
        return weir_context_fail(context,
                                 "some of the input is already loaded, and initialize may delete "
                                 "its rows; --again loads all of it, --continue only what is new");
    if (work->resume->history.count == 0 && work->own == NULL && !work->resume->mine.is_once &&
        work->resume->rows.size == 0 && work->resume->progress.old_count == 0)
        return weir_context_fail(context, "%.*s: no file matches",
                                 (int)strcspn(work->resume->mine.key, "\n"),
                                 work->resume->mine.key);
    return WEIR_OK;
}

static void tell(const weir__decision *work, tally found)
{
    weir_context *context = work->context;
    size_t count = work->resume->history.count, settled = count - found.unsettled;

    if (count == 0)
        weir_context_note(context, "there is no input, so nothing was written");
    else if (found.unsettled == 0)
        weir_context_note(context, "this input is already loaded, so nothing was written; --again "
                                   "loads it once more");
    else if (settled > 0)
        weir_context_note(context, "%zu of %zu files %s already loaded", settled, count,
                          settled == 1 ? "was" : "were");
    if (found.pending > 0 && work->resume->rank_count == 1 &&
        !(work->facts->by_key && work->resume->has_unordered))
        weir_context_note(context, "resumed after the %ju records that were already committed",
                          (uintmax_t)found.pending);
    if (found.by_other_job && work->resume->has_unordered)
        weir_context_note(context, "the job has changed, and went on from the same cursor");
    else if (found.by_other_job)
        weir_context_note(context, "the job has changed since that input was loaded; --again loads "
                                   "it once more");
    if (found.records > 0 && work->news.is_drained)
        weir_context_note(context,
                          "the table is empty, but with `once` others may have drained it; "
                          "--again loads all the input once more");
    if (settled > 0 && found.unsettled > 0 && !weir__inputs_grow(context) &&
        weir_steps_keep_state(context))
        weir_context_note(context, "steps that keep state saw only the new files");
}

/* Whether this run, although it resumes no unfinished run, goes on where a finished one ended. */
static bool follows_own(const weir__decision *work, tally found)
{
    bool is_log = weir__inputs_grow(work->context);

    if (found.unsettled == 0)
        return true;
    if (work->afresh)
        return false;
    if (work->facts->needs_empty)
        return found.known > 0 || (work->own != NULL && (is_log || work->resume->mine.is_once));
    return work->facts->initializes && is_log && found.known > 0 &&
           (work->own != NULL || work->resume->old.is_followed);
}

static weir_status decide(weir__decision *work)
{
    weir_context *context = work->context;
    weir__resume *resume = work->resume;
    weir_status status = check_other_loads(work);

    if (status == WEIR_OK)
        status = weir__resume_weigh_runs(work);
    if (status == WEIR_OK)
        status = weir__resume_migrate(context, resume, work->afresh, work->repeats);
    if (status == WEIR_OK)
        status = weir__resume_weigh_ranks(context, resume, work->afresh, work->repeats);
    if (status != WEIR_OK)
        return status;

    tally found = count_inputs(resume);
    if (resume->course == WEIR__STARTS && follows_own(work, found)) {
        resume->course = found.unsettled == 0 ? WEIR__IS_DONE : WEIR__FOLLOWS;
        resume->mine.memory = work->own != NULL ? work->own->memory : resume->mine.memory;
    }
    if (work->news.all_lost || (work->facts->wipes && resume->course == WEIR__STARTS))
        weir__resume_forget_loads(resume);
    else if (work->own != NULL)
        resume->earlier_rows += work->own->increment_rows;
    status = check_known(work, found);
    /* A mode that needs an empty table has a refusal of its own. */
    if (status == WEIR_OK && !work->facts->wipes &&
        (resume->course != WEIR__STARTS || !work->facts->needs_empty))
        status = weir__resume_check_first_increment(context, resume);
    if (status == WEIR_OK)
        tell(work, found);
    return status;
}

/* A run in one transaction would double the rows of one that committed in steps and stopped short,
 * so it takes up that one's positions. */
static weir_status take_over(weir__decision *work)
{
    weir__resume *resume = work->resume;
    weir__connection *connection = resume->progress.connection;
    bool must = false;
    weir_status status =
        resume->mode == WEIR__MAY_TRACK && !work->news.all_lost && !work->facts->wipes
            ? weir__resume_has_stopped_short(work->context, resume, &must)
            : WEIR_OK;

    if (status != WEIR_OK || !must)
        return status;
    if (resume->rank_count > 1)
        return weir_context_fail(work->context, "a run with commit_every loaded a part of this "
                                                "input; set commit_every again");
    resume->mode = WEIR__TRACKS;

    weir_db_result result = weir__resume_lock_job(work->context, resume, connection);
    if (result == WEIR_DB_OK)
        result = weir__resume_read(resume, connection);
    if (result == WEIR_DB_OK)
        result = weir__resume_inspect(resume);
    return weir__connection_status(work->context, connection, result);
}

/* Whether an upsert reads only what its input has gained. With a log it does, unless its steps may
 * keep state, since they could then be summing up the whole log. A job that asks for increments
 * gets them unless its steps are known to do that. */
static bool upsert_follows(weir_context *context)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);
    bool has_log = false;

    if (!weir__inputs_grow(context))
        return false;
    for (size_t i = 0; i < count; i++)
        has_log |= inputs[i].grows && inputs[i].path != NULL;
    if (has_log)
        return !weir_steps_keep_state(context);
    if (weir_steps_give_totals(context))
        weir_context_note(context, "all rows were read, since totals of only the new ones would "
                                   "replace those of the old");
    return !weir_steps_give_totals(context);
}

static weir_status track(weir__decision *work)
{
    weir_context *context = work->context;
    weir__resume *resume = work->resume;
    const weir__progress_table *progress = &resume->progress;

    for (size_t i = 0; i < progress->run_count; i++)
        if (progress->runs[i].id == resume->mine.id)
            work->own = &progress->runs[i];
    resume->mine.stamp = work->own != NULL ? work->own->stamp : 0;
    resume->mine.token = weir__fresh_number();
    work->afresh = work->news.all_lost || weir_context_settings(context)->again;
    work->repeats = work->facts->wipes || (work->facts->by_key && !upsert_follows(context));
    resume->by_key = work->facts->by_key;

    weir_status status = weir__resume_find_inputs(context, resume,
                                                  work->afresh    ? WEIR_RECALL_NOTHING
                                                  : work->repeats ? WEIR_RECALL_PENDING
                                                                  : WEIR_RECALL_ALL,
                                                  work->facts);
    if (status == WEIR_OK && resume->rank == 0)
        status = decide(work);
    if (status == WEIR_OK && resume->rank == 0)
        status = weir__resume_settle_inputs(resume);
    if (status == WEIR_OK)
        status = weir__resume_read_committed(context, resume);
    for (size_t i = 0; status == WEIR_OK && i < resume->history.count; i++)
        if (resume->course == WEIR__IS_DONE && resume->inputs[i].is_due)
            resume->course = WEIR__FOLLOWS;
    if (status == WEIR_OK)
        status = weir__resume_agree(context, resume);
    weir__resume_sort_refusals(resume);
    return status == WEIR_OK && resume->refusals.failed ? WEIR_NO_MEMORY : status;
}

weir_status weir__resume_decide(weir_context *context, weir__resume *resume,
                                const weir__resume_facts *facts)
{
    weir__decision work = {context, resume, facts, weir__resume_judge_tables(resume),
                           .carries_on = weir_context_settings(context)->carry_on};
    weir_status status = resume->mode == WEIR__TRACKS ? WEIR_OK : take_over(&work);

    if (status != WEIR_OK || resume->mode == WEIR__TRACKS)
        return status == WEIR_OK ? track(&work) : status;
    if (resume->rank > 0)
        resume->course = WEIR__FOLLOWS;
    else if (work.news.all_lost || facts->wipes)
        weir__resume_forget_loads(resume);
    return WEIR_OK;
}

weir_status weir__resume_preview(weir_context *context, weir__resume *resume,
                                 weir__connection *connection, const weir_schema *schema,
                                 const weir__table_name *table, const weir__resume_facts *facts)
{
    weir_status status = weir__resume_open(context, resume, connection, schema,
                                           (weir__resume_request){.allowed = true});

    if (status != WEIR_OK || resume->mode == WEIR__CANNOT_TRACK)
        return status;
    resume->mode = WEIR__TRACKS;
    weir__resume_add_table(resume, (weir__loaded_table){*table, .takes_doubles = !facts->by_key,
                                                        .is_inserted_into = true});

    weir_db_result result = weir__resume_read(resume, connection);
    if (result == WEIR_DB_OK)
        result = weir__resume_inspect(resume);
    if (result != WEIR_DB_OK)
        return weir__connection_status(context, connection, result);

    bool afresh = weir__resume_judge_tables(resume).all_lost ||
                  weir_context_settings(context)->again ||
                  (facts->by_key && !upsert_follows(context));
    status = weir__resume_find_inputs(context, resume,
                                      afresh ? WEIR_RECALL_NOTHING : WEIR_RECALL_ALL, facts);
    return status == WEIR_OK ? weir__resume_check_first_increment(context, resume) : status;
}
