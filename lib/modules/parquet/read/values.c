#include "values.h"

#include "../format/numerals.h"

#include <inttypes.h>
#include <weir/nested.h>

#define NO_SUCH_YEAR "is outside the years 1 to 9999"

static weir_value bytes_as(weir_value_type type, uint8_t flags, const void *bytes, size_t size)
{
    return (weir_value){
        .text = bytes, .size = (uint32_t)size, .type = (uint8_t)type, .flags = flags};
}

static const char *take_text(weir_value *value, const weir_buffer *scratch)
{
    *value = bytes_as(WEIR_TEXT, WEIR_CONVERTED, scratch->data, scratch->size);
    return NULL;
}

static const char *take_number(weir_value *value, weir_buffer *scratch)
{
    if (!scratch->failed)
        *value = weir_value_number(scratch->data, scratch->size);
    value->type = WEIR_DECIMAL;
    return NULL;
}

static const char *read_integer(const pq_node *leaf, pq_bytes stored, weir_value *value,
                                weir_buffer *scratch)
{
    int64_t integer = pq_load(stored.at, leaf->width);

    *value = (weir_value){.integer = integer, .type = WEIR_INTEGER};
    if (integer >= 0 || !leaf->type->is_unsigned)
        return NULL;
    value->integer = (uint32_t)integer;
    if (leaf->physical == PQ_INT32)
        return NULL;
    weir_buffer_printf(scratch, "%" PRIu64, (uint64_t)integer);
    return take_number(value, scratch);
}

static double read_float(const pq_node *leaf, pq_bytes stored)
{
    float single;
    double real;

    if (leaf->width == sizeof(uint16_t))
        return pq_half_to_double((uint16_t)pq_take_number(&stored, sizeof(uint16_t)));
    if (leaf->width == sizeof single) {
        memcpy(&single, stored.at, sizeof single);
        return weir_float_widen(single);
    }
    memcpy(&real, stored.at, sizeof real);
    return real;
}

static const char *read_decimal(const pq_node *leaf, pq_bytes stored, weir_value *value,
                                weir_buffer *scratch)
{
    size_t size = pq_left(&stored);
    uint64_t turned;

    if (size >= 1 && size <= sizeof turned) {
        /* Integers have their lowest byte first, and arrays their highest. */
        int64_t integer =
            leaf->physical >= PQ_BYTE_ARRAY
                ? (int64_t)__builtin_bswap64(pq_take_number(&stored, size)) >> (64 - 8 * size)
                : pq_load(stored.at, size);
        *value =
            (weir_value){.integer = integer, .type = WEIR_DECIMAL, .scale = (int16_t)leaf->scale};
        if (leaf->scale <= WEIR_DECIMAL_SCALE)
            return NULL;
        turned = __builtin_bswap64((uint64_t)integer);
        stored = pq_bytes_of(&turned, sizeof turned);
    }
    return pq_decimal_print(stored, leaf->scale, scratch) ? take_number(value, scratch)
                                                          : "is not a decimal of its type";
}

/* Each divisor is a constant, and so costs only a multiplication. */
static int64_t split_seconds(int64_t count, int digits, uint32_t *nanoseconds)
{
    int64_t seconds = digits == 3   ? count / 1000
                      : digits == 6 ? count / 1000000
                                    : count / PQ_NANOSECONDS;
    int64_t rest = digits == 3   ? count % 1000 * 1000000
                   : digits == 6 ? count % 1000000 * 1000
                                 : count % PQ_NANOSECONDS;

    *nanoseconds = (uint32_t)(rest < 0 ? rest + PQ_NANOSECONDS : rest);
    return seconds - (rest < 0);
}

static const char *read_timestamp(const pq_node *leaf, pq_bytes stored, weir_value *value)
{
    *value = (weir_value){.type = WEIR_TIMESTAMP, .flags = leaf->type->is_zoned ? WEIR_ZONED : 0};
    value->integer = split_seconds(pq_load(stored.at, 8), leaf->type->size, &value->size);
    if (leaf->physical == PQ_INT96)
        value->integer += (pq_load(stored.at + 8, 4) - PQ_JULIAN_1970) * WEIR_DAY_SECONDS;
    return value->integer < (int64_t)WEIR_FIRST_DAY * WEIR_DAY_SECONDS ||
                   value->integer >= (int64_t)(WEIR_LAST_DAY + 1) * WEIR_DAY_SECONDS
               ? NO_SUCH_YEAR
               : NULL;
}

/* A time of day is spelled as the end of a timestamp is. */
static const char *read_time(const pq_node *leaf, pq_bytes stored, weir_value *value,
                             weir_buffer *scratch)
{
    weir_value time = {.type = WEIR_TIMESTAMP};
    size_t size, date_size = strlen("1970-01-01T");
    char room[WEIR_VALUE_ROOM];

    time.integer = split_seconds(pq_load(stored.at, leaf->width), leaf->type->size, &time.size);
    if (time.integer < 0 || time.integer >= WEIR_DAY_SECONDS)
        return "is not a time of day";

    const char *text = weir_value_print(&time, room, &size);
    weir_buffer_append(scratch, text + date_size, size - date_size);
    return take_text(value, scratch);
}

static const char *read_interval(pq_bytes stored, weir_value *value, weir_buffer *scratch)
{
    uint32_t parts[3]; /* months, days and milliseconds */

    memcpy(parts, stored.at, sizeof parts);
    weir_buffer_printf(scratch, "P%" PRIu32 "M%" PRIu32 "DT%" PRIu32 ".%03" PRIu32 "S", parts[0],
                       parts[1], parts[2] / 1000, parts[2] % 1000);
    return take_text(value, scratch);
}

