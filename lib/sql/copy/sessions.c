/* A copy's connections, and the snapshot that those to the source share. */
#include "copy.h"

static weir_db_result set_up(const weir__side *side, weir__connection *connection)
{
    connection->link->context = side->copy->context;
    return side->copier->set_up(connection->link, side == &side->copy->source);
}

void weir__side_connect(weir__side *side)
{
    weir__copy_job *copy = side->copy;
    weir_error *error = weir_context_error(copy->context);

    if (copy->status != WEIR_OK)
        return;
    copy->status = weir__connection_open(copy->context, &side->address, &side->connection);
    if (copy->status != WEIR_OK) {
        weir_error_set(error, copy->status, "the %s, %s", side->role, error->message);
        return;
    }
    side->connections[side->connection_count++] = side->connection;
    side->copier = side->connection->driver->copier;
    side->sql.dialect = side->dialect = side->connection->dialect;
    weir__side_check(side, side->connection, set_up(side, side->connection));

    WEIR__WRITE(side, "%s", side->dialect->home_query);
    weir__texts home = weir__side_ask(side);
    side->catalog.home = home.count == 0 || home.cells[0] == NULL ? "" : home.cells[0];
}

static weir_db_result hold_tables(weir__side *source, weir__connection *connection,
                                  const char *ending)
{
    const weir__copy_job *copy = source->copy;

    for (size_t i = 0; i < copy->table_count; i++) {
        WEIR__WRITE(source, source->copier->hold_table, copy->tables[i]->only,
                    &copy->tables[i]->name);
        WEIR__WRITE(source, "%s;", ending);
    }
    return copy->table_count == 0 ? WEIR_DB_OK : weir__execute_once(connection, &source->sql);
}

/* To a snapshot from before it, a table that was truncated or rewritten looks empty. So the tables
 * are held before the snapshot starts, and are then listed again as it shows them. */
void weir__take_snapshot(weir__copy_job *copy)
{
    weir__side *source = &copy->source;
    bool holds = source->copier->hold_table != NULL;

    if (holds) {
        weir__read_tables(source);
        weir__choose_tables(copy);
    }
    WEIR__RUN(source, "%s", source->copier->begin_snapshot);
    if (holds && copy->status == WEIR_OK)
        weir__side_check(source, source->connection, hold_tables(source, source->connection, ""));
    weir__read_tables(source);
    weir__choose_tables(copy);
    weir__read_details(source);
    source->catalog.objects = weir__ask_catalog(source, WEIR_COPY_OBJECTS);
    source->catalog.extensions = weir__ask_catalog(source, WEIR_COPY_EXTENSIONS);
}

/* A server that has no connection to spare leaves the copy with fewer. */
static weir__connection *open_another(const weir__side *side)
{
    weir__connection *connection = NULL;

    if (side->copy->status != WEIR_OK ||
        weir__connection_open(side->copy->context, &side->address, &connection) != WEIR_OK)
        return NULL;
    if (set_up(side, connection) == WEIR_DB_OK)
        return connection;
    weir__connection_close(connection);
    return NULL;
}

/* A session that waits to alter a table waits for the first connection, and would make this one
 * wait for ever behind it. So this one takes its tables at once, or is not used. */
static bool join_snapshot(weir__side *source, weir__connection *connection, const char *snapshot)
{
    WEIR__WRITE(source, "%s;", source->copier->begin_snapshot);
    WEIR__WRITE(source, source->copier->join_snapshot, snapshot);
    return weir__execute_once(connection, &source->sql) == WEIR_DB_OK &&
           hold_tables(source, connection, " NOWAIT") == WEIR_DB_OK;
}

void weir__add_readers(weir__copy_job *copy, size_t wanted)
{
    weir__side *source = &copy->source;

    if (source->copier->name_snapshot == NULL || wanted <= source->connection_count)
        return;
    WEIR__WRITE(source, "%s", source->copier->name_snapshot);
    weir__texts name = weir__side_ask(source);

    for (weir__connection *reader; name.count > 0 && source->connection_count < wanted &&
                                   (reader = open_another(source)) != NULL;) {
        if (!join_snapshot(source, reader, weir__side_string(source, name.cells[0]))) {
            weir__connection_close(reader);
            return;
        }
        source->connections[source->connection_count++] = reader;
    }
}

void weir__add_writers(weir__copy_job *copy, size_t wanted)
{
    weir__side *target = &copy->target;

    for (weir__connection *writer;
         target->connection_count < wanted && (writer = open_another(target)) != NULL;)
        target->connections[target->connection_count++] = writer;
}

void weir__side_keep(weir__side *side, size_t count)
{
    weir__statement_free(&side->sql);
    while (side->connection_count > count)
        weir__connection_close(side->connections[--side->connection_count]);
    if (count == 0)
        side->connection = NULL;
}
