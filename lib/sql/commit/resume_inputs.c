/* Matching a load's stored entries with the inputs of this run. */
#include "resume.h"
#include "sql/common/fingerprint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A job may load one file into one table twice, in two documents or two targets. Each target has an
 * entry of its own, so none may take an entry that an earlier target of the run has taken. Taken
 * entries are known by their stamps. Ids would not do, because the same id recurs in other
 * databases, and one database may have many addresses. */
typedef struct weir__taken_entries {
    weir_buffer
        marks; /* a stamp that this run wrote, or an entry's id plus the stamp that it had */
    weir_buffer databases; /* of the load's targets so far */
} taken_entries;

static void free_taken(void *arg)
{
    taken_entries *taken = arg;

    weir_buffer_free(&taken->marks);
    weir_buffer_free(&taken->databases);
    free(taken);
}

static void name_taken(uint64_t load, char name[WEIR_MESSAGE_SIZE])
{
    (void)snprintf(name, WEIR_MESSAGE_SIZE, "load %ju", (uintmax_t)load);
}

bool weir__resume_has_opened(const weir_context *context, const char *tables)
{
    char name[WEIR_MESSAGE_SIZE];

    name_taken(weir__hash_text(0, tables), name);
    return weir_context_shared(context, name) != NULL;
}

static taken_entries *find_taken(weir_context *context, const weir__resume *resume)
{
    char name[WEIR_MESSAGE_SIZE];

    name_taken(resume->load, name);
    taken_entries *taken = weir_context_shared(context, name);
    if (taken != NULL || (taken = calloc(1, sizeof *taken)) == NULL)
        return taken;
    return weir_context_share(context, name, taken, free_taken) == WEIR_OK ? taken : NULL;
}

void weir__resume_mark_taken(weir__resume *resume, uint64_t mark)
{
    weir_buffer_append(&resume->taken->marks, &mark, sizeof mark);
}

/* Targets of one document open before any has written, so their new ids must differ by seed. */
static uint64_t choose_seed(const weir__resume *resume)
{
    weir_buffer *databases = &resume->taken->databases;
    uint64_t seed = resume->load;

    for (size_t i = 0; i < databases->size / sizeof seed; i++)
        seed += ((const uint64_t *)databases->data)[i] == resume->database;
    weir_buffer_append(databases, &resume->database, sizeof resume->database);
    return seed;
}

const weir__run_entry *weir__resume_live_run(const weir__resume *resume, uint64_t token)
{
    const weir__progress_table *progress = &resume->progress;

    for (size_t i = 0; i < progress->run_count; i++) {
        const weir__run_entry *run = &progress->runs[i];
        if (!run->finished && run->token == token && weir__run_key_parse(run->key).rank == 0)
            return run;
    }
    return NULL;
}

static bool is_marked(const weir_buffer *marks, uint64_t mark)
{
    return marks->size > 0 && bsearch(&mark, marks->data, marks->size / sizeof mark, sizeof mark,
                                      weir__by_hash) != NULL;
}

static void add_stored(weir__resume *resume, const weir__progress_row *row)
{
    const weir_buffer *marks = &resume->taken->marks;
    size_t at = resume->history.stored_count++;
    weir__input_entry *entry = &resume->entries[at];

    *entry = weir__input_entry_of(row);
    if (is_marked(marks, row->stamp) || is_marked(marks, row->entry + row->stamp))
        entry->position =
            (weir_position){.id = row->entry, .name = row->paths, .identity = "taken"};
    resume->history.stored[at] =
        (weir_stored_position){entry->position,
                               .is_live = weir_position_is_pending(&entry->position) &&
                                          weir__resume_live_run(resume, entry->token) != NULL,
                               .is_own = row->job == resume->mine.job};
}

