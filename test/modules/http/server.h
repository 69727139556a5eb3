/* An HTTP server on a loopback port of its own, which answers as a test tells it to. */
#ifndef TEST_HTTP_SERVER_H
#define TEST_HTTP_SERVER_H

#include <pthread.h>
#include <stdatomic.h>
#include <weir/buffer.h>

enum { MOST_REQUESTS = 64 };

#define HANG "hang"
#define DROP "drop"

typedef struct {
    weir_buffer text;
    const char *body;
    double time;
} request;

/* An answer is a status, perhaps followed by header lines, or one of the two above. Past the last
 * it is 200, or 422 for a body that holds the word "bad". */
typedef struct {
    const char *answers[8];

    int listener, port;
    pthread_t thread;
    request requests[MOST_REQUESTS];
    atomic_size_t count;
} server;

void server_start(server *self);

/* The requests may be read after this, until the test ends. */
void server_stop(server *self);

#endif
