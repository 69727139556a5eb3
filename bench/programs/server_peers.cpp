// examples/server.c without weir, and with only what bench-clients needs: sends may block, nothing
// is bounded, connections are never freed, and SIGTERM ends it at once.
//
//   bench-server-peers loop      the event loop answers each request itself
//   bench-server-peers oneTBB    a flow graph answers what each read brought, and sends in order
extern "C" {
#include "../../examples/factors.h"
}

#include <arpa/inet.h>
#include <cstdio>
#include <deque>
#include <err.h>
#include <netinet/tcp.h>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <optional>
#include <string>
#include <string_view>
#include <sys/epoll.h>
#include <utility>
#include <vector>

using namespace oneapi::tbb;

struct batch {
    size_t number;
    std::vector<request> requests;
    std::string replies;
};

static batch *answer(batch *work)
{
    char reply[REPLY_SIZE];

    for (request each : work->requests)
        work->replies.append(reply, write_reply(each, reply));
    return work;
}

static void send_and_free(int socket, batch *work)
{
    if (send(socket, work->replies.data(), work->replies.size(), MSG_NOSIGNAL) < 0)
        err(1, "cannot send");
    delete work;
}

struct stages {
    flow::function_node<batch *, batch *> answering;
    flow::sequencer_node<batch *> ordering;
    flow::function_node<batch *, flow::continue_msg, flow::queueing_lightweight> sending;

    stages(flow::graph &graph, int socket)
        : answering(graph, flow::unlimited, answer),
          ordering(graph, [](batch *work) { return work->number; }),
          sending(graph, flow::serial,
                  [socket](batch *work) noexcept { send_and_free(socket, work); })
    {
        flow::make_edge(answering, ordering);
        flow::make_edge(ordering, sending);
    }
};

struct connection {
    int socket = -1;
    request line{};
    size_t batches = 0;
    std::optional<stages> pipeline;

    // Returns false at the end of the input.
    bool read()
    {
        char bytes[16 * 1024];
        ssize_t size = recv(socket, bytes, sizeof bytes, 0);
        if (size <= 0)
            return false;

        auto *work = new batch{batches++, {}, {}};
        for (char byte : std::string_view(bytes, static_cast<size_t>(size)))
            if (add_to_request(&line, byte))
                work->requests.push_back(std::exchange(line, {}));
        if (pipeline)
            pipeline->answering.try_put(work);
        else
            send_and_free(socket, answer(work));
        return true;
    }
};

static int listen_on_loopback()
{
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    auto *generic = reinterpret_cast<sockaddr *>(&address);
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;

    if (listener < 0 || bind(listener, generic, size) != 0 ||
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        listen(listener, SOMAXCONN) != 0 || getsockname(listener, generic, &size) != 0)
        err(1, "cannot listen");
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

static void watch(int epoll, int socket, connection *owner)
{
    epoll_event event{EPOLLIN, {owner}};

    if (epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event) != 0)
        err(1, "cannot watch a socket");
}

static void serve(flow::graph *graph)
{
    const int epoll = epoll_create1(0), listener = listen_on_loopback();
    std::deque<connection> connections;

    watch(epoll, listener, nullptr);
    for (epoll_event events[64];;)
        for (int i = 0, count = epoll_wait(epoll, events, 64, -1); i < count; i++) {
            auto *client = static_cast<connection *>(events[i].data.ptr);
            if (client == nullptr) {
                client = &connections.emplace_back();
                client->socket = accept(listener, nullptr, nullptr);
                if (graph != nullptr)
                    client->pipeline.emplace(*graph, client->socket);
                watch(epoll, client->socket, client);
            } else if (!client->read()) {
                epoll_ctl(epoll, EPOLL_CTL_DEL, client->socket, nullptr);
            }
        }
}

int main(int argc, char **argv)
{
    const std::string_view way = argc == 2 ? argv[1] : "";

    if (way == "loop") {
        serve(nullptr);
    } else if (way == "oneTBB") {
        // The event loop runs no tasks, so oneTBB needs a worker for each core besides it.
        const int threads = info::default_concurrency() + 1;
        global_control limit(global_control::max_allowed_parallelism, static_cast<size_t>(threads));
        task_arena(threads).execute([] {
            flow::graph graph;
            serve(&graph);
        });
    }
    errx(2, "usage: bench-server-peers loop|oneTBB");
}
