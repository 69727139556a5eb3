/* Prevents a deadlock between two jobs that lock the same tables in opposite orders.
 *
 * Targets take their tables' advisory locks in the order listed. So before the first of those, a
 * document takes a turn for each of its tables, in an order that is the same for all jobs. A turn
 * is another advisory lock, on the table's bare name, and is released once the last target has
 * opened. Whoever waits for a turn holds no table, and whoever holds a table that another waits for
 * has all that it needs. */
#include "sql/common/fingerprint.h"
#include "table.h"

#include <string.h>

weir_status weir__turn_enlist(weir_context *context, weir__table_target *self)
{
    const char *dot = strrchr(self->table, '.');
    weir__turn *turn = &self->turn;

    /* Each document has settings of its own. */
    turn->list =
        weir__run_slot(context, "turns of %p", (const void *)weir_context_settings(context));
    if (turn->list == NULL)
        return WEIR_NO_MEMORY;
    turn->key = weir__hash_text(weir__hash_text(0, "turn"), dot != NULL ? dot + 1 : self->table);
    turn->next = *turn->list;
    *turn->list = turn;
    return WEIR_OK;
}

void weir__turn_delist(void *arg)
{
    weir__turn *turn = &((weir__table_target *)arg)->turn;

    if (turn->list == NULL)
        return;
    if (*turn->list == turn)
        *turn->list = turn->next;
    for (weir__turn *each = *turn->list; each != NULL; each = each->next)
        if (each->next == turn)
            each->next = turn->next;
}

static weir__turn *lowest_not_taken(weir__turn *first)
{
    weir__turn *lowest = NULL;

    for (weir__turn *each = first; each != NULL; each = each->next)
        if (each->holder == NULL && (lowest == NULL || each->key < lowest->key))
            lowest = each;
    return lowest;
}

weir_db_result weir__turns_take(void *arg)
{
    weir__table_target *self = arg;
    weir__committer *committer = &self->committer;
    weir__turn *first = *self->turn.list, *turn;

    while (first->next != NULL && (turn = lowest_not_taken(first)) != NULL) {
        weir_db_result result =
            weir__advisory_lock_wait(committer->context, committer->connection, turn->key);
        if (result != WEIR_DB_OK)
            return result;
        turn->holder = committer->connection;
    }
    return WEIR_DB_OK;
}

void weir__turns_pass(const weir_context *context, weir__table_target *self)
{
    /* The target that was enlisted last is first in the list. */
    if (self->turn.list == NULL || *self->turn.list != &self->turn)
        return;
    for (weir__turn *each = &self->turn; each != NULL; each = each->next) {
        weir__connection *holder = each->holder;
        if (holder == NULL)
            continue;
        weir__connection_enter(holder, context);
        (void)holder->driver->unclaim(holder->link, each->key); /* else it ends with the session */
        weir__connection_leave(holder);
    }
}
