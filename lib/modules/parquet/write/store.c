/* A value is stored as it is or refused, and never rounded or wrapped. */
#include "store.h"

#include "../format/numerals.h"

#include <ctype.h>
#include <math.h>

#define OUT_OF_RANGE "is out of range for"
#define TOO_EXACT "has more decimals than fit"

enum { LONGEST_VALUE = 1 << 30 }; /* with which a page is still under 2 GiB */

_Static_assert((int)PQ_NARROW_PRECISION <= (int)WEIR_DECIMAL_SCALE, "weir_powers_of_ten covers it");

weir_status pq_store_refuse(pq_store *store, const pq_node *node, const weir_value *value,
                            const char *fault)
{
    weir_buffer text = {0};
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *printed = weir_value_print(value, room, &size);

    if (value->type == WEIR_NULL)
        weir_buffer_printf(&text, "null");
    else
        weir_text_quote(printed, size, &text);
    weir_buffer_printf(&text, " %s ", fault);
    pq_type_print(node, &text);

    weir_status status =
        text.failed ? WEIR_NO_MEMORY : weir_error_set(&store->error, WEIR_INVALID, "%s", text.data);
    weir_buffer_free(&text);
    return status;
}

/* Each of these gives NULL or a fault. The value has the type that `takes` below has for it. */

static const char *put_unsigned_64(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    enum { MOST_DIGITS = 20 };
    weir_digit_count digits = weir_value_digits(value);
    uint8_t wide[1 + sizeof(uint64_t)];

    if (digits.needed > 0)
        return TOO_EXACT;
    if (digits.whole > MOST_DIGITS)
        return OUT_OF_RANGE;
    pq_decimal_store(value, 0, wide, sizeof wide);
    pq_put_number(out, __builtin_bswap64((uint64_t)pq_load(wide + 1, 8)), leaf->width);
    return wide[0] == 0 ? NULL : OUT_OF_RANGE;
}

static const char *put_integer(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    int bits = leaf->type->size;
    int64_t integer = value->integer;

    if (value->type == WEIR_DECIMAL)
        return put_unsigned_64(leaf, value, out);
    pq_put_number(out, (uint64_t)integer, leaf->width);
    if (leaf->type->is_unsigned)
        return integer >= 0 && integer >> (bits - 1) <= 1 ? NULL : OUT_OF_RANGE;
    return (integer < 0 ? ~integer : integer) >> (bits - 1) == 0 ? NULL : OUT_OF_RANGE;
}

static const char *put_float(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    double real = value->real;
    union {
        float real;
        uint32_t bits;
    } single = {(float)real};
    bool is_kept = true;

    if (leaf->width == sizeof real) {
        pq_put_number(out, (uint64_t)value->integer, sizeof real);
    } else if (leaf->width == sizeof single) {
        pq_put_number(out, single.bits, sizeof single);
        is_kept = single.real == real || weir_float_widen(single.real) == real;
    } else {
        pq_put_number(out, pq_half_of(real), sizeof(uint16_t));
        is_kept = pq_half_to_double(pq_half_of(real)) == real;
    }
    return is_kept || isnan(real) ? NULL : "has more digits than fit";
}

static const char *put_decimal(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    int more = leaf->scale - value->scale;
    int64_t scaled;

    if (leaf->physical != PQ_FIXED_ARRAY && !(value->flags & WEIR_SPELLED) && more >= 0 &&
        value->scale >= 0 &&
        !__builtin_mul_overflow(value->integer, weir_powers_of_ten[more], &scaled)) {
        pq_put_number(out, (uint64_t)scaled, leaf->width);
        return scaled < weir_powers_of_ten[leaf->precision] &&
                       scaled > -weir_powers_of_ten[leaf->precision]
                   ? NULL
                   : OUT_OF_RANGE;
    }

    weir_digit_count digits = weir_value_digits(value);
    if (digits.needed > leaf->scale)
        return TOO_EXACT;
    if (digits.whole > leaf->precision - leaf->scale)
        return OUT_OF_RANGE;

    uint8_t narrow[sizeof scaled], *room;
    if (leaf->physical != PQ_FIXED_ARRAY) {
        pq_decimal_store(value, leaf->scale, narrow, sizeof narrow);
        pq_put_number(out, __builtin_bswap64((uint64_t)pq_load(narrow, 8)), leaf->width);
    } else if ((room = pq_extend(out, leaf->width)) != NULL) {
        pq_decimal_store(value, leaf->scale, room, leaf->width);
    }
    return NULL;
}

