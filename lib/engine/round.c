#include "round.h"

#include "entry.h"

/*
 * A load may have to wait until the address of every store before it is known. So the loops over
 * items work out this many destinations before they write to any.
 */
enum { AT_ONCE = 8 };

/* Where an item goes: its partition, and how many of the round's items come before it there. */
typedef struct {
    uint32_t partition, rank;
} place;

/* A call's size, and how many of the round's calls come before it on its partition. */
typedef struct {
    uint32_t count, rank;
} listed_call;

/* Where a round's arrays are, as offsets from its start. */
typedef struct {
    size_t bitmaps, pieces, sequence, places, listed, calls, numbers, items, end;
} layout;

static size_t reserve(size_t *end, size_t bytes)
{
    size_t at = *end;

    *end += weir__round_up(bytes, CACHE_LINE);
    return at;
}

static layout lay_out(const weir_instance *process, size_t count)
{
    size_t pieces = weir__most(1, weir__least(count, weir__partition_count(process)));
    layout at = {0};

    reserve(&at.end, sizeof(weir__round));
    at.bitmaps = reserve(&at.end, 2 * weir__partition_words(process) * sizeof(uint64_t));
    at.pieces = reserve(&at.end, pieces * sizeof(weir__piece));
    at.sequence = reserve(&at.end, count * sizeof(uint16_t));
    at.places = reserve(&at.end, count * sizeof(place));
    at.listed = reserve(&at.end, count * sizeof(listed_call));
    at.calls = reserve(&at.end, count * sizeof(weir__call_sizes));
    at.numbers = reserve(&at.end, count * sizeof(uint64_t));
    at.items = reserve(&at.end, count * process->items.size);
    return at;
}

weir__round *weir__round_create(const weir__frame *frame, size_t count)
{
    layout at = lay_out(frame->self, count);
    size_t words = weir__partition_words(frame->self);
    weir__chunk *memory = count < UINT32_MAX ? weir__frame_get_chunk(frame, at.end) : NULL;

    if (memory == NULL)
        return NULL;
    weir__round *round = (weir__round *)memory->bytes;
    uint64_t *bitmaps = memset(memory->bytes + at.bitmaps, 0, 2 * words * sizeof(uint64_t));
    *round = (weir__round){.memory = memory,
                           .present = bitmaps,
                           .unclaimed = bitmaps + words,
                           .pieces = (weir__piece *)(memory->bytes + at.pieces),
                           .sequence = (uint16_t *)(memory->bytes + at.sequence)};
    return round;
}

/* With `keep_order` a batch ends after skipping items, so that they keep their place in it. */
static size_t cut_after_skips(const weir_instance *process, const char *entries, size_t count,
                              size_t *entering)
{
    size_t size = process->items.size, end = 0;

    while (end < count && weir__entry_skips(process, entries + end * size) == NULL)
        end++;
    *entering = end;
    while (end < count && weir__entry_skips(process, entries + end * size) != NULL)
        end++;
    return end;
}

/* A partition's bit within its word of a bitmap. Partitions that are 64 apart share a mark. */
static uint64_t mark_of(size_t partition)
{
    return UINT64_C(1) << partition % WORD_BITS;
}

__attribute__((always_inline)) static inline uint64_t place_few(const weir_instance *process,
                                                                weir__tally *restrict tallies,
                                                                const char *items, size_t count,
                                                                place *restrict places)
{
    unsigned partitions[AT_ONCE];
    uint64_t marks = 0;

#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++, items += process->items.size)
        partitions[i] = weir__partition_of(process, items);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        places[i] = (place){partitions[i], tallies[partitions[i]].items++};
        marks |= mark_of(partitions[i]);
    }
    return marks;
}

/* Finds the places of one batch's items. Each of these two returns the marks of the partitions. */
static uint64_t place_items(const weir_instance *process, weir__tally *tallies, const char *items,
                            size_t count, place *places)
{
    const size_t size = process->items.size;
    uint64_t marks = 0;
    size_t i = 0;

    for (; i + AT_ONCE <= count; i += AT_ONCE)
        marks |= place_few(process, tallies, items + i * size, AT_ONCE, places + i);
    for (; i < count; i++)
        marks |= place_few(process, tallies, items + i * size, 1, places + i);
    return marks;
}

