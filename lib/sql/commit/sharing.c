/* Which targets share a transaction, and how each keeps its own settings on their connection.
 *
 * Addresses cannot tell whether two targets mean one database, so the databases are asked. Targets
 * that are in one database and cannot share a session are rivals: each has a transaction of its
 * own, and gives up if it is kept waiting while the other's is open. */
#include "staging.h"
#include "stand_in.h"
#include "transaction.h"

#include "sql/common/fingerprint.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <weir/ranks.h>

enum { DEBUG_PATIENCE_MS = 200 };

void weir__transaction_turn_to(weir__committer *member)
{
    if (member->connection->wanted != NULL)
        member->connection->wanted = &member->settings;
}

weir_db_result weir__transaction_save_settings(weir__committer *member)
{
    weir__connection *connection = member->connection;

    return connection->in_force == &member->settings
               ? weir__connection_save_settings(connection, &member->settings)
               : WEIR_DB_OK;
}

void weir__committer_enter(weir_context *context, weir__committer *self)
{
    weir__connection_enter(self->connection, context);
    self->context = context;
    self->transaction->caller = self;
    if (self->options.debug > 0)
        self->connection->link->patience_ms = DEBUG_PATIENCE_MS;
    weir__transaction_turn_to(self);
}

void weir__committer_leave(weir__committer *self)
{
    weir__connection_leave(self->connection);
}

weir_db_result weir__transaction_limit_waits(weir__transaction *transaction)
{
    const char *sql = transaction->connection->dialect->limit_lock_waits;

    return transaction->has_rivals && sql != NULL ? weir__execute(transaction->connection, sql)
                                                  : WEIR_DB_OK;
}

const weir__committer *weir__transaction_open_rival(const weir__transaction *transaction)
{
    for (const weir__transaction *other = *transaction->list; other != NULL; other = other->next) {
        if (other != transaction && other->database == transaction->database &&
            other->connection->in_transaction)
            return other->first;
    }
    return NULL;
}

uint64_t weir__committer_database(const weir__committer *self)
{
    return self->transaction->database;
}

bool weir__committer_is_shared(const weir__committer *self)
{
    return self->previous != NULL || self->next != NULL;
}

bool weir__committer_later_empties(const weir__committer *self, const weir__table_name *table)
{
    for (const weir__committer *later = self->next; later != NULL; later = later->next) {
        const weir__table_name *emptied = later->empties;
        if (emptied != NULL && (table == NULL || (strcmp(emptied->name, table->name) == 0 &&
                                                  strcmp(emptied->schema, table->schema) == 0)))
            return true;
    }
    return false;
}

static void add_member(weir__transaction *transaction, weir__committer *member)
{
    member->transaction = transaction;
    member->connection = transaction->connection;
    member->previous = transaction->last;
    *(transaction->last == NULL ? &transaction->first : &transaction->last->next) = member;
    transaction->last = member;
}

static weir__transaction *find_file(void **list, const weir__address *address)
{
    struct stat wanted, file;

    if (!(address->driver->dialect->flags & WEIR_DB_IS_FILE) ||
        stat(address->where.place, &wanted) != 0)
        return NULL;
    for (weir__transaction *each = *list; each != NULL; each = each->next) {
        if (each->connection->driver == address->driver &&
            stat(each->connection->where.place, &file) == 0 && file.st_dev == wanted.st_dev &&
            file.st_ino == wanted.st_ino)
            return each;
    }
    return NULL;
}

/* The search for a server's transaction, by a target that has connected by itself. */
typedef struct search {
    weir__committer *member;
    weir__connection *own;
    weir__connection *asked; /* last, so a failure's message is there */
    uint64_t token;          /* the key of an advisory lock that `own` takes */
    weir__transaction *found;
    uint64_t database;
} search;

/* Only a session in the same database finds the token's advisory lock taken. */
static weir_db_result sees_token(search *self, weir__connection *other, bool *sees)
{
    bool taken = false;
    weir_db_result result = other->driver->claim(other->link, self->token, &taken);

    *sees = result == WEIR_DB_OK && !taken;
    return taken ? other->driver->unclaim(other->link, self->token) : result;
}

