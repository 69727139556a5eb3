/* Which tables are copied, and what they and their columns are called in the target. */
#include "copy.h"

#include <fnmatch.h>
#include <strings.h>

static bool is_called(const weir__copy_job *copy, const char *pattern, const char *name)
{
    int flags = copy->source.dialect->flags & WEIR_DB_IS_FILE ? FNM_CASEFOLD : 0;

    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, flags) == 0;
}

static bool matches(weir__copy_job *copy, const char *pattern, const weir__copy_table *table)
{
    const char *schema =
        table->name.schema[0] == '\0' ? copy->source.catalog.home : table->name.schema;
    const char *dot = strchr(pattern, '.');

    return is_called(copy, pattern, table->name.name) ||
           (dot != NULL && strlen(schema) == (size_t)(dot - pattern) &&
            strncmp(pattern, schema, strlen(schema)) == 0 &&
            is_called(copy, dot + 1, table->name.name));
}

/* A slip in `exclude` would copy what was meant to stay behind. */
static void mark(weir__copy_job *copy, const char *option, const char *pattern, bool is_chosen)
{
    const weir__copy_catalog *catalog = &copy->source.catalog;
    weir_nearest nearest = {.wanted = pattern};
    bool found = false;

    for (size_t i = 0; i < catalog->table_count; i++) {
        if (matches(copy, pattern, &catalog->tables[i])) {
            catalog->tables[i].is_chosen = is_chosen;
            found = true;
        }
    }
    for (size_t i = 0; !found && i < catalog->table_count; i++)
        weir_nearest_offer(&nearest, catalog->tables[i].label);
    if (!found && nearest.best == NULL)
        weir__copy_fail(copy, "%s: the source has no table \"%s\"", option, pattern);
    else if (!found)
        weir__copy_fail(copy, "%s: the source has no table \"%s\"; the nearest is \"%s\"", option,
                        pattern, nearest.best);
}

/* These record or stage loads into the source itself. */
static bool is_weirs_own(const char *name)
{
    return strcmp(name, "weir_progress") == 0 ||
           strncmp(name, "weir_stage_", strlen("weir_stage_")) == 0;
}

void weir__choose_tables(weir__copy_job *copy)
{
    const weir__copy_catalog *catalog = &copy->source.catalog;

    for (size_t i = 0; i < catalog->table_count; i++)
        catalog->tables[i].is_chosen = copy->wanted.count == 0;
    for (size_t i = 0; i < copy->wanted.count; i++)
        mark(copy, "tables", copy->wanted.items[i].text, true);
    for (size_t i = 0; i < copy->unwanted.count; i++)
        mark(copy, "exclude", copy->unwanted.items[i].text, false);

    copy->table_count = 0;
    copy->tables = weir__copy_alloc(copy, catalog->table_count, sizeof(weir__copy_table *));
    for (size_t i = 0; copy->tables != NULL && i < catalog->table_count; i++) {
        catalog->tables[i].is_chosen &= !is_weirs_own(catalog->tables[i].name.name);
        if (catalog->tables[i].is_chosen)
            copy->tables[copy->table_count++] = &catalog->tables[i];
    }
    if (copy->table_count == 0)
        weir__copy_fail(copy, "the source has no table to copy that this user can see");
}

static void check_length(weir__copy_job *copy, const char *name)
{
    if (!weir__name_fits(copy, name))
        weir__copy_fail(copy, "the name \"%s\" is longer than the %zu %s that the target allows",
                        name, copy->target.copier->max_name,
                        weir__target_has(copy, WEIR_COPY_NAMES_CHARACTERS) ? "characters"
                                                                           : "bytes");
}

