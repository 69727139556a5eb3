#include "entry.h"

static const weir__item_type *type_in(const weir_instance *process, const weir_instance *skipped)
{
    return (skipped != NULL ? skipped : process)->takes;
}

static void drop_entries(void *entries, size_t count, void *arg)
{
    const weir_instance *process = arg;

    for (const char *entry = entries; count-- > 0; entry += process->items.size)
        weir__drop(type_in(process, weir__entry_skips(process, entry)), entry, 1);
}

weir__item_type weir__entry_type(weir_instance *process)
{
    size_t widest = 0, alignment = sizeof(weir_instance *);

    /* A type's alignment divides its size. */
    for (const weir_instance *at = process; at != NULL && at->segment.keep_order; at = at->parent) {
        size_t size = at->takes->size;
        widest = weir__most(widest, size);
        alignment = weir__most(alignment, weir__least(size & -size, CACHE_LINE));
    }
    return (weir__item_type){.size = weir__round_up(widest + sizeof(weir_instance *), alignment),
                             .drop = drop_entries,
                             .arg = process};
}

void weir__entries_wrap(const weir_instance *process, const weir_instance *skipped, char *entries,
                        const char *items, size_t count)
{
    size_t size = type_in(process, skipped)->size;

    if (!weir__holds_entries(process)) {
        memcpy(entries, items, count * size);
        return;
    }
    for (; count-- > 0; items += size) {
        memcpy(entries, items, size);
        entries += process->items.size;
        memcpy(entries - sizeof skipped, &skipped, sizeof skipped);
    }
}

size_t weir__entries_unwrap(const weir_instance *process, char *entries, size_t count)
{
    const weir_instance *skipped = weir__entry_skips(process, entries);
    size_t size = type_in(process, skipped)->size, alike = 1;

    for (; alike < count; alike++) {
        const char *entry = entries + alike * process->items.size;
        if (weir__entry_skips(process, entry) != skipped)
            break;
        memmove(entries + alike * size, entry, size);
    }
    return alike;
}
