/* What each commit writes to weir_progress: the run's entry, and those of the inputs that it has
 * moved through since the last one. Only the first and the last commit look at all inputs. */
#include "resume.h"
#include "sql/common/fingerprint.h"

#include <stdlib.h>

static weir_db_result write_refusal(weir__resume *resume, uint64_t key, const char *reason)
{
    weir__progress_row row = {.load_id = resume->mine.token,
                              .entry = key,
                              .targets = resume->mine.tables,
                              .reason = reason};

    return weir__progress_write(&resume->progress, &row, 0);
}

weir_db_result weir__resume_store_refusal(weir__resume *resume, const weir__position *at,
                                          const char *reason)
{
    const weir_history *history = &resume->history;

    /* A rerun tries a refused row of an unordered input again. */
    if (resume->mode != WEIR__TRACKS || weir__resume_is_unordered(resume, at->place.input))
        return WEIR_DB_OK;

    uint64_t id = at->place.input < history->count ? history->positions[at->place.input].id : 0;
    return write_refusal(
        resume, weir__refused_row_key(id, resume->rank, at->place.records, at->part), reason);
}

static weir_db_result carry_refusals(weir__resume *resume)
{
    const weir__refused_row *refusals = (const weir__refused_row *)resume->refusals.data;
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < resume->refusals.size / sizeof *refusals && result == WEIR_DB_OK; i++)
        if (refusals[i].is_due)
            result = write_refusal(resume, refusals[i].key, refusals[i].reason);
    return result;
}

static weir_db_result write_input(weir__resume *resume, size_t index, const weir_position *position,
                                  bool is_share)
{
    weir__resume_input *input = &resume->inputs[index];
    uint64_t *stamp = is_share ? &input->share_stamp : &input->stamp;
    weir__input_entry entry = {*position, is_share ? resume->rank : resume->mine.job,
                               resume->mine.token, input->order, resume->commit.run.stamp};

    if (is_share)
        entry.position.id = weir__rank_id(position->id, resume->rank, resume->rank_count);
    if (!input->is_read && resume->history.matches[index].stored != SIZE_MAX)
        entry.job = resume->entries[resume->history.matches[index].stored].job;

    weir_db_result result =
        weir__resume_store_cursor(resume, &entry.position, input->is_read && position->is_settled);
    if (result != WEIR_DB_OK)
        return result;

    weir__progress_row row = weir__input_entry_row(&entry, &resume->progress.text);
    row.load_id = is_share ? resume->mine.token : resume->load;
    row.targets = resume->mine.tables;
    weir_buffer_append(&resume->commit.stamps, &stamp, sizeof stamp);
    return weir__progress_write(&resume->progress, &row, *stamp);
}

static weir_position so_far(const weir__resume *resume, size_t index)
{
    const weir_position *reached = weir_position_reached(resume->context, index);
    weir_position position = resume->history.positions[index];

    position.records = reached->records;
    position.part = 0;
    position.hash = reached->hash;
    position.sample = reached->sample;
    position.filter = NULL;
    return position;
}

/* The position of an input that has been read to its end. */
static weir_position completed(const weir__resume *resume, size_t index)
{
    weir_position position = so_far(resume, index);

    position.filter = weir_position_filter(resume->context, index);
    position.is_complete = true;
    return position;
}

static weir_position settled(const weir__resume *resume, size_t index, weir_position position)
{
    const char *cursor = weir_position_reached(resume->context, index)->cursor;

    if (cursor != NULL)
        position = (weir_position){position.id, position.name, position.identity, .cursor = cursor};
    position.settled = position.records;
    position.is_complete = position.is_settled = true;
    return position;
}

/* The position of an input that is committed up to `at`. Its sample may cover records beyond that,
 * which does no harm, since they are that input's records too. */
static weir_position stopped_at(const weir__resume *resume, const weir__position *at)
{
    weir_position position = so_far(resume, at->place.input);

    position.records = at->place.records;
    position.part = at->place.is_last ? 0 : at->part;
    position.hash = at->place.hash;
    position.is_complete = false;
    return position;
}

/* Writes the inputs from `first_open` up to `end` as complete, and the one that `at` is in. */
static weir_db_result store_inputs(weir__resume *resume, const weir__position *at, size_t end)
{
    const weir_history *history = &resume->history;
    bool in_shares = resume->rank_count > 1, is_first = !resume->has_committed;
    size_t stop = is_first || end == history->count ? history->count : end + 1;
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = is_first ? 0 : resume->first_open; i < stop && result == WEIR_DB_OK; i++) {
        const weir__resume_input *input = &resume->inputs[i];
        weir_position position = history->positions[i];
        bool has_moved = input->is_read && (i < end ? !position.is_complete : i == end && at);

        if (is_first && input->is_due && (in_shares || !has_moved)) {
            /* Across ranks, the progress through an input is kept in each rank's share, so the
             * input's own entry stays at the top. */
            weir_position top = {position.id, position.name, .identity = position.identity};
            result = write_input(resume, i, in_shares && input->is_read ? &top : &position, false);
        }
        if (!has_moved || result != WEIR_DB_OK)
            continue;
        position = i < end ? completed(resume, i) : stopped_at(resume, at);
        if (!in_shares || position.records > 0)
            result = write_input(resume, i, &position, in_shares);
    }
    return result;
}