static void name_table(weir__copy_job *copy, weir__copy_table *table)
{
    const char *schema = weir__spell_name(copy, table->name.schema);
    const char *name = weir__spell_name(copy, table->name.name);

    if (schema[0] != '\0' && !weir__target_has(copy, WEIR_COPY_SCHEMAS)) {
        name = weir__copy_text(copy, "%s_%s", schema, name);
        weir__omit(copy, "schema", NULL, weir__copy_text(copy, "%s is %s", table->label, name));
        schema = "";
    }
    table->target =
        (weir__table_name){weir__is(schema, copy->target.catalog.home) ? "" : schema, name};
    check_length(copy, name);
    if (!weir__take_name(copy, WEIR__NEW_NAMES, table->target.schema, name))
        weir__copy_fail(
            copy, "it would be \"%s\" in the target, as another table would; exclude one", name);
}

/* To a file, names that differ only in case are one. On a server, such a pair is likely a slip. */
static void find_existing(weir__copy_job *copy, weir__copy_table *table)
{
    const weir__copy_catalog *catalog = &copy->target.catalog;
    const weir__table_name *name = &table->target;

    table->existing = weir__find_table(catalog, name->schema, name->name);
    for (size_t i = 0; table->existing == NULL && i < catalog->table_count; i++) {
        weir__copy_table *other = &catalog->tables[i];

        if (!weir__is(other->name.schema, name->schema) ||
            strcasecmp(other->name.name, name->name) != 0)
            continue;
        if (copy->target.dialect->flags & WEIR_DB_IS_FILE)
            table->existing = other;
        else
            weir__copy_fail(copy,
                            "the target has a table \"%s\", and weir makes none whose name differs "
                            "from another's only in letter case",
                            other->label);
    }
    if (table->existing != NULL)
        table->existing->is_chosen = true;
    else if (weir__has_name(copy, WEIR__OLD_NAMES, name->schema, name->name))
        weir__copy_fail(copy, "the target has something of that name that is not a table");
}

static void name_column(weir__copy_job *copy, weir__copy_table *table, weir__copy_column *column)
{
    column->new_name = weir__spell_name(copy, column->name);
    if (table->existing != NULL) {
        const weir__copy_column *old = weir__find_column(table->existing, column->new_name);

        if (old == NULL) {
            weir__copy_fail(copy,
                            "the target's table has no column \"%s\"; add it there, or drop the "
                            "table to have it made anew",
                            column->new_name);
            return;
        }
        column->new_name = old->name;
        column->is_computed = old->generation != NULL;
        if (column->is_computed && column->generation == NULL)
            weir__omit(copy, "values of a column that the target generates", table, column->name);
    }
    table->has_new_names |= !weir__is(column->name, column->new_name) &&
                            !(copy->target.dialect->flags & WEIR_DB_CASELESS_COLUMNS);
    check_length(copy, column->new_name);
    if (!weir__take_name(copy, WEIR__COLUMN_NAMES, table->label, column->new_name))
        weir__copy_fail(copy, "two of its columns would both be \"%s\" in the target",
                        column->new_name);
}

void weir__match_tables(weir__copy_job *copy)
{
    weir__texts names = weir__ask_catalog(&copy->target, WEIR_COPY_NAMES);
    bool has_details = false;

    for (size_t i = 0; i < names.count; i++) {
        const char *const *row = weir__row_at(&names, i);
        weir__take_name(copy, weir__is(row[2], "1") ? WEIR__KEY_NAMES : WEIR__OLD_NAMES, row[0],
                        row[1]);
    }
    weir__read_tables(&copy->target);
    for (size_t i = 0; i < copy->table_count && copy->status == WEIR_OK; i++) {
        weir__copy_table *table = copy->tables[i];

        copy->table = table;
        name_table(copy, table);
        find_existing(copy, table);
        if (table->existing != NULL && !has_details) {
            weir__read_details(&copy->target);
            has_details = true;
        }
        if (table->existing != NULL)
            weir__check_existing(copy, table);
        if (table->column_count == 0)
            weir__copy_fail(copy, "it has no columns that this user can see; exclude it");
        for (size_t j = 0; j < table->column_count; j++)
            name_column(copy, table, &table->columns[j]);
    }
    copy->table = NULL;
}
