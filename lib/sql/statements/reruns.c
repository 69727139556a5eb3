/* What the sql target's statements mean for a rerun: which tables they fill, and whether
 * `initialize` empties them first. */
#include "sql/common/fingerprint.h"
#include "target.h"

#include <ctype.h>
#include <string.h>
#include <weir/ranks.h>

/* The lasting table whose rows a statement changes, or NULL. */
static const weir__table_name *changed_table(const weir__sql_job *self, const weir__sql_item *item)
{
    const weir__table_name *table = &item->template.table;

    return table->name == NULL || weir__sql_is_temporary(self, table) ? NULL : table;
}

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word != '\0' && (at = strcasestr(at, word)) != NULL; at++)
        if ((at == text || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
            return true;
    return false;
}

/* TRUNCATE and DROP may list several tables. */
static bool removes_from(const weir__sql_item *item, const weir__table_name *table)
{
    const weir__sql_template *template = &item->template;
    const char *list = template->verb == WEIR__DROPS ? strchr(item->node->text, ',') : NULL;

    if ((template->verb != WEIR__DELETES && template->verb != WEIR__DROPS) ||
        template->table.name == NULL)
        return false;
    if (list != NULL && has_word(list, table->name))
        return true;
    return strcasecmp(template->table.name, table->name) == 0 &&
           (table->schema[0] == '\0' || template->table.schema[0] == '\0' ||
            strcasecmp(template->table.schema, table->schema) == 0);
}

static bool removes_all(const weir__sql_item *item)
{
    static const char *const narrowing[] = {"where", "limit", "using", "join", "partition"};

    for (size_t i = 0; i < sizeof narrowing / sizeof *narrowing; i++)
        if (has_word(item->node->text, narrowing[i]))
            return false;
    return item->template.clause_count == 1;
}

static weir__resume_facts find_facts(const weir__sql_job *self)
{
    weir__resume_facts facts = {.initializes = true};
    bool spares_one = false;

    for (size_t i = 0; i < self->queries.count; i++) {
        const weir__table_name *table = changed_table(self, &self->queries.items[i]);
        const char *text = self->queries.items[i].node->text;
        bool is_emptied = false;

        for (size_t at = 0; table != NULL && at < self->initialize.count; at++) {
            const weir__sql_item *item = &self->initialize.items[at];
            facts.deletes |= removes_from(item, table);
            is_emptied |= removes_from(item, table) && removes_all(item);
        }
        facts.updates |=
            has_word(text, "update") || has_word(text, "replace") || has_word(text, "merge");
        spares_one |= table != NULL && !is_emptied;
    }
    facts.wipes = facts.deletes && !spares_one;
    facts.deletes = facts.deletes && spares_one;
    return facts;
}

static uint64_t hash_node(uint64_t hash, const weir_node *node)
{
    if (node->kind == WEIR_NODE_TEXT)
        return weir__hash_text(hash, node->text);
    for (size_t i = 0; i < node->count; i++)
        hash = hash_node(hash, &node->items[i]);
    return hash;
}

/* A statement may leave records out by a condition of weir's, or by one in its SQL. */
static weir_treatment find_treatment(const weir__sql_job *self, const weir_node *params)
{
    weir_treatment found = {0};

    for (size_t i = 0; i < self->queries.count; i++) {
        const weir__sql_item *item = &self->queries.items[i];
        found.whole = weir__hash_text(found.whole, item->node->text);
        for (size_t at = 0;
             params != NULL && has_word(item->node->text, "params") && at < params->count; at++)
            if (has_word(item->node->text, params->items[at].key))
                found.whole = hash_node(found.whole, &params->items[at]);
        if (item->template.clause_count > 1 ||
            (item->template.verb == WEIR__INSERTS && has_word(item->node->text, "where")))
            found.filter = found.whole;
    }
    return found;
}

/* Whether it inserts a row even though the table has that row already. */
static bool inserts_blindly(const weir__sql_item *item)
{
    static const char *const guards[] = {"conflict", "duplicate", "exists",
                                         "ignore",   "merge",     "replace"};

    for (size_t i = 0; i < sizeof guards / sizeof *guards; i++)
        if (has_word(item->node->text, guards[i]))
            return false;
    return item->template.verb == WEIR__INSERTS && item->template.clause_count == 1;
}

void weir__sql_declare(weir_context *context, const weir__sql_job *self)
{
    const weir__commit_options *options = &self->committer.options;
    unsigned traits = find_facts(self).wipes ? 0 : WEIR_TARGET_APPENDS;

    if (options->resume)
        traits |= options->commit_every != 0 || options->once ? WEIR_TARGET_TRACKS
                                                              : WEIR_TARGET_TRACKS_LOGS;
    weir_target_declare(context, traits | WEIR_TARGET_COMMITS);
    weir_target_declare_treatment(context,
                                  find_treatment(self, weir_context_settings(context)->params));
}

/* A pipe keeps its steps because it may never end, and ranks keep theirs because they cannot share
 * a transaction. */
void weir__sql_choose_steps(weir_context *context, weir__sql_job *self)
{
    weir__commit_options *options = &self->committer.options;

    if (weir_context_option(context, "commit_every") == NULL && weir_rank_count(context) == 1 &&
        weir__resume_obstacle(context, options->resume) != NULL && !weir_context_has_pipe(context))
        options->commit_every = 0;
}

static weir_db_result try_settings(void *self)
{
    weir__sql_try_settings(self);
    return WEIR_DB_OK;
}

weir_status weir__sql_consult_history(weir_context *context, weir__sql_job *self,
                                      const weir_schema *schema)
{
    weir__committer *committer = &self->committer;
    const weir__progress_table *progress = &committer->resume.progress;
    weir__resume_facts facts = find_facts(self);
    weir_status status =
        weir__committer_open(committer, schema,
                             committer->options.commit_every != 0 || committer->options.once ||
                                 weir__inputs_grow(context));

    for (size_t i = 0; i < self->queries.count; i++) {
        const weir__sql_item *item = &self->queries.items[i];
        const weir__table_name *table = changed_table(self, item);
        if (table != NULL)
            weir__resume_add_table(
                &committer->resume,
                (weir__loaded_table){*table, .statement = weir__hash_text(0, item->node->text),
                                     .is_updated = item->template.verb == WEIR__UPDATES,
                                     .takes_doubles = inserts_blindly(item),
                                     .is_inserted_into = item->template.verb == WEIR__INSERTS});
    }
    /* The tables may be found only by a search path that `initialize` sets. */
    if (status == WEIR_OK && progress->run_count + progress->old_count > 0)
        status = weir__committer_retry(committer, try_settings);
    return status == WEIR_OK ? weir__committer_consult(committer, &facts) : status;
}
