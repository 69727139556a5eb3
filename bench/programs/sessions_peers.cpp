// examples/sessions.c without weir, with the same parser and tables. Both ways sweep for idle
// sessions once a second, but only while input comes, so neither could follow a live log.
//
//   bench-sessions-peers loop      a line at a time
//   bench-sessions-peers oneTBB    recycled blocks of lines, and a serial filter for each core
extern "C" {
#include "../../examples/access_log.h"
}

#include <cstdlib>
#include <cstring>
#include <err.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <string>
#include <string_view>
#include <vector>

using namespace oneapi::tbb;

constexpr size_t partition_count = 16, block_size = 128 * 1024;

static struct alignas(128) partition {
    session_table table;
    time_t swept_at;
} partitions[partition_count];

static size_t partition_of(const hit &next)
{
    return next.user_hash / BUCKETS % partition_count;
}

static void add(const hit &next)
{
    partition &owner = partitions[partition_of(next)];

    if (!is_too_late(&owner.table, &next) && !add_hit(&owner.table, &next))
        errx(1, "out of memory");
    if (time_t now = time(nullptr); now != owner.swept_at) {
        owner.swept_at = now;
        owner.table.real_time++;
        end_idle_sessions(&owner.table);
    }
}

static void group_in_a_loop()
{
    static char buffer[block_size];
    char *line = nullptr;
    size_t capacity = 0;

    setvbuf(stdin, buffer, _IOFBF, sizeof buffer);
    for (hit parsed; getline(&line, &capacity, stdin) > 0;)
        if (parse_hit(line, &parsed))
            add(parsed);
    free(line);
}

static void group_with_tbb()
{
    struct token {
        std::string lines;
        std::vector<std::vector<hit>> shares;
    };
    const auto cores = static_cast<size_t>(info::default_concurrency());
    std::vector<token> tokens(4 * cores, {{}, std::vector<std::vector<hit>>(cores)});
    size_t next = 0;

    auto read = [&](flow_control &flow) {
        token *work = &tokens[next++ % tokens.size()];
        work->lines.resize(block_size);
        work->lines.resize(fread(work->lines.data(), 1, block_size, stdin));
        if (work->lines.empty())
            flow.stop();
        while (!work->lines.empty() && work->lines.back() != '\n') {
            int byte = getchar_unlocked();
            work->lines += byte == EOF ? '\n' : static_cast<char>(byte);
        }
        return work;
    };
    auto parse = [cores](token *work) {
        for (auto &share : work->shares)
            share.clear();
        for (size_t at = 0, end; at < work->lines.size(); at = end + 1) {
            end = work->lines.find('\n', at);
            work->lines[end] = '\0';
            if (hit parsed; parse_hit(&work->lines[at], &parsed))
                work->shares[partition_of(parsed) % cores].push_back(parsed);
        }
        return work;
    };
    auto chain = make_filter<void, token *>(filter_mode::serial_in_order, read) &
                 make_filter<token *, token *>(filter_mode::parallel, parse);
    for (size_t i = 0; i < cores; i++)
        chain =
            chain & make_filter<token *, token *>(filter_mode::serial_in_order, [i](token *work) {
                for (const hit &each : work->shares[i])
                    add(each);
                return work;
            });
    parallel_pipeline(tokens.size(),
                      chain & make_filter<token *, void>(filter_mode::parallel, [](token *) {}));
}

int main(int argc, char **argv)
{
    const std::string_view way = argc == 2 ? argv[1] : "";

    for (partition &each : partitions) {
        each.table.gap = 30 * 60;
        each.table.on_end = [](const session *ended, void *) { print_session(ended, stdout); };
    }
    if (way == "loop")
        group_in_a_loop();
    else if (way == "oneTBB")
        group_with_tbb();
    else
        errx(2, "usage: bench-sessions-peers loop|oneTBB");
    for (partition &each : partitions)
        end_all_sessions(&each.table);
    return ferror(stdin) || ferror(stdout) || fclose(stdout) != 0;
}
