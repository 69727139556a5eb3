/* Columns that number themselves. The next INSERT in the target gets an id that neither a row has
 * nor the source has handed out. */
#include "copy.h"
#include "sql/table/sequences.h"

#include <stdlib.h>

static bool starts_index(const weir__copy_table *table, const weir__copy_column *column)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (table->indexes[i].new_name != NULL && table->indexes[i].parts[0].column == column)
            return true;
    return false;
}

static bool can_count(const weir__copy_job *copy, const weir__copy_table *table,
                      const weir__copy_column *column)
{
    const weir_declaration *design = &column->design;
    const weir__copy_index *key = weir__primary_key(table);

    if (copy->same_system && copy->target.copier->add_counter != NULL)
        return true;
    if (design->type != WEIR_INTEGER || !column->not_null || column->counter.step[0] == '-')
        return false;
    if (weir__target_has(copy, WEIR_COPY_INLINE_KEYS))
        return key != NULL && key->part_count == 1 && key->parts[0].column == column;
    if (copy->target.copier->add_counter != NULL)
        return !design->is_unsigned || design->bits % 64 != 0;
    return starts_index(table, column);
}

void weir__plan_counters(weir__copy_job *copy, weir__copy_table *table)
{
    bool has_room = true;

    for (size_t i = 0; i < table->column_count; i++) {
        weir__copy_column *column = &table->columns[i];

        if (column->counter.kind == NULL)
            continue;
        column->is_counted = has_room && can_count(copy, table, column);
        has_room &= !column->is_counted || copy->target.copier->add_counter != NULL;
        if (!column->is_counted)
            weir__omit(copy, "sequence", table, column->name);
        else if (!copy->same_system && !weir__is(column->counter.step, "1"))
            weir__omit(copy, "step of a sequence", table, column->name);
    }
}

const char *weir__next_id(const weir__copy_table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const char *next = table->columns[i].counter.next;

        if (table->columns[i].is_counted && next != NULL && next[0] != '-')
            return next;
    }
    return NULL;
}

void weir__start_counter(weir__copy_job *copy, const weir__copy_table *table)
{
    weir__side *target = &copy->target;

    if (target->copier->record_counter != NULL && weir__next_id(table) != NULL)
        WEIR__RUN(target, target->copier->record_counter,
                  weir__side_string(target, table->filled.name), weir__next_id(table));
}

void weir__add_counters(weir__copy_job *copy, const weir__copy_table *table)
{
    weir__side *target = &copy->target;

    for (size_t i = 0; target->copier->add_counter != NULL && i < table->column_count; i++) {
        const weir__copy_column *column = &table->columns[i];
        const char *kind = column->counter.kind, *next = column->counter.next;

        if (!column->is_counted || (copy->same_system && weir__is(kind, "default")))
            continue;
        WEIR__RUN(target, target->copier->add_counter, &table->filled, column->new_name,
                  weir__is(kind, "always") ? "ALWAYS" : "BY DEFAULT",
                  copy->same_system ? column->counter.options
                                    : weir__copy_text(copy, "START %s",
                                                      next == NULL || next[0] < '1' ? "1" : next));
    }
}

static weir_value id_of(const char *text, int64_t less)
{
    return text == NULL
               ? (weir_value){0}
               : weir_value_integer((int64_t)((uint64_t)strtoll(text, NULL, 10) - (uint64_t)less));
}

static void move(weir__copy_job *copy, const weir__copy_table *table,
                 const weir__copy_column *column)
{
    weir__side *target = &copy->target;
    const char *name = column->new_name;
    weir__sequences sequences = {0};

    WEIR__WRITE(target, "SELECT min(%n), max(%n) FROM %t", name, name, &table->filled);
    weir__texts ends = weir__side_ask(target);
    if (ends.count == 0)
        return;

    weir_value ids[] = {id_of(ends.cells[0], 0), id_of(ends.cells[1], 0),
                        id_of(column->counter.next, id_of(column->counter.step, 0).integer)};
    weir_db_result result = weir__sequences_find(
        &sequences, target->connection, table->existing != NULL ? &table->target : &table->filled,
        &(weir__column_set){.names = &name, .count = 1}, &copy->pool);
    weir__sequences_watch(&sequences, ids, sizeof ids / sizeof *ids);
    if (result == WEIR_DB_OK)
        result = weir__sequences_move(copy->context, &sequences, target->connection);
    weir__side_check(target, target->connection, result);
    weir__sequences_free(&sequences);
}

void weir__move_counters(weir__copy_job *copy, const weir__copy_table *table)
{
    for (size_t i = 0; copy->target.dialect->sequences_query != NULL && i < table->loaded.count;
         i++) {
        const weir__copy_column *column = table->carried[i];

        if (table->existing == NULL
                ? column->is_counted && copy->target.copier->add_counter != NULL
                : weir__find_column(table->existing, column->new_name)->counter.kind != NULL)
            move(copy, table, column);
    }
}