static uint64_t place_skips(const weir_instance *process, weir__tally *tallies, size_t count,
                            place *places)
{
    unsigned partition = process->state_count;

    for (size_t i = 0; i < count; i++)
        places[i] = (place){partition, tallies[partition].items++};
    return count > 0 ? mark_of(partition) : 0;
}

/* Adds a batch's calls to the sequence, for now by partition, and notes their sizes. */
static void list_calls(weir__round *round, size_t partitions, weir__tally *restrict tallies,
                       listed_call *restrict listed, uint64_t marks)
{
    uint16_t *restrict sequence = round->sequence;
    size_t call = round->call_count;

    for (size_t first = 0; first < partitions; first += WORD_BITS) {
        uint64_t used = 0;

        for (uint64_t bits = marks; bits != 0; bits &= bits - 1) {
            size_t partition = first + (size_t)__builtin_ctzll(bits);
            if (partition >= partitions ||
                tallies[partition].items == tallies[partition].before_batch)
                continue;

            weir__tally *tally = &tallies[partition];
            sequence[call] = (uint16_t)partition;
            listed[call++] = (listed_call){tally->items - tally->before_batch, tally->calls++};
            tally->before_batch = tally->items;
            used |= mark_of(partition);
        }
        round->present[first / WORD_BITS] |= used;
    }
    round->call_count = call;
}

/* Gives each piece its part of the arrays. A tally then says where its items and calls begin. */
static void make_pieces(weir__round *round, const weir_instance *process, weir__tally *tallies,
                        const weir__piece *whole)
{
    uint32_t items = 0, calls = 0;

    for (size_t word = 0; word < weir__partition_words(process); word++) {
        round->unclaimed[word] = round->present[word];
        for (uint64_t bits = round->present[word]; bits != 0; bits &= bits - 1) {
            size_t partition = word * WORD_BITS + (size_t)__builtin_ctzll(bits);
            weir__tally *tally = &tallies[partition];
            weir__piece *piece = &round->pieces[round->piece_count];

            *piece = (weir__piece){.items = whole->items + items * process->items.size,
                                   .numbers = whole->numbers + items,
                                   .calls = whole->calls + calls,
                                   .count = tally->items,
                                   .call_count = tally->calls,
                                   .partition = (uint32_t)partition};
            *tally = (weir__tally){items, 0, calls, (uint32_t)round->piece_count++};
            items += (uint32_t)piece->count;
            calls += (uint32_t)piece->call_count;
        }
    }
}

__attribute__((always_inline)) static inline void deal_few(weir__call_sizes *calls,
                                                           const weir__tally *tallies,
                                                           uint16_t *sequence,
                                                           const listed_call *listed, size_t count)
{
    size_t at[AT_ONCE];

#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        const weir__tally *tally = &tallies[sequence[i]];
        at[i] = tally->calls + listed[i].rank;
        sequence[i] = (uint16_t)tally->piece;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        calls[at[i]] = (weir__call_sizes){.count = listed[i].count};
}

/* Gives each call to its piece, and makes the sequence name pieces instead of partitions. */
static void deal_calls(weir__call_sizes *calls, const weir__tally *tallies, uint16_t *sequence,
                       const listed_call *listed, size_t count)
{
    size_t i = 0;

    for (; i + AT_ONCE <= count; i += AT_ONCE)
        deal_few(calls, tallies, sequence + i, listed + i, AT_ONCE);
    for (; i < count; i++)
        deal_few(calls, tallies, sequence + i, listed + i, 1);
}

static bool is_sorted(const uint16_t *sequence, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (sequence[i] < sequence[i - 1])
            return false;
    return true;
}

