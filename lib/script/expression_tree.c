/* Each node is worked out for a batch of records before the next, so that choosing what to do is
 * paid for once. No operation has an effect, so both sides of `and` and `or` can be worked out. */
#include "expression_tree.h"

#include "value/character.h"

#include <stdlib.h>
#include <string.h>
#include <weir/pattern.h>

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
    X(TRIM, "trim")         \
    X(MATCH, "match")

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
    weir_pattern *pattern;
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
    for (int i = 0; tree != NULL && i < tree->count; i++) {
        weir_pattern_free(tree->nodes[i]->pattern);
        free(tree->nodes[i]);
    }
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
        added->exact = exact_twin(*value);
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

static bool is_exact(unsigned type)
{
    return type == WEIR_INTEGER || type == WEIR_DECIMAL;
}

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

static void set_truth(weir_value *value, bool holds)
{
    *value = (weir_value){.integer = holds, .type = WEIR_BOOLEAN};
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

    if (a->type == WEIR__UNANSWERED || b->type == WEIR__UNANSWERED)
        return false;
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

/* Each operation leaves its result in place of `a`, or returns false to leave the record to Lua. */
typedef bool operate(operation how, weir_value *a, const weir_value *b, weir__workspace *workspace);

static inline bool compute(operation how, weir_value *a, const weir_value *b,
                           weir__workspace *workspace)
{
    weir_operation what = how == ADD ? WEIR_ADD : how == SUBTRACT ? WEIR_SUBTRACT : WEIR_MULTIPLY;
    const weir_value left = *a;
    weir_error error;

    return is_exact(a->type) && is_exact(b->type) &&
           weir_value_compute(what, &left, b, a, &workspace->spare, &error) == WEIR_OK &&
           (!(a->flags & WEIR_SPELLED) || settle(workspace, a));
}

static inline bool test_equality(operation how, weir_value *a, const weir_value *b,
                                 weir__workspace *workspace)
{
    bool same = false, known = equal(a, b, &same);

    (void)workspace;
    set_truth(a, same == (how == EQUAL));
    return known;
}

static inline bool test_order(operation how, weir_value *a, const weir_value *b,
                              weir__workspace *workspace)
{
    int sign = 0;
    bool known = order(a, b, &sign);

    (void)workspace;
    set_truth(a, sign == 0  ? how == AT_MOST || how == AT_LEAST
                 : sign < 0 ? how == LESS || how == AT_MOST
                            : how == GREATER || how == AT_LEAST);
    return known;
}

static inline bool apply_logic(operation how, weir_value *a, const weir_value *b,
                               weir__workspace *workspace)
{
    (void)workspace;
    if (a->type == WEIR__UNANSWERED)
        return false;
    if (how == NOT)
        set_truth(a, !weir__is_true(a));
    else if (weir__is_true(a) == (how == AND))
        *a = *b;
    return true;
}

static inline bool join(operation how, weir_value *a, const weir_value *b,
                        weir__workspace *workspace)
{
    size_t start = workspace->used;

    (void)how;
    if (!append_printed(workspace, a) || !append_printed(workspace, b))
        return false;
    *a = weir_value_text(workspace->room + start, workspace->used - start);
    return true;
}

static inline bool change_text(operation how, weir_value *a, const weir_value *b,
                               weir__workspace *workspace)
{
    char *room = workspace->room + workspace->used;
    const char *text = a->text;
    size_t size = a->size;

    (void)b;
    if (a->type != WEIR_TEXT || size == 0)
        return a->type == WEIR_NULL || a->type == WEIR_TEXT;
    if (how == TRIM) {
        const char *start = text;
        size_t left = size;
        weir_text_trim(&start, &left);
        *a = weir_value_text(start, left);
        return true;
    }
    if (size > sizeof workspace->room - workspace->used)
        return false;
    if (swap_ascii_case(room, text, size, how == UPPER ? 'a' : 'A') == size) {
        workspace->used += size;
        *a = weir_value_text(room, size);
        return true;
    }
    workspace->spare.size = 0;
    (how == UPPER ? weir_text_upper : weir_text_lower)(text, size, &workspace->spare);
    *a = weir_value_text(workspace->spare.data, workspace->spare.size);
    return !workspace->spare.failed && settle(workspace, a);
}

typedef struct batch {
    const weir_record *const *records;
    size_t count;
    weir__workspace *workspace;
} batch;

/* Compiled into its caller, which so has a loop of its own for each operation. */
static inline __attribute__((always_inline)) void
for_each(batch work, operate *one, operation how, weir_value *left, const weir_value *right)
{
    for (size_t i = 0; i < work.count; i++)
        if (!one(how, &left[i], &right[i], work.workspace))
            left[i].type = WEIR__UNANSWERED;
}

static void gather(batch work, weir_column *column, weir_value *values)
{
    for (size_t i = 0; i < work.count;) {
        const weir_record *first = work.records[i];
        const weir_value *found = first != NULL ? weir_record_get(first, column) : NULL;
        if (found == NULL) {
            values[i++] = (weir_value){.type = first != NULL ? WEIR_NULL : WEIR__UNANSWERED};
            continue;
        }
        if (!weir_record_has(first, column)) {
            values[i++] = *found;
            continue;
        }
        const weir_columns *columns = first->columns;
        ptrdiff_t index = found - first->values;
        for (; i < work.count && work.records[i]->columns == columns; i++)
            values[i] = work.records[i]->values[index];
    }
}

/* Replaces a text by the group `wanted` of its first match. */
static bool extract(const weir_pattern *pattern, uint32_t wanted, weir_match *match, weir_value *a)
{
    weir_error error;
    uint32_t count = 0;

    if (a->type != WEIR_TEXT)
        return a->type == WEIR_NULL;
    weir_status status = weir_pattern_match(pattern, a->text, a->size, match, &error);
    if (status != WEIR_OK && status != WEIR_NOT_FOUND)
        return false;
    const weir_match_group *groups = status == WEIR_OK ? weir_match_groups(match, &count) : NULL;
    if (wanted >= count || groups[wanted].start == SIZE_MAX)
        *a = (weir_value){.type = WEIR_NULL};
    else if (groups[wanted].start >= groups[wanted].end)
        *a = weir_value_text("", 0);
    else
        *a = weir_value_text(a->text + groups[wanted].start,
                             groups[wanted].end - groups[wanted].start);
    return true;
}

/* Within an expression, only the first of the values that `match` gives is ever used. */
static void match_each(batch work, const weir_pattern *pattern, weir_value *values)
{
    uint32_t wanted = weir_pattern_group_count(pattern) > 1;
    weir_match *match = weir_match_create(wanted + 1);

    for (size_t i = 0; i < work.count; i++)
        if (match == NULL || !extract(pattern, wanted, match, &values[i]))
            values[i].type = WEIR__UNANSWERED;
    weir_match_free(match);
}

static void make_exact(batch work, const node *at, weir_value *values, const weir_value *beside)
{
    for (size_t i = 0; at->exact.type != WEIR_NULL && i < work.count; i++)
        if (beside[i].type == WEIR_DECIMAL)
            values[i] = at->exact;
}

static void evaluate(batch work, node *at, weir_value *results);

static void combine(batch work, const node *at, weir_value *left)
{
    const operation how = at->operation;
    weir_value right[WEIR__TREE_BATCH];

    evaluate(work, at->right, right);
    if (how != AND && how != OR && how != JOIN) {
        make_exact(work, at->right, right, left);
        make_exact(work, at->left, left, right);
    }
    if (how == AND || how == OR)
        for_each(work, apply_logic, how, left, right);
    else if (how == EQUAL || how == UNEQUAL)
        for_each(work, test_equality, how, left, right);
    else if (how == ADD || how == SUBTRACT || how == MULTIPLY)
        for_each(work, compute, how, left, right);
    else if (how == JOIN)
        for_each(work, join, how, left, right);
    else
        for_each(work, test_order, how, left, right);
}

static void evaluate(batch work, node *at, weir_value *results)
{
    if (at->operation == COLUMN) {
        gather(work, &at->column, results);
        return;
    }
    if (at->left == NULL) {
        for (size_t i = 0; i < work.count; i++)
            results[i] = at->value;
        return;
    }
    evaluate(work, at->left, results);
    if (at->right != NULL)
        combine(work, at, results);
    else if (at->operation == MATCH)
        match_each(work, at->pattern, results);
    else if (at->operation == NOT)
        for_each(work, apply_logic, NOT, results, results);
    else
        for_each(work, change_text, at->operation, results, results);
}

void weir__tree_evaluate(weir__tree *tree, const weir_record *const *records, size_t count,
                         weir__workspace *workspace, weir_value *results)
{
    workspace->used = 0;
    if (tree->root != NULL)
        evaluate((batch){records, count, workspace}, tree->root, results);
    for (size_t i = 0; tree->root == NULL && i < count; i++)
        results[i] = (weir_value){.type = WEIR__UNANSWERED};
}
