/* The types of a query's columns, and those of a new table. */
#include "mariadb.h"

#include <stdlib.h>
#include <string.h>

enum {
    BINARY_CHARSET = 63,
    LONGEST_CHARACTER = 4,
    MICROSECOND_DIGITS = 6,
    LONGEST_CHAR = 255,
    LONGEST_VARCHAR = 768, /* what an index can hold */
    /* A row has 65,535 bytes, and each of 1,017 other columns may take 30. */
    ROOM_FOR_TEXT = 35000,
};

static bool has_attribute(const MYSQL_FIELD *field, enum mariadb_field_attr_t which,
                          const char *word)
{
    MARIADB_CONST_STRING found;

    return mariadb_field_attr(&found, field, which) == 0 && found.length == strlen(word) &&
           memcmp(found.str, word, found.length) == 0;
}

static weir_declaration integer_of(const MYSQL_FIELD *field, unsigned bits)
{
    return (weir_declaration){
        .type = WEIR_INTEGER, .bits = bits, .is_unsigned = field->flags & UNSIGNED_FLAG};
}

static weir_declaration decimal_of(const MYSQL_FIELD *field)
{
    int scale = (int)field->decimals;
    int precision = (int)field->length - (scale > 0) - !(field->flags & UNSIGNED_FLAG);

    return (weir_declaration){
        .type = WEIR_DECIMAL, .precision = precision > scale ? precision : scale, .scale = scale};
}

static weir_declaration string_of(const MYSQL_FIELD *field)
{
    bool is_binary = field->charsetnr == BINARY_CHARSET;
    weir_declaration declared = {.type = is_binary ? WEIR_BYTES : WEIR_TEXT};

    if (field->type == MYSQL_TYPE_JSON ||
        has_attribute(field, MARIADB_FIELD_ATTR_FORMAT_NAME, "json"))
        return (weir_declaration){.type = WEIR_JSON, .kind = WEIR_KIND_JSON};
    if (has_attribute(field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME, "uuid"))
        declared.kind = WEIR_KIND_UUID;
    else if (field->type == MYSQL_TYPE_GEOMETRY || (field->flags & (ENUM_FLAG | SET_FLAG)) ||
             has_attribute(field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME, "inet6") ||
             has_attribute(field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME, "inet4"))
        declared.kind = WEIR_KIND_OTHER;
    else if (field->type == MYSQL_TYPE_STRING || field->type == MYSQL_TYPE_VAR_STRING)
        declared.length = (uint32_t)(field->length / (is_binary ? 1 : LONGEST_CHARACTER));
    if (declared.length > 0 && field->type == MYSQL_TYPE_STRING)
        declared.kind = WEIR_KIND_FIXED;
    return declared;
}

weir_declaration maria_type_of(const MYSQL_FIELD *field)
{
    int decimals = field->decimals < MICROSECOND_DIGITS ? (int)field->decimals : MICROSECOND_DIGITS;

    switch (field->type) {
    case MYSQL_TYPE_TINY:
        return integer_of(field, 8);
    case MYSQL_TYPE_SHORT:
        return integer_of(field, 16);
    case MYSQL_TYPE_YEAR:
        return (weir_declaration){.type = WEIR_INTEGER, .bits = 16};
    case MYSQL_TYPE_INT24:
        return (weir_declaration){.type = WEIR_INTEGER, .bits = 32};
    case MYSQL_TYPE_LONG:
        return integer_of(field, 32);
    case MYSQL_TYPE_LONGLONG:
        return integer_of(field, 64);
    case MYSQL_TYPE_BIT:
        /* The server sends an expression's bits as bytes or as digits, and does not say which. */
        if (field->db_length == 0)
            return (weir_declaration){.type = WEIR_BYTES};
        return (weir_declaration){.type = WEIR_INTEGER,
                                  .bits = field->length < 16   ? 16
                                          : field->length < 32 ? 32
                                                               : 64,
                                  .is_unsigned = field->length == 64};
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
        return decimal_of(field);
    case MYSQL_TYPE_FLOAT:
        return (weir_declaration){.type = WEIR_FLOAT, .bits = 32};
    case MYSQL_TYPE_DOUBLE:
        return (weir_declaration){.type = WEIR_FLOAT, .bits = 64};
    case MYSQL_TYPE_DATE:
        return (weir_declaration){.type = WEIR_DATE};
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return (weir_declaration){.type = WEIR_TIMESTAMP,
                                  .scale = decimals,
                                  .zoned = field->type == MYSQL_TYPE_TIMESTAMP};
    case MYSQL_TYPE_TIME:
        return (weir_declaration){.type = WEIR_TEXT, .kind = WEIR_KIND_TIME, .scale = decimals};
    default:
        return string_of(field);
    }
}

