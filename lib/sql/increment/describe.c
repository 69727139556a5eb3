/* An increment's options, and what they mean for the source's columns. */
#include "increment.h"
#include "sql/common/fingerprint.h"
#include "sql/common/options.h"

#include <stdlib.h>
#include <string.h>
#include <weir/job.h>
#include <weir/ranks.h>
#include <weir/schema.h>

static const weir_option options[] = {
    WEIR__OPTION(weir__increment, options.column, "column", TEXT,
                 "a column whose value is greater in newer rows",
                 .flags = WEIR_OPTION_REQUIRED | WEIR_OPTION_MAIN),
    WEIR__OPTION(weir__increment, options.overlap, "overlap", TEXT,
                 "how far before the cursor to look for late rows", .flags = 0),
    WEIR__OPTION(weir__increment, options.key, "key", TEXTS, "the columns that identify a row",
                 .flags = 0),
    WEIR__OPTION(weir__increment, options.name, "name", TEXT, "tells this cursor from others",
                 .flags = 0),
    WEIR__OPTION(weir__increment, options.hold_back, "hold_back", FLAG,
                 "keep the cursor behind open transactions", .initial = "true"),
    {0}};

weir_status weir__increment_configure(weir_context *context, weir__increment *self,
                                      const weir_node *node)
{
    weir_error *error = weir_context_error(context);
    weir_status status = weir_options_read(options, node, self, error);

    self->options.node = node;
    if (status != WEIR_OK)
        return status;
    if (self->options.overlap != NULL && !weir__overlap_read(self->options.overlap, &self->overlap))
        return weir_node_refuse(node, error,
                                "overlap is a number, or a time such as 30s, 15m, 2h or 1d, not "
                                "\"%s\"",
                                self->options.overlap);
    return weir_ranks_refuse(context, "an increment has one cursor, which one process must keep");
}

weir_status weir__increment_check_targets(weir_context *context, const weir__increment *self)
{
    const weir_settings *settings = weir_context_settings(context);

    if ((settings->dry_run && settings->limited) || weir_source_may_be_empty(context, true))
        return WEIR_OK;
    if (settings->limited)
        return weir_node_refuse(self->options.node, weir_context_error(context),
                                "incremental cannot keep its cursor with --limit; to try the job, "
                                "add --dry-run");
    return weir_node_refuse(
        self->options.node, weir_context_error(context),
        "incremental needs a database target that appends or upserts, because the cursor is stored "
        "with the rows; to get a file, list it with mode: append beside such a table, which may be "
        "in a SQLite file. No target may replace its output, delete missing rows or have resume: "
        "false");
}

static weir_status find_column(weir_context *context, const weir__increment *self, const char *name,
                               size_t *ordinal)
{
    ptrdiff_t found = weir_columns_find(self->columns, name);
    weir_nearest nearest = {.wanted = name};

    *ordinal = (size_t)found;
    if (found >= 0)
        return WEIR_OK;
    for (size_t i = 0; i < self->columns->count; i++)
        weir_nearest_offer(&nearest, self->columns->names[i].text);
    if (nearest.best == NULL)
        return weir_node_refuse(self->options.node, weir_context_error(context),
                                "incremental: the source has no column \"%s\"", name);
    return weir_node_refuse(self->options.node, weir_context_error(context),
                            "incremental: the source has no column \"%s\"; the nearest is \"%s\"",
                            name, nearest.best);
}

static weir_status check_type(weir_context *context, weir__increment *self,
                              const weir_declaration *declared)
{
    weir_value_type type = declared->advisory ? WEIR_NULL : declared->type;

    self->is_timestamp = (type == WEIR_DATE || type == WEIR_TIMESTAMP) &&
                         !(self->relation.address->driver->dialect->flags & WEIR_DB_IS_FILE);
    if (type != WEIR_BOOLEAN && type != WEIR_JSON && type != WEIR_BYTES &&
        (type != WEIR_TEXT || declared->kind == WEIR_KIND_PLAIN ||
         declared->kind == WEIR_KIND_FIXED))
        return WEIR_OK;
    return weir_node_refuse(self->options.node, weir_context_error(context),
                            "column \"%s\" is of type %s; an incremental column must hold numbers, "
                            "dates or timestamps",
                            self->relation.column,
                            declared->name != NULL ? declared->name : weir_type_name(type));
}

