#include "route.h"

#include "capacity.h"
#include "entry.h"
#include "failure.h"
#include "outbox.h"

#include <string.h>

weir_instance *weir__plain_route(weir_instance *entry)
{
    for (; atomic_load(&entry->enabled) && entry->segment.allow == NULL; entry = entry->children[0])
        if (entry->child_count == 0)
            return weir__holds_entries(entry) ? NULL : entry;
    return NULL;
}

static weir_instance *tighter(weir_instance *one, weir_instance *other)
{
    return one != NULL && weir__room(one) <= weir__room(other) ? one : other;
}

/* Also says whether items may come out at the drain without having joined a queue. */
static weir_instance *tightest_in(weir_instance *instance, weir_instance *tightest, bool *may_pass)
{
    *may_pass = !instance->segment.keep_order && !atomic_load(&instance->enabled);
    if (*may_pass)
        return tightest;
    if (instance->child_count == 0 || instance->segment.keep_order) {
        tightest = tighter(tightest, weir__first_process(instance));
    } else {
        *may_pass = true;
        for (size_t i = 0; i < instance->child_count && *may_pass; i++)
            tightest = tightest_in(instance->children[i], tightest, may_pass);
    }
    *may_pass |= !instance->segment.keep_order && instance->segment.allow != NULL;
    return tightest;
}

weir_instance *weir__tightest_queue(weir_instance *entry)
{
    weir_instance *tightest = NULL;

    for (bool may_pass = true; may_pass; entry = entry->drain)
        tightest = tightest_in(entry, tightest, &may_pass);
    return tightest;
}

static void add_entries(weir__frame *frame, weir_instance *process, const weir_instance *skipped,
                        const char *items, size_t count)
{
    const weir__item_type *type = (skipped != NULL ? skipped : process)->takes;
    size_t slice = weir__least(count, atomic_load(&process->chunk_items));
    weir__chunk *scratch = weir__frame_get_chunk(frame, slice * process->items.size);

    if (scratch == NULL) {
        weir__fail_memory(process);
        weir__drop(type, items, count);
        return;
    }
    for (; count > 0; items += slice * type->size, count -= slice) {
        slice = weir__least(slice, count);
        weir__entries_wrap(process, skipped, scratch->bytes, items, slice);
        weir__outbox_add(frame, process, scratch->bytes, slice);
    }
    weir__frame_put_chunk(frame, scratch);
}

void weir__route_into(weir__frame *frame, weir_instance *process, const char *items, size_t count)
{
    if (weir__holds_entries(process))
        add_entries(frame, process, NULL, items, count);
    else
        weir__outbox_add(frame, process, items, count);
}

static void skip(weir__frame *frame, weir_instance *entry, const char *items, size_t count)
{
    weir__counter_add(&entry->skipped, count);
    if (entry->takes != entry->gives) {
        weir__fail(entry, WEIR_INVALID, "items cannot skip it, as it takes %s but gives %s",
                   weir__type_name(entry->takes), weir__type_name(entry->gives));
        weir__drop(entry->takes, items, count);
    } else if (entry->segment.keep_order) {
        add_entries(frame, weir__first_process(entry), entry, items, count);
    } else {
        weir__route(frame, entry->drain, items, count);
    }
}

static void admit(weir__frame *frame, weir_instance *entry, const char *items, size_t count)
{
    if (entry->child_count > 0)
        weir__route(frame, entry->children[0], items, count);
    else
        weir__route_into(frame, entry, items, count);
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
    size_t size = entry->takes->size;
    weir__chunk *scratch = weir__frame_get_chunk(frame, 2 * count * size);

    if (scratch == NULL) {
        weir__fail_memory(entry);
        weir__drop(entry->takes, items, count);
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
    weir__frame_put_chunk(frame, scratch);
}

void weir__route(weir__frame *frame, weir_instance *entry, const char *items, size_t count)
{
    size_t size = entry->takes->size;
    bool verdict = atomic_load(&entry->enabled);

    if (!verdict || entry->segment.allow == NULL) {
        (verdict ? admit : skip)(frame, entry, items, count);
        return;
    }
    for (verdict = allows(entry, items); count > 0; verdict = !verdict) {
        size_t alike = 1;
        while (alike < count && allows(entry, items + alike * size) == verdict)
            alike++;
        if (alike < count && !entry->segment.keep_order) {
            split(frame, entry, items, count, alike, verdict);
            return;
        }
        (verdict ? admit : skip)(frame, entry, items, alike);
        items += alike * size;
        count -= alike;
    }
}

void weir__route_past(weir__frame *frame, weir_instance *skipped, const char *items, size_t count)
{
    weir_instance *next = frame->self->following;

    if (next != NULL && next->depth > skipped->depth)
        add_entries(frame, weir__first_process(next), skipped, items, count);
    else
        weir__route(frame, skipped->drain, items, count);
}

void weir__route_kept(weir__frame *frame)
{
    size_t kept = weir__kept(frame);

    if (kept > 0) {
        frame->kept = 0;
        weir__interrupt(frame);
        frame->items_out += kept;
        weir__route(frame, frame->self->drain,
                    weir__chunk_item(frame->claimed, 0, frame->self->items.size), kept);
    }
}

void weir__route_claimed(weir__frame *frame)
{
    weir__chunk *chunk = frame->claimed;
    weir_instance *to = frame->kept > 0 ? weir__plain_route(frame->self->drain) : NULL;

    if (to == NULL) {
        weir__route_kept(frame);
        weir__frame_put_chunk(frame, chunk);
    } else {
        chunk->count = frame->kept;
        frame->items_out += frame->kept;
        frame->kept = 0;
        weir__outbox_add_chunk(frame, to, chunk);
    }
    frame->claimed = NULL;
}
