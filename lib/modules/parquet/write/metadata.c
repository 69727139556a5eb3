#include "metadata.h"

#include "../format/thrift.h"

static void write_text(pq_struct *to, int id, const char *text)
{
    pq_write_binary(to, id, text, strlen(text));
}

/* A list or a map has a repeated group between itself and its children. NULL for other nodes. */
static const char *wrapper_name(const pq_node *node)
{
    return node->type->kind == PQ_LIST ? "list" : node->type->kind == PQ_MAP ? "key_value" : NULL;
}

/* Returns how many names the path has, and appends them if there is an `out`. */
static size_t put_path(const pq_node *node, weir_buffer *out)
{
    const char *names[] = {node->name, wrapper_name(node)};
    size_t count = node->parent->parent != NULL ? put_path(node->parent, out) : 0;

    for (size_t i = 0; i < 2 && names[i] != NULL; i++, count++) {
        if (out != NULL) {
            pq_put_varint(out, strlen(names[i]));
            weir_buffer_append(out, names[i], strlen(names[i]));
        }
    }
    return count;
}

static void write_statistics(pq_struct to, const pq_encoded *chunk)
{
    const pq_bounds *bounds = &chunk->bounds;

    pq_write_integer(&to, 3, PQ_WIRE_I64, (int64_t)chunk->nulls);
    if (bounds->are_known) {
        pq_write_binary(&to, 5, bounds->greatest, bounds->greatest_size);
        pq_write_binary(&to, 6, bounds->least, bounds->least_size);
        pq_write_boolean(&to, 7, true); /* both are exact */
        pq_write_boolean(&to, 8, true);
    }
    pq_end_struct(&to);
}

void pq_describe_chunk(const pq_node *leaf, const pq_encoded *chunk, pq_codec codec,
                       uint64_t offset, weir_buffer *out)
{
    pq_encoding encodings[] = {PQ_RLE, chunk->encoding, PQ_PLAIN};
    size_t encoding_count = chunk->dictionary_size > 0 ? 3 : 2;
    pq_struct outer = {out, 0};

    pq_write_integer(&outer, 2, PQ_WIRE_I64, 0); /* an offset that is required, but retired */
    pq_struct to = pq_write_struct(&outer, 3);
    pq_write_integer(&to, 1, PQ_WIRE_I32, leaf->physical);
    pq_write_list(&to, 2, PQ_WIRE_I32, encoding_count);
    for (size_t i = 0; i < encoding_count; i++)
        pq_put_zigzag(out, encodings[i]);
    pq_write_list(&to, 3, PQ_WIRE_BINARY, put_path(leaf, NULL));
    put_path(leaf, out);
    pq_write_integer(&to, 4, PQ_WIRE_I32, codec);
    pq_write_integer(&to, 5, PQ_WIRE_I64, (int64_t)chunk->entries);
    pq_write_integer(&to, 6, PQ_WIRE_I64, (int64_t)chunk->unpacked_size);
    pq_write_integer(&to, 7, PQ_WIRE_I64, (int64_t)chunk->pages.size);
    pq_write_integer(&to, 9, PQ_WIRE_I64, (int64_t)(offset + chunk->dictionary_size));
    if (chunk->dictionary_size > 0)
        pq_write_integer(&to, 11, PQ_WIRE_I64, (int64_t)offset);
    write_statistics(pq_write_struct(&to, 12), chunk);
    pq_end_struct(&to);
    pq_end_struct(&outer);
}

void pq_describe_group(const pq_schema *schema, const weir_buffer *chunks, pq_extent extent,
                       weir_buffer *out)
{
    pq_struct to = {out, 0};

    pq_write_list(&to, 1, PQ_WIRE_STRUCT, schema->root.leaf_count);
    weir_buffer_append(out, chunks->data, chunks->size);
    pq_write_integer(&to, 2, PQ_WIRE_I64, (int64_t)extent.unpacked_size);
    pq_write_integer(&to, 3, PQ_WIRE_I64, (int64_t)extent.rows);
    pq_write_integer(&to, 5, PQ_WIRE_I64, (int64_t)extent.offset);
    pq_write_integer(&to, 6, PQ_WIRE_I64, (int64_t)extent.size);
    pq_end_struct(&to);
    out->failed |= chunks->failed;
}

