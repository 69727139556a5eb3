/*
 * A word count with a keyed process: any worker splits the text, and each word goes to the
 * partition that counts it.
 *
 *   bench-words FILE PARTITIONS
 */
#include "word_table.h"

#include <err.h>
#include <stdlib.h>
#include <weir/weir.h>

static const weir_type piece_type = {"piece", sizeof(piece), NULL};
static const weir_type word_type = {"word", sizeof(word), NULL};
static const weir_type summary_type = {"summary", sizeof(word_summary), NULL};

static weir_status split(weir_instance *self, void *items, size_t count, void *arg)
{
    const piece *pieces = items;
    word words[MOST_WORDS];

    (void)arg;
    for (size_t i = 0; i < count; i++)
        weir_emit(self, words, split_words(pieces[i], words));
    return WEIR_OK;
}

static uint64_t hash_of(const void *item, void *arg)
{
    (void)arg;
    return ((const word *)item)->hash;
}

static weir_status open_table(weir_instance *self, void **table, void *arg)
{
    (void)arg;
    *table = calloc(1, sizeof(word_table));
    return *table != NULL ? WEIR_OK : weir_fail(self, "out of memory");
}

static weir_status tally(weir_instance *self, void *words, size_t count, void *arg)
{
    (void)arg;
    count_words(weir_worker_state(self), words, count);
    return WEIR_OK;
}

static weir_status summarize(weir_instance *self, void *arg)
{
    word_summary summary = {0};

    (void)arg;
    summarize_table(weir_worker_state(self), &summary);
    return weir_emit(self, &summary, 1);
}

static void close_table(void *table, void *arg)
{
    (void)arg;
    free_table(table);
    free(table);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: bench-words FILE PARTITIONS");

    const weir_segment shape = {WEIR_CHILDREN(
        WEIR_PROCESS("split", split, .takes = &piece_type, .gives = &word_type, .batch_size = 1,
                     .workers = WEIR_ALL_WORKERS),
        WEIR_PROCESS("count", tally, .gives = &summary_type, .batch_size = 2048,
                     .workers = WEIR_ALL_WORKERS, .key = hash_of,
                     .partitions = (unsigned)strtoul(argv[2], NULL, 10), .worker_open = open_table,
                     .worker_finish = summarize, .worker_close = close_table))};
    weir_error error;
    weir_instance *pipeline = weir_init(&shape, NULL, &error);

    if (pipeline == NULL)
        errx(1, "%s", error.message);
    for (piece text = map_text(argv[1]); text.begin < text.end;) {
        piece next = next_piece(&text);
        weir_enqueue(pipeline, &next, 1);
    }
    if (weir_finish(pipeline) != WEIR_OK)
        errx(1, "%s", weir_last_error(pipeline)->message);

    word_summary all = {0};
    for (word_summary part; weir_dequeue(pipeline, &part, 1) == 1;) {
        all.distinct += part.distinct;
        all.total += part.total;
        all.checksum += part.checksum;
    }
    print_summary(&all);
    weir_destroy(pipeline);
    return 0;
}
