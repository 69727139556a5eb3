#include "outline.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PATHS = 4096 };

weir_status xml_outline_start(void *arg, const xml_tag *tag)
{
    xml_outline *outline = arg;
    xml_path *parent = outline->current;
    xml_path **link = parent != NULL ? &parent->first_child : &outline->root;

    while (outline->untracked_depth == 0 && *link != NULL &&
           strcmp((*link)->name, tag->name.local) != 0)
        link = &(*link)->next;
    if (outline->untracked_depth > 0 || (*link == NULL && outline->paths == MOST_PATHS)) {
        outline->untracked_depth++;
        return WEIR_OK;
    }
    if (*link == NULL) {
        size_t size = strlen(tag->name.local) + 1;
        if ((*link = calloc(1, sizeof **link + size)) == NULL)
            return WEIR_NO_MEMORY;
        memcpy((*link)->name, tag->name.local, size);
        (*link)->parent = parent;
        outline->paths++;
    }

    xml_path *path = outline->current = *link;
    path->count++;
    if (parent != NULL) {
        path->repeats |= path->parent_count == parent->count;
        path->parent_count = parent->count;
    }
    for (size_t i = 0; i < tag->attribute_count && !path->has_attributes; i++) {
        const char *value;
        size_t size;
        xml_name name = xml_tag_attribute(tag, i, &value, &size);
        path->has_attributes = !xml_is_instance_name(&name);
    }
    return WEIR_OK;
}

weir_status xml_outline_text(void *arg, const char *text, size_t size)
{
    xml_path *path = ((xml_outline *)arg)->current;

    if (path != NULL && !path->has_words)
        path->has_words = !xml_is_blank(text, size);
    return WEIR_OK;
}

weir_status xml_outline_end(void *arg)
{
    xml_outline *outline = arg;

    if (outline->untracked_depth > 0)
        outline->untracked_depth--;
    else
        outline->current = outline->current->parent;
    return WEIR_OK;
}

static bool has_fields(const xml_path *path)
{
    return path->has_attributes || path->first_child != NULL;
}

bool xml_path_is_list(const xml_path *path)
{
    return !path->is_record && path->repeats && has_fields(path);
}

/* A parent that is named as the plural of its child, as in <orders><order>, is a list even on a day
 * with one order. */
static bool is_member(const xml_path *path)
{
    const xml_path *parent = path->parent;
    size_t size = strlen(path->name);
    bool only_kind = parent->first_child == path && path->next == NULL;
    bool of_plural =
        size > 1 && strlen(parent->name) > size && strncmp(parent->name, path->name, size - 1) == 0;

    return xml_path_is_list(path) || (has_fields(path) && only_kind && of_plural);
}

/* The shallowest list below `path`, and of those the longest. */
static const xml_path *find_list(const xml_path *path, size_t *depth)
{
    const xml_path *best = NULL;

    for (const xml_path *child = path->first_child; child != NULL; child = child->next) {
        size_t below = 0;
        const xml_path *found = is_member(child) ? child : find_list(child, &below);
        if (found != NULL && (best == NULL || below + 1 < *depth ||
                              (below + 1 == *depth && found->count > best->count))) {
            best = found;
            *depth = below + 1;
        }
    }
    return best;
}

const xml_path *xml_outline_guess(const xml_outline *outline)
{
    const xml_path *path = outline->root;
    size_t depth = 0;

    if (path == NULL || !(has_fields(path) || path->has_words))
        return NULL;
    const xml_path *list = find_list(path, &depth);
    if (list != NULL)
        return list;

    /* One record, perhaps in wrappers, or a list of plain values. */
    for (const xml_path *child; !path->repeats && (child = path->first_child) != NULL; path = child)
        if (child->next != NULL || path->has_words || !(has_fields(child) || child->repeats))
            break;
    return path;
}

const xml_path *xml_path_after(const xml_path *path)
{
    if (path->first_child != NULL)
        return path->first_child;
    while (path != NULL && path->next == NULL)
        path = path->parent;
    return path != NULL ? path->next : NULL;
}

void xml_path_print(const xml_path *path, weir_buffer *out)
{
    if (path->parent != NULL)
        xml_path_print(path->parent, out);
    weir_buffer_printf(out, "/%s", path->name);
}

static void free_paths(xml_path *path)
{
    for (xml_path *next; path != NULL; path = next) {
        next = path->next;
        free_paths(path->first_child);
        free(path);
    }
}

void xml_outline_free(xml_outline *outline)
{
    free_paths(outline->root);
    *outline = (xml_outline){0};
}
