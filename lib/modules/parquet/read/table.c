#include "table.h"

#include "folders.h"
#include "values.h"

#include <weir/header.h>

static weir_status add_folders(weir_context *context, pq_table *opened)
{
    const weir_columns *own = opened->columns;
    size_t count = own->count, folder_count;
    pq_folder *folders;
    weir_name *names;

    if (!pq_folders_of(opened->bytes->name, &opened->pool, &folders, &folder_count) ||
        !(names = weir_pool_alloc(&opened->pool, count + folder_count, sizeof *names)) ||
        !(opened->constants = weir_pool_alloc(&opened->pool, folder_count, sizeof(weir_value))))
        return WEIR_NO_MEMORY;
    memcpy(names, own->names, count * sizeof *names);
    for (size_t i = 0; i < folder_count; i++) {
        const pq_folder *folder = &folders[i];
        weir_name key = {folder->key, strlen(folder->key)};
        if (weir_columns_find(own, folder->key) >= 0)
            continue;
        if (weir_text_valid_prefix(key.text, key.size) != key.size ||
            weir_text_valid_prefix(folder->value.text, folder->value.size) != folder->value.size)
            return weir_context_fail(context, "%s: a key=value folder's name is not UTF-8",
                                     opened->bytes->name);
        opened->constants[count - own->count] = folder->value;
        names[count++] = key;
    }
    opened->columns = weir_context_columns(context, names, count);
    return opened->columns != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

weir_status pq_table_open(weir_context *context, bool folder_columns, const weir_columns **all,
                          pq_table *opened)
{
    weir_status status = pq_footer_read(opened->bytes, weir_context_settings(context),
                                        &opened->footer, weir_context_error(context));
    if (status != WEIR_OK)
        return status;

    const pq_node *root = &opened->footer.schema->root;
    weir_name *names = weir_pool_alloc(&opened->pool, root->child_count, sizeof *names);
    weir_buffer storage = {0};
    for (size_t i = 0; names != NULL && i < root->child_count; i++)
        names[i] = (weir_name){root->children[i].name, strlen(root->children[i].name)};
    if (names != NULL && weir_header_names(names, root->child_count, false, &storage) == WEIR_OK)
        opened->columns = weir_context_columns(context, names, root->child_count);
    weir_buffer_free(&storage);
    if (opened->columns == NULL)
        return WEIR_NO_MEMORY;

    if (folder_columns)
        status = add_folders(context, opened);
    if (status != WEIR_OK || opened->columns->count == 0)
        return status;
    return weir_header_merge(context, opened->bytes->name, all, &opened->columns);
}

void pq_table_close(pq_table *opened)
{
    weir_seekable_close(opened->bytes);
    pq_footer_free(&opened->footer);
    weir_pool_free(&opened->pool);
    *opened = (pq_table){0};
}

weir_status pq_table_describe(weir_context *context, const pq_table *opened, bool is_first,
                              weir_schema *schema)
{
    const pq_node *root = &opened->footer.schema->root;
    weir_status status = WEIR_OK;
    weir_schema own = {0};

    for (size_t i = 0; i < opened->columns->count && status == WEIR_OK; i++) {
        status = weir_schema_add(context, &own, opened->columns->names[i].text, WEIR_TEXT);
        if (status == WEIR_OK && i < root->child_count)
            status = pq_declare(context, &own, i, &root->children[i]);
    }
    for (size_t i = 0; i < schema->count; i++)
        schema->columns[i].not_null &= weir_schema_find(&own, schema->columns[i].name) >= 0;
    for (size_t i = 0; i < own.count && status == WEIR_OK; i++) {
        weir_schema_column column = own.columns[i];
        ptrdiff_t known = is_first ? -1 : weir_schema_find(schema, column.name);
        if (known >= 0 && strcmp(schema->columns[known].name, column.name) == 0) {
            weir_schema_widen(&schema->columns[known], &column);
        } else if ((status = weir_schema_add(context, schema, column.name, WEIR_NULL)) == WEIR_OK) {
            column.not_null &= is_first;
            schema->columns[schema->count - 1] = column;
        }
    }
    weir_schema_free(&own);
    return status;
}
