/* Finding the type of an expression tree's result from the schema, before any record is seen. */
#include "expression_node.h"

static weir_value_type type_of(const node *at, const weir_schema *schema)
{
    weir_value_type left = at->left != NULL ? type_of(at->left, schema) : WEIR_NULL;
    weir_value_type right = at->right != NULL ? type_of(at->right, schema) : WEIR_NULL;

    switch (at->operation) {
    case CONSTANT:
        return at->value.type;
    case COLUMN: {
        ptrdiff_t index = schema != NULL ? weir_schema_find(schema, at->column.name) : -1;
        return index < 0 ? WEIR_NULL : schema->columns[index].type;
    }
    case AND:
        return left == WEIR_BOOLEAN && right == WEIR_BOOLEAN ? WEIR_BOOLEAN : WEIR_NULL;
    case OR:
        return left == right && left != WEIR_FLOAT && left != WEIR_BYTES ? left : WEIR_NULL;
    case ADD:
    case SUBTRACT:
    case MULTIPLY:
        /* Two integers may give a number that only a decimal can hold. */
        if (left == WEIR_INTEGER && right == WEIR_INTEGER)
            return WEIR_NULL;
        return is_exact(left) && is_exact(right) ? WEIR_DECIMAL : WEIR_NULL;
    case MATCH:
        return WEIR_NULL;
    case JOIN:
    case UPPER:
    case LOWER:
    case TRIM:
        return WEIR_TEXT;
    default:
        return WEIR_BOOLEAN;
    }
}

weir_value_type weir__tree_type(const weir__tree *tree, const weir_schema *schema)
{
    return type_of(tree->root, schema);
}
