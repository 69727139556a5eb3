/* Carrying a column's default. Within one system it keeps its SQL. Otherwise only a constant, or
 * the present time, is carried. */
#include "copy.h"
#include "scan.h"
#include "sql/common/column_fit.h"

#include <math.h>
#include <strings.h>

typedef struct constant {
    weir_pool *pool;
    weir_value value;
} constant;

static bool read_constant(void *arg, const weir_value *row, size_t width)
{
    constant *found = arg;

    (void)width;
    found->value = row[0];
    return weir__keep((weir__keeper){.pool = found->pool}, &found->value) == WEIR_OK;
}

static const char *spell_bytes(weir__copy_job *copy, const weir_value *bytes)
{
    static const char digits[] = "0123456789abcdef";
    weir__side literal = {.copy = copy, .sql.dialect = copy->target.dialect};
    char *hex = weir__copy_alloc(copy, 2 * (size_t)bytes->size + 1, 1);

    for (size_t i = 0; hex != NULL && i < 2 * (size_t)bytes->size; i++)
        hex[i] = digits[(unsigned char)bytes->text[i / 2] >> (i % 2 == 0 ? 4 : 0) & 15];
    WEIR__WRITE(&literal, copy->target.copier->bytes_literal, hex == NULL ? "" : hex);
    return weir__side_take(&literal);
}

/* NULL if SQL cannot spell it. */
static const char *spell(weir__copy_job *copy, weir_value value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;

    if (value.type == WEIR_BYTES)
        return spell_bytes(copy, &value);
    if (value.type == WEIR_BOOLEAN)
        return value.integer ? "TRUE" : "FALSE";
    if (value.type == WEIR_TIMESTAMP && !(copy->target.dialect->flags & WEIR_DB_IS_FILE))
        value.flags = 0; /* the session is in UTC */

    const char *text = weir_value_print(&value, room, &size);
    if ((value.type == WEIR_FLOAT && !isfinite(value.real)) || memchr(text, '\0', size) != NULL ||
        weir_text_valid_prefix(text, size) != size)
        return NULL;
    text = weir__copy_text(copy, "%.*s", (int)size, text);
    bool is_number =
        value.type == WEIR_INTEGER || value.type == WEIR_DECIMAL || value.type == WEIR_FLOAT;
    return is_number ? text : weir__side_string(&copy->target, text);
}

/* The source itself reads its SQL, and the value is then treated like those of the rows. */
static const char *translate_constant(weir__copy_job *copy, const weir__copy_column *column)
{
    weir__side *source = &copy->source;
    const weir_declaration *design = &column->design;
    constant found = {.pool = &copy->pool};
    weir_db_column type = {.type = design->type,
                           .traits = design->zoned ? WEIR_DB_ZONED : 0U,
                           .length = design->type == WEIR_TEXT ? design->length : 0,
                           .scale = WEIR_DB_ANY_SCALE};
    char room[WEIR_VALUE_ROOM];
    weir_value fitted;

    WEIR__WRITE(source, "SELECT %s", column->default_sql);
    if (copy->status != WEIR_OK ||
        !weir__side_check(
            source, source->connection,
            weir__query_once(source->connection, &source->sql, NULL, read_constant, &found)))
        return NULL;
    if (found.value.type == WEIR_NULL)
        return "NULL";
    if (design->type == WEIR_BYTES)
        weir__make_bytes(&found.value, room);
    if (weir__fit_values(copy->target.dialect, &type, 1, (weir__keeper){.pool = &copy->pool},
                         &found.value, &fitted, &(size_t){0}) != NULL ||
        fitted.type == WEIR_NULL)
        return NULL;
    if (fitted.type == WEIR_TIMESTAMP && design->zoned)
        fitted.flags = WEIR_ZONED;
    return spell(copy, fitted);
}

static const char *translate_clock(weir__copy_job *copy, const weir__copy_column *column)
{
    const weir_copier *copier = copy->target.copier;
    const weir_declaration *design = &column->design;
    bool is_text = design->type == WEIR_TEXT && design->kind == WEIR_KIND_PLAIN;
    const char *kind = column->default_kind, *format = NULL;
    weir__side sql = {.copy = copy, .sql.dialect = copy->target.dialect};

    if (weir__is(kind, "clock") ? is_text : design->kind == WEIR_KIND_TIME)
        format = copier->clock;
    else if (weir__is(kind, "clock"))
        format = design->kind == WEIR_KIND_TIME ? copier->clock : NULL;
    else if (design->type == WEIR_DATE || (weir__is(kind, "today") && is_text))
        format = copier->today;
    else if (design->type == WEIR_TIMESTAMP || is_text)
        format = weir__is(kind, "today") ? copier->today
                 : design->zoned         ? copier->moment
                                         : copier->now;
    if (format == NULL)
        return NULL;
    WEIR__WRITE(&sql, format, weir__copy_text(copy, "%d", design->scale));
    return weir__side_take(&sql);
}

static bool waits_for_rows(const weir__copy_job *copy, const weir__copy_column *column)
{
    return copy->same_system && weir__is(column->default_kind, "other") &&
           column->default_sql != NULL && copy->target.copier->add_counter != NULL;
}

static const char *translate(weir__copy_job *copy, const weir__copy_column *column)
{
    bool is_other = weir__is(column->default_kind, "other");

    if (column->default_sql == NULL)
        return NULL;
    if (column->is_own && (copy->same_system || !is_other))
        return column->default_sql;
    if (is_other)
        return NULL;
    return weir__is(column->default_kind, "constant") ? translate_constant(copy, column)
                                                      : translate_clock(copy, column);
}

/* MySQL takes only a constant or the present time without brackets, and for long text not even
 * those. */
static bool needs_brackets(const weir__copy_job *copy, const weir__copy_column *column,
                           const char *sql)
{
    static const char now[] = "CURRENT_TIMESTAMP";

    if (!weir__target_has(copy, WEIR_COPY_SHORT_KEYS))
        return false;
    if (weir__is(column->default_kind, "constant"))
        return weir__is_unsized(column);
    return column->design.type != WEIR_TIMESTAMP || strncasecmp(sql, now, strlen(now)) != 0;
}

void weir__write_default(weir__copy_job *copy, const weir__copy_table *table,
                         const weir__copy_column *column)
{
    /* A counter that is not carried has been listed as that. */
    if (column->default_kind == NULL || waits_for_rows(copy, column) ||
        column->counter.kind != NULL)
        return;

    const char *sql = translate(copy, column);
    if (sql == NULL)
        weir__omit(copy, "default", table, column->name);
    else if (!weir__is(sql, "NULL"))
        WEIR__WRITE(&copy->target,
                    needs_brackets(copy, column, sql) ? " DEFAULT (%s)" : " DEFAULT %s", sql);
}

void weir__add_defaults(weir__copy_job *copy, const weir__copy_table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const weir__copy_column *column = &table->columns[i];

        if (!waits_for_rows(copy, column))
            continue;
        WEIR__WRITE(&copy->target, "ALTER TABLE %t ALTER %n SET DEFAULT %s", &table->filled,
                    column->new_name, column->default_sql);

        const char *cause = weir__side_try(&copy->target, false);
        if (cause != NULL)
            weir__omit(copy, "default", table,
                       weir__copy_text(copy, "%s (%s)", column->name, cause));
    }
}
