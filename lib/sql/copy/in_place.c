/* Whether updating a table's rows by their primary key would give it the source's values, in a
 * target whose foreign keys stay in force. */
#include "copy.h"

static void write_equal(weir__side *target, const char *start, const char *column)
{
    WEIR__WRITE(target, "%sweir_old.%n = weir_new.%n", start, column, column);
}

void weir__write_match(weir__side *target, const char *start, const weir__copy_index *key)
{
    for (size_t i = 0; i < key->part_count; i++)
        write_equal(target, i == 0 ? start : " AND ", key->parts[i].column->name);
}

static void start_count(weir__side *target, const weir__copy_table *table)
{
    WEIR__WRITE(target, "SELECT count(*) FROM %t weir_old, %t weir_new", &table->target,
                &table->filled);
}

bool weir__changes_rows(const char *action)
{
    return !weir__is(action, "NO ACTION") && !weir__is(action, "RESTRICT");
}

static bool is_in_key(const weir__copy_index *key, const char *column)
{
    for (size_t i = 0; i < key->part_count; i++)
        if (weir__is(key->parts[i].column->name, column))
            return true;
    return false;
}

/* When a value that rows refer to passes from one parent to another, the key's action would take
 * those rows along with the old parent, or delete them with it. */
static bool changes_parent(weir__side *target, const weir__copy_table *table,
                           const weir__copy_index *key, const weir__foreign_key *foreign)
{
    const weir__column_set *referred = &foreign->referred;
    size_t in_key = 0;

    for (size_t i = 0; i < referred->count; i++) {
        if (!weir__is_loaded(table, referred->names[i]))
            return false;
        in_key += is_in_key(key, referred->names[i]);
    }
    if (in_key == key->part_count ||
        !(weir__changes_rows(foreign->on_delete) || weir__changes_rows(foreign->on_update)))
        return false;
    start_count(target, table);
    for (size_t i = 0; i < referred->count; i++)
        write_equal(target, i == 0 ? " WHERE " : " AND ", referred->names[i]);
    weir__write_match(target, " AND NOT (", key);
    WEIR__WRITE(target, ")");
    return weir__side_count(target) > 0;
}

/* No UPDATE may set a column that is GENERATED ALWAYS AS IDENTITY. */
static bool changes_identity(weir__side *target, const weir__copy_table *table,
                             const weir__copy_index *key, const weir__copy_column *column)
{
    if (!weir__is(column->counter.kind, "always") || !weir__is_loaded(table, column->name) ||
        is_in_key(key, column->name))
        return false;
    start_count(target, table);
    weir__write_match(target, " WHERE ", key);
    write_equal(target, " AND NOT ", column->name);
    return weir__side_count(target) > 0;
}

const char *weir__why_not_in_place(weir__copy_job *copy, const weir__copy_table *table)
{
    weir__side *target = &copy->target;
    const weir__copy_index *key = weir__loaded_key(table);

    if (key == NULL)
        return weir__copy_text(copy, "table \"%s\" has no primary key", table->label);
    for (size_t i = 0; i < target->catalog.key_count; i++) {
        const weir__foreign_key *foreign = &target->catalog.keys[i];

        if (foreign->parent == table->existing && changes_parent(target, table, key, foreign))
            return weir__copy_text(copy, "a value of %s.%s now belongs to another primary key",
                                   table->label, foreign->referred.names[0]);
    }
    for (size_t i = 0; i < table->existing->column_count; i++)
        if (changes_identity(target, table, key, &table->existing->columns[i]))
            return weir__copy_text(copy, "%s.%s is GENERATED ALWAYS, and has other values now",
                                   table->label, table->existing->columns[i].name);
    return NULL;
}
