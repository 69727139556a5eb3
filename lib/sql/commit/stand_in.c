#include "stand_in.h"

#include "transaction.h"

#include <string.h>
#include <weir/draft.h>

static weir_status connect_to_file(weir_context *context, weir__connection *connection)
{
    connection->where.may_draft = false;
    return weir__connection_status(context, connection, weir__connection_reopen(connection));
}

static bool is_one_path(const char *one, const char *other)
{
    weir_place first, second;

    return weir_place_find(&first, one) && weir_place_find(&second, other) &&
           strcmp(first.path, second.path) == 0;
}

weir_status weir__stand_in_make_way(weir_context *context, void **transactions,
                                    const weir__address *address)
{
    for (const weir__transaction *each = *transactions; each != NULL; each = each->next) {
        weir__connection *connection = each->connection;

        if (!connection->where.may_draft || connection->driver != address->driver ||
            !is_one_path(connection->where.place, address->where.place))
            continue;
        weir__connection_enter(connection, context);
        weir_status status = connect_to_file(context, connection);
        weir__connection_leave(connection);
        return status;
    }
    return WEIR_OK;
}

weir_status weir__stand_in_leave(weir__committer *committer)
{
    weir_status status = connect_to_file(committer->context, committer->connection);

    weir__transaction_rolled_back(committer->transaction);
    committer->transaction->forgot_rows = false;
    return status == WEIR_OK ? weir__committer_begin(committer, false) : status;
}
