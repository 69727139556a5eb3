/* Exactly once across ranks. Rank 0 decides which inputs are read, and each rank records its own
 * positions in its share of them, under the run's token.
 *
 * Rank 0 commits first and finishes last, so its entry speaks for the whole run, and its last
 * commit turns the shares into one entry for each input. Shares are the same only for the same job,
 * inputs and number of ranks. The token is a hash of just those, so a run resumes only one with its
 * own. */
#include "resume.h"

#include <string.h>
#include <weir/ranks.h>
#include <xxhash.h>

uint64_t weir__rank_id(uint64_t id, size_t rank, size_t count)
{
    return rank == 0 ? id : XXH3_64bits_withSeed((uint64_t[]){rank, count}, 2 * sizeof id, id) | 1U;
}

weir_status weir__resume_refuse_ranks(weir_context *context, size_t count)
{
    if (count != weir_rank_count(context))
        return weir_context_fail(
            context,
            "this input was partly loaded by %zu rank%s, and this run has %zu; "
            "run it with %zu, or with --again to start from the top",
            count, count == 1 ? "" : "s", weir_rank_count(context), count);
    return weir_context_fail(
        context, "the job or its input has changed since a part of it was loaded, "
                 "and a load across ranks cannot go on then; --again starts from the top");
}

static weir_status make_token(weir_context *context, weir__resume *resume)
{
    const weir_history *history = &resume->history;
    uint64_t token = resume->mine.id + resume->rank_count;

    for (size_t i = 0; i < history->count; i++) {
        const weir_position *each = &history->positions[i];
        if (each->is_settled)
            continue;
        if (each->records > 0)
            return weir__resume_refuse_ranks(context, 1);
        token =
            XXH3_64bits_withSeed(each->identity, strcspn(each->identity, " "), token + each->id);
    }
    resume->mine.token = token;
    return WEIR_OK;
}

/* Whether `run` belongs to another target of this document. Several targets may load one table, and
 * their runs then stop together. */
static bool is_other_targets(const weir__resume *resume, const weir__run_entry *run)
{
    const weir__run_entry *own = weir__resume_live_run(resume, resume->mine.token);

    return own != NULL && own != run && strcmp(own->key, run->key) == 0;
}

weir_status weir__resume_weigh_ranks(weir_context *context, weir__resume *resume, bool afresh,
                                     bool may_restart)
{
    const weir__progress_table *progress = &resume->progress;
    weir_status status = resume->rank_count > 1 ? make_token(context, resume) : WEIR_OK;

    for (size_t i = 0; i < progress->run_count && status == WEIR_OK; i++) {
        const weir__run_entry *run = &progress->runs[i];
        size_t count = weir__run_key_parse(run->key).count;
        bool is_in_the_way = false;

        if (count > 1 && !is_other_targets(resume, run))
            status = weir__resume_is_in_the_way(context, resume, run, &is_in_the_way);
        if (!is_in_the_way)
            continue;
        if (!afresh && run->token == resume->mine.token) {
            resume->course = WEIR__RESUMES;
            weir__resume_take_up(resume, run);
        } else if (afresh || may_restart) {
            weir__resume_retire_run(resume, run);
        } else {
            status = weir__resume_refuse_ranks(context, count);
        }
    }
    return status;
}

typedef struct verdict {
    uint64_t course, token;
} verdict;

static void pack_verdict(const weir__resume *resume, weir_buffer *message)
{
    verdict lead = {resume->course, resume->mine.token};

    weir_buffer_append(message, &lead, sizeof lead);
    for (size_t i = 0; i < resume->history.count; i++) {
        const weir_position *position = &resume->history.positions[i];
        weir_buffer_append(message, &position->id, sizeof position->id);
        weir_buffer_append(message, &position->is_settled, sizeof position->is_settled);
        weir_message_add_text(message, position->name, strlen(position->name));
    }
}

/* Takes on rank 0's decision. Only rank 0 initializes the load, so every other rank follows,
 * even if it starts from the top. */
