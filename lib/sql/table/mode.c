/* The modes: what a load does about the rows that its table holds. */
#include "key_index.h"
#include "reach.h"
#include "table.h"

static weir_status status_of(weir_context *context, weir__table_target *self, weir_db_result result)
{
    return weir__connection_status(context, self->committer.connection, result);
}

/* append */

static weir_db_result insert(weir__table_target *self, const weir_value *values, size_t count,
                             weir__effects *effects)
{
    return weir__inserter_run(&self->inserter, self->committer.connection, values, count,
                              &effects->inserted);
}

static weir_status report_inserts(weir_context *context, weir__table_target *self)
{
    const weir__effects *effects = &self->committer.effects;

    if (effects->applied > effects->inserted)
        weir_context_note(context, "triggers on \"%s\" sent %ju rows elsewhere, or left them out",
                          self->table, (uintmax_t)(effects->applied - effects->inserted));
    return WEIR_OK;
}

static const weir__table_mode append = {
    .only_adds = true, .apply = insert, .finish = report_inserts};

/* create */

static weir_db_result refuse_rows(weir__table_target *self)
{
    return weir_db_fail(self->committer.connection->link, WEIR_DB_FAILED,
                        "table \"%s\" already holds rows; choose --mode append, replace or upsert",
                        self->table);
}

static weir_status open_create(weir_context *context, weir__table_target *self)
{
    if (self->traits.is_unreadable)
        return weir_context_fail(context,
                                 "this user may not read table \"%s\", so it is not known to be "
                                 "empty; choose --mode append",
                                 self->table);

    bool is_taken = self->shows_rows && !self->committer.resume.resuming;
    return is_taken ? status_of(context, self, refuse_rows(self)) : WEIR_OK;
}

/* Someone may have filled it since it was opened. */
static weir_db_result require_empty(weir__table_target *self)
{
    bool has_rows;
    weir_db_result result =
        weir__catalog_has_rows(self->committer.connection, &self->name, &has_rows);

    return has_rows ? refuse_rows(self) : result;
}

static const weir__table_mode create = {
    .open = open_create, .make_room = require_empty, .apply = insert, .finish = report_inserts};

/* replace */

static weir_db_result require_own_rows(void *arg)
{
    weir__table_target *self = arg;

    return weir__reach_check_table(self->committer.connection, &self->name,
                                   self->mode->removes_rows);
}

static weir_status open_replace(weir_context *context, weir__table_target *self)
{
    (void)context;
    return weir__committer_retry(&self->committer, require_own_rows);
}

static weir_db_result require_no_cascade(void *arg)
{
    weir__table_target *self = arg;
    weir__connection *connection = self->committer.connection;
    const char *asker = self->mode->removes_rows;
    weir__cascades cascades = {0};
    weir_db_result result = weir__reach_find_cascades(connection, &self->name, asker, &cascades);

    for (size_t i = 0; i < cascades.count && result == WEIR_DB_OK; i++) {
        if (!cascades.items[i].is_own && !weir__committer_later_empties(&self->committer, &cascades.items[i].child))
            result = weir__reach_refuse(connection, &self->name, asker, &cascades.items[i],
                                        "use mode upsert with missing: delete");
    }
    weir__cascades_free(&cascades);
    return result;
}

static weir_db_result find_referred(void *arg)
{
    weir__table_target *self = arg;

    return weir__catalog_find_referred(self->committer.connection, &self->name, &self->loaded,
                                       self->referred.items, &self->referred.count);
}

/* A key that the database made up for a new row could be an old row's, whose children would then
 * change their parent. So rows that others refer to are replaced only by rows that bring their
 * keys. */
static weir_status begin_replace(weir_context *context, weir__table_target *self)
{
    (void)context;
    self->referred.items = weir_pool_alloc(&self->pool, self->loaded.count, sizeof(size_t));
    if (self->referred.items == NULL)
        return WEIR_NO_MEMORY;
    if (!self->may_hold_rows)
        return WEIR_OK;
    weir_status status = weir__committer_retry(&self->committer, require_no_cascade);
    return status == WEIR_OK ? weir__committer_retry(&self->committer, find_referred) : status;
}

