/* A load's own entry: who it is, its claim, and where it starts. */
#include "resume.h"

#include "sql/common/fingerprint.h"

#include <ctype.h>
#include <string.h>
#include <weir/ranks.h>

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
    weir__share_append(&resume->paths, weir_rank(context), weir_rank_count(context));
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
    weir_db_result result = weir__progress_open(&resume->progress, connection);

    /* A load that records nothing has no need of a table that may be someone else's. */
    bool can_do_without = result == WEIR_DB_FAILED && !resume->tracking &&
                          resume->progress.exists &&
                          connection->link->error.status != WEIR_NO_MEMORY;
    return can_do_without ? WEIR_DB_OK : result;
}

void weir__resume_close(weir__resume *resume)
{
    weir__progress_close(&resume->progress);
    weir_buffer_free(&resume->paths);
    weir_buffer_free(&resume->tables);
    weir_buffer_free(&resume->stale);
    weir_buffer_free(&resume->refusals);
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

/* Only the lines in the first `size` bytes of `some` count. */
static bool share_a_line(const char *some, size_t size, const char *others)
{
    for (const char *line = some, *end; (end = strchr(line, '\n')) != NULL && end < some + size;
         line = end + 1) {
        if (has_line(others, line, (size_t)(end - line)))
            return true;
    }
    return false;
}

bool weir__resume_shares_table(const weir__resume *resume, const weir__progress_entry *entry)
{
    return strcmp(entry->tables, resume->mine.tables) == 0 ||
           share_a_line(entry->tables, strlen(entry->tables), resume->mine.tables);
}

bool weir__resume_overlaps(const weir__resume *resume, const weir__progress_entry *entry)
{
    return weir__resume_shares_table(resume, entry) &&
           share_a_line(entry->paths, weir__share_of(entry).files_size, resume->mine.paths);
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

weir_status weir__resume_mark_stale(weir__resume *resume, const weir__progress_entry *entry)
{
    weir_buffer_append(&resume->stale, &entry->id, sizeof entry->id);
    return resume->stale.failed ? WEIR_NO_MEMORY : WEIR_OK;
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
