/* What a run makes of earlier loads: it resumes one, starts a new one, or refuses. */
#include "resume.h"
#include "sql/common/fingerprint.h"

#include <string.h>
#include <weir/ranks.h>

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

/* The stored loads of the same files into the same tables. */
typedef struct history {
    const weir__progress_entry *own; /* by this job, of just these files */
    /* By another job, or of only some of them; it stopped short or has a log to follow. */
    const weir__progress_entry *other;
    bool is_busy; /* this job is at work on some of them now */
} history;

/* Loads across ranks are weighed apart, unless they are of just this rank's share. */
static bool is_comparable(const weir__resume *resume, const weir__progress_entry *entry)
{
    bool on_one_machine =
        weir__share_of(entry).count == 1 && weir__share_of(&resume->mine).count == 1;

    return weir__resume_overlaps(resume, entry) &&
           (on_one_machine || strcmp(entry->paths, resume->mine.paths) == 0);
}

static weir_db_result find_history(weir__resume *resume, history *found)
{
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < resume->progress.count && result == WEIR_DB_OK; i++) {
        const weir__progress_entry *entry = &resume->progress.entries[i];
        bool running = false;

        if (entry->id == resume->mine.id) {
            found->own = entry;
        } else if ((!entry->finished || resume->grows) && is_comparable(resume, entry)) {
            result = is_running(resume->progress.connection, resume->home ^ entry->id, &running);
            found->is_busy |= running && entry->job == resume->mine.job;
            if (!running && (found->other == NULL || !entry->finished))
                found->other = entry;
        }
    }
    return result;
}

static weir_status hash_content(weir_context *context, weir__resume *resume,
                                const weir__progress_entry *earlier, bool *same)
{
    weir__progress_entry *mine = &resume->mine;
    uint64_t limit = UINT64_MAX, hash, size;
    weir_status status = resume->grows ? weir__inputs_head_size(context, &limit) : WEIR_OK;

    if (status == WEIR_OK)
        status = weir__inputs_hash(context, limit, &mine->content, &mine->content_size);
    hash = mine->content;
    size = mine->content_size;
    if (status == WEIR_OK && earlier != NULL && resume->grows)
        status = weir__inputs_hash(context, earlier->content_size, &hash, &size);
    *same = earlier != NULL && hash == earlier->content && size == earlier->content_size;
    return status;
}

static weir_status start_anew(weir__resume *resume, const history *found, bool wipes)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < resume->progress.count && status == WEIR_OK; i++) {
        const weir__progress_entry *entry = &resume->progress.entries[i];
        if (entry == found->own ||
            (entry == found->other && (!entry->finished || entry->job == resume->mine.job)) ||
            (wipes && weir__resume_shares_table(resume, entry)))
            status = weir__resume_mark_stale(resume, entry);
    }
    return status;
}

static bool is_obstacle(const weir_context *context, const history *found)
{
    /* This job has followed the log before, so the log was rotated. */
    if (found->own != NULL && found->other->finished)
        return false;
    /* With no record committed there is nothing to double, unless by other ranks. */
    return found->other->at.records > 0 || weir_context_settings(context)->carry_on ||
           weir_rank_count(context) > 1;
}

/* The load to go on with, or NULL. `same` says that the job's own was of the same content. */
static const weir__progress_entry *pick(const weir_context *context, const history *found,
                                        bool same)
{
    if (found->own != NULL && (!found->own->finished || same))
        return found->own;
    return found->other != NULL && is_obstacle(context, found) ? found->other : NULL;
}

static weir_status check_resumable(weir_context *context, const weir__resume *resume,
                                   const weir__progress_entry *earlier,
                                   const weir__resume_facts *facts)
{
    if (facts->gone != NULL)
        return weir_context_fail(
            context,
            "%ju records of this input are committed, but table \"%s\" is gone "
            "and others are not; --again starts from the top",
            (uintmax_t)earlier->at.records, facts->gone);
    if (earlier->job != resume->mine.job && !weir_context_settings(context)->carry_on)
        return weir_context_fail(context,
                                 "the job has changed since an earlier run of it committed %ju "
                                 "records; --continue skips that many, --again starts from the top",
                                 (uintmax_t)earlier->at.records);
    return WEIR_OK;
}

static weir_status choose(weir_context *context, weir__resume *resume, const history *found,
                          const weir__resume_facts *facts)
{
    const weir__progress_entry *own = found->own;
    bool same;

    if (found->is_busy)
        return weir_context_fail(context, "another run of this job is loading some of these files");
    weir_status status = hash_content(context, resume, own, &same);
    if (status != WEIR_OK)
        return status;
    if (weir_context_settings(context)->again || facts->all_gone)
        return start_anew(resume, found, facts->all_gone || facts->wipes);

    const weir__progress_entry *earlier = pick(context, found, same);
    if (earlier == NULL && own != NULL)
        weir_context_note(context,
                          "the input has changed since it was last loaded, so this is a new load");
    if (earlier == NULL)
        return start_anew(resume, found, facts->wipes);

    status = check_resumable(context, resume, earlier, facts);
    if (status == WEIR_OK && own != NULL && earlier != own)
        status = weir__resume_mark_stale(resume, own);
    return status == WEIR_OK ? weir__resume_go_on(context, resume, earlier, same && earlier == own)
                             : status;
}

static bool has_stopped_short(const weir__resume *resume)
{
    for (size_t i = 0; i < resume->progress.count; i++) {
        const weir__progress_entry *entry = &resume->progress.entries[i];
        if (!entry->finished && weir__share_of(entry).rank == 0 &&
            weir__resume_overlaps(resume, entry))
            return true;
    }
    return false;
}

/* A run in one transaction would double the rows of one that committed in steps and stopped short,
 * so it takes up that position. */
static weir_status take_over(weir_context *context, weir__resume *resume,
                             const weir__resume_facts *facts)
{
    weir__connection *connection = resume->progress.connection;

    if (resume->tracking || !resume->can_track || facts->all_gone || facts->wipes ||
        !has_stopped_short(resume))
        return WEIR_OK;
    if (weir_rank_count(context) > 1)
        return weir_context_fail(context, "a run with commit_every loaded a part of this input; "
                                          "set commit_every again");
    resume->tracking = true;

    weir_db_result result = weir__resume_claim(context, resume, connection);
    if (result == WEIR_DB_OK)
        result = weir__resume_read(resume, connection);
    return weir__connection_status(context, connection, result);
}

static weir_status decide(weir_context *context, weir__resume *resume,
                          const weir__resume_facts *facts)
{
    bool forgets = facts->all_gone || weir_context_settings(context)->again;
    history found = {0};

    if (!resume->tracking)
        return start_anew(resume, &found, facts->all_gone || facts->wipes);

    weir_status status =
        weir__connection_status(context, resume->progress.connection, find_history(resume, &found));
    if (status == WEIR_OK)
        status = choose(context, resume, &found, facts);
    return status == WEIR_OK ? weir__resume_weigh_ranks(context, resume, forgets) : status;
}

weir_status weir__resume_decide(weir_context *context, weir__resume *resume,
                                const weir__resume_facts *facts)
{
    if (resume->tables.failed)
        return WEIR_NO_MEMORY;
    resume->mine.tables = resume->tables.size == 0 ? "" : resume->tables.data;

    weir_status status = take_over(context, resume, facts);
    if (status == WEIR_OK && weir_rank(context) == 0)
        status = decide(context, resume, facts);
    return status == WEIR_OK ? weir__resume_agree(context, resume) : status;
}
