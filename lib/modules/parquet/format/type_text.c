/* A type as text. In this form it travels through a job's schema, from the source to the target. */
#include "schema.h"

#include <stdlib.h>

static const char not_null[] = " not null";

static bool has_length(const pq_type *type)
{
    return type->kind == PQ_BYTES && type->physical == PQ_FIXED_ARRAY;
}

static void print_name(const char *name, weir_buffer *out)
{
    weir_buffer_append(out, "\"", 1);
    for (; *name != '\0'; name++)
        weir_buffer_append(out, *name == '"' ? "\"\"" : name, *name == '"' ? 2 : 1);
    weir_buffer_printf(out, "\": ");
}

void pq_type_print(const pq_node *node, weir_buffer *out)
{
    weir_buffer_printf(out, "%s", node->type->name);
    if (node->type->kind == PQ_DECIMAL)
        weir_buffer_printf(out, "(%d,%d)", node->precision, node->scale);
    if (has_length(node->type))
        weir_buffer_printf(out, "(%zu)", node->width);
    for (size_t i = 0; i < node->child_count; i++) {
        const pq_node *child = &node->children[i];
        weir_buffer_printf(out, i == 0 ? "<" : ", ");
        if (node->type->kind == PQ_STRUCT)
            print_name(child->name, out);
        pq_type_print(child, out);
        weir_buffer_printf(out, "%s%s", child->is_optional ? "" : not_null,
                           i + 1 == node->child_count ? ">" : "");
    }
}

static bool take(const char **at, const char *word)
{
    bool is_there = strncmp(*at, word, strlen(word)) == 0;

    *at += is_there ? strlen(word) : 0;
    return is_there;
}

static bool take_number(const char **at, const char *before, int least, int most, int *number)
{
    char *end;

    if (!take(at, before))
        return false;
    long read = strtol(*at, &end, 10);
    bool is_there = end != *at;
    *at = end;
    *number = (int)read;
    return is_there && read >= least && read <= most;
}

/* The longest name that fits, since "date" would also start a longer one. */
static const pq_type *take_type(const char **at)
{
    const pq_type *best = NULL;

    for (const pq_type *type = pq_types; type->name != NULL; type++)
        if (strncmp(*at, type->name, strlen(type->name)) == 0 &&
            (best == NULL || strlen(type->name) > strlen(best->name)))
            best = type;
    *at += best != NULL ? strlen(best->name) : 0;
    return best;
}

static weir_status parse_name(const char **at, weir_pool *pool, pq_node *node)
{
    weir_buffer name = {0};

    if (!take(at, "\""))
        return WEIR_INVALID;
    for (; **at != '\0' && (**at != '"' || (*at)[1] == '"'); *at += **at == '"' ? 2 : 1)
        weir_buffer_append(&name, *at, 1);
    node->name = name.failed ? NULL : weir_pool_text(pool, name.size ? name.data : "", name.size);
    weir_buffer_free(&name);
    return node->name == NULL ? WEIR_NO_MEMORY : take(at, "\": ") ? WEIR_OK : WEIR_INVALID;
}

static weir_status parse(const char **at, weir_pool *pool, pq_node *node, int depth);

static weir_status parse_children(const char **at, weir_pool *pool, pq_node *node, int depth)
{
    pq_kind kind = node->type->kind;
    weir_status status = take(at, "<") ? WEIR_OK : WEIR_INVALID;
    weir_buffer children = {0};

    for (bool more = true; more && status == WEIR_OK; more = take(at, ", ")) {
        pq_node child = {.name = kind == PQ_LIST ? "element" : children.size ? "value" : "key"};
        if (kind == PQ_STRUCT)
            status = parse_name(at, pool, &child);
        if (status == WEIR_OK)
            status = parse(at, pool, &child, depth + 1);
        child.is_optional = !take(at, not_null);
        weir_buffer_append(&children, &child, sizeof child);
    }
    node->child_count = children.size / sizeof *node;
    node->children = weir_pool_alloc(pool, node->child_count, sizeof *node);
    if (children.failed || node->children == NULL)
        status = WEIR_NO_MEMORY;
    else if (children.size > 0)
        memcpy(node->children, children.data, children.size);
    weir_buffer_free(&children);

    bool is_complete = kind == PQ_STRUCT || node->child_count == (kind == PQ_LIST ? 1 : 2);
    return status != WEIR_OK ? status : is_complete && take(at, ">") ? WEIR_OK : WEIR_INVALID;
}

static weir_status parse(const char **at, weir_pool *pool, pq_node *node, int depth)
{
    const pq_type *type = take_type(at);
    int length = 0;

    if (type == NULL || depth > PQ_MOST_DEPTH)
        return WEIR_INVALID;
    if (type->kind == PQ_DECIMAL &&
        !(take_number(at, "(", 1, PQ_MOST_PRECISION, &node->precision) &&
          take_number(at, ",", 0, node->precision, &node->scale) && take(at, ")")))
        return WEIR_INVALID;
    if (has_length(type) && !(take_number(at, "(", 1, INT32_MAX, &length) && take(at, ")")))
        return WEIR_INVALID;
    pq_node_set_type(node, type);
    node->width += (size_t)length;
    return pq_is_leaf(node) ? WEIR_OK : parse_children(at, pool, node, depth);
}

weir_status pq_type_parse(const char *text, weir_pool *pool, pq_node *node)
{
    weir_status status = parse(&text, pool, node, 1);

    return status == WEIR_OK && *text != '\0' ? WEIR_INVALID : status;
}