typedef struct key_search {
    weir__increment *self;
    const char *index; /* that is being read */
    bool *marks;       /* its columns */
    size_t first;      /* the ordinal of its first column, or SIZE_MAX if one is lacking */
    size_t best;       /* likewise, of the best index so far */
} key_search;

/* Of a table's unique indexes, the primary key is nearly always the one furthest to the left. */
static void weigh_index(key_search *search)
{
    weir__increment *self = search->self;
    size_t width = self->columns->count;

    if (search->first < search->best) {
        search->best = search->first;
        self->knows_key = true;
        for (size_t i = 0; i < width; i++)
            self->hashed[i].is_key = search->marks[i];
    }
    memset(search->marks, 0, width * sizeof(bool));
    search->first = width;
}

static bool read_index_column(void *arg, const weir_value *row, size_t width)
{
    key_search *search = arg;
    const char *index = weir__pool_value(&search->self->pool, &row[0]);
    const char *column = weir__pool_value(&search->self->pool, &row[1]);

    (void)width;
    if (index == NULL || column == NULL)
        return false;
    if (strcmp(index, search->index) != 0)
        weigh_index(search);
    search->index = index;

    ptrdiff_t ordinal = weir_columns_find(search->self->columns, column);
    if (ordinal < 0)
        search->first = SIZE_MAX;
    else
        search->marks[ordinal] = true;
    if (ordinal >= 0 && search->first != SIZE_MAX && (size_t)ordinal < search->first)
        search->first = (size_t)ordinal;
    return true;
}

static weir_status find_table_key(weir_context *context, weir__increment *self,
                                  const weir__increment_source *source)
{
    weir__connection *connection = source->connection;
    size_t width = self->columns->count;
    key_search search = {self, "", weir_pool_alloc(&self->pool, width, sizeof(bool)), width, width};
    weir__column_set cursor = {&self->relation.column, NULL, 1};

    if (search.marks == NULL)
        return WEIR_NO_MEMORY;
    weir_db_result result =
        weir__catalog_is_unique(connection, source->table, &cursor, &self->knows_key);
    if (result == WEIR_DB_OK && !self->knows_key)
        result = weir__catalog_ask(connection, connection->dialect->uniques_query, source->table,
                                   read_index_column, &search);
    weigh_index(&search);
    return weir__connection_status(context, connection, result);
}

/* With nothing else to go by, the first column is taken for the key: see guess.h. */
static weir_status find_key(weir_context *context, weir__increment *self,
                            const weir__increment_source *source)
{
    weir_texts key = self->options.key;
    weir_status status = WEIR_OK;

    self->hashed = weir_pool_alloc(&self->pool, self->columns->count, sizeof *self->hashed);
    if (self->hashed == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < self->columns->count; i++)
        self->hashed[i].name = weir__hash_text(0, self->columns->names[i].text);
    self->knows_key = key.count > 0;
    for (size_t i = 0, ordinal; i < key.count && status == WEIR_OK; i++)
        if ((status = find_column(context, self, key.items[i].text, &ordinal)) == WEIR_OK)
            self->hashed[ordinal].is_key = true;
    if (key.count == 0 && source->table != NULL)
        status = find_table_key(context, self, source);
    self->hashed[0].is_key |= !self->knows_key;
    self->hashed[self->cursor_column].is_key = true;
    return status;
}

/* Hashes the address and the session. Another user or schema may have other rows under the same
 * table name, and an address may leave much to the environment. A new password, or another path to
 * the same file, does not change the hash. */
