/* Telling the user what a copy did, and all that it did not carry. */
#include "copy.h"

#include <stdlib.h>

/* A note has room for only so much, and a summary for only so many notes. */
enum { LINE_SIZE = 600, LONGEST_ITEM = 300, MOST_NOTES = 100 };

typedef struct omission {
    const char *kind, *item;
} omission;

void weir__omit(weir__copy_job *copy, const char *kind, const weir__copy_table *table,
                const char *name)
{
    char *item = (char *)weir__copy_text(copy, "%s%s%s", table == NULL ? "" : table->label,
                                         table == NULL || name[0] == '\0' ? "" : ".", name);

    if (strlen(item) > LONGEST_ITEM)
        item[weir_text_valid_prefix(item, LONGEST_ITEM)] = '\0';
    for (char *at = item; *at != '\0'; at++)
        *at = (char)((unsigned char)*at < ' ' ? ' ' : *at);
    weir_buffer_append(&copy->omissions, &(omission){kind, item}, sizeof(omission));
    if (copy->omissions.failed)
        weir__copy_fail(copy, "out of memory");
}

/* It serves weir_progress, which is listed, and nobody need make it by hand. */
static bool is_weirs_routine(const char *kind, const char *name)
{
    return weir__is(kind, "routine") &&
           strncmp(name, "weir_progress_", strlen("weir_progress_")) == 0;
}

void weir__omit_others(weir__copy_job *copy)
{
    const weir__copy_catalog *catalog = &copy->source.catalog;
    weir__texts others = weir__ask_catalog(&copy->source, WEIR_COPY_OTHERS);

    for (size_t i = 0; i < catalog->table_count; i++)
        if (!catalog->tables[i].is_chosen)
            weir__omit(copy, "table", &catalog->tables[i], "");
    for (size_t i = 0; i < others.count; i++) {
        const char *const *row = weir__row_at(&others, i);
        const weir__copy_table *table = weir__find_table(catalog, row[0], row[1]);

        if (is_weirs_routine(row[2], row[3]))
            continue;
        if (row[1] == NULL)
            weir__omit(
                copy, row[2], NULL,
                weir__copy_text(copy, "%s%s%s", row[0], row[0][0] == '\0' ? "" : ".", row[3]));
        else if (table != NULL && table->is_chosen)
            weir__omit(copy, row[2], table, row[3]);
    }
}

static int compare(const void *a, const void *b)
{
    const omission *first = a, *second = b;
    int order = strcmp(first->kind, second->kind);

    return order != 0 ? order : strcmp(first->item, second->item);
}

static void say(weir__copy_job *copy, weir_buffer *line, size_t *said)
{
    if (line->size > 0 && !line->failed && ++*said <= MOST_NOTES)
        weir_context_note(copy->context, "%s", line->data);
    else if (line->size > 0 && !line->failed)
        weir_context_log(copy->context, "%s", line->data);
    line->size = 0;
}

static void list_omissions(weir__copy_job *copy)
{
    omission *items = (omission *)copy->omissions.data;
    size_t count = copy->omissions.size / sizeof *items, said = 0;
    weir_buffer line = {0};

    if (count > 0)
        qsort(items, count, sizeof *items, compare);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && compare(&items[i - 1], &items[i]) == 0)
            continue;
        if (i > 0 && (!weir__is(items[i - 1].kind, items[i].kind) || line.size > LINE_SIZE))
            say(copy, &line, &said);
        if (line.size == 0)
            weir_buffer_printf(&line, "not carried: %s%s%s", items[i].kind,
                               items[i].item[0] == '\0' ? "" : " ", items[i].item);
        else
            weir_buffer_printf(&line, ", %s", items[i].item);
    }
    say(copy, &line, &said);
    if (line.failed)
        weir__copy_fail(copy, "out of memory");
    weir_buffer_free(&line);
}

void weir__report(weir__copy_job *copy)
{
    size_t kept = 0;

    for (size_t i = 0; i < copy->table_count; i++)
        kept += copy->tables[i]->existing != NULL;
    weir_context_tally(copy->context, "tables", copy->table_count);
    if (kept > 0)
        weir_context_note(copy->context,
                          "the target had %zu of the tables already; those keep their own "
                          "definitions",
                          kept);
    if (copy->verify && !weir_context_settings(copy->context)->dry_run)
        weir_context_note(copy->context, "verified: every value is equal in source and target");
    list_omissions(copy);
}
