/* Building an expression tree, one node at a time. */
#include "expression_node.h"

#include <stdlib.h>
#include <string.h>

#define AS_SPELLING(name, spelling) spelling,
static const char *const spellings[] = {OPERATIONS(AS_SPELLING)};

weir__tree *weir__tree_create(void)
{
    return calloc(1, sizeof(weir__tree));
}

void weir__tree_destroy(weir__tree *tree)
{
    for (int i = 0; tree != NULL && i < tree->count; i++) {
        weir_pattern_free(tree->nodes[i]->pattern);
        free(tree->nodes[i]);
    }
    free(tree);
}

static weir_value as_decimal(weir_value real)
{
    weir_buffer scratch = {0};
    weir_error error;
    bool fits = weir_value_convert(&real, WEIR_DECIMAL, NULL, &scratch, &error) == WEIR_OK &&
                !weir_value_has_bytes(&real);

    weir_buffer_free(&scratch);
    return fits ? real : (weir_value){0};
}

static bool compile_pattern(node *at)
{
    weir_error error;

    return strlen(at->bytes) == at->value.size &&
           weir_pattern_compile(at->bytes, WEIR_PATTERN_ANY_BYTES, &at->pattern, &error) == WEIR_OK;
}

int weir__tree_add(weir__tree *tree, const char *spelling, int left, int right,
                   const weir_value *value)
{
    operation found = CONSTANT;
    while (found < OPERATION_COUNT && strcmp(spellings[found], spelling) != 0)
        found++;
    if (found == OPERATION_COUNT || tree->count == MAX_NODES)
        return -1;
    if (found == RESULT) {
        tree->root = tree->nodes[left];
        return left;
    }

    size_t size = weir_value_has_bytes(value) ? value->size : 0;
    node *added = calloc(1, sizeof *added + size + 1);
    if (added == NULL)
        return -1;
    added->operation = found;
    added->left = left < 0 ? NULL : tree->nodes[left];
    added->right = right < 0 ? NULL : tree->nodes[right];
    added->value = *value;
    if (weir_value_has_bytes(value))
        added->value.text = memcpy(added->bytes, value->text, size);
    if (value->type == WEIR_FLOAT)
        added->exact = as_decimal(*value);
    added->column.name = added->bytes;
    if (found == MATCH && !compile_pattern(added)) {
        free(added);
        return -1;
    }
    tree->nodes[tree->count] = added;
    return tree->count++;
}

bool weir__tree_is_whole(const weir__tree *tree)
{
    return tree->root != NULL;
}
