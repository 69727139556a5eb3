/* The `database` source and target. The source only says what to read. The target moves the rows
 * itself, so no record passes between them. */
#include "sql/common/components.h"
#include "copy.h"
#include "sql/common/options.h"

#include <strings.h>
#include <weir/reader.h>

typedef struct source_options {
    const char *place;
    weir__address address;
    weir_texts tables, exclude;
} source_options;

/* Each document has settings of its own. */
static void **find_source(weir_context *context)
{
    return weir__run_slot(context, "copy of %p", (const void *)weir_context_settings(context));
}

/* Other tools take such text for a server. As a file's name, it would show its password, and a copy
 * would seem to succeed. */
static bool is_servers_name(const char *path)
{
    static const char *const settings[] = {"host=", "hostaddr=", "server=",  "port=",    "dbname=",
                                           "user=", "password=", "service=", "database="};
    const char *colon = strchr(path, ':');

    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (strncasecmp(path, settings[i], strlen(settings[i])) == 0)
            return true;
    return strstr(path, "://") != NULL ||
           (colon != NULL && colon < path + strcspn(path, "/") && strchr(colon, '@') != NULL);
}

static bool is_data_file(const char *path)
{
    static const char *const endings[] = {".csv", ".tsv", ".json", ".jsonl", ".parquet", ".sql"};
    const char *ending = strrchr(path, '.');

    for (size_t i = 0; ending != NULL && i < sizeof endings / sizeof *endings; i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return true;
    return false;
}

static weir_status read_address(weir_context *context, weir__address *address, const char *place)
{
    bool is_path = !weir_path_is_url(place) && strncasecmp(place, "dbi:", strlen("dbi:")) != 0;

    if (is_path && is_servers_name(place))
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "name a server by a URL, such as postgresql://user@host/name");
    if (is_path && is_data_file(place))
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "a copy is between databases, and %s is not named like one; use "
                                "`weir load` for a file of records, or write sqlite://%s",
                                place, place);

    weir_status status = weir__address_read(context, address, is_path ? "sqlite" : NULL, place);
    if (status == WEIR_OK && address->driver->copier == NULL)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "the %s driver cannot copy whole databases", address->driver->name);
    return status;
}

static weir_status configure_source(weir_context *context, void *arg)
{
    source_options *self = arg;
    void **slot = find_source(context);

    if (slot == NULL)
        return WEIR_NO_MEMORY;
    *slot = self;
    self->address.where.read_only = true;
    return read_address(context, &self->address, self->place);
}

static weir_status read_nothing(weir_context *context, void *self, weir_block *block, bool *end)
{
    (void)context, (void)self, (void)block;
    *end = true;
    return WEIR_OK;
}

#define ADDRESS_OPTION(type, field)                                                         \
    WEIR__OPTION(type, field, "address", TEXT, "a SQLite file, or a database's URL or DSN", \
                 .flags = WEIR_OPTION_REQUIRED | WEIR_OPTION_MAIN | WEIR_OPTION_SECRET)

static const weir_option source_table[] = {
    ADDRESS_OPTION(source_options, place),
    WEIR__LOGIN_OPTIONS(source_options),
    WEIR__OPTION(source_options, tables, "tables", TEXTS,
                 "the tables to copy, by name or by a pattern such as log_*; by default, all",
                 .flags = 0),
    WEIR__OPTION(source_options, exclude, "exclude", TEXTS, "tables to leave out, likewise",
                 .flags = 0),
    {0},
};

const weir_source_type weir__database_source = {
    .about = {.name = "database",
              .help = "all tables of a database, for the database target",
              .options = source_table,
              .size = sizeof(source_options),
              .configure = configure_source},
    .read = read_nothing};

static weir_status configure_target(weir_context *context, void *arg)
{
    weir__copy_job *copy = arg;

    if (copy->connections < 1 || copy->connections > WEIR__MAX_CONNECTIONS)
        return weir_node_refuse(weir_context_option(context, "connections"),
                                weir_context_error(context), "connections must be from 1 to %d",
                                WEIR__MAX_CONNECTIONS);
    if (weir_context_settings(context)->limited)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "a copy takes whole tables, so it has no limit; choose its tables");
    copy->source.copy = copy->target.copy = copy;
    copy->source.role = "source";
    copy->target.role = "target";
    return read_address(context, &copy->target.address, copy->target.place);
}

