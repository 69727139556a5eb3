/* The transport between ranks, over MPI.
 *
 * Every call into MPI is made under one lock and none of them blocks, so a thread that waits for
 * other ranks never keeps another from raising or hearing an alarm. MPI's own faults end all ranks,
 * which is its default, so its results need no checks. */
#include <limits.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <weir/cluster.h>
#include <weir/component.h>

enum {
    DATA_TAG = 0,
    ALARM_TAGS = 32000, /* MPI promises no more */
    PIECE_SIZE = 1 << 30,
    EAGER_TRIES = 200,
    PAUSE_NS = 500000,
};

/* What each rank first tells each other one, so that room can be made for its bytes. */
typedef struct heading {
    uint64_t mark, size;
} heading;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int own_rank, rank_count;

static weir_status join(size_t *rank, size_t *count, weir_error *error)
{
    int provided = 0;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) {
        MPI_Finalize();
        return weir_error_set(error, WEIR_INVALID, "this MPI was built without threads");
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    *rank = (size_t)own_rank;
    *count = (size_t)rank_count;
    return WEIR_OK;
}

static void leave(void)
{
    MPI_Finalize();
}

/* Running out of memory aborts all ranks. The others are in the middle of an exchange, so there is
 * no other way to tell them. */
static void *require(void *memory)
{
    if (memory != NULL)
        return memory;
    (void)fprintf(stderr, "weir: out of memory (on rank %d)\n", own_rank);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

/* MPI's own waits spin, which would take a core from ranks that are still at work. */
static void wait_for(MPI_Request *requests, size_t count, unsigned eager_tries)
{
    for (unsigned tries = 0;; tries++) {
        int done = 0;
        pthread_mutex_lock(&lock);
        MPI_Testall((int)count, requests, &done, MPI_STATUSES_IGNORE);
        pthread_mutex_unlock(&lock);
        if (done)
            return;
        if (tries >= eager_tries)
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        else
            sched_yield();
    }
}

/* MPI counts bytes in an int, so a message goes in pieces. */
static int piece_size(const weir_buffer *bytes, size_t at)
{
    return bytes->size - at < PIECE_SIZE ? (int)(bytes->size - at) : PIECE_SIZE;
}

static MPI_Request *add_request(weir_buffer *requests)
{
    MPI_Request *request = require(weir_buffer_reserve(requests, sizeof(MPI_Request)));

    requests->size += sizeof(MPI_Request);
    return request;
}

static void start_receiving(weir_buffer *bytes, size_t size, int rank, weir_buffer *requests)
{
    if (size > 0)
        require(weir_buffer_reserve(bytes, size));
    bytes->size = size;
    for (size_t at = 0; at < size; at += PIECE_SIZE)
        MPI_Irecv(bytes->data + at, piece_size(bytes, at), MPI_BYTE, rank, DATA_TAG, MPI_COMM_WORLD,
                  add_request(requests));
}

static void start_sending(const weir_buffer *bytes, int rank, weir_buffer *requests)
{
    for (size_t at = 0; at < bytes->size; at += PIECE_SIZE)
        MPI_Isend(bytes->data + at, piece_size(bytes, at), MPI_BYTE, rank, DATA_TAG, MPI_COMM_WORLD,
                  add_request(requests));
}

static void exchange_headings(const heading *sent, heading *received)
{
    MPI_Request request;

    pthread_mutex_lock(&lock);
    MPI_Ialltoall(sent, 2, MPI_UINT64_T, received, 2, MPI_UINT64_T, MPI_COMM_WORLD, &request);
    pthread_mutex_unlock(&lock);
    wait_for(&request, 1, EAGER_TRIES);
}

static void exchange(uint64_t mark, const weir_buffer *sent, uint64_t *marks, weir_buffer *received)
{
    heading *out = require(calloc(2 * (size_t)rank_count, sizeof *out)), *in = out + rank_count;
    weir_buffer requests = {0};

    for (int rank = 0; rank < rank_count; rank++)
        out[rank] = (heading){mark, sent[rank].size};
    exchange_headings(out, in);

    pthread_mutex_lock(&lock);
    for (int rank = 0; rank < rank_count; rank++) {
        marks[rank] = in[rank].mark;
        start_receiving(&received[rank], in[rank].size, rank, &requests);
    }
    /* Each rank starts with another, so that none is asked for all at once. */
    for (int i = 0; i < rank_count; i++) {
        int rank = (own_rank + i) % rank_count;
        start_sending(&sent[rank], rank, &requests);
    }
    pthread_mutex_unlock(&lock);
    /* This wait spins. All ranks have arrived by now, and MPI moves the bytes only while it is
     * polled. */
    if (requests.size > 0)
        wait_for((MPI_Request *)requests.data, requests.size / sizeof(MPI_Request), UINT_MAX);
    weir_buffer_free(&requests);
    free(out);
}

static int alarm_tag(unsigned run)
{
    return DATA_TAG + 1 + (int)(run % ALARM_TAGS);
}

static void raise_alarm(unsigned run)
{
    pthread_mutex_lock(&lock);
    for (int rank = 0; rank < rank_count; rank++) {
        MPI_Request request;
        if (rank == own_rank)
            continue;
        MPI_Isend(NULL, 0, MPI_BYTE, rank, alarm_tag(run), MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    }
    pthread_mutex_unlock(&lock);
}

/* An alarm's message is never received, only probed, so every later call sees it too. */
static bool is_alarmed(unsigned run)
{
    int found = 0;

    pthread_mutex_lock(&lock);
    MPI_Iprobe(MPI_ANY_SOURCE, alarm_tag(run), MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&lock);
    return found;
}

WEIR_API const weir_transport weir_mpi_transport = {.join = join,
                                                    .leave = leave,
                                                    .exchange = exchange,
                                                    .alarm = raise_alarm,
                                                    .is_alarmed = is_alarmed};

WEIR_MODULE(.sources = NULL);
