#include "statement.h"

#include <stdarg.h>
#include <string.h>

enum { MAX_PARAMETERS = 2000 };

ptrdiff_t weir__column_set_find(const weir__column_set *set, weir_name name)
{
    for (size_t i = 0; i < set->count; i++) {
        if (strlen(set->names[i]) == name.size && memcmp(set->names[i], name.text, name.size) == 0)
            return (ptrdiff_t)i;
    }
    return -1;
}

void weir__statement_append(weir__statement *statement, const char *text, size_t size)
{
    weir_buffer *out = &statement->text;

    weir_buffer_append(out, text, size);
    char *end = weir_buffer_reserve(out, 1);
    if (end != NULL)
        *end = '\0';
}

static void add_name(weir__statement *statement, const char *name)
{
    const char *quote = &statement->dialect->quote;

    weir__statement_append(statement, quote, 1);
    for (; *name != '\0'; name++) {
        if (*name == *quote)
            weir__statement_append(statement, quote, 1);
        weir__statement_append(statement, name, 1);
    }
    weir__statement_append(statement, quote, 1);
}

static void add_table(weir__statement *statement, const weir__table_name *table)
{
    if (table->schema[0] != '\0') {
        add_name(statement, table->schema);
        weir__statement_append(statement, ".", 1);
    }
    add_name(statement, table->name);
}

static void add_columns(weir__statement *statement, const weir__column_set *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        weir__statement_append(statement, ",", i > 0);
        add_name(statement, columns->names[i]);
    }
}

static void add_parameter(weir__statement *statement)
{
    size_t number = ++statement->prepared.parameter_count;

    if (statement->dialect->flags & WEIR_DB_NUMBERED)
        weir_buffer_printf(&statement->text, "$%zu", number);
    else
        weir__statement_append(statement, "?", 1);
}

void weir__statement_add(weir__statement *statement, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    for (;; format += 2) {
        size_t plain = strcspn(format, "%");
        weir__statement_append(statement, format, plain);
        format += plain;
        if (*format == '\0')
            break;
        if (format[1] == 's')
            weir_buffer_printf(&statement->text, "%s", va_arg(arguments, const char *));
        else if (format[1] == 'd')
            weir_buffer_printf(&statement->text, "%d", va_arg(arguments, int));
        else if (format[1] == 'n')
            add_name(statement, va_arg(arguments, const char *));
        else if (format[1] == 't')
            add_table(statement, va_arg(arguments, const weir__table_name *));
        else if (format[1] == 'c')
            add_columns(statement, va_arg(arguments, const weir__column_set *));
        else
            add_parameter(statement);
    }
    va_end(arguments);
}

void weir__statement_add_rows(weir__statement *statement, size_t rows, size_t width)
{
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < width; i++)
            weir__statement_add(statement, i > 0 ? ",%?" : row > 0 ? "),(%?" : "(%?");
    }
    weir__statement_add(statement, ")");
}

size_t weir__rows_per_statement(size_t width, size_t wanted)
{
    size_t rows = MAX_PARAMETERS / width < wanted ? MAX_PARAMETERS / width : wanted;

    return rows == 0 ? 1 : rows;
}