static weir_db_result hash_database(weir__connection *connection, uint64_t *hash)
{
    const weir_db_dialect *dialect = connection->dialect;
    const weir_db_address *where = &connection->where;
    char *path = dialect->flags & WEIR_DB_IS_FILE ? realpath(where->place, NULL) : NULL;
    weir_buffer database = {0}, session = {0};
    weir_db_result result = weir__ask_text(
        connection, dialect->origin_query != NULL ? dialect->origin_query : dialect->home_query,
        NULL, 0, &session);

    weir_hide_passwords(path != NULL ? path : where->place, "", &database);
    weir_buffer_printf(&database, "\n%s\n%s", where->user != NULL ? where->user : "",
                       session.data != NULL ? session.data : "");
    if (database.failed)
        result = weir_db_no_memory(connection->link);
    else
        *hash = weir__hash_text(0, database.data);
    weir_buffer_free(&database);
    weir_buffer_free(&session);
    free(path);
    return result;
}

static weir_status identify(weir_context *context, weir__increment *self,
                            const weir__increment_source *source)
{
    const weir__table_name *table = source->table;
    const weir__relation *relation = &self->relation;
    const char *name = self->options.name, *file = self->options.node->file;
    uint64_t database = 0;
    weir_db_result result = hash_database(source->connection, &database);

    if (result != WEIR_DB_OK)
        return weir__connection_status(context, source->connection, result);
    self->identity = (weir__increment_identity){
        .source = weir__hash_values(weir__hash_text(database, relation->from), relation->parameters,
                                    relation->parameter_count),
        .column = weir__hash_text(0, relation->column),
        .name = name != NULL ? weir__hash_text(0, name) : 0,
        .file = weir__hash_text(0, file != NULL ? basename(file) : "")};
    for (size_t i = 0; i < self->columns->count; i++)
        self->identity.shape +=
            self->hashed[i].is_key || !self->knows_key ? self->hashed[i].name : 0;

    /* The job may come to spell the same table with its schema, or in other letters. */
    weir_buffer lower = {0};
    if (table != NULL)
        weir_text_lower(table->name, strlen(table->name), &lower);
    weir_buffer_append(&lower, "", 1);
    self->identity.table = table != NULL && !lower.failed ? weir__hash_text(0, lower.data) : 0;
    self->title = lower.failed ? NULL
                               : weir_pool_format(&self->pool, "%s by %s",
                                                  name != NULL    ? name
                                                  : table != NULL ? table->name
                                                                  : "a query",
                                                  relation->column);
    weir_buffer_free(&lower);
    return self->title != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status offer_position(weir_context *context, weir__increment *self,
                                  const weir_position_calls *calls)
{
    const char *key = weir_pool_format(&self->pool, "increment %016jx",
                                       (uintmax_t)(self->identity.source ^ self->identity.column));
    weir_status status = key != NULL ? weir_context_add_input(context, NULL, 0) : WEIR_NO_MEMORY;

    if (status != WEIR_OK)
        return status;
    weir_context_input_grows(context);
    return weir_source_offer_positions(context, key, calls);
}

weir_status weir__increment_describe(weir_context *context, weir__increment *self,
                                     const weir__increment_source *source,
                                     const weir_position_calls *calls)
{
    self->relation = source->relation;
    self->columns = source->columns;

    weir_status status = find_column(context, self, self->options.column, &self->cursor_column);
    if (status != WEIR_OK)
        return status;

    const char *name =
        source->connection->driver->column_name(source->statement, self->cursor_column);
    self->relation.column = name != NULL ? weir_pool_format(&self->pool, "%s", name) : NULL;
    if (self->relation.column == NULL)
        return WEIR_NO_MEMORY;
    status = check_type(context, self, &source->outputs[self->cursor_column].declared);
    if (status == WEIR_OK)
        status = find_key(context, self, source);
    if (status == WEIR_OK)
        status = identify(context, self, source);
    return status == WEIR_OK ? offer_position(context, self, calls) : status;
}
