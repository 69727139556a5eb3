/* The tables by which a load is known, and whether they still hold what it put there. */
#include "resume.h"
#include "sql/common/fingerprint.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WATCHED = 64 };

static weir__loaded_table *tables_of(const weir__resume *resume, size_t *count)
{
    *count = resume->tables.size / sizeof(weir__loaded_table);
    return (weir__loaded_table *)resume->tables.data;
}

static char *lower(char *text)
{
    for (char *at = text; at != NULL && *at != '\0'; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

void weir__resume_add_table(weir__resume *resume, weir__loaded_table table)
{
    weir_buffer_append(&resume->tables, &table, sizeof table);
}

/* Updating or deleting rows by a file is a different load from inserting that file's rows, and two
 * jobs may well update in different ways. So such a load's list of tables ends in a line that
 * stands for its statements. */
static const char *kind_of_load(weir__resume *resume)
{
    size_t count;
    const weir__loaded_table *tables = tables_of(resume, &count);
    uint64_t statements = 0;
    bool updates = false;

    for (size_t i = 0; i < count; i++) {
        if (tables[i].is_inserted_into)
            return "";
        updates |= tables[i].is_updated;
        statements += tables[i].statement;
    }
    return count == 0 ? ""
                      : weir_pool_format(&resume->pool, "(%s %016jx)\n",
                                         updates ? "update" : "delete", (uintmax_t)statements);
}

/* A table has one line, however a job spells it. */
static const char *line_of(weir__resume *resume, const weir__table_name *table)
{
    const weir__progress_table *progress = &resume->progress;
    bool is_home = table->schema[0] == '\0' || strcmp(table->schema, progress->name.schema) == 0;
    char *line = weir_pool_format(&resume->pool, "%s%s%s\n", is_home ? "" : table->schema,
                                  is_home ? "" : ".", table->name);

    return progress->connection->dialect->flags & WEIR_DB_IS_FILE ? lower(line) : line;
}

static int by_line(const void *a, const void *b)
{
    return strcmp(((const weir__loaded_table *)a)->line, ((const weir__loaded_table *)b)->line);
}

/* Sorts the tables and drops repeats. Version 1 listed bare names in lower case. */
static bool name_load(weir__resume *resume)
{
    size_t count, kept = 0;
    weir__loaded_table *tables = tables_of(resume, &count);
    const char *list = "", *old_list = "", *kind = kind_of_load(resume);

    if (kind == NULL)
        return false;
    for (size_t i = 0; i < count; i++)
        if ((tables[i].line = line_of(resume, &tables[i].name)) == NULL)
            return false;
    if (count > 1)
        qsort(tables, count, sizeof *tables, by_line);
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && by_line(&tables[kept - 1], &tables[i]) == 0) {
            tables[kept - 1].is_inserted_into |= tables[i].is_inserted_into;
            tables[kept - 1].takes_doubles |= tables[i].takes_doubles;
            continue;
        }
        tables[kept++] = tables[i];
        list = weir_pool_format(&resume->pool, "%s%s", list, tables[i].line);
        old_list = lower(weir_pool_format(&resume->pool, "%s%s\n", old_list, tables[i].name.name));
        if (list == NULL || old_list == NULL)
            return false;
    }
    resume->tables.size = kept * sizeof *tables;
    resume->only_changes = kind[0] != '\0';
    if ((resume->mine.tables = list = weir_pool_format(&resume->pool, "%s%s", list, kind)) == NULL)
        return false;
    resume->old.tables = old_list;
    /* Statements that name no table may write to any, so only their own job knows its input. */
    resume->load = weir__hash_text(kept > 0 ? 0 : resume->mine.job, list);
    return !resume->tables.failed;
}

/* A table that may not be read is taken to have its rows. */
static weir_db_result look_at(weir__connection *connection, weir__loaded_table *table)
{
    bool has_rows = false;
    weir_db_result result = weir__catalog_exists(connection, &table->name, &table->exists);

    if (result == WEIR_DB_OK && table->exists && table->is_inserted_into) {
        result = weir__catalog_has_rows(connection, &table->name, &has_rows);
        if (result == WEIR_DB_FAILED && !connection->in_transaction &&
            connection->link->error.status != WEIR_NO_MEMORY) {
            has_rows = table->is_unreadable = true;
            result = WEIR_DB_OK;
        }
    }
    table->is_empty = table->is_inserted_into && !has_rows;
    return result;
}

weir_db_result weir__resume_inspect(weir__resume *resume)
{
    weir__progress_table *progress = &resume->progress;
    weir_db_result result = WEIR_DB_OK;
    bool has_history = progress->run_count + progress->old_count > 0;
    size_t count;

    if (!name_load(resume))
        return weir_db_no_memory(progress->connection->link);

    weir__loaded_table *tables = tables_of(resume, &count);
    for (size_t i = 0;
         i < count && result == WEIR_DB_OK && (has_history || resume->mode == WEIR__TRACKS); i++)
        result = look_at(progress->connection, &tables[i]);
    resume->rows.size = 0;
    if (result != WEIR_DB_OK || resume->rank > 0)
        return result;
    /* A load that records nothing only asks whether an unfinished run is in its way. */
    bool is_needed = resume->mode == WEIR__TRACKS && progress->exists;
    for (size_t i = 0; i < progress->run_count; i++)
        is_needed |= !progress->runs[i].finished &&
                     strcmp(progress->runs[i].tables, resume->mine.tables) == 0;
    return is_needed ? weir__progress_read(progress, resume->load, &resume->rows) : WEIR_DB_OK;
}

