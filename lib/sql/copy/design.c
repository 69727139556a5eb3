/* The type that each column has in the target. */
#include "copy.h"
#include "scan.h"
#include "sql/connection/catalog.h"

#include <errno.h>
#include <stdlib.h>

static bool fits_integer(const char *number)
{
    errno = 0;
    return number != NULL && strtoll(number, NULL, 10) > 0 && errno == 0;
}

static void read_declarations(weir__copy_job *copy, weir__copy_table *table)
{
    weir__side *source = &copy->source;
    weir__scan scan;

    for (size_t i = 0; i < table->column_count; i++)
        WEIR__WRITE(source, i == 0 ? "SELECT %n" : ",%n", table->columns[i].name);
    WEIR__WRITE(source, " FROM %s%t", table->only, &table->name);

    weir_db_result result = weir__scan_prepare(&scan, source->connection, weir__side_take(source));
    for (size_t i = 0;
         weir__side_check(source, source->connection, result) && i < table->column_count; i++) {
        weir_declaration *declared = &table->columns[i].declared;

        *declared = scan.outputs[i].declared;
        if (declared->name != NULL)
            declared->name = weir__copy_text(copy, "%s", declared->name);
        /* Where there are no unsigned integers, it would be a decimal, which cannot number itself.
         */
        if (declared->bits == 64 && !copy->same_driver &&
            fits_integer(table->columns[i].counter.next))
            declared->is_unsigned = false;
        table->columns[i].design = *declared;
    }
    weir__scan_close(&scan);
}

/* A column of the same system may have its collation in its type. */
static void adopt_collation(weir__copy_job *copy, const weir__copy_table *table,
                            weir__copy_column *column, bool is_in_type)
{
    if (column->collation == NULL || (is_in_type && column->is_own))
        return;
    if (copy->same_system && column->is_own && strstr(column->declared.name, " COLLATE ") == NULL) {
        WEIR__WRITE(&copy->target, "SELECT '' < '' COLLATE %s", column->collation);
        column->keeps_collation = weir__side_try(&copy->target, false) == NULL;
    }
    /* A database may have thousands of columns with one collation. */
    if (!column->keeps_collation)
        weir__omit(copy, "collation",
                   copy->source.copier->flags & WEIR_COPY_SHORT_KEYS ? NULL : table,
                   column->collation);
}

static void adopt_type(weir__copy_job *copy, const weir__copy_table *table,
                       weir__copy_column *column)
{
    weir__side *target = &copy->target;
    weir_declaration *design = &column->design;
    bool keeps_collation = true;

    if (!copy->same_driver)
        design->name = NULL;
    else if (design->name != NULL && !column->has_new_type && copy->status == WEIR_OK)
        weir__side_check(target, target->connection,
                         target->copier->adopt_type(target->connection->link, &column->declared,
                                                    &copy->pool, &design->name, &keeps_collation));
    column->is_own = design->name != NULL;
    adopt_collation(copy, table, column,
                    column->is_own && keeps_collation && strstr(design->name, " COLLATE ") != NULL);
    if (column->is_own)
        return;
    if (design->kind == WEIR_KIND_OTHER || design->kind == WEIR_KIND_INTERVAL)
        weir__omit(
            copy, "type", table,
            weir__copy_text(copy, "%s (copied as %s)", column->name, weir_type_name(design->type)));
}

static void name_type(weir__copy_job *copy, const weir__copy_table *table,
                      weir__copy_column *column, size_t *row_size)
{
    weir__side *target = &copy->target;
    weir_declaration *design = &column->design;
    bool is_short = column->key_length > 0 && weir__is_string(design) &&
                    (column->must_be_short || column->seen.longest <= column->key_length);

    if (is_short && column->key_length != design->length)
        weir__omit(
            copy, "length", table,
            weir__copy_text(copy, "%s (a key holds up to %u)", column->name, column->key_length));
    if (is_short)
        design->length = column->key_length;

    /* As if it had been surveyed, a column of moments gets a type that spans all years. */
    bool is_moment = design->type == WEIR_TIMESTAMP && design->zoned && !column->is_own;
    weir_db_new_column named = {*design, is_moment && target->dialect->storage.recent_moments,
                                false, is_short ? 0 : *row_size};
    if (is_short && design->type == WEIR_BYTES)
        WEIR__WRITE(target, target->copier->sized_bytes,
                    weir__copy_text(copy, "%u", design->length));
    else if (column->is_own && !(target->dialect->flags & WEIR_DB_IS_FILE))
        WEIR__WRITE(target, "%s", design->name);
    else
        target->connection->driver->name_type(&named, &target->sql.text);
    *row_size = is_short ? *row_size + named.row_size : named.row_size;
    column->type_sql = weir__side_take(target);
}

