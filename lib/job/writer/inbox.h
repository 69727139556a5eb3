/* A source whose records another thread hands in.
 *
 * The sender and the source meet only in the queue and its flags, under one lock, and every change
 * is broadcast on one condition. So what a thread did before it closed the inbox is seen by one
 * that finds it closed. */
#ifndef WEIR_JOB_INBOX_H
#define WEIR_JOB_INBOX_H

#include <pthread.h>
#include <weir/component.h>
#include <weir/sql.h>

typedef struct weir__inbox {
    uint64_t taken; /* records that the source has read; its own */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct weir__letter *first, **last;
    size_t size;   /* of those, in bytes */
    bool opened;   /* the source has been opened */
    bool complete; /* the sender has no more */
    bool closed;   /* the run has ended, so no more will be read */
} weir__inbox;

/** Offers the source `caller`, whose argument is a weir__inbox. */
extern const weir_module weir__inbox_module;

void weir__inbox_init(weir__inbox *inbox);
void weir__inbox_free(weir__inbox *inbox);

/** Waits until the source is opened, or gives false if the inbox is closed. */
bool weir__inbox_await_reader(weir__inbox *inbox);

/** Queues a copy of a record, and waits while the queue is full. Gives WEIR_CANCELLED, with no
 *  message, if the inbox is closed. */
weir_status weir__inbox_send(weir__inbox *inbox, const weir_sql_field *fields, size_t count,
                             weir_error *error);

/** By the sender, after its last record. */
void weir__inbox_complete(weir__inbox *inbox);

/** By the thread that ran the job. */
void weir__inbox_close(weir__inbox *inbox);

#endif
