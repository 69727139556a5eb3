/* Keeping each user's session settings apart on a connection that several share. */
#include "connection.h"

#include <string.h>

static bool read_statement(void *arg, const weir_value *row, size_t width)
{
    weir_buffer *statements = arg;

    (void)width;
    weir_buffer_append(statements, row[0].text, row[0].size);
    weir_buffer_append(statements, "", 1);
    return !statements->failed;
}

weir_db_result weir__connection_save_settings(weir__connection *connection,
                                              weir__saved_settings *settings)
{
    const char *query = connection->dialect->settings_query;
    weir_buffer statements = {0};

    if (query == NULL)
        return WEIR_DB_OK;
    weir_db_result result = weir__ask(connection, query, NULL, 0, read_statement, &statements);
    weir_buffer_free(result == WEIR_DB_OK ? &settings->statements : &statements);
    if (result == WEIR_DB_OK)
        settings->statements = statements;
    return result;
}

static bool are_equal(const weir_buffer *a, const weir_buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

weir_db_result weir__connection_restore_settings(weir__connection *connection)
{
    const weir_buffer *wanted = &connection->wanted->statements;
    const weir__saved_settings *before = connection->in_force;
    bool differs = before == NULL || !are_equal(&before->statements, wanted);
    weir_db_result result = WEIR_DB_OK;

    for (size_t at = 0; differs && at < wanted->size && result == WEIR_DB_OK;
         at += strlen(wanted->data + at) + 1)
        result = connection->driver->execute(connection->link, wanted->data + at);
    connection->in_force = result == WEIR_DB_OK ? connection->wanted : NULL;
    return result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
}
