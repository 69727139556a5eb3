/* SQLite's column types. A type gives a column only a leaning, its affinity, so any column may hold
 * any value. */
#include "sqlite.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MICROSECOND_DIGITS = 6, LARGEST_PRECISION = 1000 };

/* These are SQLite's rules of affinity, in its order. */
void weir__sqlite_classify(const char *declared, weir_db_column *column)
{
    column->traits = WEIR_DB_FLEXIBLE;
    if (strcasestr(declared, "INT")) {
        column->type = WEIR_INTEGER;
    } else if (strcasestr(declared, "CHAR") || strcasestr(declared, "CLOB") ||
               strcasestr(declared, "TEXT")) {
        column->type = WEIR_TEXT;
    } else if (strcasestr(declared, "BLOB")) {
        column->type = WEIR_BYTES;
    } else if (declared[0] == '\0') {
        column->traits |= WEIR_DB_HAS_EMPTY;
    } else if (strcasestr(declared, "REAL") || strcasestr(declared, "FLOA") ||
               strcasestr(declared, "DOUB")) {
        column->type = WEIR_FLOAT;
    } else {
        bool numeric = strcasestr(declared, "NUM") || strcasestr(declared, "DEC");
        column->type = WEIR_DECIMAL;
        column->traits |= WEIR_DB_INEXACT | (numeric ? 0U : WEIR_DB_LOOSE);
    }
}

static void read_digits(const char *name, weir_declaration *declared)
{
    const char *open = strchr(name, '('), *comma = strchr(name, ',');
    long precision = open == NULL ? 0 : strtol(open + 1, NULL, 10);
    long scale = comma == NULL ? 0 : strtol(comma + 1, NULL, 10);

    /* FLOAT(53) counts bits, so a float needs both numbers. */
    if (precision > 0 && precision <= LARGEST_PRECISION && scale >= 0 && scale <= precision &&
        (comma != NULL || declared->type == WEIR_DECIMAL)) {
        declared->type = WEIR_DECIMAL;
        declared->precision = (int)precision;
        declared->scale = (int)scale;
    }
}

static weir_declaration declaration_of(const char *name)
{
    weir_db_column column = {0};

    weir__sqlite_classify(name, &column);
    weir_declaration declared = {.type = column.type,
                                 .advisory = true,
                                 .name = name,
                                 .system = weir__sqlite_dialect.storage.system};
    if (!(column.traits & WEIR_DB_LOOSE)) {
        if (column.type == WEIR_FLOAT || column.type == WEIR_DECIMAL)
            read_digits(name, &declared);
    } else if (strcasestr(name, "DATETIME") || strcasestr(name, "TIMESTAMP")) {
        declared.type = WEIR_TIMESTAMP;
        declared.scale = MICROSECOND_DIGITS;
    } else {
        declared.type = strcasestr(name, "BOOL")        ? WEIR_BOOLEAN
                        : strcasecmp(name, "DATE") == 0 ? WEIR_DATE
                                                        : WEIR_NULL;
    }
    return declared;
}

/* ANY is how a STRICT table says that a column has no type. */
static const char *traced_type(sqlite3_stmt *query, int column)
{
    const char *type = sqlite3_column_decltype(query, column);

    return type == NULL || strcasecmp(type, "ANY") == 0 ? "" : type;
}

/* Gives the type of the table's column behind a view's. It takes a schema, a view and a column. */
static void find_type_behind(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    sqlite3 *database = sqlite3_context_db_handle(context);
    sqlite3_stmt *query = NULL;
    char *sql =
        sqlite3_mprintf("SELECT \"%w\" FROM \"%w\".\"%w\"", sqlite3_value_text(arguments[2]),
                        sqlite3_value_text(arguments[0]), sqlite3_value_text(arguments[1]));

    (void)count;
    if (sql == NULL)
        sqlite3_result_error_nomem(context);
    else if (sqlite3_prepare_v2(database, sql, -1, &query, NULL) != SQLITE_OK)
        sqlite3_result_error(context, sqlite3_errmsg(database), -1);
    else
        sqlite3_result_text(context, traced_type(query, 0), -1, SQLITE_TRANSIENT);
    sqlite3_finalize(query);
    sqlite3_free(sql);
}

