#include "server.h"

#include "support/support.h"

#include <criterion/criterion.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static bool is_whole(request *got)
{
    const char *blank = strstr(got->text.data, "\r\n\r\n");
    const char *length = strstr(got->text.data, "Content-Length: ");

    if (blank == NULL || length == NULL)
        return false;
    got->body = blank + 4;
    return strlen(got->body) >= strtoul(strchr(length, ' '), NULL, 10);
}

static bool receive(int connection, request *got)
{
    char portion[65536];
    struct timespec now;

    got->text.size = 0;
    do {
        ssize_t size = recv(connection, portion, sizeof portion, 0);
        if (size <= 0)
            return false;
        weir_buffer_printf(&got->text, "%.*s", (int)size, portion);
    } while (!is_whole(got));
    clock_gettime(CLOCK_MONOTONIC, &now);
    got->time = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    return true;
}

static void converse(server *self, int connection)
{
    for (size_t index; (index = self->count) < MOST_REQUESTS - 1 &&
                       receive(connection, &self->requests[index]);) {
        /* An answer that names the port is set after this thread has started. */
        const char *answer = index < sizeof self->answers / sizeof *self->answers
                                 ? __atomic_load_n(&self->answers[index], __ATOMIC_ACQUIRE)
                                 : NULL;
        if (answer == NULL)
            answer = strstr(self->requests[index].body, "bad") != NULL ? "422 X" : "200 X";
        self->count++;
        if (strcmp(answer, DROP) == 0)
            return;
        if (strcmp(answer, HANG) == 0)
            continue;

        weir_buffer text = {0};
        weir_buffer_printf(&text, "HTTP/1.1 %s\r\nContent-Length: 8\r\n\r\nit says\n", answer);
        send(connection, text.data, text.size, MSG_NOSIGNAL);
        weir_buffer_free(&text);
    }
}

static void *serve(void *arg)
{
    server *self = arg;

    for (int connection; (connection = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        converse(self, connection);
        close(connection);
    }
    return NULL;
}

void server_start(server *self)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;

    setenv("no_proxy", "*", 1);
    self->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(self->listener >= 0 && bind(self->listener, (struct sockaddr *)&address, size) == 0 &&
              listen(self->listener, 8) == 0 &&
              getsockname(self->listener, (struct sockaddr *)&address, &size) == 0);
    self->port = ntohs(address.sin_port);
    cr_assert_eq(pthread_create(&self->thread, NULL, serve, self), 0);
}

void server_stop(server *self)
{
    shutdown(self->listener, SHUT_RDWR);
    pthread_join(self->thread, NULL);
    close(self->listener);
    for (size_t i = 0; i < MOST_REQUESTS; i++)
        if (self->requests[i].text.data != NULL)
            test_keep(self->requests[i].text.data);
}