static const char *put_count_of_time(const pq_node *leaf, int64_t seconds, uint32_t nanoseconds,
                                     size_t width, weir_buffer *out)
{
    int digits = leaf->type->size;
    uint32_t unit = (uint32_t)weir_powers_of_ten[9 - digits];
    __int128 count = (__int128)seconds * weir_powers_of_ten[digits] + nanoseconds / unit;

    pq_put_number(out, (uint64_t)count, width);
    return nanoseconds % unit != 0 ? TOO_EXACT : count != (int64_t)count ? OUT_OF_RANGE : NULL;
}

static const char *put_timestamp(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    if (((value->flags & WEIR_ZONED) != 0) != leaf->type->is_zoned)
        return leaf->type->is_zoned ? "has no offset, and so does not fit"
                                    : "has an offset, and so does not fit";
    if (leaf->physical != PQ_INT96)
        return put_count_of_time(leaf, value->integer, value->size, sizeof(int64_t), out);

    int64_t day = value->integer / WEIR_DAY_SECONDS - (value->integer % WEIR_DAY_SECONDS < 0);
    put_count_of_time(leaf, value->integer - day * WEIR_DAY_SECONDS, value->size, sizeof day, out);
    pq_put_number(out, (uint64_t)(day + PQ_JULIAN_1970), sizeof(int32_t));
    return NULL;
}

static const char *put_date(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    pq_put_number(out, (uint64_t)value->integer, leaf->width);
    return value->integer == (int32_t)value->integer ? NULL : OUT_OF_RANGE;
}

static const char *put_time(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    char text[WEIR_VALUE_ROOM] = "1970-01-01T";
    size_t date_size = strlen(text);
    weir_value time;

    if (value->size > sizeof text - date_size)
        return "is not a";
    memcpy(text + date_size, value->text, value->size);
    if (!weir_value_read_iso_time(text, date_size + value->size, &time) ||
        (time.flags & WEIR_ZONED))
        return "is not a";
    return put_count_of_time(leaf, time.integer, time.size, leaf->width, out);
}

/* Takes only the form that the source gives, P1M2DT3.004S. */
static const char *put_interval(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    static const char *const marks[] = {"P", "M", "DT", ".", "S"};
    pq_bytes in = pq_bytes_of(value->text, value->size);
    uint64_t parts[5] = {0};
    size_t digits[5] = {0};

    (void)leaf;
    for (size_t i = 0; i < 5; i++) {
        pq_bytes mark = pq_take(&in, strlen(marks[i]));
        if (mark.bad || memcmp(mark.at, marks[i], strlen(marks[i])) != 0)
            return "is not an";
        for (; pq_left(&in) > 0 && isdigit(*in.at) && digits[i] < 10; digits[i]++)
            parts[i] = parts[i] * 10 + (uint64_t)(*in.at++ - '0');
    }
    parts[2] = parts[2] * 1000 + parts[3];
    for (size_t i = 0; i < 3; i++)
        pq_put_number(out, parts[i], sizeof(uint32_t));
    return pq_left(&in) > 0 || digits[3] != 3 || digits[4] != 0 ? "is not an"
           : (parts[0] | parts[1] | parts[2]) > UINT32_MAX      ? OUT_OF_RANGE
                                                                : NULL;
}

static const char *put_uuid(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    static const char pattern[] = PQ_UUID_PATTERN;
    unsigned byte = 0, digits = 0;

    (void)leaf;
    if (value->size != strlen(pattern))
        return "is not a";
    for (size_t i = 0; i < value->size; i++) {
        unsigned char digit = (unsigned char)value->text[i];
        if (pattern[i] == '-' ? digit != '-' : !isxdigit(digit))
            return "is not a";
        if (digit == '-')
            continue;
        byte = byte << 4 | (digit <= '9' ? digit - '0' + 0U : (digit | 0x20U) - 'a' + 10);
        if (++digits % 2 == 0)
            pq_put_number(out, byte, 1);
    }
    return NULL;
}

static const char *put_boolean(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    pq_put_number(out, value->integer != 0, leaf->width);
    return NULL;
}

