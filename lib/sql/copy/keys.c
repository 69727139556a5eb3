/* Carrying indexes and foreign keys. They are built after the rows wherever the target allows. */
#include "copy.h"

enum { LONGEST_PREFIX = 191 };

static bool has_prefix(const weir__copy_index *index)
{
    for (size_t i = 0; i < index->part_count; i++)
        if (index->parts[i].prefix > 0)
            return true;
    return false;
}

static const char *label_of(weir__copy_job *copy, const weir__copy_index *index)
{
    const weir__copy_column *first = index->parts[0].column;

    return index->name[0] != '\0' || first == NULL ? index->name
                                                   : weir__copy_text(copy, "(%s)", first->name);
}

static void plan_index(weir__copy_job *copy, const weir__copy_table *table, weir__copy_index *index)
{
    bool is_local = weir__target_has(copy, WEIR_COPY_LOCAL_INDEXES);
    const weir__copy_column *first = index->parts[0].column;

    index->is_own = copy->same_system && index->definition != NULL && !table->has_new_names;
    if (!index->is_own && !index->is_plain && !(copy->same_driver && index->method != NULL)) {
        weir__omit(copy, index->is_unique ? "unique index" : "index", table, index->name);
        return;
    }
    if (!index->is_own &&
        (index->has_settings || (has_prefix(index) && index->is_unique && !copy->same_driver)))
        weir__omit(copy, "settings of an index", table, label_of(copy, index));
    if (index->is_primary && (is_local || weir__target_has(copy, WEIR_COPY_INLINE_KEYS))) {
        index->new_name = "";
        return;
    }
    index->new_name = weir__invent_name(
        copy, is_local ? WEIR__INDEX_NAMES : WEIR__NEW_NAMES, table,
        index->is_primary && !copy->same_system ? NULL : index->name,
        index->is_primary || first == NULL ? "pkey" : weir__copy_text(copy, "%s_key", first->name));
    if (index->is_constraint && !is_local)
        weir__take_name(copy, WEIR__KEY_NAMES, table->label, index->new_name);
}

static bool covers(const weir__copy_table *table, const weir__copy_index *index,
                   const weir__column_set *columns)
{
    size_t found = 0;

    for (size_t i = 0; i < index->part_count; i++)
        for (size_t j = 0; j < columns->count; j++)
            found += index->parts[i].column == weir__find_column(table, columns->names[j]);
    return index->is_unique && index->is_plain && found == index->part_count &&
           found == columns->count;
}

/* MariaDB and SQLite also let a key refer to columns that are not unique. */
static bool can_refer(const weir__copy_job *copy, const weir__foreign_key *key)
{
    bool is_unique = false;

    if (key->parent == NULL || !key->parent->is_chosen)
        return false;
    for (size_t i = 0; i < key->columns.count; i++)
        if (weir__find_column(key->child, key->columns.names[i]) == NULL ||
            weir__find_column(key->parent, key->referred.names[i]) == NULL)
            return false;
    for (size_t i = 0; i < key->parent->index_count; i++)
        is_unique |= covers(key->parent, &key->parent->indexes[i], &key->referred);
    return is_unique || copy->same_system;
}

static bool keeps_action(const weir__copy_job *copy, const weir__foreign_key *key,
                         const char *action)
{
    if (strchr(action, '(') != NULL)
        return copy->same_system && !key->child->has_new_names;
    return !weir__is(action, "SET DEFAULT") || weir__target_has(copy, WEIR_COPY_DEFERS);
}

static void find_actions(weir__side *source, weir__foreign_key *key)
{
    if (source->copier->find_actions == NULL || source->copy->status != WEIR_OK)
        return;
    WEIR__WRITE(source, "%t", &key->child_name);

    const char *table = weir__side_take(source);
    WEIR__WRITE(source, "%n", key->name);
    weir__side_check(source, source->connection,
                     source->copier->find_actions(source->connection->link, table,
                                                  weir__side_take(source), &key->on_update,
                                                  &key->on_delete));
}

