/* Running a copy's statements, and keeping its first failure. */
#include "copy.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void weir__copy_fail(weir__copy_job *copy, const char *format, ...)
{
    weir_error *error = weir_context_error(copy->context);
    char message[2 * WEIR_MESSAGE_SIZE];
    va_list arguments;

    if (copy->status != WEIR_OK)
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    copy->status = weir_context_stopped(copy->context) ? WEIR_CANCELLED : WEIR_FAILED;
    if (copy->table == NULL)
        weir_error_set(error, copy->status, "%s", message);
    else
        weir_error_set(error, copy->status, "table \"%s\": %s", copy->table->label, message);
}

bool weir__side_check(weir__side *side, const weir__connection *connection, weir_db_result result)
{
    if (result != WEIR_DB_OK)
        weir__copy_fail(side->copy, "the %s says: %s", side->role, connection->link->error.message);
    return side->copy->status == WEIR_OK;
}

static void run_out_of_memory(weir__copy_job *copy)
{
    if (copy->status == WEIR_OK)
        copy->status = weir_error_no_memory(weir_context_error(copy->context));
}

void *weir__copy_alloc(weir__copy_job *copy, size_t count, size_t size)
{
    void *memory = weir_pool_alloc(&copy->pool, count, size);

    if (memory == NULL)
        run_out_of_memory(copy);
    return memory;
}

const char *weir__copy_text(weir__copy_job *copy, const char *format, ...)
{
    va_list arguments, again;

    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = weir__copy_alloc(copy, size, 1);
    if (text != NULL)
        vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text == NULL ? "" : text;
}

/* A server that denies the right to make something may not say what that was. */
static const char *name_creation(const weir_buffer *sql)
{
    static const char *const creations[] = {"CREATE SCHEMA", "CREATE TEMPORARY TABLE",
                                            "CREATE EXTENSION"};

    for (size_t i = 0; i < sizeof creations / sizeof *creations; i++)
        if (sql->size > strlen(creations[i]) &&
            memcmp(sql->data, creations[i], strlen(creations[i])) == 0)
            return creations[i];
    return NULL;
}

void weir__side_run(weir__side *side)
{
    const char *creation = name_creation(&side->sql.text);
    weir_db_result result = side->copy->status == WEIR_OK
                                ? weir__execute_once(side->connection, &side->sql)
                                : WEIR_DB_OK;

    if (result != WEIR_DB_OK && creation != NULL)
        weir__copy_fail(side->copy, "the %s refuses %s: %s", side->role, creation,
                        side->connection->link->error.message);
    weir__side_check(side, side->connection, result);
    weir__statement_free(&side->sql);
}

const char *weir__side_try(weir__side *side, bool rows_must_pass)
{
    weir__connection *connection = side->connection;
    weir__copy_job *copy = side->copy;
    bool is_guarded = copy->status == WEIR_OK && connection->in_transaction;
    const char *cause = NULL;

    if (is_guarded)
        weir__side_check(side, connection, weir__savepoint(connection));
    if (copy->status != WEIR_OK) {
        weir__statement_free(&side->sql);
        return NULL;
    }

    weir_db_result result = weir__execute_once(connection, &side->sql);
    if ((result == WEIR_DB_FAILED || (result == WEIR_DB_REFUSED && !rows_must_pass)) &&
        !weir_context_stopped(copy->context)) {
        cause = weir__copy_text(copy, "%s", connection->link->error.message);
        result = WEIR_DB_OK;
    }
    if (result == WEIR_DB_OK && is_guarded)
        result = weir__savepoint_end(connection, cause == NULL ? WEIR_DB_OK : WEIR_DB_REFUSED);
    weir__side_check(side, connection, result);
    return cause;
}

typedef struct answer {
    weir_pool *pool;
    weir_buffer cells;
    size_t width;
} answer;

static bool read_texts(void *arg, const weir_value *row, size_t width)
{
    answer *rows = arg;

    rows->width = width;
    for (size_t i = 0; i < width; i++) {
        /* MySQL's catalog gives some of its texts as bytes. */
        const char *text = row[i].type == WEIR_NULL ? NULL
                           : row[i].type == WEIR_BYTES
                               ? weir_pool_text(rows->pool, row[i].text, row[i].size)
                               : weir__pool_value(rows->pool, &row[i]);
        if (text == NULL && row[i].type != WEIR_NULL)
            return false;
        weir_buffer_append(&rows->cells, &text, sizeof text);
    }
    return !rows->cells.failed;
}

weir__texts weir__side_ask(weir__side *side)
{
    weir__copy_job *copy = side->copy;
    answer rows = {.pool = &copy->pool};
    weir__texts texts = {0};

    if (copy->status == WEIR_OK &&
        weir__side_check(side, side->connection,
                         weir__query_once(side->connection, &side->sql, NULL, read_texts, &rows)) &&
        rows.cells.size > 0 && (texts.cells = weir__copy_alloc(copy, rows.cells.size, 1)) != NULL) {
        memcpy(texts.cells, rows.cells.data, rows.cells.size);
        texts.width = rows.width;
        texts.count = rows.cells.size / sizeof *texts.cells / rows.width;
    }
    weir__statement_free(&side->sql);
    weir_buffer_free(&rows.cells);
    return texts;
}

uint64_t weir__side_count(weir__side *side)
{
    weir__texts texts = weir__side_ask(side);

    return texts.count == 0 ? 0 : strtoull(texts.cells[0], NULL, 10);
}

static const char *take_buffer(weir__copy_job *copy, weir_buffer *buffer)
{
    if (buffer->failed)
        run_out_of_memory(copy);

    const char *text = buffer->failed || buffer->size == 0
                           ? ""
                           : weir__copy_text(copy, "%.*s", (int)buffer->size, buffer->data);
    weir_buffer_free(buffer);
    return text;
}

const char *weir__side_take(weir__side *side)
{
    return take_buffer(side->copy, &side->sql.text);
}

const char *weir__side_string(weir__side *side, const char *text)
{
    bool escapes = side->dialect->flags & WEIR_DB_BACKSLASHES;
    weir_buffer string = {0};

    weir_buffer_printf(&string, "'");
    for (; *text != '\0'; text++) {
        weir_buffer_append(&string, text, *text == '\'' || (*text == '\\' && escapes));
        weir_buffer_append(&string, text, 1);
    }
    weir_buffer_printf(&string, "'");
    return take_buffer(side->copy, &string);
}
