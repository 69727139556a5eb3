/* A run's own entry in weir_progress: how it is identified, the advisory lock that guards it, and
 * the stale rows that the run deletes. */
#include "resume.h"

#include "sql/common/fingerprint.h"

#include <weir/ranks.h>

bool weir__inputs_have_cursor(const weir_context *context)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);

    for (size_t i = 0; i < count; i++)
        if (inputs[i].grows && inputs[i].path == NULL)
            return weir_positions_key(context) != NULL;
    return false;
}

const char *weir__resume_obstacle(const weir_context *context, bool allowed)
{
    if (!allowed)
        return "resume is false";
    if (weir_context_settings(context)->limited)
        return "of --limit";
    return weir_positions_key(context) != NULL ? NULL : "the input is not a file or an increment";
}

static weir_status identify(weir_context *context, weir__resume *resume, const weir_schema *schema)
{
    const char *identity = weir_context_settings(context)->identity;
    weir__run_entry *mine = &resume->mine;

    mine->key = weir_positions_key(context);
    mine->job = weir__hash_text(weir__hash_text(0, identity == NULL ? "" : identity),
                                weir_context_label(context));
    /* The seed includes the format's version, so that the id differs from those of version 1. */
    mine->id = weir__rank_id(weir__hash_text(mine->job + WEIR__PROGRESS_VERSION, mine->key),
                             resume->rank, resume->rank_count);
    if (resume->rank_count > 1)
        mine->key = weir_pool_format(&resume->pool, "%srank %zu of %zu\n", mine->key, resume->rank,
                                     resume->rank_count);
    for (size_t i = 0; i < schema->count; i++)
        resume->old.seed = weir__hash_text(resume->old.seed, schema->columns[i].name);
    return mine->key != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

weir_status weir__resume_open(weir_context *context, weir__resume *resume,
                              weir__connection *connection, const weir_schema *schema,
                              weir__resume_request request)
{
    const char *obstacle = weir__resume_obstacle(context, request.allowed);

    resume->context = context;
    resume->rank = weir_rank(context);
    resume->rank_count = weir_rank_count(context);
    resume->database = request.database;
    resume->mine.memory = "";
    resume->mine.is_once = request.is_once;
    resume->looks_ahead = weir_steps_look_ahead(context);
    resume->digests = request.in_steps && resume->rank_count == 1;
    if (obstacle == NULL)
        resume->mode = request.wanted ? WEIR__TRACKS : WEIR__MAY_TRACK;
    if (request.wanted && request.is_once && obstacle != NULL &&
        !weir_context_settings(context)->limited)
        return weir_context_fail(context, "`once` needs a position, and there is none because %s",
                                 obstacle);
    if (request.wanted && obstacle != NULL)
        weir_context_note(context, "no position is recorded, because %s", obstacle);
    if (obstacle != NULL)
        return WEIR_OK;

    weir_status status = identify(context, resume, schema);
    if (status != WEIR_OK)
        return status;

    weir_db_result result = weir__catalog_hash_schema(connection, "", &resume->home);
    if (resume->mode == WEIR__TRACKS && result == WEIR_DB_OK)
        result = weir__resume_lock_job(context, resume, connection);
    return weir__connection_status(context, connection, result);
}

weir_db_result weir__resume_lock_job(weir_context *context, const weir__resume *resume,
                                     weir__connection *connection)
{
    return weir__advisory_lock_wait(context, connection, resume->home ^ resume->mine.id);
}

weir_db_result weir__resume_read(weir__resume *resume, weir__connection *connection)
{
    weir__progress_close(&resume->progress);
    weir_db_result result = weir__progress_open(&resume->progress, connection);

    /* The table may belong to another user. A load that records nothing does not need it, and goes
     * on if it cannot be read. */
    bool can_do_without = result == WEIR_DB_FAILED && resume->mode != WEIR__TRACKS &&
                          resume->progress.exists &&
                          connection->link->error.status != WEIR_NO_MEMORY;
    return can_do_without ? WEIR_DB_OK : result;
}

weir_status weir__resume_read_rows(weir_context *context, weir__resume *resume, uint64_t id,
                                   weir_buffer *rows)
{
    return weir__connection_status(context, resume->progress.connection,
                                   weir__progress_read(&resume->progress, id, rows));
}

void weir__resume_close(weir__resume *resume)
{
    weir__progress_close(&resume->progress);
    weir_buffer_free(&resume->tables);
    weir_buffer_free(&resume->rows);
    weir_buffer_free(&resume->retired);
    weir_buffer_free(&resume->forgotten);
    weir_buffer_free(&resume->refusals);
    weir__hash_bag_free(&resume->committed_rows);
    weir_buffer_free(&resume->commit.stamps);
    weir_pool_free(&resume->pool);
}

void weir__resume_take_up(weir__resume *resume, const weir__run_entry *run)
{
    resume->mine.token = run->token;
    resume->mine.memory = run->memory;
    resume->mine.added_rows = run->added_rows;
}

void weir__resume_retire(weir__resume *resume, uint64_t id)
{
    weir_buffer_append(&resume->retired, &id, sizeof id);
    if (id == resume->mine.id)
        resume->mine.stamp = 0;
}

void weir__resume_retire_run(weir__resume *resume, const weir__run_entry *run)
{
    size_t count = weir__run_key_parse(run->key).count;

    weir__resume_retire(resume, run->id);
    if (run->finished || weir__run_key_parse(run->key).rank > 0)
        return;
    weir__resume_retire(resume, run->token);
    for (size_t rank = 1; rank < count; rank++)
        weir__resume_retire(resume, weir__rank_id(run->id, rank, count));
}

static weir_db_result for_each_id(weir__resume *resume, const weir_buffer *ids,
                                  weir_db_result (*act)(weir__progress_table *table, uint64_t id))
{
    weir_db_result result =
        ids->failed ? weir_db_no_memory(resume->progress.connection->link) : WEIR_DB_OK;

    for (size_t i = 0; i < ids->size / sizeof(uint64_t) && result == WEIR_DB_OK; i++)
        result = act(&resume->progress, ((const uint64_t *)ids->data)[i]);
    return result;
}

weir_db_result weir__resume_tidy(weir__resume *resume)
{
    weir_db_result result = WEIR_DB_OK;

    if (resume->mode == WEIR__TRACKS && !resume->progress.exists)
        result = weir__progress_create(&resume->progress);
    /* Forgetting comes before deleting. If the two are not in one transaction and the run dies
     * between them, the first alone does no harm. */
    if (result == WEIR_DB_OK)
        result = for_each_id(resume, &resume->forgotten, weir__progress_forget);
    return result == WEIR_DB_OK ? for_each_id(resume, &resume->retired, weir__progress_delete)
                                : result;
}