static void clear_tallies(const weir__round *round, size_t words, weir__tally *tallies)
{
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = round->present[word]; bits != 0; bits &= bits - 1)
            tallies[word * WORD_BITS + (size_t)__builtin_ctzll(bits)] = (weir__tally){0};
}

__attribute__((always_inline)) static inline void
scatter_few(weir__piece whole, const weir__tally *tallies, const place *places, const char *items,
            size_t count, size_t size, uint64_t first_number)
{
    size_t at[AT_ONCE];

#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        at[i] = tallies[places[i].partition].items + places[i].rank;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        memcpy(whole.items + at[i] * size, items + i * size, size);
        whole.numbers[at[i]] = first_number + i;
    }
}

/* Copies each item, and its number, to its place. */
__attribute__((always_inline)) static inline void scatter(weir__piece whole,
                                                          const weir__tally *tallies,
                                                          const place *places, const char *items,
                                                          size_t size, uint64_t first_number)
{
    size_t i = 0;

    for (; i + AT_ONCE <= whole.count; i += AT_ONCE)
        scatter_few(whole, tallies, places + i, items + i * size, AT_ONCE, size, first_number + i);
    for (; i < whole.count; i++)
        scatter_few(whole, tallies, places + i, items + i * size, 1, size, first_number + i);
}

__attribute__((noinline)) void weir__round_split(weir__round *round, const weir_instance *process,
                                                 weir__tally *tallies, size_t batch_size,
                                                 uint64_t first_number)
{
    const size_t count = round->claimed->count, size = process->items.size;
    const char *items = weir__chunk_item(round->claimed, 0, size);
    const layout at = lay_out(process, count);
    char *memory = round->memory->bytes;
    place *places = (place *)(memory + at.places);
    listed_call *listed = (listed_call *)(memory + at.listed);
    const weir__piece whole = {.items = memory + at.items,
                               .numbers = (uint64_t *)(memory + at.numbers),
                               .calls = (weir__call_sizes *)(memory + at.calls),
                               .count = count};

    for (size_t first = 0, left = 0, part = 0; first < count; first += part, left -= part) {
        size_t entering = part = left = left > 0 ? left : weir__least(batch_size, count - first);

        if (weir__holds_entries(process))
            part = cut_after_skips(process, items + first * size, left, &entering);
        uint64_t marks =
            place_items(process, tallies, items + first * size, entering, places + first);
        marks |= place_skips(process, tallies, part - entering, places + first + entering);
        list_calls(round, weir__partition_count(process), tallies, listed, marks);
    }

    make_pieces(round, process, tallies, &whole);
    deal_calls(whole.calls, tallies, round->sequence, listed, round->call_count);
    round->is_sorted = is_sorted(round->sequence, round->call_count);

    /* With a constant size, copying an item is one move and not a call. */
    if (size == sizeof(void *))
        scatter(whole, tallies, places, items, sizeof(void *), first_number);
    else if (size == 2 * sizeof(void *))
        scatter(whole, tallies, places, items, 2 * sizeof(void *), first_number);
    else
        scatter(whole, tallies, places, items, size, first_number);
    clear_tallies(round, weir__partition_words(process), tallies);
    atomic_store(&round->unfinished, round->piece_count);
}

void weir__round_set_visit(weir__round *round, unsigned partition, weir__visit visit)
{
    round->visit = visit;
    round->is_sorted = true;
    round->present[partition / WORD_BITS] = mark_of(partition);
    round->unclaimed[partition / WORD_BITS] = mark_of(partition);
    round->pieces[0] = (weir__piece){.partition = partition};
    round->piece_count = round->call_count = 1;
    atomic_store(&round->unfinished, 1);
}

weir__piece *weir__round_piece(const weir__round *round, size_t partition)
{
    uint64_t below = (UINT64_C(1) << partition % WORD_BITS) - 1;
    int index = __builtin_popcountll(round->present[partition / WORD_BITS] & below);

    for (size_t word = 0; word < partition / WORD_BITS; word++)
        index += __builtin_popcountll(round->present[word]);
    return &round->pieces[index];
}
