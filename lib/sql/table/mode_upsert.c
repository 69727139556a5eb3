/* Mode upsert. */
#include "key_index.h"
#include "mode.h"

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

void weir__table_measure_keys(weir__table_target *self, const weir_rows *rows)
{
    const weir_db_dialect *dialect = self->address.driver->dialect;
    weir_texts key = self->options.key;

    if (!self->is_new || dialect->index_prefix == NULL || (dialect->flags & WEIR_DB_SHORT_KEYS))
        return;
    for (size_t i = 0; i < key.count; i++) {
        ptrdiff_t ordinal = weir_columns_find(rows->columns, key.items[i].text);

        for (size_t row = 0; row < rows->count && ordinal >= 0; row++) {
            if (!weir__key_index_covers(&rows->values[row][ordinal], key.count))
                self->has_long_key = true;
        }
    }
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
    if (self->is_new && connection->dialect->index_prefix != NULL && !self->has_long_key)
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
    self->required = self->upsert.key_ordinals;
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

const weir__table_mode weir__upsert_mode = {.only_adds = true,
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
    weir_status status = weir__mode_require_own_rows(context, self);

    if (status == WEIR_OK)
        status = find_key(context, self);
    return status == WEIR_OK ? weir__committer_retry(&self->committer, begin_keys) : status;
}

static weir_status add_keys(weir_context *context, weir__table_target *self, const weir_rows *rows)
{
    if (self->is_new)
        return WEIR_OK;
    return weir__connection_status(context, self->committer.connection,
                                   weir__seen_keys_add(&self->seen, self->options.key, rows));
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

    weir_status status = weir__mode_require_input(context, self);
    return status == WEIR_OK ? report_upserts(context, self) : status;
}

const weir__table_mode weir__mirror_mode = {.removes_rows = "missing: delete",
                                            .by_key = true,
                                            .open = open_mirror,
                                            .survey = add_keys,
                                            .equip = make_key_unique,
                                            .make_room = delete_missing,
                                            .plan = plan_upsert,
                                            .apply = apply_upsert,
                                            .finish = finish_mirror};
