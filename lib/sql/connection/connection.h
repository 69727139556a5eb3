/* A connection as the rest of this layer uses it: statements are prepared when needed, and again
 * after the connection was lost.
 *
 * A document's targets in one database share one connection, and may be called on any thread. Every
 * use therefore lies between weir__connection_enter() and weir__connection_leave(). */
#ifndef WEIR_SQL_CONNECTION_H
#define WEIR_SQL_CONNECTION_H

#include "address.h"
#include "sql/common/statement.h"

#include <pthread.h>
#include <weir/pool.h>

/** One user's session settings, as the statements that restore them. Each ends with a NUL. */
typedef struct weir__saved_settings {
    weir_buffer statements;
} weir__saved_settings;

typedef struct weir__connection {
    const weir_db_driver *driver; /* of the server that answered, so perhaps not the address's */
    const weir_db_dialect *dialect;
    weir_db_address where;
    weir_db_link *link;
    pthread_mutex_t lock;
    weir__statement *prepared;
    const weir__saved_settings *wanted;   /* for the next statement; NULL unless it is shared */
    const weir__saved_settings *in_force; /* NULL if that is not known */
    unsigned savepoints;
    bool connected, sending, in_transaction;
} weir__connection;

/** A pointer, at first NULL, that all of the run's components find under one name. NULL if memory
 *  ran out. */
void **weir__run_slot(weir_context *context, const char *format, ...) WEIR_PRINTF(2, 3);

/** On failure `*connection` is NULL and the message is in the context. */
weir_status weir__connection_open(weir_context *context, const weir__address *address,
                                  weir__connection **connection);
/** `connection` may be NULL. The user's statements must have been freed. */
void weir__connection_close(weir__connection *connection);
weir_db_result weir__connection_reopen(weir__connection *connection);

/** Whether one of the job's sources reads the file that this connection writes. */
bool weir__connection_is_read(weir_context *context, const weir__connection *connection);

/** Waiting ends when `context` is stopped; it may be NULL. */
void weir__connection_enter(weir__connection *connection, const weir_context *context);
void weir__connection_leave(weir__connection *connection);

/** Turns a result into a status, and moves a failure's message to the context. */
weir_status weir__connection_status(weir_context *context, const weir__connection *connection,
                                    weir_db_result result);

/** Sleeps, unless the run is stopped meanwhile. */
weir_db_result weir__connection_pause(weir__connection *connection, unsigned milliseconds);

/** Takes an advisory lock with the driver's `claim`, waiting for whoever has it. */
weir_db_result weir__advisory_lock_wait(weir_context *context, weir__connection *connection,
                                        uint64_t key);

/** Reads the session's settings. A failure leaves `settings` as they were. */
weir_db_result weir__connection_save_settings(weir__connection *connection,
                                              weir__saved_settings *settings);
/** Puts those that are `wanted` in force. Running a statement does this by itself. */
weir_db_result weir__connection_restore_settings(weir__connection *connection);

weir_db_result weir__begin(weir__connection *connection);
/** Waits for what was sent, and finds what a commit would refuse. */
weir_db_result weir__check_deferred(weir__connection *connection);
/** Not even a cancel interrupts it. After a failure the transaction is still to be rolled back. */
weir_db_result weir__commit(weir__connection *connection);
/** Keeps the link's message, unless it fails. */
weir_db_result weir__rollback(weir__connection *connection);

weir_db_result weir__savepoint(weir__connection *connection);
/** Undoes the work since the savepoint after a refusal, whose message is kept. Returns OK if the
 *  transaction can go on, and the savepoint then still stands. */
weir_db_result weir__savepoint_undo(weir__connection *connection);
/** Keeps the work since the savepoint, or undoes it if its `result` was a refusal, whose message is
 *  kept. Returns OK if the transaction can go on. */
weir_db_result weir__savepoint_end(weir__connection *connection, weir_db_result result);

weir_db_result weir__execute(weir__connection *connection, const char *sql);
/** Runs a statement that has no parameters, and frees it. */
weir_db_result weir__execute_once(weir__connection *connection, weir__statement *statement);

/** These two may return before the database has answered; any other call waits for it first. */
weir_db_result weir__queue(weir__connection *connection, weir__statement *statement,
                           const weir_value *parameters, size_t count);
weir_db_result weir__copy(weir__connection *connection, const weir_db_rows *rows);
weir_db_result weir__drain(weir__connection *connection);

/** Takes one row, whose values last only for the call. Returns false if memory ran out. */
typedef bool weir__row_reader(void *arg, const weir_value *row, size_t width);

/** A value of a row as a string in `pool`, or NULL if memory ran out. */
char *weir__pool_value(weir_pool *pool, const weir_value *value);

weir_db_result weir__prepare(weir__connection *connection, weir__statement *statement);
weir_db_result weir__query(weir__connection *connection, weir__statement *statement,
                           const weir_value *parameters, weir__row_reader *read, void *arg);
/** Only where the driver has `start_with_arrays`. */
weir_db_result weir__query_with_arrays(weir__connection *connection, weir__statement *statement,
                                       const weir_db_array *arrays, weir__row_reader *read,
                                       void *arg);

/** Like weir__query(), and frees the statement. */
weir_db_result weir__query_once(weir__connection *connection, weir__statement *statement,
                                const weir_value *parameters, weir__row_reader *read, void *arg);

/** Runs one of the dialect's queries, whose parameters are text. */
weir_db_result weir__ask(weir__connection *connection, const char *sql,
                         const char *const *parameters, size_t count, weir__row_reader *read,
                         void *arg);
/** Likewise, and leaves the first value in `answer` as a string. With no row, `data` stays NULL. */
weir_db_result weir__ask_text(weir__connection *connection, const char *sql,
                              const char *const *parameters, size_t count, weir_buffer *answer);

/** Leaves an empty statement of the same dialect. */
void weir__statement_free(weir__statement *statement);

#endif
