#include "schema.h"

#include "block.h"
#include "names.h"

#include <stdlib.h>
#include <string.h>

/* The array holds a power of two of columns, so that its size need not be kept. */
static size_t room_for(size_t count)
{
    size_t room = 8;

    while (room < count)
        room *= 2;
    return room;
}

static weir__name_index index_of(const weir_schema *schema)
{
    return (weir__name_index){schema->index,
                              schema->index != NULL ? weir__loose_index_slots(schema->count) : 0};
}

static void forget_index(weir_schema *schema)
{
    free(schema->index);
    schema->index = NULL;
}

weir_status weir_schema_index(weir_schema *schema)
{
    size_t slots = weir__loose_index_slots(schema->count);

    forget_index(schema);
    if (slots == 0)
        return WEIR_OK;
    if ((schema->index = calloc(slots, sizeof *schema->index)) == NULL)
        return WEIR_NO_MEMORY;
    weir__name_index index = index_of(schema);
    for (size_t i = 0; i < schema->count; i++)
        weir__loose_index_add(&index, schema->columns[i].name, i);
    return WEIR_OK;
}

weir_status weir__schema_append(weir_schema *schema, weir_schema_column column)
{
    if (schema->count == 0 || schema->count == room_for(schema->count)) {
        weir_schema_column *columns =
            reallocarray(schema->columns, room_for(schema->count + 1), sizeof *columns);
        if (columns == NULL)
            return WEIR_NO_MEMORY;
        schema->columns = columns;
    }
    weir__name_index index = index_of(schema);
    schema->columns[schema->count++] = column;
    if (index.slot_count != weir__loose_index_slots(schema->count))
        return weir_schema_index(schema);
    if (index.slot_count > 0)
        weir__loose_index_add(&index, column.name, schema->count - 1);
    return WEIR_OK;
}

void weir_schema_forget(weir_schema_column *column)
{
    column->type = WEIR_NULL;
    column->not_null = false;
    column->declared = NULL;
}

