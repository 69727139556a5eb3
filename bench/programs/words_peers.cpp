// The word count without weir.
//
//   bench-words-peers FILE loop      one thread and one table
//   bench-words-peers FILE keyed     oneTBB, with each word sent to the table that owns it
//   bench-words-peers FILE merged    oneTBB, with a table for each thread, merged at the end
extern "C" {
#include "word_table.h"
}

#include <err.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <string_view>
#include <vector>

using namespace oneapi::tbb;

static void count_piece(word_table &table, piece text)
{
    word words[MOST_WORDS];
    count_words(&table, words, split_words(text, words));
}

static void count_in_a_loop(piece text, word_summary &summary)
{
    word_table table{};
    while (text.begin < text.end)
        count_piece(table, next_piece(&text));
    summarize_table(&table, &summary);
    free_table(&table);
}

// A pipeline has no stage by key, so each partition is a serial filter. Buffers are recycled.
static void count_by_key(piece text, word_summary &summary)
{
    struct alignas(128) partition {
        word_table table;
    };
    struct alignas(128) share {
        size_t count;
        word words[MOST_WORDS];
    };
    struct token {
        piece text;
        std::vector<share> shares;
    };
    std::vector<partition> partitions(static_cast<size_t>(info::default_concurrency()));
    std::vector<token> tokens(4 * partitions.size(), {{}, std::vector<share>(partitions.size())});
    size_t next = 0;

    auto cut = [&](flow_control &flow) {
        token *work = &tokens[next++ % tokens.size()];
        if (text.begin == text.end)
            flow.stop();
        work->text = next_piece(&text);
        return work;
    };
    auto split = [](token *work) {
        word words[MOST_WORDS];
        const size_t count = split_words(work->text, words), ways = work->shares.size();
        for (share &each : work->shares)
            each.count = 0;
        for (size_t i = 0; i < count; i++) {
            share &owner = work->shares[words[i].hash * ways >> 32];
            owner.words[owner.count++] = words[i];
        }
        return work;
    };
    auto chain = make_filter<void, token *>(filter_mode::serial_in_order, cut) &
                 make_filter<token *, token *>(filter_mode::parallel, split);
    for (size_t i = 0; i < partitions.size(); i++)
        chain = chain &
                make_filter<token *, token *>(filter_mode::serial_in_order, [&, i](token *work) {
                    count_words(&partitions[i].table, work->shares[i].words, work->shares[i].count);
                    return work;
                });
    parallel_pipeline(tokens.size(),
                      chain & make_filter<token *, void>(filter_mode::parallel, [](token *) {}));
    for (partition &each : partitions) {
        summarize_table(&each.table, &summary);
        free_table(&each.table);
    }
}

static void count_and_merge(piece text, word_summary &summary)
{
    enumerable_thread_specific<word_table> tables(word_table{});
    auto cut = [&](flow_control &flow) {
        if (text.begin == text.end)
            flow.stop();
        return next_piece(&text);
    };
    auto count = [&](piece next) { count_piece(tables.local(), next); };

    parallel_pipeline(4 * static_cast<size_t>(info::default_concurrency()),
                      make_filter<void, piece>(filter_mode::serial_in_order, cut) &
                          make_filter<piece, void>(filter_mode::parallel, count));
    word_table &all = tables.local();
    for (word_table &table : tables)
        if (&table != &all) {
            merge_tables(&all, &table);
            free_table(&table);
        }
    summarize_table(&all, &summary);
    free_table(&all);
}

int main(int argc, char **argv)
{
    const std::string_view way = argc == 3 ? argv[2] : "";
    word_summary summary{};

    if (way == "loop")
        count_in_a_loop(map_text(argv[1]), summary);
    else if (way == "keyed")
        count_by_key(map_text(argv[1]), summary);
    else if (way == "merged")
        count_and_merge(map_text(argv[1]), summary);
    else
        errx(2, "usage: bench-words-peers FILE loop|keyed|merged");
    print_summary(&summary);
}