static const char *put_printed(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);

    if (value->type == WEIR_BYTES && leaf->type->kind != PQ_BYTES)
        return "is bytes, and so does not fit";
    if (size > LONGEST_VALUE || (leaf->width > 0 && size != leaf->width))
        return "has the wrong length for";

    uint8_t *at = pq_extend(out, size);
    if (at != NULL)
        memcpy(at, text, size);
    return NULL;
}

static const char *put_json(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    if (value->type == WEIR_JSON)
        return put_printed(leaf, value, out);
    weir_value_to_json(value, out);
    return NULL;
}

static const char *put_nothing(const pq_node *leaf, const weir_value *value, weir_buffer *out)
{
    (void)leaf, (void)value, (void)out;
    return "does not fit the type";
}

static const struct {
    weir_value_type takes; /* WEIR_NULL for anything */
    const char *(*put)(const pq_node *leaf, const weir_value *value, weir_buffer *out);
} kinds[] = {
    [PQ_NULL] = {WEIR_NULL, put_nothing},
    [PQ_BOOLEAN] = {WEIR_BOOLEAN, put_boolean},
    [PQ_INTEGER] = {WEIR_INTEGER, put_integer},
    [PQ_FLOAT] = {WEIR_FLOAT, put_float},
    [PQ_DECIMAL] = {WEIR_DECIMAL, put_decimal},
    [PQ_DATE] = {WEIR_DATE, put_date},
    [PQ_TIME] = {WEIR_TEXT, put_time},
    [PQ_TIMESTAMP] = {WEIR_TIMESTAMP, put_timestamp},
    [PQ_OLD_TIMESTAMP] = {WEIR_TIMESTAMP, put_timestamp},
    [PQ_INTERVAL] = {WEIR_TEXT, put_interval},
    [PQ_UUID] = {WEIR_TEXT, put_uuid},
    [PQ_TEXT] = {WEIR_NULL, put_printed},
    [PQ_JSON] = {WEIR_NULL, put_json},
    [PQ_BYTES] = {WEIR_NULL, put_printed},
};

weir_status pq_store_value(pq_store *store, const pq_node *leaf, weir_value value)
{
    const pq_type *type = leaf->type;
    pq_vector *vector = &store->vectors[leaf->first_leaf];
    weir_value_type takes = kinds[type->kind].takes;
    size_t before = vector->data.size;

    if (type->is_unsigned && type->size == 64 && value.type != WEIR_INTEGER)
        takes = WEIR_DECIMAL;
    if (takes != WEIR_NULL && value.type != takes) {
        weir_status status =
            weir_value_convert(&value, takes, NULL, &store->converted, &store->error);
        if (status != WEIR_OK)
            return status;
        if (value.type == WEIR_NULL)
            return pq_store_refuse(store, leaf, &(weir_value){.type = WEIR_TEXT}, "is not a");
    }

    const char *fault = kinds[type->kind].put(leaf, &value, &vector->data);
    if (leaf->width == 0)
        pq_put_number(&vector->lengths, vector->data.size - before, sizeof(pq_length));
    return fault == NULL ? WEIR_OK : pq_store_refuse(store, leaf, &value, fault);
}

size_t pq_store_plain(pq_store *store, const pq_node *leaf, const weir_value *const *rows,
                      size_t column, size_t count)
{
    weir_value_type takes = kinds[leaf->type->kind].takes;
    pq_vector *vector = &store->vectors[leaf->first_leaf];
    weir_value values[WEIR_PLAIN_BATCH], *places[WEIR_PLAIN_BATCH];
    size_t done = 0;

    if (takes == WEIR_NULL || takes == WEIR_TEXT || count == 0)
        return 0;
    for (size_t i = 0; i < count; i++)
        *(places[i] = &values[i]) = rows[i][column];
    weir_values_convert_plain(places, count, takes, NULL);

    uint8_t *definitions = (uint8_t *)weir_buffer_reserve(&vector->definitions, count + PQ_PADDING);
    for (; definitions != NULL && done < count; done++) {
        const weir_value *value = &values[done];
        bool is_null = value->type == WEIR_NULL || (value->type == WEIR_TEXT && value->size == 0);
        if (is_null ? !leaf->is_optional
                    : value->type != takes ||
                          kinds[leaf->type->kind].put(leaf, value, &vector->data) != NULL)
            break;
        definitions[done] = (uint8_t)(leaf->defined - is_null);
    }
    vector->definitions.size += done;
    return done;
}
