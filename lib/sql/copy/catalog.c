/* Reading a database's catalog into the model. <weir/copier.h> has the order of each row's cells.
 */
#include "copy.h"

#include <stdlib.h>
#include <strings.h>

static int compare_tables(const void *a, const void *b)
{
    const weir__table_name *first = a, *second = b;
    int order = strcmp(first->schema, second->schema);

    return order != 0 ? order : strcmp(first->name, second->name);
}

weir__copy_table *weir__find_table(const weir__copy_catalog *catalog, const char *schema,
                                   const char *name)
{
    if (schema == NULL || name == NULL || catalog->table_count == 0)
        return NULL;
    return bsearch(&(weir__table_name){schema, name}, catalog->tables, catalog->table_count,
                   sizeof *catalog->tables, compare_tables);
}

weir__copy_column *weir__find_column(const weir__copy_table *table, const char *name)
{
    weir__copy_column *similar = NULL;

    for (size_t i = 0; name != NULL && i < table->column_count; i++) {
        if (strcmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
        if (strcasecmp(table->columns[i].name, name) == 0)
            similar = &table->columns[i];
    }
    return similar;
}

const weir__copy_index *weir__primary_key(const weir__copy_table *table)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (table->indexes[i].is_primary)
            return &table->indexes[i];
    return NULL;
}

static bool is_true(const char *cell)
{
    return weir__is(cell, "1");
}

static uint64_t number_of(const char *cell)
{
    return cell == NULL ? 0 : strtoull(cell, NULL, 10);
}

weir__texts weir__ask_catalog(weir__side *side, weir_copy_query query)
{
    if (side->copier->queries[query] == NULL)
        return (weir__texts){0};
    WEIR__WRITE(side, "%s", side->copier->queries[query]);
    return weir__side_ask(side);
}

void weir__read_tables(weir__side *side)
{
    weir__copy_catalog *catalog = &side->catalog;
    weir__texts rows = weir__ask_catalog(side, WEIR_COPY_TABLES);

    catalog->tables = weir__copy_alloc(side->copy, rows.count, sizeof *catalog->tables);
    catalog->table_count = catalog->tables == NULL ? 0 : rows.count;
    for (size_t i = 0; i < catalog->table_count; i++) {
        const char *const *row = weir__row_at(&rows, i);
        weir__copy_table *table = &catalog->tables[i];

        table->name = (weir__table_name){row[0], row[1]};
        table->size = number_of(row[2]);
        table->pages = number_of(row[3]);
        table->only = row[4];
        table->options = row[5];
        table->label =
            row[0][0] == '\0' ? row[1] : weir__copy_text(side->copy, "%s.%s", row[0], row[1]);
    }
    if (catalog->table_count > 0)
        qsort(catalog->tables, catalog->table_count, sizeof *catalog->tables, compare_tables);
}

static void read_columns(weir__side *side)
{
    weir__texts rows = weir__ask_catalog(side, WEIR_COPY_COLUMNS);
    weir__copy_column *columns = weir__copy_alloc(side->copy, rows.count, sizeof *columns);

    for (size_t i = 0; columns != NULL && i < rows.count; i++) {
        const char *const *row = weir__row_at(&rows, i);
        weir__copy_table *table = weir__find_table(&side->catalog, row[0], row[1]);

        if (table == NULL)
            continue;
        if (table->column_count++ == 0)
            table->columns = &columns[i];
        columns[i] = (weir__copy_column){.name = row[2],
                                         .not_null = is_true(row[3]),
                                         .default_kind = row[4],
                                         .default_sql = row[5],
                                         .generation = row[6],
                                         .collation = row[7],
                                         .attributes = row[8],
                                         .counter = {row[9], row[10], row[11], row[12]},
                                         .is_binary = is_true(row[13])};
    }
}

static void read_indexes(weir__side *side)
{
    weir__texts rows = weir__ask_catalog(side, WEIR_COPY_INDEXES);
    weir__copy_index *next = weir__copy_alloc(side->copy, rows.count, sizeof *next), *index = NULL;
    weir__index_part *parts = weir__copy_alloc(side->copy, rows.count, sizeof *parts);

    for (size_t i = 0; next != NULL && parts != NULL && i < rows.count; i++) {
        const char *const *row = weir__row_at(&rows, i), *kind = row[4];
        weir__copy_table *table = weir__find_table(&side->catalog, row[0], row[1]);

        if (table == NULL)
            continue;
        if (index == NULL || is_true(row[3])) {
            index = next++;
            if (table->index_count++ == 0)
                table->indexes = index;
            *index = (weir__copy_index){.name = row[2],
                                        .is_primary = weir__is(kind, "primary"),
                                        .is_unique = !weir__is(kind, "index"),
                                        .is_constraint =
                                            weir__is(kind, "primary") || weir__is(kind, "unique"),
                                        .is_plain = true,
                                        .has_settings = number_of(row[8]) == 2,
                                        .definition = row[9],
                                        .method = row[10],
                                        .parts = &parts[i]};
        }
        parts[i] = (weir__index_part){weir__find_column(table, row[5]), is_true(row[6]),
                                      (int)number_of(row[7])};
        index->is_plain &= parts[i].column != NULL && number_of(row[8]) != 0;
        index->part_count++;
    }
}

void weir__read_keys(weir__side *side, weir_copy_query query)
{
    weir__copy_catalog *catalog = &side->catalog;
    weir__texts rows = weir__ask_catalog(side, query);
    weir__foreign_key *keys =
        weir__copy_alloc(side->copy, catalog->key_count + rows.count, sizeof *keys);
    const char **names = weir__copy_alloc(side->copy, 2 * rows.count, sizeof *names);

    if (keys == NULL || names == NULL)
        return;
    for (size_t i = 0; i < catalog->key_count; i++)
        keys[i] = catalog->keys[i];
    catalog->keys = keys;
    for (size_t i = 0; i < rows.count; i++) {
        const char *const *row = weir__row_at(&rows, i);

        if (i == 0 || is_true(row[2]))
            keys[catalog->key_count++] =
                (weir__foreign_key){.child_name = {row[0], row[1]},
                                    .parent_name = {row[5], row[6]},
                                    .child = weir__find_table(catalog, row[0], row[1]),
                                    .parent = weir__find_table(catalog, row[5], row[6]),
                                    .columns.names = &names[i],
                                    .referred.names = &names[rows.count + i],
                                    .name = row[3],
                                    .on_update = row[8],
                                    .on_delete = row[9],
                                    .deferral = row[10],
                                    .attributes = row[11],
                                    .holds = is_true(row[12])};

        weir__foreign_key *key = &keys[catalog->key_count - 1];
        key->columns.names[key->columns.count++] = row[4];
        key->referred.names[key->referred.count++] = row[7];
        if (row[7] == NULL)
            key->parent = NULL;
    }
}

void weir__read_details(weir__side *side)
{
    read_columns(side);
    read_indexes(side);
    weir__read_keys(side, WEIR_COPY_FOREIGN_KEYS);
}
