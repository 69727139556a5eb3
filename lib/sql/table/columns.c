/* Which column of the table takes each column of the rows. */
#include "table.h"

#include <string.h>
#include <strings.h>

const weir_columns *weir__table_expected_columns(weir_context *context, weir__table_target *self)
{
    const weir_schema *schema = &self->schema;
    weir_name *list = weir_pool_alloc(&self->pool, schema->count, sizeof *list);
    size_t count = 0;

    for (size_t i = 0; i < schema->count && list != NULL; i++) {
        if (!schema->columns[i].stray)
            list[count++] = (weir_name){schema->columns[i].name, strlen(schema->columns[i].name)};
    }
    return list == NULL ? NULL : weir_context_columns(context, list, count);
}

static bool is_taken(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static const char *name_apart(weir__table_target *self, const weir_columns *columns,
                              const char *const *names, size_t index)
{
    const char *wanted = columns->names[index].text, *name = wanted;

    for (unsigned copy = 2; name != NULL; copy++) {
        if (!is_taken(name, names, index) &&
            (name == wanted || weir_columns_find(columns, name) < 0))
            break;
        name = weir_pool_format(&self->pool, "%s_%u", wanted, copy);
    }
    return name;
}

weir_status weir__table_name_columns(weir_context *context, weir__table_target *self,
                                     const weir_columns *columns, weir__column_set *set)
{
    const weir_db_dialect *dialect = self->address.driver->dialect;

    if (columns->count > dialect->max_columns)
        return weir_context_fail(context,
                                 "a table in %s holds up to %zu columns, and there are %zu",
                                 self->address.driver->name, dialect->max_columns, columns->count);
    const char **list = weir_pool_alloc(&self->pool, columns->count, sizeof *list);
    if (list == NULL)
        return WEIR_NO_MEMORY;

    for (size_t i = 0; i < columns->count; i++) {
        const weir_name *name = &columns->names[i];
        if (strlen(name->text) != name->size)
            return weir_context_fail(context, "the name of column %zu holds a NUL character",
                                     i + 1);
        if (dialect->max_name != 0 && name->size > dialect->max_name)
            return weir_context_fail(
                context,
                "%s would cut the name of column \"%s\" to %zu bytes; give it a "
                "shorter one with a rename step",
                self->address.driver->name, name->text, dialect->max_name);
        list[i] = dialect->flags & WEIR_DB_CASELESS_COLUMNS ? name_apart(self, columns, list, i)
                                                            : name->text;
        if (list[i] == NULL)
            return WEIR_NO_MEMORY;
        if (list[i] != name->text)
            weir_context_note(context,
                              "column \"%s\" is stored as \"%s\", as %s ignores letter case",
                              name->text, list[i], self->address.driver->name);
    }
    *set = (weir__column_set){.names = list, .count = columns->count};
    return WEIR_OK;
}

static weir_status refuse_unknown(weir_context *context, const weir__table_target *self,
                                  const char *name)
{
    weir_nearest nearest = {.wanted = name};

    for (size_t i = 0; i < self->found.count; i++)
        weir_nearest_offer(&nearest, self->found.names[i].text);
    const char *advice = self->options.new_columns == WEIR__REFUSE_COLUMNS && !self->is_new
                             ? "; new_columns (--new-columns) can add or ignore such a column"
                             : "";
    if (nearest.best == NULL)
        return weir_context_fail(context, "table \"%s\" has no column \"%s\"%s", self->table, name,
                                 advice);
    return weir_context_fail(context, "table \"%s\" has no column \"%s\"; the nearest is \"%s\"%s",
                             self->table, name, nearest.best, advice);
}

static weir_status match(weir_context *context, weir__table_target *self, weir__column_set *set,
                         bool needs_all)
{
    const weir__catalog_table *found = &self->found;

    if (set->count == 0)
        return WEIR_OK;
    const weir_columns *columns = weir_context_columns(context, found->names, found->count);
    const char **takers = weir_pool_alloc(&self->pool, found->count, sizeof *takers);
    set->types = weir_pool_alloc(&self->pool, set->count, sizeof *set->types);
    if (columns == NULL || takers == NULL || set->types == NULL)
        return WEIR_NO_MEMORY;

    for (size_t i = 0; i < set->count; i++) {
        const char *name = set->names[i];
        ptrdiff_t at = weir_columns_find(columns, name);

        if (at < 0 && !needs_all)
            continue;
        if (at < 0)
            return refuse_unknown(context, self, name);
        if (takers[at] != NULL)
            return weir_context_fail(context,
                                     "\"%s\" and \"%s\" both mean column \"%s\" of table \"%s\"",
                                     takers[at], name, columns->names[at].text, self->table);
        takers[at] = name;
        set->types[i] = found->types[at];
        if (weir__table_has_own_type(self, name, &set->types[i]))
            set->types[i].traits |= WEIR_DB_OWN;
        set->names[i] = columns->names[at].text;
    }
    return WEIR_OK;
}

weir_status weir__table_match(weir_context *context, weir__table_target *self,
                              weir__column_set *set)
{
    return match(context, self, set, true);
}

weir_status weir__table_match_some(weir_context *context, weir__table_target *self,
                                   weir__column_set *set)
{
    return match(context, self, set, false);
}