static weir_status follow(weir__resume *resume, weir_buffer message, bool *resumes)
{
    const weir__progress_table *progress = &resume->progress;
    verdict lead;

    weir_message_take(&message, &lead, sizeof lead);
    *resumes = lead.course != WEIR__STARTS;
    resume->course = lead.course == WEIR__IS_DONE ? WEIR__IS_DONE : WEIR__FOLLOWS;
    resume->mine.token = lead.token;
    resume->mine.stamp = 0;
    for (size_t i = 0; i < resume->history.count; i++) {
        weir_position *position = &resume->history.positions[i];
        weir_message_take(&message, &position->id, sizeof position->id);
        weir_message_take(&message, &position->is_settled, sizeof position->is_settled);
        weir_name name = weir_message_take_text(&message);
        position->identity = "share";
        if ((position->name = weir_pool_text(&resume->pool, name.text, name.size)) == NULL)
            return WEIR_NO_MEMORY;
    }
    for (size_t i = 0; *resumes && i < progress->run_count; i++) {
        const weir__run_entry *run = &progress->runs[i];
        if (run->id == resume->mine.id && run->token == lead.token) {
            resume->mine.stamp = run->stamp;
            weir__resume_take_up(resume, run);
        }
    }
    return weir__resume_settle_inputs(resume);
}

/* `index_of` gives the index of each input that is read, by its order. */
static uint64_t take_share(weir__resume *resume, const weir__progress_row *row,
                           const size_t *index_of)
{
    if (row->memory[0] == '\0') {
        weir__resume_add_refusal(resume, (weir__refused_row){row->entry, row->reason, false});
        return 0;
    }

    weir__input_entry share = weir__input_entry_of(row);
    if (share.job != resume->rank || share.order >= resume->history.count)
        return 0;

    weir_position *position = &resume->history.positions[index_of[share.order]];
    position->records = share.position.records;
    position->part = share.position.part;
    position->hash = share.position.hash;
    position->is_complete = share.position.is_complete;
    resume->inputs[index_of[share.order]].share_stamp = share.stamp;
    return position->records;
}

static weir_status read_shares(weir_context *context, weir__resume *resume)
{
    size_t *index_of = weir_pool_alloc(&resume->pool, resume->history.count, sizeof *index_of);
    weir_buffer list = {0};
    uint64_t records = 0;

    if (index_of == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < resume->history.count; i++)
        if (resume->inputs[i].is_read)
            index_of[resume->inputs[i].order] = i;

    weir_status status = weir__resume_read_rows(context, resume, resume->mine.token, &list);
    for (size_t i = 0; status == WEIR_OK && i < list.size / sizeof(weir__progress_row); i++)
        records += take_share(resume, (const weir__progress_row *)list.data + i, index_of);
    weir_buffer_free(&list);
    if (status == WEIR_OK)
        status = weir__resume_migrate_share(context, resume);
    if (records + resume->old.from.records > 0)
        weir_context_note(context, "rank %zu resumed after the %ju records that it had committed",
                          resume->rank, (uintmax_t)(records + resume->old.from.records));
    return status;
}

weir_status weir__resume_agree(weir_context *context, weir__resume *resume)
{
    bool resumes = resume->course != WEIR__STARTS;
    weir_buffer message = {0};
    const weir_buffer *received;

    if (resume->rank_count == 1)
        return WEIR_OK;
    if (resume->rank == 0)
        pack_verdict(resume, &message);

    weir_status status = weir_ranks_gather(context, &message, &received);
    weir_buffer_free(&message);
    if (status == WEIR_OK && resume->rank > 0)
        status = follow(resume, received[0], &resumes);
    return status == WEIR_OK && resumes && resume->progress.exists ? read_shares(context, resume)
                                                                   : status;
}

weir_db_result weir__resume_join_shares(weir__resume *resume, weir_position *totals)
{
    weir_buffer list = {0};
    weir_db_result result = weir__progress_read(&resume->progress, resume->mine.token, &list);
    const weir__progress_row *rows = (const weir__progress_row *)list.data;

    for (size_t i = 0; result == WEIR_DB_OK && i < list.size / sizeof *rows; i++) {
        weir__input_entry share = weir__input_entry_of(&rows[i]);
        if (share.job == 0 || share.order >= resume->history.count)
            continue;

        weir_position *total = &totals[share.order];
        total->hash = total->records == 0 ? share.position.hash : 0;
        total->records += share.position.records;
        for (size_t at = 0; at < share.position.sample.count; at++)
            weir_sample_add(&total->sample, share.position.sample.hashes[at]);
    }
    weir_buffer_free(&list);
    for (size_t rank = 1; rank < resume->rank_count && result == WEIR_DB_OK; rank++)
        result = weir__progress_delete(&resume->progress,
                                       weir__rank_id(resume->mine.id, rank, resume->rank_count));
    return result;
}