static void write_logical_type(pq_struct choice, const pq_node *node)
{
    const pq_type *type = node->type;
    pq_struct to = pq_write_struct(&choice, type->logical);

    if (type->kind == PQ_DECIMAL) {
        pq_write_integer(&to, 1, PQ_WIRE_I32, node->scale);
        pq_write_integer(&to, 2, PQ_WIRE_I32, node->precision);
    } else if (type->kind == PQ_INTEGER) {
        pq_write_integer(&to, 1, PQ_WIRE_I8, type->size);
        pq_write_boolean(&to, 2, !type->is_unsigned);
    } else if (type->kind == PQ_TIME || type->kind == PQ_TIMESTAMP) {
        pq_write_boolean(&to, 1, type->is_zoned);
        pq_struct unit = pq_write_struct(&to, 2);
        pq_write_empty(&unit, type->size / 3);
        pq_end_struct(&unit);
    }
    pq_end_struct(&to);
    pq_end_struct(&choice);
}

static void write_group_element(const char *name, bool repeats, size_t children, weir_buffer *out)
{
    pq_struct to = {out, 0};

    pq_write_integer(&to, 3, PQ_WIRE_I32, repeats ? PQ_REPEATED : PQ_REQUIRED);
    write_text(&to, 4, name);
    pq_write_integer(&to, 5, PQ_WIRE_I32, (int64_t)children);
    pq_end_struct(&to);
}

static void write_elements(const pq_node *node, weir_buffer *out)
{
    const pq_type *type = node->type;
    const char *wrapper = wrapper_name(node);
    pq_struct to = {out, 0};

    if (pq_is_leaf(node))
        pq_write_integer(&to, 1, PQ_WIRE_I32, node->physical);
    if (node->physical == PQ_FIXED_ARRAY)
        pq_write_integer(&to, 2, PQ_WIRE_I32, (int64_t)node->width);
    pq_write_integer(&to, 3, PQ_WIRE_I32, node->is_optional ? PQ_OPTIONAL : PQ_REQUIRED);
    write_text(&to, 4, node->name);
    if (!pq_is_leaf(node))
        pq_write_integer(&to, 5, PQ_WIRE_I32, wrapper != NULL ? 1 : (int64_t)node->child_count);
    if (type->converted != PQ_NOT_CONVERTED)
        pq_write_integer(&to, 6, PQ_WIRE_I32, type->converted);
    if (type->kind == PQ_DECIMAL) {
        pq_write_integer(&to, 7, PQ_WIRE_I32, node->scale);
        pq_write_integer(&to, 8, PQ_WIRE_I32, node->precision);
    }
    if (type->logical != 0)
        write_logical_type(pq_write_struct(&to, 10), node);
    pq_end_struct(&to);

    if (wrapper != NULL)
        write_group_element(wrapper, true, node->child_count, out);
    for (size_t i = 0; i < node->child_count; i++)
        write_elements(&node->children[i], out);
}

static size_t count_elements(const pq_node *node)
{
    size_t count = wrapper_name(node) != NULL ? 2 : 1;

    for (size_t i = 0; i < node->child_count; i++)
        count += count_elements(&node->children[i]);
    return count;
}

void pq_describe_file(const pq_schema *schema, const weir_buffer *groups, size_t group_count,
                      uint64_t rows, weir_buffer *out)
{
    const pq_node *root = &schema->root;
    size_t start = out->size;
    pq_struct to = {out, 0};

    pq_write_integer(&to, 1, PQ_WIRE_I32, 1);
    pq_write_list(&to, 2, PQ_WIRE_STRUCT, count_elements(root));
    write_group_element("schema", false, root->child_count, out);
    for (size_t i = 0; i < root->child_count; i++)
        write_elements(&root->children[i], out);
    pq_write_integer(&to, 3, PQ_WIRE_I64, (int64_t)rows);
    pq_write_list(&to, 4, PQ_WIRE_STRUCT, group_count);
    weir_buffer_append(out, groups->data, groups->size);
    write_text(&to, 6, "weir version " WEIR_BUILD_VERSION);

    /* Readers trust the bounds only if each leaf says that they are in its type's own order. */
    pq_write_list(&to, 7, PQ_WIRE_STRUCT, root->leaf_count);
    for (size_t i = 0; i < root->leaf_count; i++) {
        pq_struct order = {out, 0};
        pq_write_empty(&order, 1);
        pq_end_struct(&order);
    }
    pq_end_struct(&to);
    pq_put_number(out, out->size - start, sizeof(uint32_t));
    weir_buffer_append(out, PQ_MAGIC, PQ_MAGIC_SIZE);
    out->failed |= groups->failed;
}
