#include "route.h"

#include "failure.h"
#include "outbox.h"

#include <string.h>

weir_instance *weir__plain_route(weir_instance *entry)
{
    for (; atomic_load(&entry->enabled) && entry->segment.allow == NULL; entry = entry->children[0])
        if (entry->child_count == 0)
            return entry;
    return NULL;
}

static void skip(weir__frame *frame, weir_instance *entry, const char *items, size_t count)
{
    weir__counter_add(&entry->skipped, count);
    weir__route(frame, entry->drain, items, count);
}

static void admit(weir__frame *frame, weir_instance *entry, const char *items, size_t count)
{
    if (entry->child_count > 0)
        weir__route(frame, entry->children[0], items, count);
    else
        weir__outbox_add(frame, entry, items, count);
}

static bool allows(const weir_instance *entry, const char *item)
{
    return entry->segment.allow(item, entry->segment.arg);
}

/*
 * Sorts items by the verdict of `allow`, which is asked once for each: the first `alike` got
 * `verdict`, and the one after them did not.
 */
static void split(weir__frame *frame, weir_instance *entry, const char *items, size_t count,
                  size_t alike, bool verdict)
{
    size_t size = entry->items.size;
    weir__depot *depot = &entry->pipeline->depot;
    weir__chunk *scratch = weir__chunk_get(depot, weir__frame_cache(frame), 2 * count * size);

    if (scratch == NULL) {
        weir__fail_memory(entry);
        weir__drop(&entry->items, items, count);
        return;
    }

    char *sorted[2] = {scratch->bytes, scratch->bytes + count * size};
    size_t counts[2] = {0};
    memcpy(sorted[verdict], items, alike * size);
    counts[verdict] = alike;
    for (size_t i = alike; i < count; i++) {
        bool allowed = i == alike ? !verdict : allows(entry, items + i * size);
        memcpy(sorted[allowed] + counts[allowed]++ * size, items + i * size, size);
    }

    skip(frame, entry, sorted[false], counts[false]);
    admit(frame, entry, sorted[true], counts[true]);
    weir__chunk_put(depot, weir__frame_cache(frame), scratch);
}

void weir__route(weir__frame *frame, weir_instance *entry, const char *items, size_t count)
{
    bool verdict = atomic_load(&entry->enabled);

    if (verdict && entry->segment.allow != NULL) {
        size_t alike = 1;
        verdict = allows(entry, items);
        while (alike < count && allows(entry, items + alike * entry->items.size) == verdict)
            alike++;
        if (alike < count) {
            split(frame, entry, items, count, alike, verdict);
            return;
        }
    }
    if (verdict)
        admit(frame, entry, items, count);
    else
        skip(frame, entry, items, count);
}

void weir__route_kept(weir__frame *frame)
{
    size_t kept = frame->kept;

    if (kept > 0) {
        frame->kept = 0;
        frame->items_out += kept;
        weir__route(frame, frame->self->drain,
                    weir__chunk_item(frame->claimed, 0, frame->self->items.size), kept);
    }
}
