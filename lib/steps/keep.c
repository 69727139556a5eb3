/* With `min` or `max`, a group's state is a byte that says whether any two of its values had no
 * order between them, and then the best value. The other rules need no state. */
#include "keep.h"

#include "extreme.h"

#include <weir/spill.h>

static bool is_text(const weir_node *node, const char *text)
{
    return node->kind == WEIR_NODE_TEXT && strcmp(node->text, text) == 0;
}

weir_status weir__keep_read(weir_context *context, weir__keep *keep, const weir_node *node)
{
    if (node == NULL || is_text(node, "first") || is_text(node, "last")) {
        keep->rule = node != NULL && is_text(node, "last") ? WEIR__KEEP_LAST : WEIR__KEEP_FIRST;
        return WEIR_OK;
    }

    const weir_node *only = node->kind == WEIR_NODE_MAP && node->count == 1 ? node->items : NULL;
    if (only == NULL || only->kind != WEIR_NODE_TEXT ||
        (strcmp(only->key, "min") != 0 && strcmp(only->key, "max") != 0))
        return weir_node_refuse(node, weir_context_error(context),
                                "keep must be first, last, {max: COLUMN} or {min: COLUMN}");
    keep->rule = strcmp(only->key, "min") == 0 ? WEIR__KEEP_MIN : WEIR__KEEP_MAX;
    return weir__column_list_add(context, &keep->column, only, only->text, only->text);
}

weir_status weir__keep_bind(weir_context *context, weir__keep *keep, const weir_schema *schema)
{
    if (keep->column.count > 0)
        keep->marks = weir__marks_in(schema, keep->column.items->from.name);
    return weir__column_list_bind(context, &keep->column, schema);
}

bool weir__keep_rejects(weir_context *context, const weir__keep *keep, weir_record *record,
                        weir_status *status)
{
    if (keep->column.count == 0)
        return false;

    weir_value value = weir__listed_value(keep->column.items, record);
    if (weir__is_nan(&value))
        *status = weir_record_reject(context, record, "column \"%s\": " WEIR__NAN_HAS_NO_ORDER,
                                     keep->column.items->from.name);
    return weir__is_nan(&value);
}

static void put_state(bool is_unordered, const weir_value *best, weir_buffer *out)
{
    weir__append(out, &is_unordered, 1);
    weir_values_pack(best, 1, out);
}

static bool take_state(const weir__group *group, weir_value *best)
{
    (void)weir_values_unpack(weir__group_state(group) + 1, best, 1);
    return *weir__group_state(group) != 0;
}

void weir__keep_add_state(const weir__keep *keep, const weir_record *record, weir_buffer *out)
{
    if (keep->column.count == 0)
        return;

    weir_value value = weir__listed_value(keep->column.items, record);
    put_state(false, weir__is_blank(&value) ? &(weir_value){0} : &value, out);
}

static void keep_later(const void *arg, weir__group *own, const weir__group *other,
                       weir_buffer *state)
{
    (void)arg, (void)state;
    if (other->position > own->position)
        own->position = other->position;
}

/* Any value is better than none, and a tie goes to the earlier record. */
static void keep_better(const void *arg, weir__group *own, const weir__group *other,
                        weir_buffer *state)
{
    const weir__keep *keep = arg;
    const weir__group *earlier = own->position < other->position ? own : other;
    const weir__group *later = earlier == own ? other : own;
    weir_value a, b;
    bool a_is_unordered = take_state(earlier, &a), b_is_unordered = take_state(later, &b);
    bool later_wins = b.type != WEIR_NULL;
    weir_status status = WEIR_OK;

    if (a.type != WEIR_NULL && b.type != WEIR_NULL) {
        int order;
        status = weir__extreme_compare(&b, &a, &keep->marks, &order);
        later_wins = keep->rule == WEIR__KEEP_MIN ? order < 0 : order > 0;
    }
    own->position = (later_wins ? later : earlier)->position;
    state->failed |= status == WEIR_NO_MEMORY;
    put_state(a_is_unordered || b_is_unordered || status == WEIR_INVALID, later_wins ? &b : &a,
              state);
}

weir__merger weir__keep_merger(const weir__keep *keep)
{
    if (keep->rule == WEIR__KEEP_FIRST)
        return (weir__merger){0};
    return (weir__merger){keep->rule == WEIR__KEEP_LAST ? keep_later : keep_better, keep};
}

weir_status weir__keep_check(weir_context *context, const weir__keep *keep,
                             const weir__group *group)
{
    weir_value best;

    if (keep->column.count == 0 || !take_state(group, &best) ||
        weir__extreme_is_words(&best, &keep->marks))
        return WEIR_OK;
    return weir_record_fail(context, NULL, "column \"%s\": one key has " WEIR__NO_ORDER,
                            keep->column.items->from.name);
}
