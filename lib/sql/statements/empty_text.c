/* CSV's "" is empty text in a text column and null in any other, since some programs put quotes
 * around every cell. So a field's "" goes as text if a statement stores that field in a text
 * column. It then does so in conditions too, which must find the row that was stored. */
#include "sql/connection/catalog.h"
#include "target.h"

#include <string.h>
#include <strings.h>

static const weir_db_column *column_of(const weir__catalog_table *table, const weir__marker *marker)
{
    if (marker->stored_in == NULL)
        return marker->stored_at > 0 && marker->stored_at <= table->count
                   ? &table->types[marker->stored_at - 1]
                   : NULL;
    for (size_t i = 0; i < table->count; i++) {
        if (strcasecmp(table->names[i].text, marker->stored_in) == 0)
            return &table->types[i];
    }
    return NULL;
}

static void share_with_same_field(weir__sql_list *list, const char *field)
{
    for (size_t i = 0; i < list->count; i++) {
        weir__sql_template *template = &list->items[i].template;

        for (size_t at = 0; at < template->marker_count; at++) {
            weir__marker *marker = &template->markers[at];
            if (marker->kind == WEIR__FIELD && marker->stored_at == 0 &&
                marker->stored_in == NULL && strcmp(marker->field.name, field) == 0)
                marker->takes_empty = true;
        }
    }
}

static weir_db_result find_text_columns(weir__sql_job *self, weir__sql_template *template)
{
    weir__catalog_table table = {0};
    weir_pool pool = {0};
    weir_db_result result =
        template->table.name == NULL
            ? WEIR_DB_OK
            : weir__catalog_describe(self->committer.connection, &template->table, &pool, &table);

    for (size_t i = 0; i < template->marker_count && result == WEIR_DB_OK; i++) {
        weir__marker *marker = &template->markers[i];
        const weir_db_column *column = column_of(&table, marker);

        if (column != NULL && (column->type == WEIR_TEXT || (column->traits & WEIR_DB_HAS_EMPTY))) {
            marker->takes_empty = true;
            share_with_same_field(&self->queries, marker->field.name);
        }
    }
    weir__catalog_table_free(&table);
    weir_pool_free(&pool);
    return result;
}

static void null_where_unfit(const weir__sql_list *list, weir_value *row)
{
    for (size_t i = 0; i < list->count; i++) {
        const weir__sql_template *template = &list->items[i].template;

        for (size_t at = 0; at < template->marker_count; at++, row++) {
            const weir__marker *marker = &template->markers[at];
            if (marker->kind == WEIR__FIELD && !marker->takes_empty && weir__is_quoted_empty(row))
                *row = (weir_value){0};
        }
    }
}

weir_db_result weir__sql_settle_empty_text(weir__sql_job *self, const weir_value **values,
                                           size_t count)
{
    weir__sql_list *queries = &self->queries;
    size_t first = 0, total = count * queries->width;

    while (first < total && !weir__is_quoted_empty(&(*values)[first]))
        first++;
    if (first == total)
        return WEIR_DB_OK;
    for (; self->empty_text.known < queries->count; self->empty_text.known++) {
        weir_db_result result =
            find_text_columns(self, &queries->items[self->empty_text.known].template);
        if (result != WEIR_DB_OK)
            return result;
    }

    weir_value *copy =
        (weir_value *)weir_buffer_reserve(&self->empty_text.values, total * sizeof *copy);
    if (copy == NULL)
        return weir_db_no_memory(self->committer.connection->link);
    *values = memcpy(copy, *values, total * sizeof *copy);
    for (size_t row = 0; row < count; row++)
        null_where_unfit(queries, copy + row * queries->width);
    return WEIR_DB_OK;
}