static void add_literal(const char *text, size_t size, weir_buffer *sql)
{
    weir_buffer_printf(sql, "CONVERT(x'");
    for (size_t i = 0; i < size; i++)
        weir_buffer_printf(sql, "%02x", (unsigned char)text[i]);
    weir_buffer_printf(sql, "' USING utf8mb4)");
}

/* The catalog's name for the type of the table's column behind a field, or NULL. */
static weir_db_result look_up(maria *self, const MYSQL_FIELD *field, weir_pool *pool,
                              const char **name)
{
    weir_buffer sql = {0};

    weir_buffer_printf(&sql, "SELECT " MARIA_TYPE_NAME
                             " FROM information_schema.columns WHERE table_schema = ");
    add_literal(field->db, field->db_length, &sql);
    weir_buffer_printf(&sql, " AND table_name = ");
    add_literal(field->org_table, field->org_table_length, &sql);
    weir_buffer_printf(&sql, " AND CAST(column_name AS BINARY) = ");
    add_literal(field->org_name, field->org_name_length, &sql);

    bool failed = sql.failed;
    MYSQL_RES *answer = !failed && mysql_query(self->connection, sql.data) == 0
                            ? mysql_store_result(self->connection)
                            : NULL;
    weir_buffer_free(&sql);
    if (answer == NULL)
        return failed ? weir_db_no_memory(&self->link) : maria_fail(self, NULL);

    MYSQL_ROW row = mysql_fetch_row(answer);
    *name = row == NULL ? NULL : weir_pool_text(pool, row[0], strlen(row[0]));
    mysql_free_result(answer);
    return row != NULL && *name == NULL ? weir_db_no_memory(&self->link) : WEIR_DB_OK;
}

/* A subquery can give its column the name of another in a table. And the catalog shows an emoji
 * among an ENUM's members as "?". */
static bool names_field(const char *name, const MYSQL_FIELD *field,
                        const weir_declaration *declared)
{
    static const char *const names[] = {
        [MYSQL_TYPE_TINY] = "tinyint",     [MYSQL_TYPE_SHORT] = "smallint",
        [MYSQL_TYPE_INT24] = "mediumint",  [MYSQL_TYPE_LONG] = "int",
        [MYSQL_TYPE_LONGLONG] = "bigint",  [MYSQL_TYPE_YEAR] = "year",
        [MYSQL_TYPE_BIT] = "bit",          [MYSQL_TYPE_FLOAT] = "float",
        [MYSQL_TYPE_DOUBLE] = "double",    [MYSQL_TYPE_TIME] = "time",
        [MYSQL_TYPE_DATETIME] = "datetime"};
    const char *start = field->type <= MYSQL_TYPE_BIT ? names[field->type] : NULL;
    weir_db_column column = {.scale = declared->scale};

    maria_classify(name, &column);
    if (strchr(name, '?') != NULL || (start != NULL && strncmp(name, start, strlen(start)) != 0))
        return false;
    if (declared->type == WEIR_INTEGER || declared->type == WEIR_FLOAT)
        return true;
    if (declared->kind == WEIR_KIND_OTHER || declared->kind == WEIR_KIND_UUID)
        return column.type != WEIR_TEXT || (field->flags & (ENUM_FLAG | SET_FLAG));
    return column.scale == declared->scale && column.length == declared->length &&
           (column.type == declared->type || declared->kind != WEIR_KIND_PLAIN);
}

static weir_db_result declare_one(maria *self, const MYSQL_FIELD *field, weir_pool *pool,
                                  weir_db_output *output)
{
    weir_declaration *declared = &output->declared;
    const char *name = NULL;
    weir_db_result result = field->db_length == 0 ? WEIR_DB_OK : look_up(self, field, pool, &name);

    output->is_declared = field->type != MYSQL_TYPE_NULL;
    *declared = maria_type_of(field);
    if (name != NULL && names_field(name, field, declared)) {
        declared->name = declared->type == WEIR_JSON ? "json" : name;
        declared->system = self->link.variant->dialect->storage.system;
        declared->zoned |= field->type == MYSQL_TYPE_DATETIME && strstr(name, MARIA_IN_UTC) != NULL;
        output->not_null = field->flags & NOT_NULL_FLAG;
        return result;
    }
    /* The server sizes an expression by today's constants, which is too tight for a table. */
    declared->length = 0;
    if (declared->kind == WEIR_KIND_FIXED)
        declared->kind = WEIR_KIND_PLAIN;
    if (declared->type == WEIR_INTEGER && declared->bits < 64)
        *declared = (weir_declaration){.type = WEIR_INTEGER};
    return result;
}