static weir_db_result compare_logins(search *self, weir__connection *other, bool *same)
{
    const char *query = other->dialect->login_query;
    weir_buffer theirs = {0}, ours = {0};
    weir_db_result result = weir__ask_text(other, query, NULL, 0, &theirs);

    if (result == WEIR_DB_OK)
        result = weir__ask_text(self->asked = self->own, query, NULL, 0, &ours);
    *same = result == WEIR_DB_OK && ours.data != NULL && theirs.data != NULL &&
            strcmp(ours.data, theirs.data) == 0;
    weir_buffer_free(&theirs);
    weir_buffer_free(&ours);
    return result;
}

/* Across ranks no transaction is shared, since ranks commit at times of their own. Nor do two
 * targets share one if both make variables or temporary tables, whose names could clash. */
static bool may_join(const weir__committer *self, const weir__transaction *transaction)
{
    for (const weir__committer *member = transaction->first; member != NULL; member = member->next)
        if (member->names_things && self->names_things)
            return false;
    return weir_rank_count(self->context) == 1 &&
           transaction->connection->dialect->login_query != NULL;
}

/* From now on the connection changes its settings to those of the member whose turn it is. */
static weir_db_result prepare_to_share(search *self, weir__transaction *transaction)
{
    weir__connection *shared = self->asked = transaction->connection;
    weir_db_result result = WEIR_DB_OK;

    if (shared->wanted == NULL) {
        result = weir__connection_save_settings(shared, &transaction->first->settings);
        if (result == WEIR_DB_OK)
            shared->wanted = shared->in_force = &transaction->first->settings;
    }
    if (result == WEIR_DB_OK)
        result = weir__connection_save_settings(self->asked = self->own, &self->member->settings);
    self->found = result == WEIR_DB_OK ? transaction : NULL;
    return result;
}

static weir_db_result consider(search *self, weir__transaction *transaction)
{
    weir__connection *other = self->asked = transaction->connection;
    bool same_database = false, same_login = false;

    weir__connection_enter(other, self->member->context);
    weir_db_result result = sees_token(self, other, &same_database);
    if (same_database)
        self->database = transaction->database;
    if (same_database && may_join(self->member, transaction))
        result = compare_logins(self, other, &same_login);
    if (same_login)
        result = prepare_to_share(self, transaction);
    weir__connection_leave(other);
    return result;
}

static weir_status find_server(search *self, void **list)
{
    const weir_db_driver *driver = self->own->driver;
    weir_db_result result = WEIR_DB_OK;
    bool has_lock = false;

    if (driver->dialect->flags & WEIR_DB_IS_FILE)
        return WEIR_OK;
    for (weir__transaction *each = *list;
         each != NULL && self->found == NULL && result == WEIR_DB_OK; each = each->next) {
        if (each->connection->driver != driver)
            continue;
        if (!has_lock)
            result = driver->claim(self->own->link, self->token, &has_lock);
        if (has_lock)
            result = consider(self, each);
    }
    return weir__connection_status(self->member->context, self->asked, result);
}

static weir_status meet_rivals(weir_context *context, const weir__transaction *transaction)
{
    weir_status status = WEIR_OK;

    if (weir_rank_count(context) == 1)
        weir_context_note(context,
                          "%s cannot share the session of an earlier target in its database, so "
                          "it has its own transaction and sees only what that one has committed",
                          weir_context_label(context));
    for (weir__transaction *each = *transaction->list; each != NULL && status == WEIR_OK;
         each = each->next) {
        if (each->database != transaction->database)
            continue;
        each->has_rivals = true;
        weir__connection_enter(each->connection, context);
        status =
            weir__connection_status(context, each->connection, weir__transaction_limit_waits(each));
        weir__connection_leave(each->connection);
    }
    return status;
}

