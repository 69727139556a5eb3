#include "partition.h"

enum {
    LIGHT_RUN_ITEMS = 128, /* With this many in a run, the cache matters more than the order. */
    SPARE_ROUNDS = 64,
    ROUNDS_PER_WORKER = 4
};

weir__partitions *weir__partitions_create(const weir_instance *process)
{
    return weir__allocate_lines(1, sizeof(weir__partitions) +
                                       weir__partition_count(process) * sizeof(weir__tally));
}

/* The bits of a word that stand for the partitions below `end`. */
static uint64_t bits_below(size_t end, size_t word)
{
    size_t count = end - weir__least(end, word * WORD_BITS);

    return count >= WORD_BITS ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static uint64_t share_of(const weir_instance *process, const weir__worker *worker, size_t word)
{
    if (worker == NULL ||
        atomic_load_explicit(&process->run_items, memory_order_relaxed) < LIGHT_RUN_ITEMS)
        return UINT64_MAX;

    size_t count = weir__partition_count(process), share = worker->number % process->workers;
    return bits_below((share + 1) * count / process->workers, word) &
           ~bits_below(share * count / process->workers, word);
}

static uint64_t ready_in(const weir__partitions *partitions, size_t word)
{
    return atomic_load(&partitions->words[word].waiting) &
           ~atomic_load(&partitions->words[word].busy);
}

bool weir__pieces_are_ready(const weir_instance *process, const weir__worker *worker)
{
    if (atomic_load(&process->partitions->fresh) != NULL)
        return true;
    for (size_t word = 0; word < weir__partition_words(process); word++)
        if (ready_in(process->partitions, word) & share_of(process, worker, word))
            return true;
    return false;
}

bool weir__may_add_round(const weir_instance *process)
{
    return !atomic_load(&process->partitions->splitting) &&
           atomic_load(&process->partitions->listed) <
               SPARE_ROUNDS + ROUNDS_PER_WORKER * (size_t)process->workers;
}

void weir__round_list(weir_instance *process, weir__round *round)
{
    weir__partitions *partitions = process->partitions;
    weir__round **link = &partitions->rounds;

    while (*link != NULL)
        link = &(*link)->next;
    *link = round;
    partitions->last_ticket = round->ticket;
    atomic_fetch_add(&partitions->listed, 1);
    for (size_t word = 0; word < weir__partition_words(process); word++)
        if (round->unclaimed[word] != 0)
            atomic_fetch_or(&partitions->words[word].waiting, round->unclaimed[word]);
}

void weir__round_offer(weir_instance *process, weir__round *round)
{
    weir__given(&process->partitions->fresh);
    atomic_store(&process->partitions->fresh, round);
}

static void list_fresh_round(weir_instance *process)
{
    weir__partitions *partitions = process->partitions;
    weir__round *fresh = atomic_load(&partitions->fresh);

    if (fresh == NULL)
        return;
    weir__received(&partitions->fresh);
    weir__round_list(process, fresh);
    atomic_store(&partitions->fresh, NULL);
    atomic_store(&partitions->splitting, false);
}

/* The ready pieces of the oldest round that has any for `worker`. */
static weir__pieces find_pieces(const weir_instance *process, const weir__worker *worker)
{
    size_t words = weir__partition_words(process);
    uint64_t ready[MOST_WORDS];
    bool is_oldest = true;

    for (size_t word = 0; word < words; word++)
        ready[word] = ready_in(process->partitions, word);
    for (weir__round *round = process->partitions->rounds; round != NULL; round = round->next) {
        for (size_t word = 0; word < words; word++) {
            uint64_t bits = round->unclaimed[word] & ready[word];
            if (bits == 0)
                continue;
            uint64_t own = round->call_count == 1 ? bits : bits & share_of(process, worker, word);
            if (own != 0)
                return (weir__pieces){round, word, own,
                                      is_oldest && __builtin_ctzll(own) == __builtin_ctzll(bits)};
            ready[word] &= ~bits;
            is_oldest = false;
        }
    }
    return (weir__pieces){0};
}

/* Keeps as many of the pieces as make a run, and returns how many items they have. */
static size_t trim(weir__pieces *pieces, size_t run_items)
{
    uint64_t left = pieces->bits;
    size_t items = 0;

    do {
        size_t partition = pieces->word * WORD_BITS + (size_t)__builtin_ctzll(left);
        items += weir__round_piece(pieces->round, partition)->count;
        left &= left - 1;
    } while (left != 0 && items < run_items);
    pieces->bits &= ~left;
    return items;
}

static bool has_unclaimed(const weir__round *round, size_t words)
{
    while (words > 0 && round->unclaimed[words - 1] == 0)
        words--;
    return words > 0;
}

static void remove_pieces(weir_instance *process, const weir__pieces *pieces)
{
    weir__partitions *partitions = process->partitions;
    uint64_t waiting = 0;

    pieces->round->unclaimed[pieces->word] &= ~pieces->bits;
    for (weir__round **link = &partitions->rounds; *link != NULL;) {
        weir__round *round = *link;

        waiting |= round->unclaimed[pieces->word];
        if (round != pieces->round || has_unclaimed(round, weir__partition_words(process))) {
            link = &round->next;
        } else {
            *link = round->next;
            atomic_fetch_sub(&partitions->listed, 1);
        }
    }
    atomic_store(&partitions->words[pieces->word].waiting, waiting);
    atomic_store(&partitions->claimed_until, partitions->rounds != NULL
                                                 ? partitions->rounds->ticket
                                                 : partitions->last_ticket + 1);
}

weir__pieces weir__pieces_claim(weir_instance *process, const weir__worker *worker)
{
    list_fresh_round(process);
    weir__pieces pieces = find_pieces(process, worker);

    if (pieces.bits == 0)
        return pieces;
    weir__received(process->partitions->words);
    size_t items = trim(&pieces, atomic_load_explicit(&process->run_items, memory_order_relaxed));
    atomic_fetch_or(&process->partitions->words[pieces.word].busy, pieces.bits);
    remove_pieces(process, &pieces);
    atomic_fetch_sub(&process->queue.split, items);
    return pieces;
}

bool weir__pieces_may_wait(const weir_instance *process, const weir__pieces *pieces)
{
    return pieces->is_oldest ||
           pieces->round->ticket < atomic_load(&process->partitions->claimed_until);
}

/* Those of `bits`, in one word of the bitmaps, whose pieces are paused. */
static uint64_t paused_among(const weir__round *round, size_t word, uint64_t bits)
{
    uint64_t paused = 0;

    if (!atomic_load(&round->has_paused))
        return 0;
    for (; bits != 0; bits &= bits - 1)
        if (weir__round_piece(round, word * WORD_BITS + (size_t)__builtin_ctzll(bits))->is_paused)
            paused |= bits & -bits;
    return paused;
}

void weir__paused_pieces_finish(weir_instance *process, const weir__round *round)
{
    weir__given(process->partitions->words);
    for (size_t word = 0; word < weir__partition_words(process); word++)
        atomic_fetch_and(&process->partitions->words[word].busy,
                         ~paused_among(round, word, round->present[word]));
}

bool weir__pieces_finish(weir_instance *process, const weir__pieces *pieces)
{
    size_t count = (size_t)__builtin_popcountll(pieces->bits);
    uint64_t freed = pieces->bits & ~paused_among(pieces->round, pieces->word, pieces->bits);

    weir__given(process->partitions->words);
    atomic_fetch_and(&process->partitions->words[pieces->word].busy, ~freed);
    if (atomic_fetch_sub(&pieces->round->unfinished, count) != count)
        return false;
    weir__received(process->partitions->words);
    return true;
}
