/* Sorting a batch, by radix from the most significant end.
 *
 * Each reference carries seven bytes of its key, so the entries themselves are read only when those
 * tie. The eighth byte says how much of the key is left, up to 8, which puts a key before a longer
 * one and tells when equal keys have ended. */
#include "batch.h"

#include <endian.h>

enum { KEY_STEP = 7, KEY_GOES_ON = 8, MOST_BITS = 11 };
enum { FEW = 16, PREFETCH_AHEAD = 8 };

typedef weir__entry_ref ref;

bool weir__entry_batch_resize(weir__entry_batch *batch, weir_spill *spill, size_t capacity)
{
    char *bytes = weir_spill_map(capacity);
    weir__entry_batch old = *batch;

    if (bytes == NULL)
        return false;
    if (old.size > 0)
        memcpy(bytes, old.bytes, old.size);
    weir__entry_batch_free(batch, spill);
    weir_spill_charge(spill, capacity);
    *batch = (weir__entry_batch){bytes, old.size, old.count, capacity};
    return true;
}

void weir__entry_batch_free(weir__entry_batch *batch, weir_spill *spill)
{
    weir_spill_unmap(batch->bytes, batch->capacity);
    weir_spill_release(spill, batch->capacity);
    *batch = (weir__entry_batch){0};
}

/* It may read a little past the last entry, where the batch has room. */
static inline uint64_t digits_at(const char *entry, size_t depth)
{
    weir_name key = weir__entry_key(entry);
    size_t left = key.size - depth;
    uint64_t digits;

    memcpy(&digits, key.text + depth, sizeof digits);
    digits = be64toh(digits);
    if (left > KEY_STEP)
        return (digits & ~UINT64_C(0xFF)) | KEY_GOES_ON;
    return (digits & ~(UINT64_MAX >> 8 * left)) | left;
}

static bool goes_on(const ref *ref)
{
    return (ref->digits & 0xFF) == KEY_GOES_ON;
}

static inline bool precedes(const char *bytes, const ref *a, const ref *b, size_t depth)
{
    if (a->digits != b->digits || !goes_on(a))
        return a->digits < b->digits;

    weir_name x = weir__entry_key(bytes + a->offset), y = weir__entry_key(bytes + b->offset);
    return weir__key_precedes((weir_name){x.text + depth, x.size - depth},
                              (weir_name){y.text + depth, y.size - depth});
}

static void insertion_sort(const char *bytes, ref *refs, size_t count, size_t depth)
{
    for (size_t i = 1; i < count; i++) {
        ref moved = refs[i];
        size_t at = i;
        for (; at > 0 && precedes(bytes, &moved, &refs[at - 1], depth); at--)
            refs[at] = refs[at - 1];
        refs[at] = moved;
    }
}

static uint64_t bits_that_vary(const ref *refs, size_t count)
{
    uint64_t varying = 0;

    for (size_t i = 1; i < count; i++)
        varying |= refs[i].digits ^ refs[0].digits;
    return varying;
}

static void load_digits(const char *bytes, ref *refs, size_t count, size_t depth)
{
    for (size_t i = 0; i < count; i++)
        refs[i].digits = digits_at(bytes + refs[i].offset, depth);
}

/* Orders the references by their highest bits that vary, and gives the end of each bucket. There
 * are about as many buckets as references, up to what the cache holds well. */
static void distribute(ref *refs, ref *spare, size_t count, uint64_t varying, uint32_t *ends)
{
    int width = 64 - __builtin_clzll(varying), wanted = 64 - __builtin_clzll(count);
    int bits = wanted < MOST_BITS ? wanted : MOST_BITS, shift = width > bits ? width - bits : 0;
    size_t mask = ((size_t)1 << bits) - 1;
    uint32_t start = 0;

    memset(ends, 0, (mask + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[refs[i].digits >> shift & mask]++;
    for (size_t bucket = 0; bucket <= mask; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[refs[i].digits >> shift & mask]++] = refs[i];
    memcpy(refs, spare, count * sizeof *refs);
}

/* It calls itself only for buckets of at most half the references, so the stack stays shallow.
 * Neighbouring small buckets get one insertion sort together, which moves nothing far. */
static void radix_sort(const char *bytes, ref *refs, ref *spare, size_t count, size_t depth)
{
    while (count > FEW) {
        uint64_t varying = bits_that_vary(refs, count);
        if (varying == 0 && !goes_on(refs))
            return;
        if (varying == 0) {
            depth += KEY_STEP;
            load_digits(bytes, refs, count, depth);
            continue;
        }

        uint32_t ends[1 << MOST_BITS];
        size_t large_start = 0, large_count = 0, small_start = 0;
        distribute(refs, spare, count, varying, ends);
        for (size_t bucket = 0, start = 0; start < count; start = ends[bucket++]) {
            size_t size = ends[bucket] - start;
            if (size <= FEW)
                continue;
            insertion_sort(bytes, refs + small_start, start - small_start, depth);
            small_start = start + size;
            if (size > count / 2) {
                large_start = start;
                large_count = size;
            } else {
                radix_sort(bytes, refs + start, spare, size, depth);
            }
        }
        insertion_sort(bytes, refs + small_start, count - small_start, depth);
        refs += large_start;
        count = large_count;
    }
    insertion_sort(bytes, refs, count, depth);
}

ref *weir__entry_batch_list(weir__entry_batch *batch)
{
    ref *refs = (ref *)batch->bytes + batch->size / sizeof(ref) + 2;
    size_t offset = 0;

    for (size_t i = 0; i < batch->count; i++) {
        const char *entry = batch->bytes + offset;
        weir__entry_prefetch_ahead(entry);
        refs[i] = (ref){digits_at(entry, 0), (uint32_t)offset, (uint32_t)weir__entry_size(entry)};
        offset += refs[i].size;
    }
    return refs;
}

const ref *weir__entry_batch_sort(weir__entry_batch *batch)
{
    ref *refs = weir__entry_batch_list(batch);

    radix_sort(batch->bytes, refs, refs + batch->count, batch->count, 0);
    return refs;
}

size_t weir__entry_refs_within(const ref *refs, size_t count, size_t wanted, size_t *size)
{
    size_t taken = 0, sum = 0;

    while (taken < count && sum < wanted)
        sum += refs[taken++].size;
    *size = sum;
    return taken;
}

void weir__entry_batch_gather(const weir__entry_batch *batch, const ref *refs, size_t count,
                              char *into)
{
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count) {
            const ref *ahead = &refs[i + PREFETCH_AHEAD];
            __builtin_prefetch(batch->bytes + ahead->offset);
            __builtin_prefetch(batch->bytes + ahead->offset + ahead->size / 2);
            __builtin_prefetch(batch->bytes + ahead->offset + ahead->size - 1);
        }
        into = mempcpy(into, batch->bytes + refs[i].offset, refs[i].size);
    }
}
