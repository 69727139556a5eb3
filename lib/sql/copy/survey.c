/* Choosing a new column's type from its values, where the source does not enforce the type that it
 * declares, or the target has no room for all that this may hold. */
#include "copy.h"
#include "scan.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    SAW_INTEGER = 1 << 0,
    SAW_DECIMAL = 1 << 1,
    SAW_FLOAT = 1 << 2,
    SAW_DATE = 1 << 3,
    SAW_LOCAL_TIME = 1 << 4,
    SAW_UTC_TIME = 1 << 5,
    SAW_TEXT = 1 << 6,
    SAW_BYTES = 1 << 7,
    SAW_NUMBERS = SAW_INTEGER | SAW_DECIMAL | SAW_FLOAT,
    SAW_KINDS = (1 << 8) - 1,

    SAW_BEYOND_BIT = 1 << 8,
    SAW_BEYOND_FLOAT = 1 << 9,
    SAW_INFINITY = 1 << 10,
};

enum { INTEGER_DIGITS = 19, MICROSECOND_DIGITS = 6, MICROSECOND = 1000 };

static bool holds_decimal(const weir_storage *storage, int precision, int scale)
{
    if (precision == 0)
        return storage->unsized_decimals;
    if (storage->max_digits == 0)
        return precision <= (scale == 0 ? INTEGER_DIGITS - 1 : DBL_DIG);
    return precision <= storage->max_digits && scale <= storage->max_scale;
}

static bool is_in_doubt(const weir_storage *storage, const weir__copy_column *column)
{
    const weir_declaration *declared = &column->declared;

    if (column->is_own)
        return false;
    if (declared->advisory || declared->type == WEIR_NULL)
        return true;
    if (declared->type == WEIR_DECIMAL)
        return !holds_decimal(storage, declared->precision, declared->scale);
    if (declared->type == WEIR_INTEGER)
        return declared->is_unsigned && declared->bits % 64 == 0 && storage->max_digits == 0;
    return column->key_length > 0 && !column->must_be_short;
}

static void see_number(weir__seen *seen, weir_value number)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    double real;

    if (number.type == WEIR_FLOAT) {
        seen->kinds |= SAW_FLOAT | (isfinite(number.real) ? 0U : SAW_INFINITY);
        if (!isfinite(number.real))
            return;
        const char *text = weir_value_print(&number, room, &size);
        number = weir_value_number(text, size);
    } else {
        bool is_whole = number.scale == 0 && !(number.flags & WEIR_SPELLED);
        seen->kinds |= is_whole ? SAW_INTEGER : SAW_DECIMAL;
        seen->kinds |= is_whole && (uint64_t)number.integer <= 1 ? 0U : SAW_BEYOND_BIT;
        seen->kinds |= weir_value_to_double(&number, &real) ? 0U : SAW_BEYOND_FLOAT;
    }

    weir_digit_count digits = weir_value_digits(&number);
    seen->whole = digits.whole > seen->whole ? digits.whole : seen->whole;
    seen->scale = digits.needed > seen->scale ? digits.needed : seen->scale;
}

static unsigned kind_of_text(weir_value_type expected, const weir_value *text)
{
    weir_value time;

    if (weir_text_valid_prefix(text->text, text->size) != text->size)
        return SAW_BYTES | SAW_TEXT;
    if ((expected != WEIR_DATE && expected != WEIR_TIMESTAMP) ||
        !weir_value_read_iso_time(text->text, text->size, &time))
        return SAW_TEXT;
    if (time.type == WEIR_DATE)
        return SAW_DATE;
    if (time.size % MICROSECOND != 0 || time.scale != 0)
        return SAW_TEXT;
    return time.flags & WEIR_ZONED ? SAW_UTC_TIME : SAW_LOCAL_TIME;
}

static void see(weir__copy_column *column, const weir_value *value)
{
    weir__seen *seen = &column->seen;
    size_t length = value->size;

    if (value->type == WEIR_NULL)
        return;
    if (value->type != WEIR_TEXT && value->type != WEIR_BYTES) {
        see_number(seen, *value);
        return;
    }
    seen->kinds |=
        value->type == WEIR_BYTES ? SAW_BYTES : kind_of_text(column->declared.type, value);
    for (size_t i = 0; value->type == WEIR_TEXT && value->size > seen->longest && i < value->size;
         i++)
        length -= ((unsigned char)value->text[i] & 0xC0U) == 0x80U;
    seen->longest = length > seen->longest ? length : seen->longest;
}

static weir_declaration choose_decimal(const weir_storage *storage, const weir__copy_column *column)
{
    const weir_declaration *declared = &column->declared;
    const weir__seen *seen = &column->seen;
    weir_declaration exact = {.type = WEIR_DECIMAL};

    if (declared->precision > 0 && seen->scale <= declared->scale &&
        seen->whole <= declared->precision - declared->scale &&
        holds_decimal(storage, declared->precision, declared->scale))
        return *declared;
    if (storage->unsized_decimals)
        return exact;

    /* Later rows may be larger, so there is room for any integer. */
    exact.scale = seen->scale > declared->scale || declared->scale > storage->max_scale
                      ? seen->scale
                      : declared->scale;
    exact.precision = (seen->whole > INTEGER_DIGITS ? seen->whole : INTEGER_DIGITS) + exact.scale;
    if (holds_decimal(storage, exact.precision, exact.scale))
        return exact;
    if ((seen->kinds & SAW_NUMBERS & ~(unsigned)SAW_INTEGER) == 0 && declared->scale == 0)
        return (weir_declaration){.type = WEIR_INTEGER};
    if (seen->kinds & SAW_BEYOND_FLOAT)
        return (weir_declaration){.type = WEIR_TEXT};
    if (storage->max_digits == 0 && declared->scale > 0)
        return *declared;
    return (weir_declaration){.type = WEIR_FLOAT};
}