weir_db_result weir__resume_find_empty(weir__resume *resume, uint64_t *empty_tables)
{
    size_t count;
    const weir__loaded_table *tables = tables_of(resume, &count);
    weir_db_result result = WEIR_DB_OK;
    uint64_t before = *empty_tables;

    *empty_tables = 0;
    for (size_t i = 0; i < count && i < MOST_WATCHED && result == WEIR_DB_OK; i++) {
        weir__loaded_table table = tables[i];
        if (table.may_be_emptied || (resume->has_committed ? before >> i & 1 : table.is_empty)) {
            result = look_at(resume->progress.connection, &table);
            *empty_tables |= (uint64_t)table.is_empty << i;
        }
    }
    return result;
}

static bool has_line(const char *lines, const char *line, size_t size)
{
    for (const char *end; (end = strchr(lines, '\n')) != NULL; lines = end + 1) {
        if ((size_t)(end - lines) == size && memcmp(lines, line, size) == 0)
            return true;
    }
    return false;
}

static bool has_line_that(const char *some, const char *others, bool is_shared)
{
    for (const char *end; (end = strchr(some, '\n')) != NULL; some = end + 1) {
        if (some[0] != '(' && has_line(others, some, (size_t)(end - some)) == is_shared)
            return true;
    }
    return false;
}

bool weir__tables_overlap(const char *some, const char *others)
{
    return strcmp(some, others) == 0 || has_line_that(some, others, true);
}

bool weir__tables_within(const char *some, const char *others)
{
    return some[0] != '\0' && !has_line_that(some, others, false);
}

/* A table may be empty because no row has stayed in it: all were filtered, or a trigger sent them
 * elsewhere. `*is_once` says whether another job takes the tables for landing tables. */
static uint64_t find_once_filled(const weir__resume *resume, bool *is_once)
{
    const weir__progress_table *progress = &resume->progress;
    uint64_t filled = 0;

    for (size_t i = 0; i < progress->run_count; i++) {
        const weir__run_entry *run = &progress->runs[i];
        if (strcmp(run->tables, resume->mine.tables) != 0)
            continue;
        filled |= ~run->empty_tables;
        *is_once |= run->is_once && (run->id != resume->mine.id || resume->mode != WEIR__TRACKS);
    }
    for (size_t i = 0; i < progress->old_count; i++) {
        const weir__progress_row *old = &progress->old_loads[i];
        bool is_alone = strchr(old->targets, '\n') == strrchr(old->targets, '\n');
        if (old->records > 0 && is_alone && strcmp(old->targets, resume->old.tables) == 0)
            filled = UINT64_MAX;
    }
    return filled;
}

weir__table_news weir__resume_judge_tables(const weir__resume *resume)
{
    size_t count;
    const weir__loaded_table *tables = tables_of(resume, &count);
    bool is_once = resume->mine.is_once, any_exists = false, any_has_rows = false;
    bool any_empty = false;
    uint64_t filled = find_once_filled(resume, &is_once);
    weir__table_news news = {0};

    for (size_t i = 0; i < count; i++) {
        const weir__loaded_table *table = &tables[i];
        bool was_emptied = table->is_empty && i < MOST_WATCHED && (filled >> i & 1) && !is_once;

        any_exists |= table->exists;
        any_has_rows |= table->exists && table->is_inserted_into && !table->is_empty;
        any_empty |= table->exists && table->is_empty;
        if (!table->exists || was_emptied) {
            news.lost = table->name.name;
            news.fate = table->exists ? "empty" : "gone";
        }
    }
    news.is_drained = is_once && any_empty && !any_has_rows;
    news.all_lost = news.lost != NULL && (!any_exists || (any_empty && !any_has_rows && !is_once));
    if (news.all_lost)
        news.lost = NULL;
    return news;
}

void weir__resume_forget_loads(weir__resume *resume)
{
    const weir__progress_table *progress = &resume->progress;
    bool has_own = false;

    for (size_t i = 0; i < progress->run_count; i++) {
        const weir__run_entry *run = &progress->runs[i];
        uint64_t load = weir__hash_text(0, run->tables);
        if (!weir__tables_within(run->tables, resume->mine.tables))
            continue;
        weir__resume_retire_run(resume, run);
        if (load != resume->load)
            weir_buffer_append(&resume->forgotten, &load, sizeof load);
        has_own |= load == resume->load;
    }
    if (has_own || resume->rows.size > 0)
        weir_buffer_append(&resume->forgotten, &resume->load, sizeof resume->load);
    for (size_t i = 0; i < progress->old_count; i++)
        if (weir__tables_within(progress->old_loads[i].targets, resume->old.tables))
            weir__resume_retire(resume, progress->old_loads[i].load_id);
}

weir_db_result weir__resume_add_copied(weir__resume *resume, const weir__table_name *name,
                                       bool is_anew)
{
    const weir__progress_table *progress = &resume->progress;
    const char *line = progress->run_count > 0 ? line_of(resume, name) : "";
    bool is_loaded = false, is_once = false;

    resume->tables.failed |= line == NULL;
    for (size_t i = 0; line != NULL && i < progress->run_count; i++) {
        if (weir__tables_overlap(line, progress->runs[i].tables)) {
            is_loaded = true;
            is_once |= progress->runs[i].is_once;
        }
    }
    if (!is_loaded || (is_once && !is_anew))
        return WEIR_DB_OK;

    weir__loaded_table table = {*name, .is_inserted_into = true, .is_empty = true};
    weir_db_result result = is_anew ? WEIR_DB_OK : look_at(progress->connection, &table);
    if (result == WEIR_DB_OK && table.is_empty)
        weir__resume_add_table(resume, table);
    return result;
}

weir_db_result weir__resume_forget_refilled(weir__resume *resume)
{
    if (!name_load(resume))
        return weir_db_no_memory(resume->progress.connection->link);
    if (resume->tables.size > 0)
        weir__resume_forget_loads(resume);
    return weir__resume_tidy(resume);
}
