/* Exactly once across ranks. Each rank records its own position in its own share, in an
 * entry of its own.
 *
 * Rank 0 commits first and finishes last, so its entry speaks for the whole load: it alone decides
 * whether the load is new, and if so forgets the other ranks' entries. Shares are the same only for
 * the same content and number of ranks, so nothing else is resumed. */
#include "resume.h"

#include <string.h>
#include <weir/ranks.h>

typedef struct verdict {
    bool resuming, is_done;
    uint64_t content, content_size;
} verdict;

static bool has_same_content(const weir__progress_entry *a, const weir__progress_entry *b)
{
    return a->content == b->content && a->content_size == b->content_size;
}

static weir_status refuse_count(weir_context *context, const weir__progress_entry *entry,
                                size_t count)
{
    return weir_context_fail(context,
                             "this input %s by %zu rank%s, and this run has %zu; run it with %zu, "
                             "or with --again to start from the top",
                             entry->finished ? "has been loaded" : "was partly loaded", count,
                             count == 1 ? "" : "s", weir_rank_count(context), count);
}

static weir_status refuse_change(weir_context *context)
{
    return weir_context_fail(
        context, "the job or its input has changed since a part of it was loaded, "
                 "and a load across ranks cannot go on then; --again starts from the top");
}

/* An entry for just the files of this run. */
static weir_status weigh_same_files(weir_context *context, weir__resume *resume,
                                    const weir__progress_entry *entry, bool forgets)
{
    const weir__progress_entry *mine = &resume->mine;
    weir__share other = weir__share_of(entry);
    bool same_job = entry->job == mine->job;
    bool is_same_load = same_job && has_same_content(entry, mine);
    bool leads_another = other.count != weir_rank_count(context) && other.rank == 0 &&
                         (same_job || weir__resume_shares_table(resume, entry));

    if (leads_another && !forgets && (!entry->finished || is_same_load))
        return refuse_count(context, entry, other.count);
    if (resume->resuming)
        return weir_rank_count(context) > 1 && entry->id == resume->stored_as && !is_same_load
                   ? refuse_change(context)
                   : WEIR_OK;
    if (entry->id != mine->id && (same_job || (leads_another && !entry->finished)))
        return weir__resume_mark_stale(resume, entry);
    return WEIR_OK;
}

/* A pattern may match other files than it did, and the shares have then moved. */
static weir_status weigh_other_files(weir_context *context, weir__resume *resume,
                                     const weir__progress_entry *entry, bool forgets)
{
    weir__share other = weir__share_of(entry);
    bool involves_ranks = other.count > 1 || weir_rank_count(context) > 1;

    if (!involves_ranks || entry->finished || resume->resuming ||
        !weir__resume_overlaps(resume, entry))
        return WEIR_OK;
    if (forgets)
        return weir__resume_mark_stale(resume, entry);
    return other.rank == 0 ? refuse_change(context) : WEIR_OK;
}

weir_status weir__resume_weigh_ranks(weir_context *context, weir__resume *resume, bool forgets)
{
    size_t size = weir__share_of(&resume->mine).files_size;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < resume->progress.count && status == WEIR_OK; i++) {
        const weir__progress_entry *entry = &resume->progress.entries[i];

        if (weir__share_of(entry).files_size == size &&
            memcmp(entry->paths, resume->mine.paths, size) == 0)
            status = weigh_same_files(context, resume, entry, forgets);
        else
            status = weigh_other_files(context, resume, entry, forgets);
    }
    return status;
}

/* Rank 0 initializes the load, so any other always counts as resuming, if only from the top. */
static weir_status follow(weir_context *context, weir__resume *resume, verdict lead)
{
    resume->resuming = true;
    resume->stored_as = resume->mine.id;
    resume->mine.content = lead.content;
    resume->mine.content_size = lead.content_size;
    for (size_t i = 0; lead.resuming && i < resume->progress.count; i++) {
        weir__progress_entry entry = resume->progress.entries[i];
        entry.finished = lead.is_done;
        if (entry.id == resume->mine.id)
            return weir__resume_go_on(context, resume, &entry, true);
    }
    return WEIR_OK;
}

weir_status weir__resume_agree(weir_context *context, weir__resume *resume)
{
    verdict lead = {0};
    const weir_buffer *received;

    if (weir_rank_count(context) == 1)
        return WEIR_OK;
    lead.resuming = resume->resuming;
    lead.is_done = resume->is_done;
    lead.content = resume->mine.content;
    lead.content_size = resume->mine.content_size;

    weir_status status = weir_ranks_gather(
        context, &(weir_buffer){.data = (char *)&lead, .size = sizeof lead}, &received);
    if (status != WEIR_OK || weir_rank(context) == 0)
        return status;
    memcpy(&lead, received[0].data, sizeof lead);
    return follow(context, resume, lead);
}
