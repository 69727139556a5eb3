/* Waiting for the server, and judging what it says. */
#include "postgres.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { STOP_CHECK_MS = 50 };

weir_db_result postgres_fail(postgres *self)
{
    const char *message = PQerrorMessage(self->connection);
    bool lost = PQstatus(self->connection) == CONNECTION_BAD;

    return weir_db_fail(&self->link, lost ? WEIR_DB_LOST : WEIR_DB_FAILED, "%.*s",
                        (int)strcspn(message, "\n"), message);
}

/* Takes in what has arrived also while waiting to send, or both sides could wait for ever. */
static weir_db_result wait_for(postgres *self, short events)
{
    struct pollfd socket = {.fd = PQsocket(self->connection), .events = events};

    if (socket.fd < 0)
        return postgres_fail(self);
    if (weir_db_stopped(&self->link))
        return weir_db_fail(&self->link, WEIR_DB_FAILED, "stopped while waiting");
    if (poll(&socket, 1, STOP_CHECK_MS) < 0 && errno != EINTR)
        return weir_db_fail(&self->link, WEIR_DB_FAILED, "cannot wait for the server: %m");

    uint64_t before = self->waited_ms;
    self->waited_ms = socket.revents == 0 ? before + STOP_CHECK_MS : 0;
    weir_db_waiting(&self->link, before, self->waited_ms);
    if ((socket.revents & ~POLLOUT) != 0 && !PQconsumeInput(self->connection))
        return weir_db_fail(&self->link, WEIR_DB_LOST, "the connection to the server was lost");
    return WEIR_DB_OK;
}

weir_db_result postgres_await_input(postgres *self)
{
    return wait_for(self, POLLIN);
}

weir_db_result postgres_flush(postgres *self)
{
    weir_db_result result = WEIR_DB_OK;
    int unsent;

    while (result == WEIR_DB_OK && (unsent = PQflush(self->connection)) != 0)
        result = unsent < 0 ? postgres_fail(self) : wait_for(self, POLLIN | POLLOUT);
    return result;
}

weir_db_result postgres_next(postgres *self, PGresult **answer)
{
    weir_db_result result = WEIR_DB_OK;

    *answer = NULL;
    while (result == WEIR_DB_OK && PQisBusy(self->connection)) {
        int unsent = PQflush(self->connection);
        result = unsent < 0 ? postgres_fail(self)
                            : wait_for(self, unsent > 0 ? POLLIN | POLLOUT : POLLIN);
    }
    if (result == WEIR_DB_OK)
        *answer = PQgetResult(self->connection);
    return result;
}

static bool is_one_of(const char *state, const char *prefixes)
{
    for (const char *end; (end = strchr(prefixes, ' ')) != NULL; prefixes = end + 1) {
        if (strncmp(state, prefixes, (size_t)(end - prefixes)) == 0)
            return true;
    }
    return false;
}

static const char *field(const PGresult *answer, int name)
{
    const char *text = PQresultErrorField(answer, name);

    return text == NULL ? "" : text;
}

static weir_db_result classify_error(const postgres *self, const PGresult *answer)
{
    const char *state = field(answer, PG_DIAG_SQLSTATE);

    /* Class 08 is not among these: a malformed COPY gives it too, and would never succeed. */
    if (is_one_of(state, "57P01 57P02 57P03 57P05 25P03 ") ||
        PQstatus(self->connection) == CONNECTION_BAD)
        return WEIR_DB_LOST;
    if (is_one_of(state, "40001 40P01 55P03 "))
        return WEIR_DB_BUSY;
    /* Two sessions made the same table at once. */
    if (is_one_of(state, "23505 ") && strcmp(field(answer, PG_DIAG_SCHEMA_NAME), "pg_catalog") == 0)
        return WEIR_DB_BUSY;
    /* A row that a policy refuses has the same code as a missing privilege. */
    if (is_one_of(state, "42501 ") &&
        strcmp(field(answer, PG_DIAG_SOURCE_FUNCTION), "ExecWithCheckOptions") == 0)
        return WEIR_DB_REFUSED;
    return is_one_of(state, "21 22 23 44 54000 P0001 ") ? WEIR_DB_REFUSED : WEIR_DB_FAILED;
}

static weir_db_result explain(postgres *self, const PGresult *answer)
{
    const char *state = field(answer, PG_DIAG_SQLSTATE),
               *detail = field(answer, PG_DIAG_MESSAGE_DETAIL);
    weir_db_result result = classify_error(self, answer);

    if (*state == '\0')
        return postgres_fail(self);
    if (is_one_of(state, "42P18 42P08 42725 "))
        detail = "give the marker a type, as in $log->{name}::text";
    else if (result != WEIR_DB_REFUSED || is_one_of(state, "23502 23514 "))
        detail = ""; /* for those two it is the whole row, with serial numbers that vary */
    return weir_db_fail(&self->link, result, "%s%s%.*s", field(answer, PG_DIAG_MESSAGE_PRIMARY),
                        *detail == '\0' ? "" : ": ", (int)strcspn(detail, "\n"), detail);
}

weir_db_result postgres_judge(postgres *self, PGresult *answer)
{
    switch (PQresultStatus(answer)) {
    case PGRES_COMMAND_OK:
        self->link.changed += strtoull(PQcmdTuples(answer), NULL, 10);
        return WEIR_DB_OK;
    case PGRES_FATAL_ERROR:
    case PGRES_BAD_RESPONSE:
        return explain(self, answer);
    case PGRES_COPY_IN:
    case PGRES_COPY_OUT:
    case PGRES_COPY_BOTH:
        return weir_db_fail(&self->link, WEIR_DB_FAILED, "COPY cannot use the client here");
    default:
        return WEIR_DB_OK;
    }
}

weir_db_result postgres_finish(postgres *self, PGresult **last)
{
    weir_db_result result = WEIR_DB_OK;
    PGresult *kept = NULL, *answer;

    while (result != WEIR_DB_LOST) {
        weir_db_result waited = postgres_next(self, &answer);
        result = waited == WEIR_DB_OK ? result : waited;
        if (answer == NULL)
            break;
        if (result == WEIR_DB_OK)
            result = postgres_judge(self, answer);
        PQclear(kept);
        kept = answer;
        if (PQresultStatus(answer) == PGRES_COPY_IN || PQresultStatus(answer) == PGRES_COPY_OUT)
            break;
    }
    if (last != NULL && result == WEIR_DB_OK)
        *last = kept;
    else
        PQclear(kept);
    return result;
}
