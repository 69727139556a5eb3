#include "round.h"

#include "entry.h"

/* Where a round's arrays are, as offsets from its start. */
typedef struct {
    size_t bitmaps, pieces, sequence, partitions, sizes, calls, numbers, items, end;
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
    at.sequence = reserve(&at.end, (count + 1) * sizeof(uint16_t));
    at.partitions = reserve(&at.end, count * sizeof(uint16_t));
    at.sizes = reserve(&at.end, count * sizeof(uint32_t));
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

static void find_partitions(const weir_instance *process, const char *items, size_t count,
                            uint16_t *partitions)
{
    for (size_t i = 0; i < count; i++, items += process->items.size) {
        bool skips = weir__holds_entries(process) && weir__entry_skips(process, items) != NULL;
        partitions[i] =
            (uint16_t)(skips ? process->state_count : weir__partition_of(process, items));
    }
}

/* A batch ends after skipping items, so that they keep their place among the rest. */
static size_t cut_after_skips(const weir_instance *process, const uint16_t *partitions,
                              size_t count)
{
    size_t end = 0;

    while (end < count && partitions[end] != process->state_count)
        end++;
    while (end < count && partitions[end] == process->state_count)
        end++;
    return end;
}

/* Adds a batch's calls to the sequence, for now by partition, and notes their sizes. */
static void list_calls(weir__round *round, weir__tally *tallies, uint32_t *sizes,
                       const uint16_t *partitions, size_t count)
{
    uint16_t *sequence = round->sequence;
    size_t end = round->call_count;

    /* Whether a partition is new to the batch cannot be predicted, so nothing branches on it. */
    for (size_t i = 0; i < count; i++) {
        sequence[end] = partitions[i];
        end += tallies[partitions[i]].in_batch++ == 0;
    }
    for (size_t call = round->call_count; call < end; call++) {
        weir__tally *tally = &tallies[sequence[call]];
        sizes[call] = tally->in_batch;
        tally->items += tally->in_batch;
        tally->in_batch = 0;
        tally->calls++;
        round->present[sequence[call] / WORD_BITS] |= UINT64_C(1) << sequence[call] % WORD_BITS;
    }
    round->call_count = end;
}

/* Gives each piece its part of the arrays. A tally then says where its next item and call go. */
static void make_pieces(weir__round *round, const weir_instance *process, weir__tally *tallies,
                        const weir__piece *whole)
{
    uint32_t items = 0, calls = 0;

    for (size_t word = 0; word < weir__partition_words(process); word++) {
        round->unclaimed[word] = round->present[word];
        for (uint64_t bits = round->present[word]; bits != 0; bits &= bits - 1) {
            weir__tally *tally = &tallies[word * WORD_BITS + (size_t)__builtin_ctzll(bits)];
            weir__piece *piece = &round->pieces[round->piece_count];

            *piece = (weir__piece){.items = whole->items + items * process->items.size,
                                   .numbers = whole->numbers + items,
                                   .calls = whole->calls + calls,
                                   .count = tally->items,
                                   .call_count = tally->calls};
            *tally = (weir__tally){0, items, calls, (uint32_t)round->piece_count++};
            items += (uint32_t)piece->count;
            calls += (uint32_t)piece->call_count;
        }
    }
}

static void clear_tallies(const weir__round *round, size_t words, weir__tally *tallies)
{
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = round->present[word]; bits != 0; bits &= bits - 1)
            tallies[word * WORD_BITS + (size_t)__builtin_ctzll(bits)] = (weir__tally){0};
}

__attribute__((always_inline)) static inline void
scatter(const weir__piece *whole, weir__tally *tallies, const uint16_t *partitions,
        const char *items, size_t size, uint64_t first_number)
{
    char *sorted = whole->items;
    uint64_t *numbers = whole->numbers;

    for (size_t i = 0, count = whole->count; i < count; i++) {
        size_t at = tallies[partitions[i]].items++;
        memcpy(sorted + at * size, items + i * size, size);
        numbers[at] = first_number + i;
    }
}

void weir__round_split(weir__round *round, const weir_instance *process, weir__tally *tallies,
                       size_t batch_size, uint64_t first_number)
{
    const size_t count = round->claimed->count, size = process->items.size;
    const char *items = weir__chunk_item(round->claimed, 0, size);
    const layout at = lay_out(process, count);
    char *memory = round->memory->bytes;
    uint16_t *partitions = (uint16_t *)(memory + at.partitions);
    uint32_t *sizes = (uint32_t *)(memory + at.sizes);
    const weir__piece whole = {.items = memory + at.items,
                               .numbers = (uint64_t *)(memory + at.numbers),
                               .calls = (weir__call_sizes *)(memory + at.calls),
                               .count = count};

    find_partitions(process, items, count, partitions);
    for (size_t first = 0, left = 0, part = 0; first < count; first += part, left -= part) {
        left = left > 0 ? left : weir__least(batch_size, count - first);
        part = weir__holds_entries(process) ? cut_after_skips(process, partitions + first, left)
                                            : left;
        list_calls(round, tallies, sizes, partitions + first, part);
    }

    make_pieces(round, process, tallies, &whole);
    for (size_t call = 0; call < round->call_count; call++) {
        weir__tally *tally = &tallies[round->sequence[call]];
        whole.calls[tally->calls++] = (weir__call_sizes){.count = sizes[call]};
        round->sequence[call] = (uint16_t)tally->piece;
    }

    /* With a constant size, copying an item is one move and not a call. */
    if (size == sizeof(void *))
        scatter(&whole, tallies, partitions, items, sizeof(void *), first_number);
    else if (size == 2 * sizeof(void *))
        scatter(&whole, tallies, partitions, items, 2 * sizeof(void *), first_number);
    else
        scatter(&whole, tallies, partitions, items, size, first_number);
    clear_tallies(round, weir__partition_words(process), tallies);
    atomic_store(&round->unfinished, round->piece_count);
}

void weir__round_set_visit(weir__round *round, unsigned partition, weir__visit visit)
{
    round->visit = visit;
    round->present[partition / WORD_BITS] = UINT64_C(1) << partition % WORD_BITS;
    round->unclaimed[partition / WORD_BITS] = UINT64_C(1) << partition % WORD_BITS;
    round->pieces[0] = (weir__piece){0};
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
