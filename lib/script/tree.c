#include "tree.h"

#include <stdlib.h>
#include <string.h>

#define OPERATIONS(X)       \
    X(CONSTANT, "constant") \
    X(COLUMN, "column")     \
    X(RESULT, "result")     \
    X(AND, "and")           \
    X(OR, "or")             \
    X(NOT, "not")           \
    X(EQUAL, "==")          \
    X(UNEQUAL, "~=")        \
    X(LESS, "<")            \
    X(AT_MOST, "<=")        \
    X(GREATER, ">")         \
    X(AT_LEAST, ">=")       \
    X(ADD, "+")             \
    X(SUBTRACT, "-")        \
    X(MULTIPLY, "*")        \
    X(JOIN, "..")           \
    X(UPPER, "upper")       \
    X(LOWER, "lower")       \
    X(TRIM, "trim")

#define AS_NAME(name, spelling) name,
#define AS_SPELLING(name, spelling) spelling,
typedef enum operation { OPERATIONS(AS_NAME) OPERATION_COUNT } operation;
static const char *const spellings[] = {OPERATIONS(AS_SPELLING)};

typedef struct node {
    operation operation;
    struct node *left, *right;
    weir_value value;
    weir_value exact; /* a float constant as the decimal that it stands for beside one, or null */
    weir_column column;
    char bytes[];
} node;

/* This also bounds the depth of recursion. */
enum { MAX_NODES = 128 };

struct weir__tree {
    node *root;
    node *nodes[MAX_NODES];
    int count;
};

weir__tree *weir__tree_create(void)
{
    return calloc(1, sizeof(weir__tree));
}

void weir__tree_destroy(weir__tree *tree)
{
    for (int i = 0; tree != NULL && i < tree->count; i++)
        free(tree->nodes[i]);
    free(tree);
}

static weir_value exact_twin(weir_value real)
{
    weir_buffer scratch = {0};
    weir_error error;
    bool fits = weir_value_convert(&real, WEIR_DECIMAL, NULL, &scratch, &error) == WEIR_OK &&
                !weir_value_has_bytes(&real);

    weir_buffer_free(&scratch);
    return fits ? real : (weir_value){0};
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
        added->exact = exact_twin(*value);
    added->column.name = added->bytes;
    tree->nodes[tree->count] = added;
    return tree->count++;
}

bool weir__tree_is_whole(const weir__tree *tree)
{
    return tree->root != NULL;
}

static bool is_exact(unsigned type)
{
    return type == WEIR_INTEGER || type == WEIR_DECIMAL;
}

static weir_type type_of(const node *at, const weir_schema *schema)
{
    weir_type left = at->left != NULL ? type_of(at->left, schema) : WEIR_NULL;
    weir_type right = at->right != NULL ? type_of(at->right, schema) : WEIR_NULL;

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
    case JOIN:
    case UPPER:
    case LOWER:
    case TRIM:
        return WEIR_TEXT;
    default:
        return WEIR_BOOLEAN;
    }
}

weir_type weir__tree_type(const weir__tree *tree, const weir_schema *schema)
{
    return type_of(tree->root, schema);
}

static weir_value truth(bool holds)
{
    return (weir_value){.integer = holds, .type = WEIR_BOOLEAN};
}

static bool is_number(const weir_value *value)
{
    return is_exact(value->type) || value->type == WEIR_FLOAT;
}

static bool order(const weir_value *a, const weir_value *b, int *sign)
{
    bool alike = a->type == b->type &&
                 (a->type == WEIR_TEXT || a->type == WEIR_DATE || a->type == WEIR_TIMESTAMP);

    return (alike || (is_number(a) && is_number(b))) && weir_value_compare(a, b, sign);
}

static bool equal(const weir_value *a, const weir_value *b, bool *same)
{
    int sign = 0;

    if (a->type == WEIR_TEXT && b->type == WEIR_TEXT)
        *same = a->size == b->size && (a->size == 0 || memcmp(a->text, b->text, a->size) == 0);
    else if (a->type == WEIR_NULL || b->type == WEIR_NULL)
        *same = a->type == b->type;
    else if (a->type == WEIR_BOOLEAN && b->type == WEIR_BOOLEAN)
        *same = a->integer == b->integer;
    else if (order(a, b, &sign))
        *same = sign == 0;
    else
        return false;
    return true;
}

static bool append(weir__workspace *workspace, const char *bytes, size_t size)
{
    if (size > sizeof workspace->room - workspace->used)
        return false;
    if (size > 0)
        memcpy(workspace->room + workspace->used, bytes, size);
    workspace->used += size;
    return true;
}

/* Moves a value's bytes out of the spare buffer, which the next operation will use again. */
static bool settle(weir__workspace *workspace, weir_value *value)
{
    const char *bytes = value->text;

    value->text = workspace->room + workspace->used;
    return append(workspace, bytes, value->size);
}