static weir_declaration choose_number(const weir_storage *storage, const weir__copy_column *column)
{
    weir_value_type expected = column->declared.type;
    unsigned seen = column->seen.kinds, kinds = seen & SAW_KINDS;

    if (seen & SAW_INFINITY)
        return (weir_declaration){.type = seen & SAW_BEYOND_FLOAT ? WEIR_TEXT : WEIR_FLOAT};
    if (expected == WEIR_DECIMAL || (kinds & SAW_DECIMAL) ||
        ((kinds & SAW_FLOAT) && (seen & SAW_BEYOND_FLOAT)))
        return choose_decimal(storage, column);
    if (kinds & SAW_FLOAT)
        return (weir_declaration){.type = WEIR_FLOAT};
    return (weir_declaration){
        .type = expected == WEIR_BOOLEAN && !(seen & SAW_BEYOND_BIT) ? WEIR_BOOLEAN : WEIR_INTEGER};
}

/* SQLite does not hold a column to the length in its type. */
static weir_declaration choose_text(const weir__copy_column *column)
{
    const weir_declaration *declared = &column->declared;
    const char *open = declared->name == NULL ? NULL : strchr(declared->name, '(');
    unsigned long length = open == NULL ? 0 : strtoul(open + 1, NULL, 10);
    bool holds =
        declared->type == WEIR_TEXT && length >= column->seen.longest && length < INT32_MAX;

    return (weir_declaration){.type = WEIR_TEXT, .length = holds ? (uint32_t)length : 0};
}

static weir_declaration choose(const weir_storage *storage, const weir__copy_column *column)
{
    const weir_declaration *declared = &column->declared;
    unsigned kinds = column->seen.kinds & SAW_KINDS;

    if (!declared->advisory && (declared->type == WEIR_TEXT || declared->type == WEIR_BYTES))
        return *declared;
    if (kinds == 0 && declared->type == WEIR_DECIMAL)
        return choose_decimal(storage, column);
    if (kinds == 0 && declared->type != WEIR_NULL && declared->type != WEIR_TEXT)
        return *declared;
    if (kinds & SAW_BYTES)
        return (weir_declaration){.type = WEIR_BYTES};
    if (kinds != 0 && (kinds & ~(unsigned)SAW_NUMBERS) == 0)
        return choose_number(storage, column);
    if (kinds == SAW_DATE && declared->type == WEIR_DATE)
        return *declared;
    if (kinds == SAW_UTC_TIME || kinds == SAW_LOCAL_TIME || kinds == SAW_DATE ||
        kinds == (SAW_DATE | SAW_LOCAL_TIME))
        return (weir_declaration){
            .type = WEIR_TIMESTAMP, .scale = MICROSECOND_DIGITS, .zoned = kinds == SAW_UTC_TIME};
    return choose_text(column);
}

static void decide(weir__copy_job *copy, const weir__copy_table *table, weir__copy_column *column)
{
    unsigned kinds = column->seen.kinds & SAW_KINDS;
    weir_declaration *design = &column->design;

    *design = choose(&copy->target.dialect->storage, column);
    design->name = design->system = NULL;

    bool is_mixed = (design->type == WEIR_BYTES && (kinds & ~(unsigned)SAW_BYTES)) ||
                    (design->type == WEIR_TEXT && (kinds & SAW_NUMBERS));
    if (is_mixed || (design->type != column->declared.type && column->declared.type != WEIR_NULL))
        weir__omit(
            copy, "type", table,
            weir__copy_text(copy, "%s (copied as %s)", column->name, weir_type_name(design->type)));
}

void weir__survey_table(weir__copy_job *copy, weir__copy_table *table)
{
    weir__side *source = &copy->source;
    weir__copy_column **columns =
        weir__copy_alloc(copy, table->column_count, sizeof(weir__copy_column *));
    size_t count = 0;

    for (size_t i = 0; copy->status == WEIR_OK && i < table->column_count; i++) {
        if (is_in_doubt(&copy->target.dialect->storage, &table->columns[i])) {
            WEIR__WRITE(source, count == 0 ? "SELECT %n" : ",%n", table->columns[i].name);
            columns[count++] = &table->columns[i];
        }
    }
    if (count == 0)
        return;
    WEIR__WRITE(source, " FROM %s%t", table->only, &table->name);

    weir__scan scan;
    weir_db_result result = weir__scan_open(&scan, source->connection, weir__side_take(source));
    for (bool end = false;
         result == WEIR_DB_OK && (result = weir__scan_fetch(&scan, &end)) == WEIR_DB_OK && !end;)
        for (size_t i = 0; i < count; i++)
            see(columns[i], &scan.row[i]);
    weir__side_check(source, source->connection, result);
    weir__scan_close(&scan);
    for (size_t i = 0; i < count; i++)
        decide(copy, table, columns[i]);
}
