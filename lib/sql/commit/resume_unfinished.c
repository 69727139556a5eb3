/* Whether a run that stopped short can be resumed. */
#include "resume_decision.h"

/* A server takes a moment to see that its client was killed. */
enum { LINGER_MS = 200 };

static weir_db_result is_running(weir__connection *connection, uint64_t id, bool *running)
{
    const weir_db_driver *driver = connection->driver;
    bool taken = false;
    weir_db_result result = driver->claim(connection->link, id, &taken);

    if (result == WEIR_DB_OK && !taken)
        result = weir__connection_pause(connection, LINGER_MS);
    if (result == WEIR_DB_OK && !taken)
        result = driver->claim(connection->link, id, &taken);
    *running = !taken;
    return taken ? driver->unclaim(connection->link, id) : result;
}

static weir_status require_stopped(const weir__decision *work, const weir__run_entry *run)
{
    weir__connection *connection = work->resume->progress.connection;
    bool running = false;
    weir_db_result result = run == work->own
                                ? WEIR_DB_OK
                                : is_running(connection, work->resume->home ^ run->id, &running);

    if (result == WEIR_DB_OK && running)
        return weir_context_fail(work->context, "another run is loading some of these files");
    return weir__connection_status(work->context, connection, result);
}

static bool is_touched(const weir__resume *resume, const weir__run_entry *run)
{
    const weir_history *history = &resume->history;

    for (size_t i = 0; i < history->stored_count; i++) {
        const weir_stored_position *stored = &history->stored[i];
        if (stored->is_live && (stored->is_taken || stored->is_dropped) &&
            resume->entries[i].token == run->token)
            return true;
    }
    return false;
}

/* Whether this run reads that run's committed input first, in the same order. Rows that steps add
 * at their end are the same only if there is no other input. An input may have changed beyond what
 * is committed, unless a step looks that far ahead. */
static bool has_same_course(const weir__decision *work, const weir__run_entry *run)
{
    const weir__resume *resume = work->resume;
    bool looks_ahead = run->added_rows > 0 || work->resume->looks_ahead;
    const weir_history *history = &resume->history;
    uint64_t committed = 0, order = 0;

    for (size_t i = 0; i < history->stored_count; i++)
        committed += history->stored[i].is_live && resume->entries[i].token == run->token;
    for (size_t i = 0; i < history->count; i++) {
        const weir_input_match *match = &history->matches[i];
        if (history->positions[i].is_settled)
            continue;
        if (order == committed)
            return run->added_rows == 0;

        const weir__input_entry *entry =
            match->stored != SIZE_MAX ? &resume->entries[match->stored] : NULL;
        if (entry == NULL || entry->token != run->token || entry->order != order++ ||
            (match->likeness != WEIR_INPUT_SAME && (order < committed || looks_ahead)))
            return false;
    }
    return order == committed;
}

static uint64_t count_pending(const weir__resume *resume, const weir__run_entry *run,
                              bool *ends_in_record)
{
    uint64_t records = 0;

    for (size_t i = 0; i < resume->history.stored_count; i++) {
        const weir__input_entry *entry = &resume->entries[i];
        if (resume->history.stored[i].is_live && entry->token == run->token) {
            records += entry->position.records - entry->position.settled;
            *ends_in_record |= entry->position.part != 0;
        }
    }
    return records;
}

weir_status weir__resume_refuse_moved_rows(weir_context *context)
{
    return weir_context_fail(
        context,
        "a run stopped after it had committed some rows from a step that waits for all the "
        "input, and the job or its input has changed so that those may no longer be the "
        "first rows; finish that run as it was, or remove its rows and use --again");
}

