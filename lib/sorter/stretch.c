#include "stretch.h"

weir_status weir__stretch_find(weir__run *run, weir_spill *spill, size_t size, weir__stretch *found,
                               weir_error *error)
{
    weir_status status = weir__run_load(run, spill, error);

    *found = (weir__stretch){.run = run};
    if (status != WEIR_OK || run->at == run->end)
        return status;
    found->last = weir__run_skip(run, size, &found->count);
    if (found->count > 0) {
        size_t unused, ahead = (size_t)(found->last - run->at) + weir__entry_size(found->last);
        /* The next stretch's last key is compared as soon as this one is taken. */
        __builtin_prefetch(weir__run_skip(run, ahead + size, &unused));
        found->count++;
        return WEIR_OK;
    }
    for (const char *at = run->at; (size_t)(at - run->at) <= size && weir__run_has_entry(run, at);
         at += weir__entry_size(at)) {
        weir__entry_prefetch_ahead(at);
        found->last = at;
        found->count++;
    }
    return WEIR_OK;
}

void weir__stretch_prefetch(const weir__stretch *within)
{
    size_t size = (size_t)(within->last - within->run->at), unused;

    for (size_t offset = 0; offset <= size; offset += WEIR__RUN_MARK_STEP)
        __builtin_prefetch(weir__run_skip(within->run, offset, &unused));
}

const char *weir__stretch_seek(const weir__stretch *within, weir_name key, size_t *count)
{
    const char *at = within->run->at;
    size_t low = 0, high = (size_t)(within->last - at);

    *count = 0;
    while (within->run->memory != NULL && high - low > WEIR__RUN_MARK_STEP) {
        size_t middle = low + (high - low) / 2, skipped;
        const char *entry = weir__run_skip(within->run, middle, &skipped);
        if (weir__key_precedes(weir__entry_key(entry), key)) {
            low = middle;
            at = entry;
            *count = skipped;
        } else {
            high = middle;
        }
    }
    weir__entry_prefetch(at, WEIR__RUN_MARK_STEP);
    for (; weir__key_precedes(weir__entry_key(at), key); ++*count)
        at += weir__entry_size(at);
    return at;
}