static weir_status write_nothing(weir_context *context, void *self, const weir_rows *rows)
{
    (void)context, (void)self, (void)rows;
    return WEIR_OK;
}

static void enter(weir_context *context, weir__copy_job *copy)
{
    copy->context = context;
    if (copy->source.connection != NULL)
        copy->source.connection->link->context = context;
    if (copy->target.connection != NULL)
        copy->target.connection->link->context = context;
}

static void preview_table(weir__copy_job *copy, const weir__copy_table *table)
{
    copy->table = table;
    WEIR__WRITE(&copy->source, "SELECT count(*) FROM %s%t", table->only, &table->name);
    weir_context_transferred(copy->context, weir__side_count(&copy->source));
    copy->table = NULL;
    if (!weir__is_new(table))
        return;
    weir__write_table(copy, table);
    weir_context_note(copy->context, "%s", weir__side_take(&copy->target));
}

static weir_status finish(weir_context *context, void *arg)
{
    weir__copy_job *copy = arg;
    bool is_dry = weir_context_settings(context)->dry_run;
    void **slot = find_source(context);

    if (slot == NULL)
        return WEIR_NO_MEMORY;

    const source_options *source = *slot;
    copy->source.address = source->address;
    copy->wanted = source->tables;
    copy->unwanted = source->exclude;
    enter(context, copy);
    weir__copy_plan(copy);
    for (size_t i = 0; is_dry && i < copy->table_count && copy->status == WEIR_OK; i++)
        preview_table(copy, copy->tables[i]);
    if (!is_dry && copy->status == WEIR_OK)
        weir__copy_run(copy);
    if (copy->status == WEIR_OK)
        weir__report(copy);
    return copy->status;
}

static weir_status close_target(weir_context *context, void *arg, bool keep)
{
    weir__copy_job *copy = arg;

    enter(context, copy);
    weir__copy_end(copy, keep && !weir_context_settings(context)->dry_run);
    return keep ? copy->status : WEIR_OK;
}

static void destroy(void *arg)
{
    weir__copy_job *copy = arg;

    weir__free_names(copy);
    weir_buffer_free(&copy->omissions);
    weir_pool_free(&copy->pool);
}

static const char *const modes[] = {[WEIR__COPY_CREATE] = "create",
                                    [WEIR__COPY_APPEND] = "append",
                                    [WEIR__COPY_REPLACE] = "replace",
                                    [WEIR__COPY_UPSERT] = "upsert",
                                    NULL};

static const weir_option target_table[] = {
    ADDRESS_OPTION(weir__copy_job, target.place),
    WEIR__OPTION(weir__copy_job, target.address.where.user, "user", TEXT, "the user to log in as",
                 .flags = WEIR_OPTION_SECRET),
    WEIR__OPTION(weir__copy_job, target.address.where.pass, "pass", TEXT,
                 "that user's password, best given as ${env:NAME}", .flags = WEIR_OPTION_SECRET),
    WEIR__OPTION(weir__copy_job, mode, "mode", CHOICE,
                 "what to do about a table that holds rows; create refuses it", .initial = "create",
                 .choices = modes),
    WEIR__OPTION(weir__copy_job, lowercase, "lowercase", FLAG,
                 "puts the names of schemas, tables, columns and keys in lower case", .flags = 0),
    WEIR__OPTION(weir__copy_job, verify, "verify", FLAG,
                 "reads both databases again, and compares every value before the copy is kept",
                 .flags = WEIR_OPTION_TUNING),
    WEIR__OPTION(weir__copy_job, connections, "connections", COUNT,
                 "the most connections to each server", .initial = "4",
                 .flags = WEIR_OPTION_TUNING),
    {0},
};

const weir_target_type weir__database_target = {
    .about = {.name = "database",
              .help = "copies the tables of the database source, with their keys and indexes",
              .options = target_table,
              .size = sizeof(weir__copy_job),
              .configure = configure_target,
              .destroy = destroy},
    .previews = true,
    .write = write_nothing,
    .finish = finish,
    .close = close_target};