static weir_db_result delete_all(weir__table_target *self)
{
    weir__statement delete = {.dialect = self->committer.connection->dialect};

    weir__statement_add(&delete, "DELETE FROM %t", &self->name);
    return weir__execute_once(self->committer.connection, &delete);
}

/* References are put off only if they must be, since a row that breaks one can then no longer be
 * rejected by itself. */
static weir_db_result delete_all_referred(weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_db_result result = weir__savepoint(connection);

    if (result != WEIR_DB_OK)
        return result;
    result = delete_all(self);
    weir_db_result ended = weir__savepoint_end(connection, result);
    if (ended != WEIR_DB_OK || result == WEIR_DB_OK)
        return ended;
    self->required = self->referred;
    result = weir__execute(connection, connection->dialect->defer_references);
    return result == WEIR_DB_OK ? delete_all(self) : result;
}

static weir_db_result empty_table(weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_db_result result =
        self->referred.count > 0 && connection->dialect->defer_references != NULL
            ? delete_all_referred(self)
            : delete_all(self);

    if (result != WEIR_DB_REFUSED)
        return result;
    return weir_db_fail(connection->link, WEIR_DB_FAILED,
                        "mode replace cannot empty table \"%s\"; mode upsert with missing: delete "
                        "would leave rows that others refer to in place. The cause: %s",
                        self->table, connection->link->error.message);
}

static weir_status require_input(weir_context *context, const weir__table_target *self)
{
    if (self->all_rows > 0 || self->options.allow_empty)
        return WEIR_OK;
    return weir_context_fail(
        context, "there are no records, so %s would empty table \"%s\"; allow_empty permits that",
        self->mode->removes_rows, self->table);
}

static weir_status finish_replace(weir_context *context, weir__table_target *self)
{
    if (weir_context_rejected(context) > 0 &&
        weir_context_settings(context)->max_rejects == UINT64_MAX)
        return weir_context_fail(context,
                                 "table \"%s\" is unchanged, because records were rejected and "
                                 "mode replace would lose their old rows; give rejects a limit "
                                 "(--max-rejects) to allow some",
                                 self->table);

    weir_status status = require_input(context, self);
    return status == WEIR_OK ? report_inserts(context, self) : status;
}

static const weir__table_mode replace = {.removes_rows = "mode replace",
                                         .open = open_replace,
                                         .begin = begin_replace,
                                         .make_room = empty_table,
                                         .apply = insert,
                                         .finish = finish_replace};

/* upsert */

static weir_status find_key(weir_context *context, weir__table_target *self)
{
    weir_texts wanted = self->options.key;
    const char **names = weir_pool_alloc(&self->pool, wanted.count, sizeof *names);

    if (names == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < wanted.count; i++)
        names[i] = wanted.items[i].text;
    self->key = (weir__column_set){.names = names, .count = wanted.count};
    return weir__table_match(context, self, &self->key);
}

/* Where an index needs prefixes, the key is added once the table shows its columns' sizes. */
void weir__table_add_key(weir__table_target *self, const weir_columns *columns)
{
    weir_texts key = self->options.key;

    if (self->create.dialect->index_prefix != NULL)
        return;
    for (size_t i = 0; i < key.count; i++) {
        if (weir_columns_find(columns, key.items[i].text) < 0)
            return; /* which is reported when the key is looked for */
    }
    for (size_t i = 0; i < key.count; i++)
        weir__statement_add(&self->create, "%s%n%s", i == 0 ? ", PRIMARY KEY (" : "",
                            self->loaded.names[weir_columns_find(columns, key.items[i].text)],
                            i + 1 < key.count ? ", " : ")");
}

