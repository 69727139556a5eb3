/*
 * Starts a server that speaks the protocol of examples/server.c, loads it, and stops it.
 *
 *   bench-clients REQUESTS SERVER [ARGUMENT...]
 *
 * Each client sends a burst of random numbers and waits for the replies, again and again. The
 * program prints a checksum of all the replies, which depends on their order on each connection.
 */
#include <arpa/inet.h>
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLIENTS = 16, BURST = 100, LONGEST_REQUEST = sizeof "4294967295\n" };

typedef struct {
    pthread_t thread;
    uint16_t port;
    uint64_t bursts, random, checksum;
} client;

static void send_burst(client *self, int socket)
{
    char requests[BURST * LONGEST_REQUEST];
    int size = 0;

    for (int i = 0; i < BURST; i++) {
        self->random = self->random * 6364136223846793005 + 1442695040888963407;
        size += sprintf(requests + size, "%" PRIu64 "\n", self->random >> 32);
    }
    if (send(socket, requests, (size_t)size, MSG_NOSIGNAL) != size)
        err(1, "cannot send");
}

static void read_replies(client *self, int socket)
{
    for (int lines = 0; lines < BURST;) {
        unsigned char replies[16 * 1024];
        ssize_t size = recv(socket, replies, sizeof replies, 0);

        if (size <= 0)
            errx(1, "the server hung up");
        for (ssize_t i = 0; i < size; i++) {
            self->checksum = self->checksum * 31 + replies[i];
            lines += replies[i] == '\n';
        }
    }
}

static void *run_client(void *arg)
{
    client *self = arg;
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(self->port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int connection = socket(AF_INET, SOCK_STREAM, 0);

    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0)
        err(1, "cannot connect");
    for (uint64_t i = 0; i < self->bursts; i++) {
        send_burst(self, connection);
        read_replies(self, connection);
    }
    close(connection);
    return NULL;
}

static pid_t start_server(char **command, uint16_t *port)
{
    int ends[2];
    char line[16] = "";
    pid_t server = pipe(ends) == 0 ? fork() : -1;

    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        execvp(command[0], command);
    }
    if (server <= 0)
        err(1, "%s", command[0]);
    close(ends[1]);
    if (read(ends[0], line, sizeof line - 1) <= 0)
        errx(1, "%s printed no port", command[0]);
    *port = (uint16_t)strtoul(line, NULL, 10);
    return server;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: bench-clients REQUESTS SERVER [ARGUMENT...]");

    client clients[CLIENTS];
    uint64_t bursts = strtoull(argv[1], NULL, 10) / CLIENTS / BURST, checksum = 0;
    uint16_t port;
    pid_t server = start_server(argv + 2, &port);

    for (unsigned i = 0; i < CLIENTS; i++) {
        clients[i] = (client){.port = port, .bursts = bursts, .random = i};
        if (pthread_create(&clients[i].thread, NULL, run_client, &clients[i]) != 0)
            errx(1, "cannot start a client");
    }
    for (unsigned i = 0; i < CLIENTS; i++) {
        pthread_join(clients[i].thread, NULL);
        checksum += clients[i].checksum;
    }
    kill(server, SIGTERM);
    waitpid(server, NULL, 0);
    printf("%" PRIu64 " replies, checksum %" PRIx64 "\n", bursts * CLIENTS * BURST, checksum);
    return 0;
}
