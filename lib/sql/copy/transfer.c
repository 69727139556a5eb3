/* Moving rows from the source's connections to the target's.
 *
 * The work is a list of pieces, each a table or a range of its pages. Every worker has a reader and
 * a writer, which others may share, and each of these has a lock. A worker fills a batch from its
 * reader, takes its writer's lock before it lets go of the reader's, and then sends the batch. So
 * one worker reads while another writes, and between one reader and one writer rows keep their
 * order. Locks are taken in that order only. Workers share nothing else but atomics, and the first
 * one to set `failed` alone writes the failure, which is read once all tasks have been waited for.
 */
#include "copy.h"
#include "scan.h"
#include "sql/common/column_fit.h"
#include "sql/table/inserter.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BATCH_SIZE = 256 << 10, PIECE_PAGES = 1024 };

typedef struct piece {
    weir__copy_table *table;
    const char *select, *into;
} piece;

typedef struct reader {
    pthread_mutex_t lock;
    weir__connection *connection;
    const piece *piece; /* NULL between two */
    weir__scan scan;
} reader;

typedef struct writer {
    pthread_mutex_t lock;
    weir__connection *connection;
    const weir__copy_table *table; /* that it last sent rows to, or NULL */
    weir__inserter inserter;
} writer;

typedef struct transfer {
    weir__copy_job *copy;
    weir_buffer pieces;
    atomic_size_t next_piece;
    atomic_bool failed;
    weir_error failure;
    const weir__copy_table *failed_table;
    reader readers[WEIR__MAX_CONNECTIONS];
    writer writers[WEIR__MAX_CONNECTIONS];
} transfer;

typedef struct worker {
    weir_task task;
    transfer *shared;
    reader *from;
    writer *to;

    /* The batch. Until it is whole, a value has the offset of its bytes in place of a pointer. */
    const piece *piece;
    uint64_t count;
    weir_buffer bytes, values, fitted;
    weir_pool pool;
} worker;

static bool fail(transfer *shared, const weir__copy_table *table, const char *start,
                 const char *rest)
{
    if (!atomic_exchange(&shared->failed, true)) {
        shared->failed_table = table;
        weir_error_set(&shared->failure, WEIR_FAILED, "%s%s", start, rest);
    }
    return false;
}

static weir_db_result fetch_values(worker *self, bool *end)
{
    weir__scan *scan = &self->from->scan;
    size_t width = self->piece->table->read.count, row_size = width * sizeof(weir_value);
    weir_db_result result = WEIR_DB_OK;

    while (self->bytes.size + self->values.size < BATCH_SIZE &&
           (result = weir__scan_fetch(scan, end)) == WEIR_DB_OK && !*end) {
        weir_value *row = (weir_value *)weir_buffer_reserve(&self->values, row_size);

        for (size_t i = 0; row != NULL && i < width; i++) {
            char room[WEIR_VALUE_ROOM];
            const weir_db_column *type = &self->piece->table->loaded.types[i];

            row[i] = scan->row[i];
            if (type->type == WEIR_BYTES && !(type->traits & WEIR_DB_FLEXIBLE))
                weir__make_bytes(&row[i], room);
            if (weir_value_has_bytes(&row[i])) {
                weir_buffer_append(&self->bytes, row[i].text, row[i].size);
                row[i].integer = (int64_t)(self->bytes.size - row[i].size);
            }
        }
        if (row == NULL || self->bytes.failed)
            return weir_db_no_memory(scan->connection->link);
        self->values.size += row_size;
        self->count++;
    }
    return result;
}

/* Returns false if there is no more to read, or after a failure. */
static bool read_batch(worker *self)
{
    transfer *shared = self->shared;
    const weir_copier *copier = shared->copy->source.copier;
    reader *from = self->from;
    weir_db_link *link = from->connection->link;
    weir_db_result result = WEIR_DB_OK;
    bool end = false, is_starting = from->piece == NULL;

    if (is_starting) {
        size_t next = shared->next_piece++;
        if (next >= shared->pieces.size / sizeof(piece))
            return false;
        from->piece = (const piece *)shared->pieces.data + next;
    }
    self->piece = from->piece;
    self->count = self->bytes.size = self->values.size = 0;

    const weir__copy_table *table = self->piece->table;
    if (is_starting)
        result = table->is_raw
                     ? copier->start_export(link, self->piece->select, table->is_binary)
                     : weir__scan_open(&from->scan, from->connection, self->piece->select);
    if (result == WEIR_DB_OK)
        result = table->is_raw ? copier->export_rows(link, table->is_binary, BATCH_SIZE,
                                                     &self->bytes, &self->count, &end)
                               : fetch_values(self, &end);
    if (result != WEIR_DB_OK)
        return fail(shared, table, "the source says: ", link->error.message);
    if (end) {
        weir__scan_close(&from->scan);
        from->piece = NULL;
    }
    return true;
}

