/* The modes: what a load does about the rows that its table holds. Those that only insert are here.
 */
#include "mode.h"

#include "reach.h"

#include <string.h>

/* append */

weir_db_result weir__mode_insert(weir__table_target *self, const weir_value *values, size_t count,
                                 weir__effects *effects)
{
    return weir__inserter_run(&self->inserter, self->committer.connection, values, count,
                              &effects->inserted);
}

weir_status weir__mode_report_inserts(weir_context *context, weir__table_target *self)
{
    const weir__effects *effects = &self->committer.effects;

    if (effects->applied > effects->inserted)
        weir_context_note(context, "triggers on \"%s\" sent %ju rows elsewhere, or left them out",
                          self->table, (uintmax_t)(effects->applied - effects->inserted));
    return WEIR_OK;
}

static const weir__table_mode append = {
    .only_adds = true, .apply = weir__mode_insert, .finish = weir__mode_report_inserts};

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

    bool is_taken = self->shows_rows && self->committer.resume.course == WEIR__STARTS;
    return is_taken
               ? weir__connection_status(context, self->committer.connection, refuse_rows(self))
               : WEIR_OK;
}

/* Someone may have filled it since it was opened. */
static weir_db_result require_empty(weir__table_target *self)
{
    bool has_rows;
    weir_db_result result =
        weir__catalog_has_rows(self->committer.connection, &self->name, &has_rows);

    return has_rows ? refuse_rows(self) : result;
}

static const weir__table_mode create = {.open = open_create,
                                        .make_room = require_empty,
                                        .apply = weir__mode_insert,
                                        .finish = weir__mode_report_inserts};

/* create with a key, which it gives the table as an upsert does */

static weir_db_result add_key(weir__table_target *self)
{
    return weir__upsert_mode.equip(self);
}

/* SQLite would take a null for a primary key, or make up a number in its place. */
static weir_status require_key(weir_context *context, weir__table_target *self)
{
    size_t *ordinals = weir_pool_alloc(&self->pool, self->key.count, sizeof *ordinals);

    if (ordinals == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < self->key.count; i++) {
        const char *name = self->key.names[i];
        ptrdiff_t ordinal = weir__column_set_find(&self->loaded, (weir_name){name, strlen(name)});
        if (ordinal < 0)
            return weir_context_fail(context, "the records have no column \"%s\" for the key",
                                     name);
        ordinals[i] = (size_t)ordinal;
    }
    self->required = (weir__ordinals){ordinals, self->key.count};
    return WEIR_OK;
}

static weir_status open_with_key(weir_context *context, weir__table_target *self)
{
    weir_status status = open_create(context, self);

    return status == WEIR_OK ? weir__upsert_mode.open(context, self) : status;
}

static const weir__table_mode create_with_key = {.open = open_with_key,
                                                 .equip = add_key,
                                                 .make_room = require_empty,
                                                 .plan = require_key,
                                                 .apply = weir__mode_insert,
                                                 .finish = weir__mode_report_inserts};

/* What the modes that remove rows share */

static weir_db_result check_reach(void *arg)
{
    weir__table_target *self = arg;

    return weir__reach_check_table(self->committer.connection, &self->name,
                                   self->mode->removes_rows);
}

weir_status weir__mode_require_own_rows(weir_context *context, weir__table_target *self)
{
    (void)context;
    return weir__committer_retry(&self->committer, check_reach);
}

weir_status weir__mode_require_input(weir_context *context, const weir__table_target *self)
{
    if (self->all_rows > 0 || self->options.allow_empty)
        return WEIR_OK;
    return weir_context_fail(
        context, "there are no records, so %s would empty table \"%s\"; allow_empty permits that",
        self->mode->removes_rows, self->table);
}

const weir__table_mode *weir__table_choose_mode(int mode, int missing, bool has_key)
{
    static const weir__table_mode *const modes[] = {[WEIR__CREATE] = &create,
                                                    [WEIR__APPEND] = &append,
                                                    [WEIR__REPLACE] = &weir__replace_mode,
                                                    [WEIR__UPSERT] = &weir__upsert_mode};

    if (mode == WEIR__CREATE && has_key)
        return &create_with_key;
    return missing == WEIR__DELETE_MISSING ? &weir__mirror_mode : modes[mode];
}