weir_db_result maria_declare(weir_db_link *link, const weir_db_statement *prepared, weir_pool *pool,
                             weir_db_output *outputs)
{
    maria *self = maria_enter(link);
    maria_statement *statement = prepared->handle;
    weir_db_result result = WEIR_DB_OK;
    bool has_timestamp = false;

    for (unsigned i = 0; result == WEIR_DB_OK && i < prepared->column_count; i++) {
        const MYSQL_FIELD *field = mysql_fetch_field_direct(statement->description, i);
        result = declare_one(self, field, pool, &outputs[i]);
        has_timestamp |= field->type == MYSQL_TYPE_TIMESTAMP;
    }
    statement->outputs = outputs;
    /* In any other zone, an hour of each year is printed like the one before it. */
    if (result == WEIR_DB_OK && has_timestamp &&
        mysql_query(self->connection, "SET time_zone = '+00:00'") != 0)
        result = maria_fail(self, NULL);
    return result;
}

static void name_integer(const weir_declaration *declared, weir_buffer *sql)
{
    unsigned bits = declared->bits == 0 ? 64 : declared->bits;

    weir_buffer_printf(sql, "%s%s",
                       bits <= 8    ? "TINYINT"
                       : bits <= 16 ? "SMALLINT"
                       : bits <= 32 ? "INT"
                                    : "BIGINT",
                       declared->is_unsigned ? " UNSIGNED" : "");
}

static void name_time(const char *name, const weir_declaration *declared, weir_buffer *sql)
{
    weir_buffer_printf(sql, "%s", name);
    if (declared->scale > 0)
        weir_buffer_printf(sql, "(%d)", declared->scale);
}

static void name_text(weir_db_new_column *column, weir_buffer *sql)
{
    const weir_declaration *declared = &column->declared;
    size_t size = (size_t)declared->length * LONGEST_CHARACTER;

    if (declared->kind == WEIR_KIND_UUID) {
        weir_buffer_printf(sql, "CHAR(36)"); /* UUID refuses some, and older servers lack it */
    } else if (declared->kind == WEIR_KIND_TIME && !declared->zoned &&
               declared->scale <= MICROSECOND_DIGITS) {
        name_time("TIME", declared, sql);
    } else if (declared->length > 0 && declared->length <= LONGEST_VARCHAR &&
               column->row_size + size <= ROOM_FOR_TEXT) {
        bool is_fixed = declared->kind == WEIR_KIND_FIXED && declared->length <= LONGEST_CHAR;
        weir_buffer_printf(sql, is_fixed ? "CHAR(%u)" : "VARCHAR(%u)", declared->length);
        column->row_size += size;
    } else {
        weir_buffer_printf(sql, "LONGTEXT");
    }
}

void maria_name_type(weir_db_new_column *column, weir_buffer *sql)
{
    const weir_declaration *declared = &column->declared;
    bool is_moment = declared->type == WEIR_TIMESTAMP && declared->zoned;
    bool is_timestamp = is_moment && !column->surveyed &&
                        (declared->name == NULL || strstr(declared->name, MARIA_IN_UTC) == NULL);

    if (declared->name != NULL)
        weir_buffer_printf(sql, "%s", declared->name);
    else if (declared->type == WEIR_INTEGER)
        name_integer(declared, sql);
    else if (declared->type == WEIR_DECIMAL)
        weir_buffer_printf(sql, "DECIMAL(%d,%d)", declared->precision, declared->scale);
    else if (declared->type == WEIR_FLOAT && declared->bits == 32)
        weir_buffer_printf(sql, "FLOAT");
    else if (declared->type == WEIR_TIMESTAMP)
        name_time(is_timestamp ? "TIMESTAMP" : "DATETIME", declared, sql);
    else if (declared->kind == WEIR_KIND_JSON)
        weir_buffer_printf(sql, "JSON");
    else if (declared->type == WEIR_TEXT || declared->type == WEIR_NULL ||
             declared->type == WEIR_JSON)
        name_text(column, sql);
    else
        weir_buffer_printf(sql, "%s", maria_dialect.types[declared->type]);
    /* A server before 10.10 would otherwise make it NOT NULL, and stamp it at each update. */
    if (is_timestamp)
        weir_buffer_printf(sql, column->not_null ? " DEFAULT CURRENT_TIMESTAMP" : " NULL");
    else if (is_moment && declared->name == NULL)
        weir_buffer_printf(sql, MARIA_IN_UTC);
}
