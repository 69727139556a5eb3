/* The columns of a table: those of a new one, and which of them takes each column of the rows. */
#include "table.h"

#include <string.h>
#include <strings.h>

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
                                     const weir_columns *columns, const char ***names)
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
    *names = list;
    return WEIR_OK;
}

static weir_status refuse_unknown(weir_context *context, const weir__table_target *self,
                                  const char *name)
{
    weir_nearest nearest = {.wanted = name};

    for (size_t i = 0; i < self->found.count; i++)
        weir_nearest_offer(&nearest, self->found.names[i].text);
    return weir_context_fail(context, "table \"%s\" has no column \"%s\"; the nearest is \"%s\"",
                             self->table, name, nearest.best == NULL ? "" : nearest.best);
}

weir_status weir__table_match(weir_context *context, weir__table_target *self,
                              const char *const *names, size_t count, weir__column_set *set)
{
    const weir_columns *columns =
        weir_context_columns(context, self->found.names, self->found.count);
    const char **takers = weir_pool_alloc(&self->pool, self->found.count, sizeof *takers);

    *set = (weir__column_set){weir_pool_alloc(&self->pool, count, sizeof *set->names),
                              weir_pool_alloc(&self->pool, count, sizeof *set->types), count};
    if (columns == NULL || takers == NULL || set->names == NULL || set->types == NULL)
        return WEIR_NO_MEMORY;

    for (size_t i = 0; i < count; i++) {
        ptrdiff_t at = weir_columns_find(columns, names[i]);
        if (at < 0)
            return refuse_unknown(context, self, names[i]);
        if (takers[at] != NULL)
            return weir_context_fail(context,
                                     "\"%s\" and \"%s\" both mean column \"%s\" of table \"%s\"",
                                     takers[at], names[i], columns->names[at].text, self->table);
        takers[at] = names[i];
        set->types[i] = self->found.types[at];
        set->names[i] = columns->names[at].text;
    }
    return WEIR_OK;
}

static weir_type declared_type(const weir_schema *schema, const char *name)
{
    ptrdiff_t at = weir_schema_find(schema, name);

    return at < 0 ? WEIR_NULL : schema->columns[at].type;
}

weir_status weir__table_design(weir_context *context, weir__table_target *self,
                               const weir_columns *columns, const char *const *names)
{
    const weir__finding *findings = (const weir__finding *)self->findings.data;
    size_t surveyed = self->findings.size / sizeof *findings;
    weir__statement *create = &self->create;
    weir_buffer summary = {0};

    create->dialect = self->address.driver->dialect;
    if (create->dialect->before_create != NULL)
        weir__statement_add(create, "%s", create->dialect->before_create);
    weir__statement_add(create, "CREATE TABLE IF NOT EXISTS %t (", self->filled);
    for (size_t i = 0; i < columns->count && !create->text.failed; i++) {
        weir__statement_add(create, i == 0 ? "%n " : ", %n ", names[i]);

        size_t type_at = create->text.size;
        const weir__sighting *misfit =
            weir__finding_choose(i < surveyed ? &findings[i] : &(weir__finding){0},
                                 declared_type(&self->schema, columns->names[i].text), create);
        if (create->text.failed)
            break;
        weir_buffer_printf(&summary, "%s%s %s", i == 0 ? "" : ", ", names[i],
                           create->text.data + type_at);
        if (misfit != NULL && misfit->line != 0)
            weir_context_note(context, "column \"%s\" holds numbers, but is text because of %s:%ju",
                              names[i], misfit->file, (uintmax_t)misfit->line);
        else if (misfit != NULL)
            weir_context_note(context,
                              "column \"%s\" holds numbers, but is text because of record %ju",
                              names[i], (uintmax_t)misfit->number);
    }
    weir__statement_add(create, ")%s", create->dialect->table_options);

    bool failed = summary.failed || create->text.failed;
    if (!failed)
        weir_context_note(context, "new table \"%s\": %s", self->table, summary.data);
    weir_buffer_free(&summary);
    return failed ? WEIR_NO_MEMORY : WEIR_OK;
}
