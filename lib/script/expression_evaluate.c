/* Evaluating an expression tree. Each node is evaluated for a whole batch of records before the
 * next node, so that choosing the operation is paid for once a batch. No operation has a side
 * effect, so it is safe to evaluate both sides of `and` and `or`. */
#include "expression_node.h"

#include "value/character.h"

#include <string.h>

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
static bool move_to_room(weir__workspace *workspace, weir_value *value)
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
           (!(a->flags & WEIR_SPELLED) || move_to_room(workspace, a));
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
    return !workspace->spare.failed && move_to_room(workspace, a);
}

typedef struct batch {
    const weir_record *const *records;
    size_t count;
    weir__workspace *workspace;
} batch;

/* This is always inlined, so that each operation gets a loop of its own with no indirect call. */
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