static bool compute(weir_operation what, const weir_value *a, const weir_value *b,
                    weir__workspace *workspace, weir_value *result)
{
    weir_error error;

    return is_exact(a->type) && is_exact(b->type) &&
           weir_value_compute(what, a, b, result, &workspace->spare, &error) == WEIR_OK &&
           (!(result->flags & WEIR_SPELLED) || settle(workspace, result));
}

static bool append_printed(weir__workspace *workspace, const weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;

    if (value->type != WEIR_TEXT && !is_exact(value->type) && value->type != WEIR_DATE &&
        value->type != WEIR_TIMESTAMP)
        return false;
    const char *text = weir_value_print(value, room, &size);
    return append(workspace, text, size);
}

static bool join(const weir_value *a, const weir_value *b, weir__workspace *workspace,
                 weir_value *result)
{
    size_t start = workspace->used;

    if (!append_printed(workspace, a) || !append_printed(workspace, b))
        return false;
    *result = weir_value_text(workspace->room + start, workspace->used - start);
    return true;
}

static bool change_text(operation how, const weir_value *value, weir__workspace *workspace,
                        weir_value *result)
{
    const char *text = value->text;
    size_t size = value->size;

    if (value->type != WEIR_TEXT || size == 0) {
        *result = *value;
        return value->type == WEIR_NULL || value->type == WEIR_TEXT;
    }
    if (how == TRIM) {
        weir_text_trim(&text, &size);
        *result = weir_value_text(text, size);
        return true;
    }
    workspace->spare.size = 0;
    (how == UPPER ? weir_text_upper : weir_text_lower)(text, size, &workspace->spare);
    *result = weir_value_text(workspace->spare.data, workspace->spare.size);
    return !workspace->spare.failed && settle(workspace, result);
}

static bool combine(const node *at, const weir_value *a, const weir_value *b,
                    weir__workspace *workspace, weir_value *result)
{
    bool same = false;
    int sign = 0;

    if (a->type == WEIR_DECIMAL && at->right->exact.type != WEIR_NULL && at->operation != JOIN)
        b = &at->right->exact;
    else if (b->type == WEIR_DECIMAL && at->left->exact.type != WEIR_NULL && at->operation != JOIN)
        a = &at->left->exact;

    switch (at->operation) {
    case ADD:
        return compute(WEIR_ADD, a, b, workspace, result);
    case SUBTRACT:
        return compute(WEIR_SUBTRACT, a, b, workspace, result);
    case MULTIPLY:
        return compute(WEIR_MULTIPLY, a, b, workspace, result);
    case JOIN:
        return join(a, b, workspace, result);
    case EQUAL:
    case UNEQUAL:
        if (!equal(a, b, &same))
            return false;
        *result = truth(same == (at->operation == EQUAL));
        return true;
    default:
        if (!order(a, b, &sign))
            return false;
        *result = truth(sign == 0  ? at->operation == AT_MOST || at->operation == AT_LEAST
                        : sign < 0 ? at->operation == LESS || at->operation == AT_MOST
                                   : at->operation == GREATER || at->operation == AT_LEAST);
        return true;
    }
}

static const weir_value *apply(node *at, const weir_record *record, weir__workspace *workspace,
                               weir_value *result);

/* The node's value, where it lies or in `result`. NULL to leave the record to Lua. */
static inline const weir_value *evaluate(node *at, const weir_record *record,
                                         weir__workspace *workspace, weir_value *result)
{
    static const weir_value null;

    if (at->operation == CONSTANT)
        return &at->value;
    if (at->operation != COLUMN)
        return apply(at, record, workspace, result);
    if (record == NULL)
        return NULL;
    const weir_value *value = weir_record_get(record, &at->column);
    return value != NULL ? value : &null;
}

static const weir_value *apply(node *at, const weir_record *record, weir__workspace *workspace,
                               weir_value *result)
{
    weir_value left, right;
    const weir_value *a = evaluate(at->left, record, workspace, &left);

    if (a == NULL)
        return NULL;
    if (at->operation == AND || at->operation == OR) {
        if (weir__is_true(a) == (at->operation == AND))
            return evaluate(at->right, record, workspace, result);
        *result = *a;
        return result;
    }
    if (at->operation == NOT) {
        *result = truth(!weir__is_true(a));
        return result;
    }
    if (at->right == NULL)
        return change_text(at->operation, a, workspace, result) ? result : NULL;
    const weir_value *b = evaluate(at->right, record, workspace, &right);
    return b != NULL && combine(at, a, b, workspace, result) ? result : NULL;
}

bool weir__tree_evaluate(weir__tree *tree, const weir_record *record, weir__workspace *workspace,
                         weir_value *result)
{
    if (tree->root == NULL)
        return false;
    workspace->used = 0;
    const weir_value *value = evaluate(tree->root, record, workspace, result);
    if (value != NULL && value != result)
        *result = *value;
    return value != NULL;
}
