/* What a run makes of earlier loads. */
#include "resume.h"

#include "fingerprint.h"

#include <ctype.h>
#include <string.h>
#include <weir/ranks.h>

/* A server takes a moment to see that its client was killed. */
enum { LINGER_MS = 200 };

static const char *why_untracked(const weir_context *context, bool allowed)
{
    if (!allowed)
        return "resume is false";
    if (weir_context_settings(context)->limited)
        return "of --limit";
    return weir__inputs_are_files(context) ? NULL : "the input is not a file";
}

static weir_status identify(weir_context *context, weir__resume *resume, const weir_schema *schema)
{
    const char *identity = weir_context_settings(context)->identity;

    /* Files that join a growing set continue its load. */
    resume->grows = weir__inputs_grow(context);
    weir_status status = weir__inputs_list(context, resume->grows ? 1 : SIZE_MAX, &resume->paths);
    weir__resume_label_rank(context, &resume->paths);
    if (status != WEIR_OK || resume->paths.failed)
        return status != WEIR_OK ? status : WEIR_NO_MEMORY;
    resume->mine.job = weir__hash_text(weir__hash_text(0, identity == NULL ? "" : identity),
                                       weir_context_label(context));
    resume->mine.id = weir__hash_text(resume->mine.job, resume->paths.data);
    if (resume->grows && weir_rank_count(context) == 1) {
        resume->paths.size = 0;
        status = weir__inputs_list(context, SIZE_MAX, &resume->paths);
    }
    resume->mine.paths = resume->paths.data;
    for (size_t i = 0; i < schema->count; i++)
        resume->now.hash = weir__hash_text(resume->now.hash, schema->columns[i].name);
    return status;
}

weir_status weir__resume_open(weir_context *context, weir__resume *resume,
                              weir__connection *connection, const weir_schema *schema, bool wanted,
                              bool allowed)
{
    const char *obstacle = why_untracked(context, allowed);
    weir_db_result result = WEIR_DB_OK;

    resume->mine.memory = "";
    resume->can_track = obstacle == NULL;
    resume->tracking = wanted && resume->can_track;
    if (wanted && obstacle != NULL)
        weir_context_note(context, "no position is recorded, because %s", obstacle);

    weir_status status = resume->can_track ? identify(context, resume, schema) : WEIR_OK;
    if (status != WEIR_OK)
        return status;
    if (resume->can_track)
        result = weir__catalog_hash_schema(connection, "", &resume->home);
    if (resume->tracking && result == WEIR_DB_OK)
        result = weir__resume_claim(context, resume, connection);
    return weir__connection_status(context, connection, result);
}

weir_db_result weir__resume_claim(weir_context *context, const weir__resume *resume,
                                  weir__connection *connection)
{
    return weir__connection_claim(context, connection, resume->home ^ resume->mine.id);
}

weir_db_result weir__resume_read(weir__resume *resume, weir__connection *connection)
{
    weir__progress_close(&resume->progress);
    resume->entries.size = 0;

    weir_db_result result = weir__progress_open(&resume->progress, connection, &resume->entries);
    /* A load that records nothing has no need of a table that may be someone else's. */
    if (result != WEIR_DB_FAILED || resume->tracking || !resume->progress.exists ||
        connection->link->error.status == WEIR_NO_MEMORY)
        return result;
    resume->entries.size = 0;
    return WEIR_DB_OK;
}

void weir__resume_close(weir__resume *resume)
{
    weir__progress_close(&resume->progress);
    weir_buffer_free(&resume->paths);
    weir_buffer_free(&resume->tables);
    weir_buffer_free(&resume->entries);
    weir_buffer_free(&resume->stale);
    weir_buffer_free(&resume->refusals);
}

bool weir__resume_has_history(const weir__resume *resume)
{
    return resume->entries.size > 0;
}

void weir__resume_add_table(weir__resume *resume, const weir__table_name *table)
{
    for (const char *at = table->name; *at != '\0'; at++)
        weir_buffer_printf(&resume->tables, "%c", tolower((unsigned char)*at));
    weir_buffer_printf(&resume->tables, "\n");
}

static bool has_line(const char *lines, const char *line, size_t size)
{
    for (const char *end; (end = strchr(lines, '\n')) != NULL; lines = end + 1) {
        if ((size_t)(end - lines) == size && memcmp(lines, line, size) == 0)
            return true;
    }
    return false;
}

static bool share_a_line(const char *some, const char *others)
{
    if (strcmp(some, others) == 0)
        return true;
    for (const char *end; (end = strchr(some, '\n')) != NULL; some = end + 1) {
        if (has_line(others, some, (size_t)(end - some)))
            return true;
    }
    return false;
}

bool weir__resume_shares_table(const weir__resume *resume, const weir__progress_entry *entry)
{
    return share_a_line(entry->tables, resume->mine.tables);
}

/* A pattern may match other files than it did. Loads across ranks are weighed apart. */
static bool shares_input(const weir__resume *resume, const weir__progress_entry *entry)
{
    const char *paths = resume->mine.paths;

    if (weir__resume_is_of_ranks(paths) || weir__resume_is_of_ranks(entry->paths))
        return strcmp(entry->paths, paths) == 0;
    return share_a_line(entry->paths, paths);
}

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

