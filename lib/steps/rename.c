#include "column_list.h"
#include "reshape.h"
#include "steps.h"

#include <stdlib.h>
#include <string.h>

typedef struct renaming {
    const weir_node *map;
    weir__paths paths;
} renaming;

static weir_status configure(weir_context *context, void *arg)
{
    const weir_node *map = ((renaming *)arg)->map;
    bool valid = map->kind == WEIR_NODE_MAP && map->count > 0;

    for (size_t i = 0; valid && i < map->count; i++) {
        weir_texts spellings = weir__items_of(&map->items[i]);
        valid = spellings.count > 0;
        for (size_t j = 0; valid && j < spellings.count; j++)
            valid = spellings.items[j].kind == WEIR_NODE_TEXT;
        if (valid && weir__paths_add_all(&((renaming *)arg)->paths, spellings) != WEIR_OK)
            return WEIR_NO_MEMORY;
    }
    return valid ? WEIR_OK
                 : weir_node_refuse(map, weir_context_error(context),
                                    "rename takes a map from new names to old ones, such as "
                                    "{zip: [postcode, ZIP Code]}");
}

static void destroy(void *self)
{
    weir__paths_free(&((renaming *)self)->paths);
}

/* Finds the one column that an entry's spellings name, or -1. */
static weir_status find_old(weir_context *context, const weir_node *entry, const weir_columns *old,
                            ptrdiff_t *found)
{
    weir_texts spellings = weir__items_of(entry);

    *found = -1;
    for (size_t i = 0; i < spellings.count; i++) {
        ptrdiff_t index = weir_columns_find(old, spellings.items[i].text);
        if (index >= 0 && *found >= 0 && index != *found)
            return weir_node_refuse(entry, weir_context_error(context),
                                    "both \"%s\" and \"%s\" would become \"%s\"",
                                    old->names[*found].text, old->names[index].text, entry->key);
        if (index >= 0)
            *found = index;
    }
    if (*found < 0 && entry->kind == WEIR_NODE_LIST)
        *found = weir_columns_find(old, entry->key);
    return WEIR_OK;
}

static weir_status check_distinct(weir_context *context, const weir_node *entry,
                                  const weir_columns *old, const weir__layout *layout)
{
    ptrdiff_t renamed, other = weir_columns_find(old, entry->key);
    bool stays = other >= 0 && strcmp(old->names[other].text, entry->key) == 0 &&
                 layout->names[other].text == old->names[other].text;

    return !stays || (find_old(context, entry, old, &renamed) == WEIR_OK && renamed < 0)
               ? WEIR_OK
               : weir_node_refuse(entry, weir_context_error(context),
                                  "there is a column \"%s\" already; drop or rename it too",
                                  entry->key);
}

/* All are renamed at once, so two columns may swap names. */
static weir_status plan(weir_context *context, void *arg, const weir_columns *old,
                        weir__layout *layout)
{
    const weir_node *map = ((renaming *)arg)->map;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < map->count; i++) {
        const weir_node *entry = &map->items[i];
        ptrdiff_t index;
        status = find_old(context, entry, old, &index);
        if (status != WEIR_OK)
            return status;
        if (index >= 0 && layout->names[index].text != old->names[index].text)
            return weir_node_refuse(entry, weir_context_error(context),
                                    "column \"%s\" is renamed twice", old->names[index].text);
        if (index >= 0)
            layout->names[index] = (weir_name){entry->key, strlen(entry->key)};
    }
    for (size_t i = 0; status == WEIR_OK && i < map->count; i++)
        status = check_distinct(context, &map->items[i], old, layout);
    return status;
}

