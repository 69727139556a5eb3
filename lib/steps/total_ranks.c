/* The totals of `aggregate` across ranks. Each group's go to the first rank that has its key, and
 * are written from there in the order in which that rank met them, which is that of one machine. */
#include "key_ranks.h"
#include "total.h"

#include <weir/ranks.h>

typedef struct grouping {
    weir__key_table *groups;
    weir__measurer *measurers;
    size_t count;
    weir_buffer *firsts;
} grouping;

static void pack(void *arg, const void *payload, weir_buffer *message)
{
    const grouping *by = arg;
    const weir__total *totals = payload;

    for (size_t i = 0; i < by->count; i++) {
        weir_buffer_append(message, &totals[i], sizeof totals[i]);
        if (weir_value_has_bytes(&totals[i].value))
            weir_message_add_text(message, totals[i].value.text, totals[i].value.size);
    }
}

/* A total of later records counts as one more value, which stands for as many as went into it. */
static weir_status merge_one(weir_context *context, weir__key_table *table, weir__total *total,
                             weir__measurer *by, const weir__total *later)
{
    weir_status status = WEIR_OK;
    weir_error error;

    if (later->count == 0)
        return WEIR_OK;
    by->next = later->value;
    if (total->count > 0)
        status = weir__total_try(total, by, &later->value, &error);
    by->passes_over = false;
    by->inexact = later->inexact;
    if (status == WEIR_INVALID)
        return weir_record_fail(context, NULL, "the ranks' totals cannot be joined: %s",
                                error.message);
    if (status == WEIR_OK)
        status = weir__total_take(context, table, NULL, total, by);
    total->count += later->count - 1;
    return status;
}

static weir_status merge(weir_context *context, void *arg, weir__key_table *table, void *payload,
                         weir_buffer *message)
{
    grouping *by = arg;
    weir__total *totals = payload;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < by->count && status == WEIR_OK; i++) {
        weir__total later;

        weir_message_take(message, &later, sizeof later);
        if (weir_value_has_bytes(&later.value))
            later.value.text = weir_message_take_text(message).text;
        status = merge_one(context, table, &totals[i], &by->measurers[i], &later);
    }
    return status;
}

static weir_status settle(weir_context *context, void *arg, void *payload, bool is_first,
                          weir_buffer *message)
{
    grouping *by = arg;
    weir__total *totals = payload;

    weir_buffer_append(by->firsts, &is_first, sizeof is_first);
    if (!is_first)
        return WEIR_OK;
    for (size_t i = 0; i < by->count; i++)
        totals[i].count = 0;
    return merge(context, by, by->groups, payload, message);
}

weir_status weir__totals_join(weir_context *context, weir__key_table *groups,
                              weir__measurer *measurers, weir_buffer *firsts)
{
    grouping by = {groups, measurers, groups->payload_size / sizeof(weir__total), firsts};
    weir_status status =
        weir__exchange_keys(context, groups, &(weir__exchange){&by, pack, merge, settle});

    return status == WEIR_OK && firsts->failed ? WEIR_NO_MEMORY : status;
}