static void quote_value(const weir_value *value, weir_buffer *out)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);

    weir_text_quote(text, size, out);
}

static bool refuse_value(worker *self, const weir_value *row, size_t at, const char *complaint)
{
    const weir__copy_table *table = self->piece->table;
    const weir__copy_index *key = weir__primary_key(table);
    weir_buffer text = {0};

    for (size_t i = 0; key != NULL && i < table->read.count; i++) {
        if (table->carried[i] == key->parts[0].column && i != at) {
            weir_buffer_printf(&text, "where %s is ", table->read.names[i]);
            quote_value(&row[i], &text);
            weir_buffer_printf(&text, ", ");
        }
    }
    weir_buffer_printf(&text, "column \"%s\": ", table->read.names[at]);
    quote_value(&row[at], &text);
    /* A complaint's advice is about the options of a load. */
    weir_buffer_printf(&text, " %.*s", (int)strcspn(complaint, ";"), complaint);
    fail(self->shared, table, text.failed ? "out of memory" : text.data,
         "; mend it in the source, or exclude the table");
    weir_buffer_free(&text);
    return false;
}

static bool fit_batch(worker *self)
{
    const weir__column_set *loaded = &self->piece->table->loaded;
    const weir_db_dialect *dialect = self->to->connection->dialect;
    weir_value *row = (weir_value *)self->values.data;
    weir_value *fitted = (weir_value *)weir_buffer_reserve(&self->fitted, self->values.size);

    weir_pool_free(&self->pool);
    if (fitted == NULL || weir_buffer_reserve(&self->bytes, 1) == NULL)
        return fail(self->shared, NULL, "out of memory", "");
    for (uint64_t i = 0; i < self->count; i++, row += loaded->count, fitted += loaded->count) {
        size_t at = 0;

        for (size_t j = 0; j < loaded->count; j++)
            if (weir_value_has_bytes(&row[j]))
                row[j].text = self->bytes.data + row[j].integer;

        const char *complaint =
            weir__fit_values(dialect, loaded->types, loaded->count,
                             (weir__keeper){.pool = &self->pool}, row, fitted, &at);
        if (complaint != NULL)
            return refuse_value(self, row, at, complaint);
        for (size_t j = 0; j < loaded->count; j++) {
            if (fitted[j].type != WEIR_NULL || row[j].type == WEIR_NULL)
                continue;
            /* A load takes empty text for null in a column of another type. */
            if (!(loaded->types[j].traits & WEIR_DB_FLEXIBLE))
                return refuse_value(self, row, j, "would become null");
            fitted[j] = row[j];
        }
    }
    return true;
}

static weir_db_result turn_to(writer *to, const weir__copy_table *table)
{
    weir_db_result result = weir__drain(to->connection);

    if (result != WEIR_DB_OK)
        return result;
    weir__inserter_free(&to->inserter);
    to->inserter = (weir__inserter){0};
    to->table = table;
    if (table != NULL && !table->is_raw)
        weir__inserter_make(&to->inserter, (weir__destination){.dialect = to->connection->dialect,
                                                               .table = &table->filled,
                                                               .columns = &table->loaded});
    return WEIR_DB_OK;
}

/* Outside a transaction, each INSERT of a batch would wait for the disk. */
static weir_db_result insert_batch(worker *self)
{
    weir__connection *connection = self->to->connection;
    bool commits = !connection->in_transaction && connection->driver->copy == NULL;
    weir_db_result result = commits ? weir__begin(connection) : WEIR_DB_OK;

    if (result == WEIR_DB_OK)
        result = weir__inserter_send(&self->to->inserter, connection,
                                     (const weir_value *)self->fitted.data, self->count);
    return result == WEIR_DB_OK && commits ? weir__commit(connection) : result;
}

static bool write_batch(worker *self)
{
    weir__copy_table *table = self->piece->table;
    writer *to = self->to;
    weir__connection *connection = to->connection;
    weir_db_result result = to->table == table ? WEIR_DB_OK : turn_to(to, table);

    if (result == WEIR_DB_OK && table->is_raw) {
        result = connection->driver->copier->import_rows(connection->link, self->piece->into,
                                                         table->is_binary, &self->bytes);
        connection->sending = result == WEIR_DB_OK;
    } else if (result == WEIR_DB_OK) {
        if (!fit_batch(self))
            return false;
        result = insert_batch(self);
    }
    if (result != WEIR_DB_OK)
        return fail(self->shared, to->table, "the target says: ", connection->link->error.message);
    table->rows += self->count;
    weir_context_transferred(self->shared->copy->context, self->count);
    return true;
}