static weir_db_result make_key_unique(weir__table_target *self)
{
    weir_context *context = self->committer.context;
    weir__connection *connection = self->committer.connection;

    if (self->key.count == 0 && find_key(context, self) != WEIR_OK)
        return weir_db_fail(connection->link, WEIR_DB_FAILED, "%s",
                            weir_context_error(context)->message);
    if (self->traits.is_view)
        return WEIR_DB_OK;
    if (self->is_new && connection->dialect->index_prefix != NULL)
        return weir__key_index_make_primary(connection, self->filled, &self->key);

    weir_db_result result = weir__key_index_make_unique(connection, self->filled, &self->key);
    if (result != WEIR_DB_REFUSED)
        return result;
    return weir_db_fail(connection->link, WEIR_DB_FAILED,
                        "the rows in table \"%s\" do not have a unique key: %s", self->table,
                        connection->link->error.message);
}

static weir_status plan_upsert(weir_context *context, weir__table_target *self)
{
    self->upsert = (weir__upsert){
        .connection = self->committer.connection, .key = &self->key, .inserter = &self->inserter};

    weir_status status = weir__upsert_plan(context, &self->upsert);
    self->required = self->upsert.key_places;
    return status;
}

static weir_db_result apply_upsert(weir__table_target *self, const weir_value *values, size_t count,
                                   weir__effects *effects)
{
    return weir__upsert_apply(&self->upsert, values, count, effects);
}

static weir_status report_upserts(weir_context *context, weir__table_target *self)
{
    const weir__effects *effects = &self->committer.effects;
    uint64_t changed = effects->inserted + effects->updated;

    weir_context_tally(context, "inserted", effects->inserted);
    weir_context_tally(context, "updated", effects->updated);
    weir_context_tally(context, "unchanged",
                       effects->applied > changed ? effects->applied - changed : 0);
    weir_context_tally(context, "deleted", self->seen.deleted);
    return WEIR_OK;
}

static const weir__table_mode upsert = {.only_adds = true,
                                        .by_key = true,
                                        .open = find_key,
                                        .equip = make_key_unique,
                                        .plan = plan_upsert,
                                        .apply = apply_upsert,
                                        .finish = report_upserts};

/* upsert with missing: delete, which makes the table a mirror of the input */

static weir_db_result begin_keys(void *arg)
{
    weir__table_target *self = arg;

    return weir__seen_keys_begin(&self->seen, self->committer.connection, &self->name, &self->key);
}

static weir_status open_mirror(weir_context *context, weir__table_target *self)
{
    weir_status status = weir__committer_retry(&self->committer, require_own_rows);

    if (status == WEIR_OK)
        status = find_key(context, self);
    return status == WEIR_OK ? weir__committer_retry(&self->committer, begin_keys) : status;
}

static weir_status add_keys(weir_context *context, weir__table_target *self, const weir_rows *rows)
{
    if (self->is_new)
        return WEIR_OK;
    return status_of(context, self, weir__seen_keys_add(&self->seen, self->options.key, rows));
}

static weir_db_result delete_missing(weir__table_target *self)
{
    return self->is_new ? WEIR_DB_OK
                        : weir__seen_keys_delete_others(&self->seen, self->mode->removes_rows);
}

static weir_status finish_mirror(weir_context *context, weir__table_target *self)
{
    if (weir_context_rejected(context) > 0 || self->seen.lacks_one)
        return weir_context_fail(context,
                                 "table \"%s\" is unchanged: with missing: delete, a rejected "
                                 "record would cost the table its row",
                                 self->table);

    weir_status status = require_input(context, self);
    return status == WEIR_OK ? report_upserts(context, self) : status;
}

static const weir__table_mode mirror = {.removes_rows = "missing: delete",
                                        .by_key = true,
                                        .open = open_mirror,
                                        .survey = add_keys,
                                        .equip = make_key_unique,
                                        .make_room = delete_missing,
                                        .plan = plan_upsert,
                                        .apply = apply_upsert,
                                        .finish = finish_mirror};

const weir__table_mode *weir__table_choose_mode(int mode, int missing)
{
    static const weir__table_mode *const modes[] = {[WEIR__CREATE] = &create,
                                                    [WEIR__APPEND] = &append,
                                                    [WEIR__REPLACE] = &replace,
                                                    [WEIR__UPSERT] = &upsert};

    return missing == WEIR__DELETE_MISSING ? &mirror : modes[mode];
}