static void plan_foreign_key(weir__copy_job *copy, weir__foreign_key *key)
{
    const char *first = key->columns.names[0];
    const char *label = key->name != NULL
                            ? key->name
                            : weir__copy_text(copy, "%s (to %s)", first, key->parent_name.name);

    if (!can_refer(copy, key) || (!key->holds && !copy->same_system)) {
        weir__omit(copy, "foreign key", key->child, label);
        return;
    }
    find_actions(&copy->source, key);
    if (!keeps_action(copy, key, key->on_update) || !keeps_action(copy, key, key->on_delete) ||
        (key->deferral[0] != '\0' && !weir__target_has(copy, WEIR_COPY_DEFERS)) ||
        (key->attributes[0] != '\0' && !copy->same_system))
        weir__omit(copy, "settings of a foreign key", key->child, label);
    key->new_name = weir__invent_name(copy, WEIR__KEY_NAMES, key->child, key->name,
                                      weir__copy_text(copy, "%s_fkey", first));
}

void weir__plan_keys(weir__copy_job *copy)
{
    const weir__copy_catalog *catalog = &copy->source.catalog;

    for (size_t i = 0; i < copy->table_count; i++) {
        const weir__copy_table *table = copy->tables[i];

        weir__take_name(copy, WEIR__INDEX_NAMES, table->label, "PRIMARY");
        for (size_t j = 0; weir__is_new(table) && j < table->index_count; j++)
            plan_index(copy, table, &table->indexes[j]);
    }
    for (size_t i = 0; i < catalog->key_count; i++)
        if (weir__is_new(catalog->keys[i].child))
            plan_foreign_key(copy, &catalog->keys[i]);
}

static int prefix_of(const weir__copy_job *copy, const weir__copy_index *index,
                     const weir__index_part *part)
{
    int share = WEIR__KEY_ROOM / (int)index->part_count;

    if (copy->same_driver && part->column->is_own)
        return part->prefix;
    if (!weir__target_has(copy, WEIR_COPY_SHORT_KEYS) || index->is_unique ||
        index->method != NULL ||
        (!weir__is_unsized(part->column) && (int)part->column->design.length <= share))
        return 0;
    return share < LONGEST_PREFIX ? share : LONGEST_PREFIX;
}

static void write_parts(weir__copy_job *copy, const weir__copy_index *index, bool may_descend)
{
    weir__side *target = &copy->target;

    for (size_t i = 0; i < index->part_count; i++) {
        const weir__index_part *part = &index->parts[i];
        int prefix = prefix_of(copy, index, part);

        WEIR__WRITE(target, i == 0 ? "(%n" : ", %n", part->column->new_name);
        if (prefix > 0)
            WEIR__WRITE(target, "(%d)", prefix);
        if (part->descends && may_descend)
            WEIR__WRITE(target, " DESC");
    }
    WEIR__WRITE(target, ")");
}

static void write_columns(weir__copy_job *copy, const weir__copy_table *table,
                          const weir__column_set *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        WEIR__WRITE(&copy->target, i == 0 ? "(%n" : ", %n",
                    weir__find_column(table, columns->names[i])->new_name);
    WEIR__WRITE(&copy->target, ")");
}

static void write_action(weir__copy_job *copy, const weir__foreign_key *key, const char *event,
                         const char *action)
{
    if (action[0] != '\0' && keeps_action(copy, key, action))
        WEIR__WRITE(&copy->target, " ON %s %s", event, action);
}

static void write_foreign_key(weir__copy_job *copy, const weir__foreign_key *key)
{
    weir__side *target = &copy->target;
    const weir__copy_table *parent = key->parent;

    WEIR__WRITE(target, "CONSTRAINT %n FOREIGN KEY ", key->new_name);
    write_columns(copy, key->child, &key->columns);
    WEIR__WRITE(target, " REFERENCES %t ",
                weir__is_new(parent) ? &parent->filled : &parent->target);
    write_columns(copy, parent, &key->referred);
    WEIR__WRITE(target, "%s", copy->same_system ? key->attributes : "");
    write_action(copy, key, "UPDATE", key->on_update);
    write_action(copy, key, "DELETE", key->on_delete);
    WEIR__WRITE(target, "%s%s", weir__target_has(copy, WEIR_COPY_DEFERS) ? key->deferral : "",
                key->holds ? "" : " NOT VALID");
}

