/* What is checked before a copy is kept: each table's count of rows, and its foreign keys. */
#include "copy.h"

#include <inttypes.h>

static bool keeps_old_rows(const weir__copy_job *copy, const weir__copy_table *table)
{
    return table->existing != NULL &&
           (copy->mode == WEIR__COPY_APPEND || copy->mode == WEIR__COPY_UPSERT);
}

static void write_key(weir__side *target, const weir__copy_index *key)
{
    for (size_t i = 0; i < key->part_count; i++)
        WEIR__WRITE(target, i == 0 ? "%n" : ", %n", key->parts[i].column->name);
}

/* Without a key, appended rows cannot be told from the old ones. */
void weir__write_copied_rows(weir__copy_job *copy, const weir__copy_table *table)
{
    weir__side *target = &copy->target;
    bool is_mixed = keeps_old_rows(copy, table);
    const weir__copy_index *key = is_mixed ? weir__loaded_key(table) : NULL;

    WEIR__WRITE(target, " FROM %t",
                table->existing == NULL || (is_mixed && key == NULL) ? &table->filled
                                                                     : &table->target);
    if (key == NULL)
        return;
    WEIR__WRITE(target, " WHERE (");
    write_key(target, key);
    WEIR__WRITE(target, ") IN (SELECT ");
    write_key(target, key);
    WEIR__WRITE(target, " FROM %t)", &table->filled);
}

void weir__check_count(weir__copy_job *copy, const weir__copy_table *table)
{
    uint64_t expected = table->rows;

    WEIR__WRITE(&copy->target, "SELECT count(*)");
    weir__write_copied_rows(copy, table);

    uint64_t found = weir__side_count(&copy->target);
    /* The target's collation may take two of the source's keys for one. */
    if (found != expected && keeps_old_rows(copy, table))
        weir__copy_fail(copy,
                        "the keys of its %" PRIu64 " rows match %" PRIu64 " rows of the target",
                        expected, found);
    else if (found != expected)
        weir__copy_fail(
            copy, "it has %" PRIu64 " rows in the source, and would have %" PRIu64 " in the target",
            expected, found);
}

/* With a bare LIMIT, a planner expects an early find, and searches the parent anew for each row. */
void weir__check_key(weir__copy_job *copy, const weir__foreign_key *key,
                     const weir__table_name *child, const weir__table_name *parent)
{
    weir__side *target = &copy->target;
    const char **columns = key->columns.names, **referred = key->referred.names;

    WEIR__WRITE(target, "SELECT weir_child.%n, count(*) FROM %t weir_child WHERE", columns[0],
                child);
    for (size_t i = 0; i < key->columns.count; i++)
        WEIR__WRITE(target, " weir_child.%n IS NOT NULL AND", columns[i]);
    WEIR__WRITE(target, " NOT EXISTS (SELECT 1 FROM %t weir_parent", parent);
    for (size_t i = 0; i < key->columns.count; i++)
        WEIR__WRITE(target, "%sweir_parent.%n = weir_child.%n", i == 0 ? " WHERE " : " AND ",
                    referred[i], columns[i]);
    WEIR__WRITE(target, ") GROUP BY 1 ORDER BY 2 DESC LIMIT 1");

    weir__texts orphan = weir__side_ask(target);
    if (orphan.count > 0)
        weir__copy_fail(copy,
                        "a foreign key would not hold: a row of \"%s\" has %s = %.80s, and "
                        "\"%s\" would have no row for it",
                        key->child_name.name, columns[0], orphan.cells[0], key->parent_name.name);
}

static const char **new_names(weir__copy_job *copy, const weir__copy_table *table,
                              const weir__column_set *columns)
{
    const char **names = weir__copy_alloc(copy, columns->count, sizeof *names);

    for (size_t i = 0; names != NULL && i < columns->count; i++)
        names[i] = weir__find_column(table, columns->names[i])->new_name;
    return names;
}

static void check_new_key(weir__copy_job *copy, weir__foreign_key key)
{
    key.columns.names = new_names(copy, key.child, &key.columns);
    key.referred.names = new_names(copy, key.parent, &key.referred);
    if (copy->status == WEIR_OK)
        weir__check_key(copy, &key, &key.child->filled,
                        weir__is_new(key.parent) ? &key.parent->filled : &key.parent->target);
}

void weir__check_keys(weir__copy_job *copy)
{
    const weir__copy_catalog *source = &copy->source.catalog, *target = &copy->target.catalog;
    bool changes_rows = copy->mode == WEIR__COPY_REPLACE || copy->mode == WEIR__COPY_UPSERT;

    if (weir__target_has(copy, WEIR_COPY_CHECKS_KEYS))
        return;
    for (size_t i = 0; i < source->key_count; i++)
        if (source->keys[i].new_name != NULL)
            check_new_key(copy, source->keys[i]);
    for (size_t i = 0; i < target->key_count; i++) {
        const weir__foreign_key *key = &target->keys[i];
        bool names_columns = true;

        for (size_t j = 0; j < key->referred.count; j++)
            names_columns &= key->referred.names[j] != NULL;
        if (names_columns && ((key->child != NULL && key->child->is_chosen) ||
                              (changes_rows && key->parent != NULL && key->parent->is_chosen)))
            weir__check_key(copy, key, &key->child_name, &key->parent_name);
    }
}
