/* Exactly once across ranks. Each rank records its own position in its own share, under the load's
 * paths followed by a line such as "rank 2 of 5".
 *
 * Rank 0 commits first and finishes last, so its entry speaks for the whole load: it alone decides
 * whether the load is new, and if so forgets the other ranks' entries. Shares are the same only for
 * the same content and number of ranks, so nothing else is resumed. */
#include "resume.h"

#include <stdlib.h>
#include <string.h>
#include <weir/ranks.h>

typedef struct verdict {
    bool resuming, is_done;
    uint64_t content, content_size;
} verdict;

/* What an entry's paths say. Real paths start with a slash. */
typedef struct label {
    size_t paths_size, rank, count;
} label;

void weir__resume_label_rank(const weir_context *context, weir_buffer *paths)
{
    if (weir_rank_count(context) > 1)
        weir_buffer_printf(paths, "rank %zu of %zu\n", weir_rank(context),
                           weir_rank_count(context));
}

static label read_label(const char *paths)
{
    const char *line = strstr(paths, "\nrank ");
    char *end;

    if (line == NULL)
        return (label){strlen(paths), 0, 1};

    label found = {(size_t)(line + 1 - paths), strtoul(line + strlen("\nrank "), &end, 10), 0};
    if (strncmp(end, " of ", strlen(" of ")) == 0)
        found.count = strtoul(end + strlen(" of "), NULL, 10);
    return found;
}

bool weir__resume_is_of_ranks(const char *paths)
{
    return read_label(paths).count != 1;
}

static const weir__progress_entry *list_entries(const weir__resume *resume, size_t *count)
{
    *count = resume->entries.size / sizeof(weir__progress_entry);
    return (const weir__progress_entry *)resume->entries.data;
}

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

weir_status weir__resume_weigh_ranks(weir_context *context, weir__resume *resume, bool forgets)
{
    const weir__progress_entry *mine = &resume->mine;
    label own = read_label(mine->paths);
    size_t count;
    const weir__progress_entry *entries = list_entries(resume, &count);

    for (const weir__progress_entry *entry = entries; count > 0; entry++, count--) {
        label other = read_label(entry->paths);
        bool same_job = entry->job == mine->job;
        bool leads_another = other.count != own.count && other.rank == 0 &&
                             (same_job || weir__resume_shares_table(resume, entry));

        if (other.paths_size != own.paths_size ||
            memcmp(entry->paths, mine->paths, own.paths_size) != 0)
            continue;
        if (leads_another && !forgets &&
            (!entry->finished || (same_job && has_same_content(entry, mine))))
            return refuse_count(context, entry, other.count);
        if (own.count > 1 && resume->resuming && entry->id == resume->stored_as &&
            !(same_job && has_same_content(entry, mine)))
            return weir_context_fail(context,
                                     "the job or its input has changed since ranks loaded a part "
                                     "of it, so they cannot go on; --again starts from the top");
        if (!resume->resuming && entry->id != mine->id &&
            (same_job || (leads_another && !entry->finished)))
            weir_buffer_append(&resume->stale, &entry->id, sizeof entry->id);
    }
    return resume->stale.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

/* Rank 0 initializes the load, so any other always counts as resuming, if only from the top. */
static weir_status follow(weir_context *context, weir__resume *resume, verdict lead)
{
    size_t count;
    const weir__progress_entry *entries = list_entries(resume, &count);

    resume->resuming = true;
    resume->stored_as = resume->mine.id;
    resume->mine.content = lead.content;
    resume->mine.content_size = lead.content_size;
    for (size_t i = 0; lead.resuming && i < count; i++) {
        weir__progress_entry entry = entries[i];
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