static weir_status require_one(weir_context *context, const weir_node *entry,
                               const weir_schema *schema)
{
    weir_texts spellings = weir__items_of(entry);
    bool has_new = weir_schema_find(schema, entry->key) >= 0, has_old = false;
    weir_status status = WEIR_OK;

    /* Each spelling is required, so that a source which leaves out unused columns reads it. */
    for (size_t i = 0; i < spellings.count && status == WEIR_OK; i++) {
        const char *name = spellings.items[i].text;
        bool is_there = weir_schema_find(schema, name) >= 0;

        if (is_there || !schema->closed || weir_schema_find_holder(schema, name) >= 0)
            status = weir_schema_require(context, schema, entry, name, NULL);
        has_old |= is_there;
    }
    if (has_old || status != WEIR_OK)
        return status;
    if (has_new && entry->kind == WEIR_NODE_LIST)
        return WEIR_OK;
    if (has_new && schema->closed)
        return weir_node_refuse(entry, weir_context_error(context),
                                "there is no column \"%s\"; the new name comes first, as in "
                                "{%s: %s}",
                                entry->text, entry->text, entry->key);
    return weir_schema_require(context, schema, entry, spellings.items[0].text, NULL);
}

/* Renames the expected columns, which `names` has room for, as those of a record. */
static weir_status rename_expected(weir_context *context, renaming *self, weir_schema *schema,
                                   weir_name *names)
{
    weir__layout layout = {.names = names};

    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->columns[i].name;
        if (!schema->columns[i].stray)
            names[layout.count++] = (weir_name){name, strlen(name)};
    }
    const weir_columns *old = weir_context_columns(context, names, layout.count);
    if (old == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < old->count; i++)
        names[i] = old->names[i];
    weir_status status = plan(context, self, old, &layout);
    for (size_t i = 0, next = 0; status == WEIR_OK && i < schema->count; i++) {
        if (schema->columns[i].stray)
            continue;
        const char *name = weir_context_text(context, layout.names[next++].text);
        if (name == NULL)
            return WEIR_NO_MEMORY;
        schema->columns[i].name = name;
    }
    return status == WEIR_OK ? weir_schema_index(schema) : status;
}

/* Sources may each spell a column their own way, so in a schema, unlike a record, several spellings
 * can stand for one column. The first is kept. */
static void merge_spellings(const weir_node *entry, weir_schema *schema)
{
    weir_texts spellings = weir__items_of(entry);
    ptrdiff_t kept = weir_schema_find(schema, entry->key);

    for (size_t i = 0; entry->kind == WEIR_NODE_LIST && i < spellings.count; i++) {
        ptrdiff_t index = weir_schema_find(schema, spellings.items[i].text);
        if (index < 0 || index == kept)
            continue;
        if (kept < 0) {
            kept = index;
            continue;
        }
        ptrdiff_t first = index < kept ? index : kept, second = index < kept ? kept : index;
        weir_schema_widen(&schema->columns[first], &schema->columns[second]);
        weir_schema_remove(schema, (size_t)second);
        kept = first;
    }
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    renaming *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->map->count; i++) {
        status = require_one(context, &self->map->items[i], schema);
        merge_spellings(&self->map->items[i], schema);
    }
    if (status != WEIR_OK)
        return status;
    weir_name *names = calloc(schema->count + 1, sizeof *names);
    status = names != NULL ? rename_expected(context, self, schema, names) : WEIR_NO_MEMORY;
    free(names);
    for (size_t i = 0; status == WEIR_OK && i < self->map->count; i++)
        if (weir_schema_find(schema, self->map->items[i].key) < 0)
            status = weir_schema_add(context, schema, self->map->items[i].key, WEIR_NULL);
    return status;
}

static weir_status process(weir_context *context, void *self, weir_record **records, size_t count)
{
    weir_status status = weir__paths_lift(&((renaming *)self)->paths, true, records, count);

    return status == WEIR_OK ? weir__reshape(context, self, plan, 0, records, count) : status;
}

static const weir_option options[] = {
    {"columns", WEIR_OPTION_NODE, offsetof(renaming, map),
     "a map from each new name to the old one, or to a list of its spellings", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {0},
};

const weir_step_type weir__rename_step = {
    .about = {.name = "rename",
              .help = "renames columns where they stand, as {new: old}",
              .options = options,
              .size = sizeof(renaming),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy,
              .worker_open = weir__reshape_open,
              .worker_close = weir__reshape_close},
    .flags = WEIR_STEP_NAMES_COLUMNS | WEIR_STEP_KEEPS_ALL,
    .bind = bind,
    .process = process,
};