static weir_status start_transaction(const search *self, void **list)
{
    weir__committer *member = self->member;
    weir__transaction *transaction = malloc(sizeof *transaction);

    if (transaction == NULL) {
        weir__connection_close(self->own);
        return WEIR_NO_MEMORY;
    }
    *transaction = (weir__transaction){
        .connection = self->own, .list = list, .next = *list, .database = self->database};
    *list = transaction;
    add_member(transaction, member);

    bool is_rival = self->database != self->token;
    weir_status status = is_rival ? meet_rivals(member->context, transaction) : WEIR_OK;
    weir__committer_enter(member->context, member);
    if (status == WEIR_OK) {
        weir__staging_sweep(member->connection);
        weir__committer_leave(member);
    } else {
        weir__committer_close(member);
    }
    return status;
}

weir_status weir__committer_connect(weir_context *context, weir__committer *self,
                                    const weir__address *address)
{
    void **list = weir__run_slot(context, "transactions");
    search search = {.member = self, .token = weir__fresh_number()};

    if (list == NULL)
        return WEIR_NO_MEMORY;
    weir_context_tally(context, "retries", 0);
    self->context = context;
    search.database = search.token;
    weir_status status = weir__stand_in_make_way(context, list, address);
    if (status != WEIR_OK)
        return status;
    search.found = find_file(list, address);
    if (search.found != NULL) {
        add_member(search.found, self);
        return WEIR_OK;
    }

    status = weir__connection_open(context, address, &search.own);
    if (status != WEIR_OK)
        return status;
    search.asked = search.own;
    search.own->link->context = context;
    status = find_server(&search, list);
    if (status == WEIR_OK && search.found == NULL)
        return start_transaction(&search, list);
    weir__connection_close(search.own);
    if (status == WEIR_OK)
        add_member(search.found, self);
    return status;
}

/* Drops the empty table that a failed load made. Otherwise a rerun would find a table whose types
 * came from input that has since been mended. */
static void drop_if_empty(weir__connection *connection, const weir__table_name *table)
{
    const char *limit = connection->dialect->limit_lock_waits;
    bool has_rows = true;

    connection->link->context = NULL; /* the run has stopped, which would end every wait */
    if ((!connection->in_transaction || weir__rollback(connection) == WEIR_DB_OK) &&
        (limit == NULL || weir__execute(connection, limit) == WEIR_DB_OK) &&
        weir__catalog_has_rows(connection, table, &has_rows) == WEIR_DB_OK && !has_rows)
        (void)weir__staging_drop(connection, table);
}

static void end_transaction(weir__transaction *transaction)
{
    weir__transaction *before = *transaction->list;

    while (before != transaction && before->next != transaction)
        before = before->next;
    if (before == transaction)
        *transaction->list = transaction->next;
    else
        before->next = transaction->next;
    weir__connection_close(transaction->connection);
    free(transaction);
}

/* Once one target has discarded its work, the flow discards that of the rest. So nothing commits
 * any more, and the last member's disconnecting rolls back without waiting for the server. */
void weir__committer_close(weir__committer *self)
{
    weir__transaction *transaction = self->transaction;
    weir__connection *connection = self->connection;

    if (self->made != NULL && self->commits == 0)
        drop_if_empty(connection, self->made);
    *(self->previous == NULL ? &transaction->first : &self->previous->next) = self->next;
    *(self->next == NULL ? &transaction->last : &self->next->previous) = self->previous;
    /* A session can take an advisory lock that it already holds, so its own staging tables would
     * look abandoned to it. It therefore sweeps only when its last member has left. */
    if (transaction->finished && transaction->first == NULL)
        weir__staging_sweep(connection);
    if (connection->wanted != NULL)
        connection->wanted = transaction->first == NULL ? NULL : &transaction->first->settings;
    connection->in_force = NULL;

    weir__resume_close(&self->resume);
    weir__uncommitted_free(&self->uncommitted);
    weir_buffer_free(&self->settings.statements);
    weir_buffer_free(&self->memory);
    weir_buffer_free(&self->committed_memory);
    weir__committer_leave(self);
    if (transaction->first == NULL)
        end_transaction(transaction);
    self->connection = NULL;
}