static const char *read_uuid(pq_bytes stored, weir_value *value, weir_buffer *scratch)
{
    static const char digits[] = "0123456789abcdef";
    char text[] = PQ_UUID_PATTERN;

    for (char *at = text; *at != '\0'; stored.at++) {
        at += *at == '-';
        *at++ = digits[*stored.at >> 4];
        *at++ = digits[*stored.at & 15];
    }
    weir_buffer_append(scratch, text, strlen(PQ_UUID_PATTERN));
    return take_text(value, scratch);
}

const char *pq_value_read(const pq_node *leaf, pq_slice *slice, weir_value *value,
                          weir_buffer *scratch)
{
    pq_bytes stored = pq_slice_next_value(leaf, slice);
    const char *text = (const char *)stored.at;
    size_t size = pq_left(&stored);

    switch (leaf->type->kind) {
    case PQ_BOOLEAN:
        *value = weir_value_boolean(*stored.at);
        return NULL;
    case PQ_INTEGER:
        return read_integer(leaf, stored, value, scratch);
    case PQ_FLOAT:
        *value = weir_value_float(read_float(leaf, stored));
        return NULL;
    case PQ_DECIMAL:
        return read_decimal(leaf, stored, value, scratch);
    case PQ_DATE:
        *value = (weir_value){.integer = pq_load(stored.at, 4), .type = WEIR_DATE};
        return value->integer < WEIR_FIRST_DAY || value->integer > WEIR_LAST_DAY ? NO_SUCH_YEAR
                                                                                 : NULL;
    case PQ_TIME:
        return read_time(leaf, stored, value, scratch);
    case PQ_TIMESTAMP:
    case PQ_OLD_TIMESTAMP:
        return read_timestamp(leaf, stored, value);
    case PQ_INTERVAL:
        return read_interval(stored, value, scratch);
    case PQ_UUID:
        return read_uuid(stored, value, scratch);
    case PQ_TEXT:
        *value = bytes_as(WEIR_TEXT, WEIR_CONVERTED, text, size);
        return weir_text_valid_prefix(text, size) == size ? NULL : "is not UTF-8";
    case PQ_JSON:
        if (weir_text_valid_prefix(text, size) != size)
            return "is not UTF-8";
        return weir_nested_read(text, size, leaf->most_depth, value)
                   ? NULL
                   : "is not JSON, or is nested deeper than max_depth";
    case PQ_BYTES:
        *value = bytes_as(WEIR_BYTES, 0, text, size);
        return NULL;
    default:
        *value = (weir_value){0};
        return NULL;
    }
}

static weir_declaration declaration_of(const pq_node *column)
{
    static const weir_declaration of_kind[] = {
        [PQ_STRUCT] = {.type = WEIR_JSON},
        [PQ_LIST] = {.type = WEIR_JSON},
        [PQ_MAP] = {.type = WEIR_JSON},
        [PQ_BOOLEAN] = {.type = WEIR_BOOLEAN},
        [PQ_INTEGER] = {.type = WEIR_INTEGER},
        [PQ_FLOAT] = {.type = WEIR_FLOAT},
        [PQ_DECIMAL] = {.type = WEIR_DECIMAL},
        [PQ_DATE] = {.type = WEIR_DATE},
        [PQ_TIME] = {.type = WEIR_TEXT, .kind = WEIR_KIND_TIME},
        [PQ_TIMESTAMP] = {.type = WEIR_TIMESTAMP},
        [PQ_OLD_TIMESTAMP] = {.type = WEIR_TIMESTAMP},
        [PQ_INTERVAL] = {.type = WEIR_TEXT, .kind = WEIR_KIND_INTERVAL},
        [PQ_UUID] = {.type = WEIR_TEXT, .kind = WEIR_KIND_UUID},
        [PQ_TEXT] = {.type = WEIR_TEXT},
        [PQ_JSON] = {.type = WEIR_JSON, .kind = WEIR_KIND_JSON},
        [PQ_BYTES] = {.type = WEIR_BYTES},
    };
    const pq_type *type = column->type;
    weir_declaration declared = of_kind[type->kind];

    if (type->kind == PQ_INTEGER || type->kind == PQ_FLOAT)
        declared.bits = (unsigned)type->size;
    else
        declared.scale = type->kind == PQ_DECIMAL ? column->scale : type->size;
    /* Every float of 16 bits is read exactly, in more digits than one of 32 is. */
    if (type->kind == PQ_FLOAT && type->size == 16)
        declared.bits = 64;
    if (type->kind == PQ_BYTES && column->width > 0) {
        declared.kind = WEIR_KIND_FIXED;
        declared.length = (uint32_t)column->width;
    }
    declared.precision = column->precision;
    declared.is_unsigned = type->is_unsigned;
    /* Many writers mark every time of day as UTC, so that says nothing about it. */
    declared.zoned = type->kind == PQ_TIMESTAMP && type->is_zoned;
    return declared;
}

weir_status pq_declare(weir_context *context, weir_schema *schema, size_t index,
                       const pq_node *column)
{
    weir_declaration declared = declaration_of(column);
    weir_buffer name = {0};

    pq_type_print(column, &name);
    declared.name = name.data;
    declared.system = PQ_SYSTEM;
    weir_status status =
        name.failed ? WEIR_NO_MEMORY : weir_schema_declare(context, schema, index, &declared);
    weir_buffer_free(&name);

    /* The largest unsigned integers come as decimals. */
    schema->columns[index].type =
        declared.is_unsigned && declared.bits == 64 ? WEIR_NULL : declared.type;
    schema->columns[index].not_null = !column->is_optional && column->type->kind != PQ_NULL;
    return status;
}