static void name_types(weir__copy_job *copy, weir__copy_table *table)
{
    size_t row_size = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        weir__copy_column *column = &table->columns[i];

        name_type(copy, table, column, &row_size);
        column->is_computed = column->generation != NULL && column->generation[0] != '\0' &&
                              copy->same_system && column->is_own && !table->has_new_names;
        if (column->generation != NULL && !column->is_computed)
            weir__omit(copy, "formula of a generated column", table, column->name);
    }
}

void weir__design_columns(weir__copy_job *copy)
{
    for (size_t i = 0; i < copy->table_count && copy->status == WEIR_OK; i++) {
        weir__copy_table *table = copy->tables[i];

        copy->table = table;
        read_declarations(copy, table);
        for (size_t j = 0; weir__is_new(table) && j < table->column_count; j++)
            adopt_type(copy, table, &table->columns[j]);
    }
    /* Keys are sized twice: to know whose values matter, and then for the types that these gave. */
    if (weir__target_has(copy, WEIR_COPY_SHORT_KEYS) &&
        !(copy->source.dialect->flags & WEIR_DB_IS_FILE))
        weir__shorten_keys(copy);
    for (size_t i = 0; i < copy->table_count && copy->status == WEIR_OK; i++) {
        copy->table = copy->tables[i];
        if (weir__is_new(copy->table))
            weir__survey_table(copy, copy->tables[i]);
    }
    copy->table = NULL;
    if (!(copy->target.dialect->flags & WEIR_DB_IS_FILE))
        weir__follow_parents(copy);
    if (weir__target_has(copy, WEIR_COPY_SHORT_KEYS))
        weir__shorten_keys(copy);
    for (size_t i = 0; i < copy->table_count && copy->status == WEIR_OK; i++)
        if (weir__is_new(copy->tables[i]))
            name_types(copy, copy->tables[i]);
}

bool weir__is_unsized(const weir__copy_column *column)
{
    const weir_declaration *design = &column->design;

    if (column->is_own && (design->kind == WEIR_KIND_OTHER || design->kind == WEIR_KIND_UUID))
        return design->type == WEIR_BYTES;
    return (weir__is_string(design) || design->type == WEIR_JSON) &&
           strchr(column->type_sql, '(') == NULL;
}

static bool has_own_type(const weir__copy_job *copy, const weir__copy_column *column,
                         const weir_db_column *type)
{
    const char *name = column->declared.name;

    return copy->same_driver && name != NULL && strncmp(type->declared, name, strlen(name)) == 0 &&
           (type->declared[strlen(name)] == '\0' ||
            weir__is(type->declared + strlen(name), " not null"));
}

static void bind_column(weir__copy_job *copy, weir__copy_table *table, weir__copy_column *column,
                        const weir__catalog_table *described)
{
    size_t at = 0, place = table->loaded.count;

    while (at < described->count && !weir__is(described->names[at].text, column->new_name))
        at++;
    if (at == described->count) {
        weir__copy_fail(copy, "the target's table has no column \"%s\"", column->new_name);
        return;
    }

    weir_db_column *type = &table->loaded.types[place];
    *type = described->types[at];
    if (table->existing != NULL)
        column->is_own = has_own_type(copy, column, type);
    type->traits |= column->is_own ? WEIR_DB_OWN : 0U;
    table->is_raw &= column->is_own || table->existing == NULL;
    table->is_binary &= column->is_own && column->is_binary;
    table->carried[place] = column;
    table->read.names[place] = column->name;
    table->loaded.names[place] = column->new_name;
    table->read.count = ++table->loaded.count;
}

void weir__bind_columns(weir__copy_job *copy, weir__copy_table *table)
{
    weir__side *target = &copy->target;
    weir__catalog_table described = {0};
    size_t count = table->column_count;

    table->carried = weir__copy_alloc(copy, count, sizeof(weir__copy_column *));
    table->read.names = weir__copy_alloc(copy, count, sizeof *table->read.names);
    table->loaded.names = weir__copy_alloc(copy, count, sizeof *table->loaded.names);
    table->loaded.types = weir__copy_alloc(copy, count, sizeof *table->loaded.types);
    table->is_raw = table->is_binary = copy->same_system && target->copier->import_rows != NULL;
    if (copy->status == WEIR_OK)
        weir__side_check(
            target, target->connection,
            weir__catalog_describe(target->connection,
                                   table->existing != NULL ? &table->target : &table->filled,
                                   &copy->pool, &described));
    for (size_t i = 0; i < count && copy->status == WEIR_OK; i++)
        if (!table->columns[i].is_computed)
            bind_column(copy, table, &table->columns[i], &described);
    if (table->loaded.count == 0)
        weir__copy_fail(copy, "all of its columns are generated; exclude it");
    weir__catalog_table_free(&described);
}