static bool is_same_text(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

bool weir_declarations_equal(const weir_declaration *a, const weir_declaration *b)
{
    if (a == NULL || b == NULL)
        return a == b;
    return a->type == b->type && a->kind == b->kind && a->length == b->length &&
           a->precision == b->precision && a->scale == b->scale && a->bits == b->bits &&
           a->is_unsigned == b->is_unsigned && a->zoned == b->zoned && a->advisory == b->advisory &&
           is_same_text(a->name, b->name) && is_same_text(a->system, b->system);
}

static void widen_declaration(weir_schema_column *column, const weir_schema_column *other)
{
    column->not_null = column->not_null && other->not_null;
    if (!weir_declarations_equal(column->declared, other->declared))
        column->declared = NULL;
}

void weir_schema_widen(weir_schema_column *column, const weir_schema_column *other)
{
    column->computed |= other->computed;
    if (column->type != other->type)
        column->type = WEIR_NULL;
    widen_declaration(column, other);
}

void weir_schema_remove(weir_schema *schema, size_t index)
{
    forget_index(schema);
    schema->count--;
    memmove(&schema->columns[index], &schema->columns[index + 1],
            (schema->count - index) * sizeof *schema->columns);
}

ptrdiff_t weir_schema_find(const weir_schema *schema, const char *name)
{
    weir__name_index index = index_of(schema);

    return weir__loose_find(
        &index, (weir__name_array){schema->columns, sizeof *schema->columns, schema->count}, name);
}

/* The column with the longest name that the path starts with, before a dot. */
static ptrdiff_t find_start(const weir_schema *schema, const char *path, bool nested)
{
    for (const char *dot = path + strlen(path);
         (dot = memrchr(path, '.', (size_t)(dot - path))) != NULL;) {
        char start[WEIR__LONGEST_LOOSE_START + 1];
        size_t size = (size_t)(dot - path);

        if (size >= sizeof start)
            continue;
        *(char *)mempcpy(start, path, size) = '\0';

        ptrdiff_t index = weir_schema_find(schema, start);
        if (index >= 0 && (!nested || schema->columns[index].type == WEIR_NULL ||
                           schema->columns[index].type == WEIR_JSON))
            return index;
    }
    return -1;
}

ptrdiff_t weir_schema_find_holder(const weir_schema *schema, const char *path)
{
    return find_start(schema, path, true);
}

weir_status weir__schema_refuse(const weir_schema *schema, const weir_node *node, const char *name,
                                weir_error *error)
{
    weir_nearest nearest = {.wanted = name};
    const char *alike = NULL;
    ptrdiff_t start = find_start(schema, name, false);

    for (size_t i = 0; i < schema->count; i++) {
        const char *other = schema->columns[i].name;
        if (weir__name_alike(other, name)) {
            if (alike != NULL)
                return weir_node_refuse(node, error, "column \"%s\" could be \"%s\" or \"%s\"",
                                        name, alike, other);
            alike = other;
        }
        weir_nearest_offer(&nearest, other);
    }
    if (start >= 0 && schema->columns[start].type == WEIR_TEXT)
        return weir_node_refuse(node, error,
                                "there is no column \"%s\"; if \"%s\" holds JSON, give it the "
                                "type json",
                                name, schema->columns[start].name);
    if (nearest.best == NULL)
        return weir_node_refuse(node, error, "there is no column \"%s\"", name);
    return weir_node_refuse(node, error, "there is no column \"%s\"; the nearest is \"%s\"", name,
                            nearest.best);
}

weir_status weir_schema_copy(weir_schema *copy, const weir_schema *schema)
{
    size_t slots = index_of(schema).slot_count;

    *copy = (weir_schema){.closed = schema->closed,
                          .settled = schema->settled,
                          .sparse = schema->sparse,
                          .marks = schema->marks,
                          .marks_vary = schema->marks_vary};
    if (schema->count == 0)
        return WEIR_OK;
    copy->columns = reallocarray(NULL, room_for(schema->count), sizeof *copy->columns);
    if (copy->columns == NULL)
        return WEIR_NO_MEMORY;
    memcpy(copy->columns, schema->columns, schema->count * sizeof *copy->columns);
    copy->count = schema->count;
    if (slots == 0 || (copy->index = malloc(slots * sizeof *copy->index)) == NULL)
        return weir_schema_index(copy);
    memcpy(copy->index, schema->index, slots * sizeof *copy->index);
    return WEIR_OK;
}

void weir_schema_free(weir_schema *schema)
{
    free(schema->columns);
    free(schema->index);
    *schema = (weir_schema){0};
}

/* Which of the schema's columns is the other's column at `index`? One spelled differently will do,
 * unless the other has that spelling too. */
static ptrdiff_t counterpart(const weir_schema *schema, const weir_schema *other, size_t index)
{
    const char *name = other->columns[index].name;

    if (index < schema->count && strcmp(schema->columns[index].name, name) == 0)
        return (ptrdiff_t)index;

    ptrdiff_t found = weir_schema_find(schema, name);
    if (found >= 0 && weir_schema_find(other, schema->columns[found].name) != (ptrdiff_t)index)
        return -1;
    return found;
}

/* The records of `other` lack the column, or may have anything in it. */
static void widen_by_absence(weir_schema_column *column, const weir_schema *other)
{
    column->not_null = false;
    if (!other->closed)
        column->declared = NULL;
}

weir_status weir__schema_merge(weir_schema *schema, const weir_schema *other)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < schema->count; i++)
        if (counterpart(other, schema, i) < 0)
            widen_by_absence(&schema->columns[i], other);
    for (size_t i = 0; i < other->count && status == WEIR_OK; i++) {
        weir_schema_column column = other->columns[i];
        ptrdiff_t found = counterpart(schema, other, i);

        if (found >= 0 && schema->columns[found].stray && !column.stray) {
            weir_schema_remove(schema, (size_t)found);
            found = -1;
        }
        if (found < 0) {
            widen_by_absence(&column, schema);
            status = weir__schema_append(schema, column);
        } else if (column.stray) {
            schema->columns[found].computed |= column.computed;
            widen_declaration(&schema->columns[found], &column);
        } else {
            weir_schema_widen(&schema->columns[found], &column);
        }
    }
    schema->closed = schema->closed && other->closed;
    schema->settled = schema->settled && other->settled;
    schema->marks_vary = schema->marks_vary || other->marks_vary ||
                         !is_same_text(schema->marks.decimal_mark, other->marks.decimal_mark) ||
                         !is_same_text(schema->marks.thousands_mark, other->marks.thousands_mark);
    return status;
}

weir_status weir__schema_add_strays(weir_schema *schema, const weir_schema *other)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < other->count && status == WEIR_OK; i++) {
        const weir_schema_column *column = &other->columns[i];
        ptrdiff_t found = counterpart(schema, other, i);

        if (found >= 0)
            widen_declaration(&schema->columns[found], column);
        else
            status = weir__schema_append(
                schema, (weir_schema_column){
                            .name = column->name, .stray = true, .computed = column->computed});
    }
    return status;
}

void weir__schema_remove_strays(weir_schema *schema)
{
    size_t kept = 0;

    for (size_t i = 0; i < schema->count; i++)
        if (!schema->columns[i].stray)
            schema->columns[kept++] = schema->columns[i];
    if (kept < schema->count) {
        schema->closed = schema->settled = false;
        forget_index(schema);
    }
    schema->count = kept;
}