static bool goes_on(transfer *shared)
{
    if (weir_context_stopped(shared->copy->context))
        fail(shared, NULL, "stopped", "");
    return !shared->failed;
}

static void work(void *arg)
{
    worker *self = arg;

    for (bool has_more = true; has_more;) {
        pthread_mutex_lock(&self->from->lock);
        has_more = goes_on(self->shared) && read_batch(self);
        pthread_mutex_lock(&self->to->lock);
        pthread_mutex_unlock(&self->from->lock);
        if (has_more && self->count > 0)
            has_more = goes_on(self->shared) && write_batch(self);
        pthread_mutex_unlock(&self->to->lock);
    }
}

static void add_pieces(transfer *shared, weir__copy_table *table)
{
    weir__copy_job *copy = shared->copy;
    weir__side *source = &copy->source;
    uint64_t step = source->connection_count > 1 ? PIECE_PAGES : UINT64_MAX;

    WEIR__WRITE(&copy->target, "%t (%c)", &table->filled, &table->loaded);
    const char *into = weir__side_take(&copy->target);
    table->is_divided = table->pages > step;
    for (uint64_t first = 0, end = 0; end != UINT32_MAX; first = end) {
        end = table->pages - first > step ? first + step : UINT32_MAX;
        WEIR__WRITE(source, "SELECT %c FROM %s%t", &table->read, table->only, &table->name);
        if (table->is_divided) {
            WEIR__WRITE(source, " WHERE ");
            WEIR__WRITE(source, source->copier->page_range,
                        weir__copy_text(copy, "%" PRIu64, first),
                        weir__copy_text(copy, "%" PRIu64, end));
        }
        weir_buffer_append(&shared->pieces, &(piece){table, weir__side_take(source), into},
                           sizeof(piece));
    }
}

static void run_workers(transfer *shared)
{
    weir__copy_job *copy = shared->copy;
    size_t writers = copy->target.connection_count, count = writers > 1 ? writers : 2;
    size_t readers = writers > 1 ? copy->source.connection_count : 1;
    worker workers[WEIR__MAX_CONNECTIONS] = {0};

    for (size_t i = 0; i < count; i++) {
        workers[i] = (worker){.task = {.run = work, .arg = &workers[i]},
                              .shared = shared,
                              .from = &shared->readers[i % readers],
                              .to = &shared->writers[i % writers]};
        weir_tasks_start(copy->tasks, &workers[i].task);
    }
    for (size_t i = 0; i < count; i++) {
        weir_tasks_wait(copy->tasks, &workers[i].task);
        weir_buffer_free(&workers[i].bytes);
        weir_buffer_free(&workers[i].values);
        weir_buffer_free(&workers[i].fitted);
        weir_pool_free(&workers[i].pool);
    }
    for (writer *to = shared->writers; !shared->failed && to < shared->writers + writers; to++)
        if (turn_to(to, NULL) != WEIR_DB_OK)
            fail(shared, to->table, "the target says: ", to->connection->link->error.message);
}

void weir__transfer(weir__copy_job *copy, bool staged)
{
    transfer shared = {.copy = copy};

    for (size_t i = 0; i < copy->table_count && copy->status == WEIR_OK; i++)
        if ((copy->tables[i]->staging_key != 0) == staged)
            add_pieces(&shared, copy->tables[i]);
    for (size_t i = 0; i < WEIR__MAX_CONNECTIONS; i++) {
        shared.readers[i].connection = copy->source.connections[i];
        shared.writers[i].connection = copy->target.connections[i];
        pthread_mutex_init(&shared.readers[i].lock, NULL);
        pthread_mutex_init(&shared.writers[i].lock, NULL);
    }
    if (shared.pieces.failed)
        fail(&shared, NULL, "out of memory", "");
    else if (copy->status == WEIR_OK && shared.pieces.size > 0)
        run_workers(&shared);
    for (size_t i = 0; i < WEIR__MAX_CONNECTIONS; i++) {
        weir__scan_close(&shared.readers[i].scan);
        weir__inserter_free(&shared.writers[i].inserter);
        pthread_mutex_destroy(&shared.readers[i].lock);
        pthread_mutex_destroy(&shared.writers[i].lock);
    }
    copy->table = shared.failed_table;
    if (shared.failed)
        weir__copy_fail(copy, "%s", shared.failure.message);
    weir_buffer_free(&shared.pieces);
}