static bool is_counted(const weir__copy_index *index)
{
    return index->parts[0].column != NULL && index->parts[0].column->is_counted;
}

/* A column that numbers itself must start an index from the beginning. */
static bool is_inline(const weir__copy_job *copy, const weir__copy_index *index)
{
    if (weir__target_has(copy, WEIR_COPY_CLUSTERED))
        return index->is_primary || is_counted(index);
    return index->is_primary && weir__target_has(copy, WEIR_COPY_INLINE_KEYS);
}

void weir__write_inline_keys(weir__copy_job *copy, const weir__copy_table *table)
{
    const weir__copy_catalog *catalog = &copy->source.catalog;
    bool has_all = weir__target_has(copy, WEIR_COPY_INLINE_KEYS);
    weir__side *target = &copy->target;

    for (size_t i = 0; i < table->index_count; i++) {
        const weir__copy_index *index = &table->indexes[i];

        if (index->new_name == NULL || !is_inline(copy, index) || (has_all && is_counted(index)))
            continue;
        if (index->is_primary)
            WEIR__WRITE(target, ", PRIMARY KEY ");
        else
            WEIR__WRITE(target, ", %sKEY %n ", index->is_unique ? "UNIQUE " : "", index->new_name);
        if (index->is_own)
            WEIR__WRITE(target, "%s", index->definition);
        else
            write_parts(copy, index, true);
    }
    for (size_t i = 0; has_all && i < catalog->key_count; i++) {
        if (catalog->keys[i].child == table && catalog->keys[i].new_name != NULL) {
            WEIR__WRITE(target, ", ");
            write_foreign_key(copy, &catalog->keys[i]);
        }
    }
}

static void write_index(weir__copy_job *copy, const weir__copy_table *table,
                        const weir__copy_index *index)
{
    weir__side *target = &copy->target;
    bool is_constraint = index->is_constraint &&
                         !weir__target_has(copy, WEIR_COPY_INLINE_KEYS | WEIR_COPY_LOCAL_INDEXES);

    if (is_constraint)
        WEIR__WRITE(target, "ALTER TABLE %t ADD CONSTRAINT %n %s", &table->filled, index->new_name,
                    index->is_own       ? ""
                    : index->is_primary ? "PRIMARY KEY "
                                        : "UNIQUE ");
    else
        WEIR__WRITE(target, "%sCREATE %s INDEX %n ON %t ",
                    target->dialect->before_create == NULL ? "" : target->dialect->before_create,
                    index->is_unique        ? "UNIQUE"
                    : index->method != NULL ? index->method
                                            : "",
                    index->new_name, &table->filled);
    if (index->is_own)
        WEIR__WRITE(target, "%s", index->definition);
    else
        write_parts(copy, index, !is_constraint);
}

/* An index may need a function that the target lacks, or be too wide for it. That fails the copy
 * only if it is a plain unique one, which another key may rest on. */
void weir__build_indexes(weir__copy_job *copy, const weir__copy_table *table)
{
    for (size_t i = 0; i < table->index_count; i++) {
        const weir__copy_index *index = &table->indexes[i];
        const char *cause = NULL;

        if (index->new_name == NULL || is_inline(copy, index))
            continue;
        write_index(copy, table, index);
        if (index->is_unique && index->is_plain)
            weir__side_run(&copy->target);
        else
            cause = weir__side_try(&copy->target, index->is_unique);
        if (cause != NULL)
            weir__omit(copy, index->is_unique ? "unique index" : "index", table,
                       weir__copy_text(copy, "%s (%s)", index->name, cause));
    }
}

void weir__build_foreign_keys(weir__copy_job *copy)
{
    const weir__copy_catalog *catalog = &copy->source.catalog;

    for (size_t i = 0; !weir__target_has(copy, WEIR_COPY_INLINE_KEYS) && i < catalog->key_count;
         i++) {
        const weir__foreign_key *key = &catalog->keys[i];

        if (key->new_name == NULL)
            continue;
        copy->table = key->child;
        WEIR__WRITE(&copy->target, "ALTER TABLE %t ADD ", &key->child->filled);
        write_foreign_key(copy, key);
        weir__side_run(&copy->target);
    }
    copy->table = NULL;
}