weir_status weir__resume_find_inputs(weir_context *context, weir__resume *resume,
                                     weir_recall memory, const weir__resume_facts *facts)
{
    weir_history *history = &resume->history;
    const weir__progress_row *rows = (const weir__progress_row *)resume->rows.data;
    size_t count = resume->rows.size / sizeof *rows;
    taken_entries *taken = resume->taken = find_taken(context, resume);

    resume->entries = weir_pool_alloc(&resume->pool, count, sizeof *resume->entries);
    history->stored = weir_pool_alloc(&resume->pool, count, sizeof *history->stored);
    if (taken == NULL || resume->entries == NULL || history->stored == NULL)
        return WEIR_NO_MEMORY;
    history->seed = choose_seed(resume);
    if (taken->marks.failed || taken->databases.failed)
        return WEIR_NO_MEMORY;
    if (taken->marks.size > 0)
        qsort(taken->marks.data, taken->marks.size / sizeof(uint64_t), sizeof(uint64_t),
              weir__by_hash);
    /* Of equal entries the source takes the first, which should be this job's own. */
    for (int is_own = 1; is_own >= 0; is_own--)
        for (size_t i = 0; i < count; i++)
            if ((rows[i].job == resume->mine.job) == is_own &&
                strcmp(rows[i].targets, resume->mine.tables) == 0)
                add_stored(resume, &rows[i]);
    history->memory = memory;

    weir_status status = WEIR_OK;
    for (size_t i = 0; i < history->stored_count && status == WEIR_OK; i++) {
        weir_stored_position *stored = &history->stored[i];
        stored->would_double = memory == WEIR_RECALL_ALL && !facts->by_key;
        stored->updates = facts->by_key || facts->updates;
        if (memory != WEIR_RECALL_NOTHING)
            status = weir__resume_read_cursor(context, resume, &stored->position);
    }
    if (status == WEIR_OK)
        status = weir_positions_find(context, history);
    if (status != WEIR_OK)
        return status;
    for (size_t i = 0; i < history->count; i++)
        resume->has_unordered |= weir__resume_is_unordered(resume, i);
    resume->inputs = weir_pool_alloc(&resume->pool, history->count, sizeof *resume->inputs);
    return resume->inputs != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

typedef struct stamped {
    uint64_t id, stamp;
} stamped;

/* A new input may have the id of one that was forgotten. */
static weir_status find_stamps(weir__resume *resume)
{
    const weir_history *history = &resume->history;
    stamped *stamps = calloc(history->stored_count + 1, sizeof *stamps);

    if (stamps == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < history->stored_count; i++)
        stamps[i] = (stamped){resume->entries[i].position.id, resume->entries[i].stamp};
    qsort(stamps, history->stored_count, sizeof *stamps, weir__by_hash);
    for (size_t i = 0; i < history->count; i++) {
        const stamped *found = bsearch(&history->positions[i].id, stamps, history->stored_count,
                                       sizeof *stamps, weir__by_hash);
        resume->inputs[i].stamp = found != NULL ? found->stamp : 0;
        if (found != NULL)
            weir__resume_mark_taken(resume, found->id + found->stamp);
    }
    free(stamps);
    return WEIR_OK;
}

static bool is_entry_outdated(const weir__resume *resume, size_t input)
{
    const weir_position *now = &resume->history.positions[input];
    size_t stored = resume->history.matches[input].stored;

    if (stored == SIZE_MAX)
        return now->records > 0 || now->is_complete;

    const weir__input_entry *entry = &resume->entries[stored];
    /* The entry of a file that has moved is written again. Otherwise each rerun would read the
     * whole file to recognize it. */
    if (now->is_settled)
        return strcmp(now->name, entry->position.name) != 0 ||
               strcmp(now->identity, entry->position.identity) != 0;
    if (weir_position_is_pending(now))
        return entry->token != resume->mine.token || entry->order != resume->inputs[input].order ||
               entry->job != resume->mine.job;
    /* If this run is to load it again and is cut short, a rerun must not take it for loaded. */
    return weir_context_settings(resume->context)->again ||
           weir_position_is_pending(&entry->position);
}

weir_status weir__resume_settle_inputs(weir__resume *resume)
{
    const weir_history *history = &resume->history;
    uint64_t order = 0;

    for (size_t i = 0; i < history->count; i++) {
        weir__resume_input *input = &resume->inputs[i];
        input->is_read = !history->positions[i].is_settled;
        input->order = order;
        order += input->is_read;
        input->is_due = resume->rank == 0 && is_entry_outdated(resume, i);
    }
    return find_stamps(resume);
}

/* Whether an input has the last name of a path that ends at a NUL or a line feed. */
static bool has_namesake(const weir_context *context, const char *path)
{
    size_t count, size = strcspn(path, "\n");
    const weir_input_note *inputs = weir_context_inputs(context, &count);
    const char *slash = memrchr(path, '/', size), *name = slash != NULL ? slash + 1 : path;

    size -= (size_t)(name - path);
    for (size_t i = 0; i < count; i++) {
        const char *own = inputs[i].path != NULL ? basename(inputs[i].path) : NULL;
        if (own == NULL || (strncmp(own, name, size) == 0 && own[size] == '\0'))
            return true;
    }
    return false;
}

static bool any_has_namesake(const weir_context *context, const weir_buffer *list, uint64_t token)
{
    const weir__progress_row *rows = (const weir__progress_row *)list->data;

    for (size_t i = 0; i < list->size / sizeof *rows; i++)
        if (rows[i].content == token && rows[i].memory[0] != '\0' &&
            has_namesake(context, rows[i].paths))
            return true;
    return false;
}

weir_status weir__resume_is_in_the_way(weir_context *context, weir__resume *resume,
                                       const weir__run_entry *run, bool *is)
{
    weir__run_key share = weir__run_key_parse(run->key);
    weir_buffer shares = {0};
    weir_status status = WEIR_OK;

    *is = false;
    if (run->finished || share.rank > 0 || !weir__tables_overlap(run->tables, resume->mine.tables))
        return WEIR_OK;
    if (share.count > 1)
        status = weir__resume_read_rows(context, resume, run->token, &shares);
    *is = (share.key_size == weir__run_key_parse(resume->mine.key).key_size &&
           memcmp(run->key, resume->mine.key, share.key_size) == 0) ||
          any_has_namesake(context, share.count > 1 ? &shares : &resume->rows, run->token);
    weir_buffer_free(&shares);
    return status;
}

weir_status weir__resume_has_stopped_short(weir_context *context, weir__resume *resume, bool *has)
{
    const weir__progress_table *progress = &resume->progress;
    weir_status status = WEIR_OK;

    *has = false;
    for (size_t i = 0; i < progress->run_count && status == WEIR_OK && !*has; i++)
        status = weir__resume_is_in_the_way(context, resume, &progress->runs[i], has);
    for (size_t i = 0; i < progress->old_count; i++) {
        const weir__progress_row *old = &progress->old_loads[i];
        *has |= !old->finished && weir__tables_overlap(old->targets, resume->old.tables) &&
                has_namesake(context, old->paths);
    }
    return status;
}
