/* The peer of the sql target: the statement of statements.yaml, prepared once and run with one
 * round trip for each record, in transactions of the same size.
 *
 *     bench-round-trips URL FILE
 *
 * FILE has a header, and then lines of id,sku,quantity with no quotes. */
#include <libpq-fe.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMMIT_EVERY = 1000, FIELDS = 3, LINE_SIZE = 256 };

static bool succeeded(PGresult *result)
{
    bool ok = PQresultStatus(result) == PGRES_COMMAND_OK;

    PQclear(result);
    return ok;
}

static bool insert(PGconn *connection, char *line)
{
    const char *fields[FIELDS];

    for (int i = 0; i < FIELDS; i++)
        fields[i] = strsep(&line, ",\n");
    return succeeded(PQexecPrepared(connection, "insert", FIELDS, fields, NULL, NULL, 0));
}

static bool run(PGconn *connection, const char *sql)
{
    return succeeded(PQexec(connection, sql));
}

static bool load(PGconn *connection, FILE *file)
{
    char line[LINE_SIZE];
    long count = 0;
    bool ok =
        fgets(line, sizeof line, file) != NULL &&
        run(connection, "BEGIN; CREATE TABLE sale (id bigint, sku text, quantity integer)") &&
        succeeded(PQprepare(connection, "insert", "INSERT INTO sale VALUES ($1, $2, $3)", 0, NULL));

    while (ok && fgets(line, sizeof line, file) != NULL)
        ok = insert(connection, line) &&
             (++count % COMMIT_EVERY != 0 || run(connection, "COMMIT; BEGIN"));
    return ok && !ferror(file) && run(connection, "COMMIT");
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("usage: bench-round-trips URL FILE\n", stderr);
        return 2;
    }
    FILE *file = fopen(arguments[2], "r");
    if (file == NULL) {
        perror(arguments[2]);
        return EXIT_FAILURE;
    }

    PGconn *connection = PQconnectdb(arguments[1]);
    bool ok = PQstatus(connection) == CONNECTION_OK && load(connection, file);
    if (!ok)
        fprintf(stderr, "bench-round-trips failed: %s\n", PQerrorMessage(connection));
    PQfinish(connection);
    fclose(file);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
