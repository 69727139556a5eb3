/* The sql target across ranks: rank 0 runs `initialize`, and then each runs its own records. */
#include "target.h"

#include <string.h>
#include <weir/ranks.h>

/* Whether a statement may depend on earlier rows. A search for keywords is enough: if it finds one
 * inside a name, the user only has to set an option. */
static bool may_look_back(const weir__sql_item *item)
{
    static const char *const words[] = {"select", "conflict", "duplicate", "ignore", "replace"};

    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcasestr(item->node->text, words[i]) != NULL)
            return true;
    return item->template.verb != WEIR__INSERTS || item->template.clause_count > 1;
}

static bool depends_on_order(const weir__sql_list *queries)
{
    uint64_t from_earlier_record = queries->feeds;

    for (const weir__sql_item *item = queries->items; item < queries->items + queries->count;
         item++) {
        for (size_t i = 0; i < item->template.marker_count; i++) {
            const weir__marker *marker = &item->template.markers[i];
            if (marker->kind == WEIR__LAST_ID && (from_earlier_record >> marker->last_id & 1))
                return true;
        }
        if (may_look_back(item))
            return true;
        from_earlier_record &= ~item->feeds;
    }
    return false;
}

weir_status weir__sql_check_ranks(weir_context *context, const weir__sql_job *self)
{
    weir_status status = weir__address_check_writers(context, &self->address);

    if (status != WEIR_OK || weir_rank_count(context) == 1)
        return status;
    if (self->committer.options.commit_every == 0)
        return weir_ranks_refuse(context, "they cannot share one transaction; set commit_every");
    if (!self->per_rank && depends_on_order(&self->queries))
        return weir_ranks_refuse(context, "its statements may depend on earlier records, and ranks "
                                          "write in no order; `per_rank: true` allows that");
    return WEIR_OK;
}

/* The ids that `initialize` was given are the same for all. */
weir_status weir__sql_share_ids(weir_context *context, weir__sql_job *self)
{
    weir__committer *committer = &self->committer;
    const weir_buffer *received;

    if (weir_rank_count(context) == 1)
        return WEIR_OK;

    weir_status status = weir_ranks_gather(context, &committer->memory, &received);
    if (status != WEIR_OK || committer->memory.size > 0 || received[0].size == 0)
        return status;
    weir_buffer_printf(&committer->memory, "%.*s", (int)received[0].size, received[0].data);
    weir_buffer_printf(&committer->committed_memory, "%.*s", (int)received[0].size,
                       received[0].data);
    return WEIR_OK;
}
