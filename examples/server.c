/*
 * A server on epoll that factors numbers, one to a line. It prints its port on 127.0.0.1.
 *
 * Each connection has a pipeline from bytes to bytes, and all of them share one pool of threads.
 * The event loop only moves bytes. SIGTERM or SIGINT makes it answer what it has read, and exit.
 */
#include "factors.h"

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <weir/weir.h>

enum { BUFFER_SIZE = 16 * 1024, DRAIN_SECONDS = 30 };

/* The bytes from `start` to `end` have yet to be passed on. */
typedef struct {
    char bytes[BUFFER_SIZE];
    size_t start, end;
} buffer;

typedef struct connection {
    LIST_ENTRY(connection) link;
    int socket;
    weir_instance *pipeline;
    request line; /* Only the pipeline touches it. */
    buffer in, out;
    bool read_all, sent_all;
} connection;

typedef struct {
    int epoll, listener, signals;
    weir_executor *executor;
    LIST_HEAD(, connection) connections;
    bool clients_waiting, draining;
} server;

static const weir_type byte_type = {"byte", 1, NULL};
static const weir_type request_type = {"request", sizeof(request), NULL};

static weir_status parse(weir_instance *self, void *items, size_t count, void *arg)
{
    const char *bytes = items;
    request *line = arg;

    for (size_t i = 0; i < count; i++)
        if (add_to_request(line, bytes[i])) {
            weir_emit(self, line, 1);
            *line = (request){0};
        }
    return WEIR_OK;
}

static weir_status answer(weir_instance *self, void *items, size_t count, void *arg)
{
    const request *requests = items;
    char reply[REPLY_SIZE];

    (void)arg;
    for (size_t i = 0; i < count; i++)
        weir_emit(self, reply, write_reply(requests[i], reply));
    return WEIR_OK;
}

static weir_instance *make_pipeline(weir_executor *executor, request *line)
{
    const weir_segment shape = {
        .label = "connection",
        .batch_size = 1,
        WEIR_CHILDREN(
            WEIR_PROCESS("parse", parse, .takes = &byte_type, .gives = &request_type, .arg = line),
            WEIR_PROCESS("answer", answer, .gives = &byte_type, .workers = WEIR_ALL_WORKERS)),
    };
    const weir_options options = {.executor = executor, .output_limit = BUFFER_SIZE};

    return weir_init(&shape, &options, NULL);
}

/* Reads until the socket is empty or the pipeline is full. False if the connection is broken. */
static bool take_requests(connection *client, bool draining)
{
    for (buffer *in = &client->in; !client->read_all;) {
        in->start += weir_try_enqueue(client->pipeline, in->bytes + in->start, in->end - in->start);
        if (in->start < in->end)
            return true;
        if (draining)
            weir_end_input(client->pipeline);

        /* A drain reads on and discards, since closing with unread input would lose replies. */
        ssize_t size = recv(client->socket, in->bytes, BUFFER_SIZE, 0);
        if (size < 0)
            return errno == EAGAIN;
        in->start = 0;
        in->end = draining ? 0 : (size_t)size;
        client->read_all = size == 0;
    }
    return weir_end_input(client->pipeline) == WEIR_OK;
}

/* Writes until the pipeline is empty or the socket is full. False if the connection is broken. */
static bool send_replies(connection *client)
{
    /* Asked before the dequeue, or the last replies could arrive between the two. */
    bool finished = weir_is_finished(client->pipeline);

    for (buffer *out = &client->out;;) {
        if (out->start == out->end) {
            out->start = 0;
            out->end = weir_dequeue(client->pipeline, out->bytes, BUFFER_SIZE);
            if (out->end == 0)
                break;
        }
        ssize_t size =
            send(client->socket, out->bytes + out->start, out->end - out->start, MSG_NOSIGNAL);
        if (size < 0)
            return errno == EAGAIN;
        out->start += (size_t)size;
    }
    if (finished && !client->sent_all)
        client->sent_all = shutdown(client->socket, SHUT_WR) == 0;
    return finished == client->sent_all;
}

/* Closing the socket and the pipeline's descriptor also takes them out of epoll. */
static void hang_up(connection *client)
{
    LIST_REMOVE(client, link);
    weir_destroy(client->pipeline);
    close(client->socket);
    free(client);
}

static void serve(connection *client, bool draining)
{
    eventfd_read(weir_fd(client->pipeline), &(eventfd_t){0});

    bool sound = take_requests(client, draining) && send_replies(client);
    const weir_error *error = weir_last_error(client->pipeline);
    if (error != NULL)
        warnx("%s", error->message);
    if (!sound || error != NULL || (client->read_all && client->sent_all))
        hang_up(client);
}

/* Edge-triggered, so a socket that is left unread for want of room does not wake the loop. */
static bool watch(const server *self, int descriptor, uint32_t events, void *owner)
{
    struct epoll_event event = {.events = events | EPOLLET, .data.ptr = owner};

    return epoll_ctl(self->epoll, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

static void accept_clients(server *self)
{
    for (int socket; (socket = accept4(self->listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
        connection *client = calloc(1, sizeof *client);

        if (client == NULL) {
            close(socket);
            continue;
        }
        LIST_INSERT_HEAD(&self->connections, client, link);
        client->socket = socket;
        client->pipeline = make_pipeline(self->executor, &client->line);
        if (client->pipeline == NULL || !watch(self, weir_fd(client->pipeline), EPOLLIN, client) ||
            !watch(self, socket, EPOLLIN | EPOLLOUT, client)) {
            warnx("a client is turned away, for want of memory or descriptors");
            hang_up(client);
        }
    }
    /* If descriptors ran out, the loop tries again after each event. */
    self->clients_waiting = errno != EAGAIN;
}

static void start_draining(server *self)
{
    self->draining = true;
    close(self->listener);
    alarm(DRAIN_SECONDS);
    for (connection *client = LIST_FIRST(&self->connections), *next; client; client = next) {
        next = LIST_NEXT(client, link);
        serve(client, true);
    }
}

static int catch_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGALRM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, 0);
}

static int listen_on_loopback(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *generic = (struct sockaddr *)&address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

    if (listener < 0 || bind(listener, generic, sizeof address) != 0 ||
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, generic, &(socklen_t){sizeof address}) != 0)
        err(1, "cannot listen");
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

int main(void)
{
    server self = {.epoll = epoll_create1(0), .signals = catch_signals()};

    self.executor = weir_executor_create(0);
    self.listener = listen_on_loopback();
    if (self.executor == NULL || !watch(&self, self.listener, EPOLLIN, &self.listener) ||
        !watch(&self, self.signals, EPOLLIN, &self.signals))
        err(1, "cannot start");

    while (!self.draining || !LIST_EMPTY(&self.connections)) {
        struct epoll_event event;
        struct signalfd_siginfo signal;

        /* One event at a time, so that none can be for a connection that has just been freed. */
        if (epoll_wait(self.epoll, &event, 1, -1) != 1)
            continue;
        if (event.data.ptr == &self.listener)
            self.clients_waiting = true;
        else if (event.data.ptr != &self.signals)
            serve(event.data.ptr, self.draining);
        else if (!self.draining && read(self.signals, &signal, sizeof signal) > 0)
            start_draining(&self);
        else
            errx(1, "the drain was cut short"); /* By the alarm, or by a second signal. */
        if (self.clients_waiting && !self.draining)
            accept_clients(&self);
    }
    weir_executor_destroy(self.executor);
    return 0;
}
