/* The PostgreSQL driver. Its socket never blocks, so that a pipeline cannot deadlock and a wait for
 * a lock can be cancelled. */
#ifndef POSTGRES_H
#define POSTGRES_H

#include <libpq-fe.h>
#include <weir/database.h>

enum { POSTGRES_MAX_NAME = 63 };

typedef enum postgres_copying {
    POSTGRES_NO_COPY,
    POSTGRES_TEXT_COPY,
    POSTGRES_BINARY_COPY
} postgres_copying;

typedef struct postgres {
    weir_db_link link;
    PGconn *connection;
    unsigned statements_named;
    size_t in_pipeline; /* statements whose results have not been read */
    uint64_t waited_ms; /* since the server was last heard of */
    postgres_copying copying;
    PGresult *row;
    weir_buffer bytes, pointers;
} postgres;

extern const weir_db_dialect postgres_dialect;

/* columns.c */
void postgres_classify(const char *declared, weir_db_column *column);

/* declarations.c */
weir_db_result postgres_declare(postgres *self, const char *sql, const PGresult *description,
                                weir_pool *pool, weir_db_output *outputs);
void postgres_name_type(weir_db_new_column *column, weir_buffer *sql);

/* intervals.c */
const char *postgres_vet_interval(const weir_db_column *column, weir_name text);

/* moments.c */

/** Appends the server's text of a moment, or of an array or range of them, with each in UTC. */
void postgres_move_to_utc(const char *text, weir_buffer *out);

/* connect.c */
weir_status postgres_check_address(const weir_db_address *address, weir_error *error);
weir_db_result postgres_connect(weir_db_link *link, const weir_db_address *address);
void postgres_disconnect(weir_db_link *link);

/* wire.c */

/** The failure of a libpq call that gave no result. */
weir_db_result postgres_fail(postgres *self);
weir_db_result postgres_flush(postgres *self);
weir_db_result postgres_await_input(postgres *self);
/** Waits for what PQgetResult() gives. The caller clears it. */
weir_db_result postgres_next(postgres *self, PGresult **answer);
/** Turns an error into the link's message, and counts the rows that a success changed. */
weir_db_result postgres_judge(postgres *self, PGresult *answer);
/** Judges all results of the command that was sent. Unless it is NULL, `*last` gets the last one
 *  after a success. */
weir_db_result postgres_finish(postgres *self, PGresult **last);

/* values.c */

/** What a type is, less its name and its limits. */
weir_declaration postgres_type_of(Oid oid);
/** Appends a value as PostgreSQL reads it from text. */
void postgres_print(const weir_value *value, weir_buffer *out);
/** Fills `row` from a result's first row. Some values point into `bytes`. */
bool postgres_read_row(const PGresult *result, weir_value *row, weir_buffer *bytes);

/* progress.c */
extern const char postgres_name_progress[], postgres_prepare_progress[];

/* arrays.c */
weir_db_result postgres_send_arrays(postgres *self, const char *name, const PGresult *description,
                                    const weir_db_array *arrays);

/* copy.c */

/** The most bytes that postgres_put_value() writes. */
size_t postgres_binary_room(const weir_value *value);
/** Writes a value's length and binary form, and returns their end, or NULL if it must go as text.
 */
char *postgres_put_value(char *out, const weir_db_column *column, const weir_value *value);
weir_db_result postgres_copy(weir_db_link *link, const weir_db_rows *rows);
/** Likewise for whole rows that are in COPY's form already. */
weir_db_result postgres_copy_bytes(postgres *self, const char *into, postgres_copying kind,
                                   const weir_buffer *bytes);
/** Sends a COPY statement, and waits until the server is ready in that direction. */
weir_db_result postgres_start_copy(postgres *self, const char *sql, ExecStatusType direction);
weir_db_result postgres_end_copy(postgres *self);

#endif
