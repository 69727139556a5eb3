/* Checking and compiling the sql target's statements, with no connection. */
#include "attach.h"
#include "target.h"

#include <string.h>
#include <strings.h>

static bool same_table(const weir__table_name *a, const weir__table_name *b)
{
    return a->name != NULL && b->name != NULL && strcasecmp(a->name, b->name) == 0 &&
           (a->schema[0] == '\0' || b->schema[0] == '\0' || strcasecmp(a->schema, b->schema) == 0);
}

static weir_status find_last_id(weir_context *context, const weir_node *node, weir__last_ids *ids,
                                weir__marker *marker)
{
    for (marker->last_id = 0; marker->last_id < ids->count; marker->last_id++) {
        const weir__last_id *id = &ids->items[marker->last_id];
        if (same_table(&id->table, &marker->table) && strcmp(id->column, marker->column) == 0 &&
            strcasecmp(id->table.schema, marker->table.schema) == 0)
            return WEIR_OK;
    }
    if (ids->count == WEIR__MAX_LAST_IDS)
        return weir_node_refuse(node, weir_context_error(context),
                                "a target has up to %d different LASTID markers",
                                WEIR__MAX_LAST_IDS);
    ids->items[ids->count++] = (weir__last_id){.table = marker->table, .column = marker->column};
    return WEIR_OK;
}

static weir_status compile_item(weir_context *context, weir__sql_job *self, weir__sql_item *item)
{
    weir_status status = weir__sql_template_compile(context, &item->template, item->node,
                                                    self->address.driver->dialect, &self->pool);

    for (size_t i = 0; i < item->template.clause_count; i++)
        item->template.clauses[i].statement.prepared.is_untyped = true;
    for (size_t i = 0; i < item->template.marker_count && status == WEIR_OK; i++) {
        if (item->template.markers[i].kind == WEIR__LAST_ID)
            status = find_last_id(context, item->node, &self->ids, &item->template.markers[i]);
    }
    if (status != WEIR_OK)
        return status;
    return weir__sql_declare_attached(context, &item->template, item->node,
                                      self->address.driver->dialect, &self->pool);
}

static weir_status compile_list(weir_context *context, weir__sql_job *self, weir_texts texts,
                                weir__sql_list *list)
{
    weir_status status = WEIR_OK;

    list->items = weir_pool_alloc(&self->pool, texts.count, sizeof *list->items);
    if (list->items == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < texts.count && status == WEIR_OK; i++) {
        weir__sql_item *item = &list->items[list->count++];
        *item = (weir__sql_item){.node = &texts.items[i], .first_value = list->width};
        status = compile_item(context, self, item);
        list->width += item->template.marker_count;
    }
    return status;
}

/* A driver's own "last insert id" is stale after an insert that inserted nothing. */
static void add_returning(weir__sql_list *list, const weir__last_ids *ids)
{
    for (size_t i = 0; i < list->count; i++) {
        weir__sql_item *item = &list->items[i];
        weir__sql_template *template = &item->template;

        item->returning_at = template->clauses[0].statement.text.size;
        for (size_t id = 0; id < ids->count && template->verb == WEIR__INSERTS; id++) {
            if (!same_table(&template->table, &ids->items[id].table))
                continue;
            weir__statement_add(&template->clauses[0].statement,
                                template->has_returning ? ", %s" : " RETURNING %s",
                                ids->items[id].column);
            template->has_returning = true;
            item->feeds |= UINT64_C(1) << id;
        }
        list->feeds |= item->feeds;
    }
}

static weir_status check_last_ids(weir_context *context, const weir__sql_list *list, uint64_t fed)
{
    for (size_t i = 0; i < list->count; i++) {
        const weir__sql_template *template = &list->items[i].template;
        for (size_t at = 0; at < template->marker_count; at++) {
            const weir__marker *marker = &template->markers[at];
            if (marker->kind == WEIR__LAST_ID && !(fed >> marker->last_id & 1U))
                return weir_node_refuse(
                    list->items[i].node, weir_context_error(context),
                    "LASTID names table \"%s\", but no statement inserts into it",
                    marker->table.name);
        }
    }
    return WEIR_OK;
}

weir_status weir__sql_compile(weir_context *context, weir__sql_job *self)
{
    weir__sql_list *initialize = &self->initialize, *queries = &self->queries;
    weir_status status = compile_list(context, self, self->initialize_texts, initialize);

    if (status == WEIR_OK)
        status = compile_list(context, self, self->query_texts, queries);
    if (status != WEIR_OK)
        return status;
    add_returning(initialize, &self->ids);
    add_returning(queries, &self->ids);
    for (; self->leading < initialize->count; self->leading++) {
        weir__verb verb = initialize->items[self->leading].template.verb;
        if (verb != WEIR__SETS && verb != WEIR__SETS_EARLY)
            break;
    }

    self->initial_values = weir_pool_alloc(&self->pool, initialize->width, sizeof(weir_value));
    self->parameters =
        weir_pool_alloc(&self->pool, initialize->width + queries->width, sizeof(weir_value));
    if (self->initial_values == NULL || self->parameters == NULL)
        return WEIR_NO_MEMORY;
    status = check_last_ids(context, initialize, initialize->feeds);
    if (status == WEIR_OK)
        status = check_last_ids(context, queries, initialize->feeds | queries->feeds);
    return status == WEIR_OK ? weir__sql_bind(context, initialize, NULL) : status;
}

static weir_status bind_marker(weir_context *context, const weir_node *node, weir__marker *marker,
                               const weir_schema *schema)
{
    if (marker->kind == WEIR__CODE)
        return weir_expression_bind(context, marker->expression, schema, NULL);
    if (marker->kind != WEIR__FIELD)
        return WEIR_OK;
    if (schema == NULL)
        return weir_node_refuse(node, weir_context_error(context),
                                "initialize has no record, so it cannot use $log->{%s}",
                                marker->field.name);
    return weir_schema_require(context, schema, node, marker->field.name, NULL);
}

weir_status weir__sql_bind(weir_context *context, weir__sql_list *list, const weir_schema *schema)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < list->count; i++) {
        weir__sql_item *item = &list->items[i];
        for (size_t at = 0; at < item->template.marker_count && status == WEIR_OK; at++)
            status = bind_marker(context, item->node, &item->template.markers[at], schema);
    }
    return status;
}

void weir__sql_list_free(weir__sql_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        weir__sql_template_free(&list->items[i].template);
    list->count = 0;
}