static weir_db_result find_history(weir__resume *resume, history *found)
{
    const weir__progress_entry *entries = (const weir__progress_entry *)resume->entries.data;
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < resume->entries.size / sizeof *entries && result == WEIR_DB_OK; i++) {
        const weir__progress_entry *entry = &entries[i];
        bool running = false;

        if (entry->id == resume->mine.id) {
            found->own = entry;
        } else if ((!entry->finished || resume->grows) &&
                   weir__resume_shares_table(resume, entry) && shares_input(resume, entry)) {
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

weir_status weir__resume_go_on(weir_context *context, weir__resume *resume,
                               const weir__progress_entry *entry, bool same_content)
{
    resume->resuming = true;
    resume->is_done = entry->finished && !resume->grows;
    resume->must_match = entry->at.records > 0 && (resume->grows || !same_content) &&
                         !weir_context_settings(context)->carry_on;
    resume->from = resume->mine.at = entry->at;
    resume->mine.stamp = entry->stamp;
    resume->mine.memory = entry->memory;
    resume->stored_as = entry->id;

    if (resume->is_done)
        weir_context_note(context, "this input is already loaded, so nothing was written; --again "
                                   "loads it once more");
    else if (weir_rank_count(context) > 1)
        weir_context_note(context, "rank %zu resumed after the %ju records that it had committed",
                          weir_rank(context), (uintmax_t)entry->at.records);
    else if (entry->at.records > 0)
        weir_context_note(context, "resumed after the %ju records that were already committed",
                          (uintmax_t)entry->at.records);

    weir_db_result result =
        weir__progress_read_refusals(&resume->progress, entry->id, &resume->refusals);
    resume->refusal_count = resume->refusals.size / sizeof(weir__refusal);
    return weir__connection_status(context, resume->progress.connection, result);
}

static weir_status start_anew(weir__resume *resume, const history *found, bool wipes)
{
    const weir__progress_entry *entries = (const weir__progress_entry *)resume->entries.data;

    for (size_t i = 0; i < resume->entries.size / sizeof *entries; i++) {
        const weir__progress_entry *entry = &entries[i];
        if (entry == found->own ||
            (entry == found->other && (!entry->finished || entry->job == resume->mine.job)) ||
            (wipes && share_a_line(entry->tables, resume->mine.tables)))
            weir_buffer_append(&resume->stale, &entry->id, sizeof entry->id);
    }
    return resume->stale.failed ? WEIR_NO_MEMORY : WEIR_OK;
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

static weir_status choose(weir_context *context, weir__resume *resume, const history *found,
                          const weir__resume_facts *facts)
{
    const weir_settings *settings = weir_context_settings(context);
    const weir__progress_entry *own = found->own, *other = found->other;
    bool same;

    if (found->is_busy)
        return weir_context_fail(context, "another run of this job is loading some of these files");
    weir_status status = hash_content(context, resume, own, &same);
    if (status != WEIR_OK)
        return status;
    if (settings->again || facts->all_gone)
        return start_anew(resume, found, facts->all_gone || facts->wipes);

    const weir__progress_entry *earlier = own != NULL && (!own->finished || same) ? own : other;
    if (earlier != NULL && earlier == other && !is_obstacle(context, found))
        earlier = NULL;
    if (earlier == NULL) {
        if (own != NULL)
            weir_context_note(context, "the input has changed since it was last loaded, so this is "
                                       "a new load");
        return start_anew(resume, found, facts->wipes);
    }
    if (facts->gone != NULL)
        return weir_context_fail(
            context,
            "%ju records of this input are committed, but table \"%s\" is gone "
            "and others are not; --again starts from the top",
            (uintmax_t)earlier->at.records, facts->gone);
    if (earlier->job != resume->mine.job && !settings->carry_on)
        return weir_context_fail(context,
                                 "the job has changed since an earlier run of it committed %ju "
                                 "records; --continue skips that many, --again starts from the top",
                                 (uintmax_t)other->at.records);
    if (earlier == other && own != NULL)
        weir_buffer_append(&resume->stale, &own->id, sizeof own->id);
    return resume->stale.failed
               ? WEIR_NO_MEMORY
               : weir__resume_go_on(context, resume, earlier, same && earlier == own);
}

static bool has_stopped_short(const weir__resume *resume)
{
    const weir__progress_entry *entries = (const weir__progress_entry *)resume->entries.data;

    for (size_t i = 0; i < resume->entries.size / sizeof *entries; i++) {
        if (!entries[i].finished && shares_input(resume, &entries[i]) &&
            weir__resume_shares_table(resume, &entries[i]))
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

weir_db_result weir__resume_tidy(weir__resume *resume)
{
    const uint64_t *stale = (const uint64_t *)resume->stale.data;
    weir_db_result result = WEIR_DB_OK;

    if (resume->tracking && !resume->progress.exists)
        result = weir__progress_create(&resume->progress);
    for (size_t i = 0; i < resume->stale.size / sizeof *stale && result == WEIR_DB_OK; i++)
        result = weir__progress_forget(&resume->progress, stale[i]);
    if (result == WEIR_DB_OK && resume->tracking && resume->resuming &&
        resume->stored_as != resume->mine.id)
        result = weir__progress_rename(&resume->progress, resume->stored_as, resume->mine.id);
    return result;
}