int weir__sqlite_add_column_function(sqlite3 *database)
{
    return sqlite3_create_function(database, "weir_type_behind", 3, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                   NULL, find_type_behind, NULL, NULL);
}

/* SQLite traces a column through views, subqueries and unions, and aggregates of no rows give
 * nulls, so a table's NOT NULL is believed only in a query that has none of these. */
static int is_plain_query(weir__sqlite *self, const char *sql, bool *plain)
{
    sqlite3_stmt *views = NULL;
    int code = sqlite3_prepare_v2(
        self->database,
        "SELECT 1 FROM sqlite_schema WHERE type = 'view' AND instr(lower(?), lower(name))", -1,
        &views, NULL);

    if (code == SQLITE_OK)
        code = sqlite3_bind_text(views, 1, sql, -1, SQLITE_STATIC);
    if (code == SQLITE_OK)
        code = sqlite3_step(views);
    *plain = code == SQLITE_DONE && strchr(sql, '(') == NULL && !weir_db_may_add_nulls(sql);
    sqlite3_finalize(views);
    return code == SQLITE_DONE || code == SQLITE_ROW ? SQLITE_OK : code;
}

weir_db_result weir__sqlite_describe(weir_db_link *link, const weir_db_statement *statement,
                                     weir_pool *pool, weir_db_output *outputs)
{
    weir__sqlite *self = (weir__sqlite *)link;
    sqlite3_stmt *handle = statement->handle;
    bool plain;
    int code = is_plain_query(self, statement->sql, &plain);

    for (int i = 0; code == SQLITE_OK && (size_t)i < statement->column_count; i++) {
        const char *origin = sqlite3_column_origin_name(handle, i);
        const char *type = traced_type(handle, i);
        int not_null = 0;

        if (origin == NULL)
            continue;
        if ((type = weir_pool_text(pool, type, strlen(type))) == NULL)
            return weir_db_no_memory(link);
        /* It fails for a table-valued function, whose columns may then be null. */
        if (plain &&
            sqlite3_table_column_metadata(self->database, sqlite3_column_database_name(handle, i),
                                          sqlite3_column_table_name(handle, i), origin, NULL, NULL,
                                          &not_null, NULL, NULL) == SQLITE_NOMEM)
            code = SQLITE_NOMEM;
        outputs[i] = (weir_db_output){true, not_null != 0, declaration_of(type)};
    }
    return code == SQLITE_OK ? WEIR_DB_OK : weir__sqlite_fail(self, code);
}

/* Whether it is words that are not keywords, perhaps followed by one or two numbers in brackets. */
static bool is_plain_name(const char *name)
{
    for (size_t size; isalpha((unsigned char)*name); name += size + strspn(name + size, " ")) {
        for (size = 1; isalnum((unsigned char)name[size]);)
            size++;
        if (sqlite3_keyword_check(name, (int)size))
            return false;
    }
    return *name == '\0' ||
           (*name == '(' && strcmp(name + 1 + strspn(name + 1, "0123456789, "), ")") == 0);
}

/* A type may be any text, and in quotes it cannot be taken for a constraint. */
static void add_own_name(const char *name, weir_buffer *sql)
{
    if (is_plain_name(name)) {
        weir_buffer_printf(sql, "%s", name);
        return;
    }
    weir_buffer_printf(sql, "\"");
    for (; *name != '\0'; name++)
        weir_buffer_printf(sql, *name == '"' ? "\"%c" : "%c", *name);
    weir_buffer_printf(sql, "\"");
}

void weir__sqlite_name_type(weir_db_new_column *column, weir_buffer *sql)
{
    const weir_declaration *declared = &column->declared;
    const char *usual = weir__sqlite_dialect.types[declared->type];
    bool is_fixed =
        declared->precision > 0 && (declared->type == WEIR_DECIMAL || declared->type == WEIR_FLOAT);

    if (declared->name != NULL)
        add_own_name(declared->name, sql);
    else if (is_fixed && declared->scale > 0)
        weir_buffer_printf(sql, "REAL(%d,%d)", declared->precision, declared->scale);
    else if (declared->type == WEIR_DECIMAL)
        weir_buffer_printf(sql, is_fixed ? "INTEGER" : "REAL");
    else
        weir_buffer_printf(sql, "%s", usual != NULL ? usual : "TEXT");
}