/* Each input's position stands by itself, unless a step carries state from one to the next. */
static weir_status check_resumable(const weir__decision *work, const weir__run_entry *run)
{
    bool looks_ahead = work->resume->looks_ahead || run->added_rows > 0;
    bool depends = weir_steps_keep_state(work->context) || looks_ahead, is_split = false;
    uintmax_t records = count_pending(work->resume, run, &is_split);
    bool may_have_moved = looks_ahead && records + run->added_rows > 0 &&
                          (run->job != work->resume->mine.job || !has_same_course(work, run));

    /* With no digest, the rows that are skipped cannot be checked. */
    if (may_have_moved && run->digest == 0)
        return weir__resume_refuse_moved_rows(work->context);
    if (work->carries_on)
        return WEIR_OK;
    if (may_have_moved)
        return weir_context_fail(
            work->context,
            "the job or its input has changed since a run committed some of its rows, and a step "
            "that waits for all the input may now give other rows in their place; --continue goes "
            "on if it finds them unchanged, and otherwise remove them and use --again");
    if (run->job != work->resume->mine.job && (depends || is_split))
        return weir_context_fail(work->context,
                                 "the job has changed since an earlier run of it committed %ju "
                                 "records; --continue skips that many, --again starts from the top",
                                 records);
    if (depends && !has_same_course(work, run))
        return weir_context_fail(work->context,
                                 "files have come or gone since a run stopped after %ju records, "
                                 "and a step keeps state, so it may now give other rows for them; "
                                 "finish that run on its own files, or --continue skips those "
                                 "records, or --again starts from the top",
                                 records);
    return WEIR_OK;
}

static weir_status read_refusals(const weir__decision *work, uint64_t token)
{
    weir_buffer list = {0};
    weir_status status = weir__resume_read_rows(work->context, work->resume, token, &list);
    const weir__progress_row *rows = (const weir__progress_row *)list.data;

    for (size_t i = 0; status == WEIR_OK && i < list.size / sizeof *rows; i++)
        weir__resume_add_refusal(
            work->resume,
            (weir__refused_row){rows[i].entry, rows[i].reason, token != work->resume->mine.token});
    weir_buffer_free(&list);
    return status;
}

static void note_unfinished(const weir__decision *work, const weir__run_entry *run)
{
    const weir_history *history = &work->resume->history;

    for (size_t i = 0; i < history->stored_count; i++) {
        const weir_stored_position *stored = &history->stored[i];
        if (!stored->is_live || stored->is_taken || work->resume->entries[i].token != run->token)
            continue;
        if (!stored->position.is_complete)
            weir_context_note(work->context,
                              "%s is no longer among the input, and only its first %ju records "
                              "were loaded",
                              stored->position.name, (uintmax_t)stored->position.records);
    }
}

/* This run takes the token of the first run that it resumes. Any other that it resumes is merged
 * into that one. */
static weir_status go_on(const weir__decision *work, const weir__run_entry *run)
{
    weir__resume *resume = work->resume;
    weir_status status = check_resumable(work, run);

    if (status != WEIR_OK)
        return status;
    if (resume->course == WEIR__STARTS)
        weir__resume_take_up(resume, run);
    else
        weir__resume_retire(resume, run->token);
    if (run != work->own) {
        weir__resume_retire(resume, run->id);
        resume->earlier_rows += run->increment_rows;
    }
    resume->wanted_digest = resume->mine.digest += run->digest;
    resume->digests |= run->digest != 0;
    resume->course = WEIR__RESUMES;
    note_unfinished(work, run);
    return read_refusals(work, run->token);
}

static void start_from_top(weir__resume *resume)
{
    for (size_t i = 0; i < resume->history.count; i++) {
        weir_position *position = &resume->history.positions[i];
        *position = (weir_position){position->id, position->name, .identity = position->identity};
    }
}

static weir_status weigh_run(weir__decision *work, const weir__run_entry *run)
{
    weir__resume *resume = work->resume;

    if (run->finished || weir__run_key_parse(run->key).count > 1 ||
        (run != work->own && !is_touched(resume, run)))
        return WEIR_OK;

    weir_status status = require_stopped(work, run);
    if (status != WEIR_OK)
        return status;
    if (work->repeats && !work->afresh && resume->course == WEIR__STARTS &&
        (resume->rank_count > 1 || run->job != resume->mine.job || !has_same_course(work, run))) {
        start_from_top(resume);
        work->afresh = true;
    }
    if (work->afresh) {
        weir__resume_retire_run(resume, run);
        return WEIR_OK;
    }
    return resume->rank_count > 1 ? weir__resume_refuse_ranks(work->context, 1) : go_on(work, run);
}

weir_status weir__resume_weigh_runs(weir__decision *work)
{
    const weir__progress_table *progress = &work->resume->progress;
    weir_status status = work->own != NULL ? weigh_run(work, work->own) : WEIR_OK;

    for (size_t i = 0; i < progress->run_count && status == WEIR_OK; i++)
        if (&progress->runs[i] != work->own)
            status = weigh_run(work, &progress->runs[i]);
    return status;
}