static weir_db_result settle_inputs(weir__resume *resume)
{
    const weir_history *history = &resume->history;
    weir_position *totals = calloc(history->count + 1, sizeof *totals);
    weir_db_result result = WEIR_DB_OK;

    if (totals == NULL)
        return weir_db_no_memory(resume->progress.connection->link);
    for (size_t i = 0; i < history->count; i++)
        if (resume->inputs[i].is_read)
            totals[resume->inputs[i].order] = completed(resume, i);
    if (resume->rank_count > 1)
        result = weir__resume_join_shares(resume, totals);
    for (size_t i = 0; i < history->count && result == WEIR_DB_OK; i++) {
        const weir__resume_input *input = &resume->inputs[i];
        weir_position position =
            input->is_read ? settled(resume, i, totals[input->order]) : history->positions[i];
        if (input->is_read || (input->is_due && !resume->has_committed))
            result = write_input(resume, i, &position, false);
    }
    free(totals);
    /* The rejects file has the refused records by now. */
    return result == WEIR_DB_OK ? weir__progress_delete(&resume->progress, resume->mine.token)
                                : result;
}

weir_db_result weir__resume_store(weir__resume *resume, const weir__position *at, bool is_last,
                                  const char *memory, uint64_t added)
{
    weir__run_entry *run = &resume->commit.run;
    size_t count = resume->history.count;

    if (!weir__resume_records(resume))
        return WEIR_DB_OK;
    *run = resume->mine;
    run->finished = is_last;
    run->stamp = weir__fresh_number();
    run->memory = memory;
    if (is_last && resume->now.place.input == count)
        at = &resume->now;
    if (at != NULL && at->place.input == count && at->part > run->added_rows)
        run->added_rows = at->part;
    if (is_last || at != NULL)
        run->digest = is_last ? 0 : at->digest;
    if (resume->has_unordered)
        run->increment_rows = resume->earlier_rows + added;
    resume->commit.stamps.size = 0;
    resume->commit.first_open = is_last ? count : at != NULL ? at->place.input : resume->first_open;

    weir_db_result result = weir__resume_find_empty(resume, &run->empty_tables);
    if (result == WEIR_DB_OK && !resume->has_committed)
        result = carry_refusals(resume);
    if (result == WEIR_DB_OK && resume->old.load_id != 0 && (is_last || at != NULL))
        result = weir__progress_delete(&resume->progress, resume->old.load_id);
    if (result == WEIR_DB_OK)
        result = is_last && resume->rank == 0 ? settle_inputs(resume)
                                              : store_inputs(resume, at, resume->commit.first_open);
    if (result == WEIR_DB_OK && resume->commit.stamps.failed)
        result = weir_db_no_memory(resume->progress.connection->link);

    weir__progress_row row = weir__run_entry_row(run, &resume->progress.text);
    return result == WEIR_DB_OK ? weir__progress_write(&resume->progress, &row, resume->mine.stamp)
                                : result;
}

void weir__resume_committed(weir__resume *resume)
{
    uint64_t *const *stamps = (uint64_t *const *)resume->commit.stamps.data;
    const weir__run_entry *run = &resume->commit.run;

    if (!weir__resume_records(resume))
        return;
    for (size_t i = 0; i < resume->commit.stamps.size / sizeof *stamps; i++)
        *stamps[i] = run->stamp;
    if (!resume->has_committed || run->finished)
        weir__resume_mark_taken(resume, run->stamp);
    resume->mine.stamp = run->stamp;
    resume->mine.added_rows = run->added_rows;
    resume->mine.digest = run->digest;
    resume->mine.empty_tables = run->empty_tables;
    resume->first_open = resume->commit.first_open;
    resume->has_committed = true;
}

weir_db_result weir__resume_reconnect(weir__resume *resume, bool *was_committed)
{
    weir__progress_table *progress = &resume->progress;
    uint64_t stamp = 0;
    bool exists = false;
    weir_db_result result = weir__catalog_exists(progress->connection, &progress->name, &exists);

    if (result == WEIR_DB_OK && exists)
        result = weir__progress_prepare(progress);
    if (result == WEIR_DB_OK && exists)
        result = weir__progress_read_stamp(progress, resume->mine.id, &stamp);
    *was_committed = stamp != 0 && stamp == resume->commit.run.stamp;
    return result;
}
