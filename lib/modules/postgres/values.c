/* Values as PostgreSQL's text. */
#include "postgres.h"

#include <math.h>
#include <string.h>

enum {
    BOOL_OID = 16,
    BYTEA_OID = 17,
    INT8_OID = 20,
    INT2_OID = 21,
    INT4_OID = 23,
    TEXT_OID = 25,
    JSON_OID = 114,
    FLOAT4_OID = 700,
    FLOAT8_OID = 701,
    BPCHAR_OID = 1042,
    VARCHAR_OID = 1043,
    DATE_OID = 1082,
    TIME_OID = 1083,
    TIMESTAMP_OID = 1114,
    TIMESTAMPTZ_OID = 1184,
    TIMESTAMPTZ_ARRAY_OID = 1185,
    INTERVAL_OID = 1186,
    TIMETZ_OID = 1266,
    NUMERIC_OID = 1700,
    UUID_OID = 2950,
    JSONB_OID = 3802,
    TSTZRANGE_OID = 3910,
    TSTZRANGE_ARRAY_OID = 3911,
    TSTZMULTIRANGE_OID = 4534,
    TSTZMULTIRANGE_ARRAY_OID = 6153,
};

static const char hex_digits[] = "0123456789abcdef";

void postgres_print(const weir_value *value, weir_buffer *out)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;

    if (value->type == WEIR_BYTES) {
        weir_buffer_append(out, "\\x", 2);
        for (size_t i = 0; i < value->size; i++) {
            unsigned char byte = (unsigned char)value->text[i];
            weir_buffer_append(out, (char[]){hex_digits[byte >> 4], hex_digits[byte & 15U]}, 2);
        }
    } else if (value->type == WEIR_BOOLEAN) {
        /* A bare parameter is text, and as a condition '0' is false where 'false' is not. */
        weir_buffer_append(out, value->integer ? "1" : "0", 1);
    } else {
        const char *text = weir_value_print(value, room, &size);
        weir_buffer_append(out, text, size);
    }
}

weir_declaration postgres_type_of(Oid oid)
{
    switch (oid) {
    case BOOL_OID:
        return (weir_declaration){.type = WEIR_BOOLEAN};
    case BYTEA_OID:
        return (weir_declaration){.type = WEIR_BYTES};
    case INT2_OID:
    case INT4_OID:
    case INT8_OID:
        return (weir_declaration){.type = WEIR_INTEGER,
                                  .bits = oid == INT2_OID   ? 16
                                          : oid == INT4_OID ? 32
                                                            : 64};
    case FLOAT4_OID:
    case FLOAT8_OID:
        return (weir_declaration){.type = WEIR_FLOAT, .bits = oid == FLOAT4_OID ? 32 : 64};
    case NUMERIC_OID:
        return (weir_declaration){.type = WEIR_DECIMAL};
    case DATE_OID:
        return (weir_declaration){.type = WEIR_DATE};
    case TIMESTAMP_OID:
    case TIMESTAMPTZ_OID:
        return (weir_declaration){.type = WEIR_TIMESTAMP, .zoned = oid == TIMESTAMPTZ_OID};
    case JSON_OID:
    case JSONB_OID:
        return (weir_declaration){.type = WEIR_JSON, .kind = WEIR_KIND_JSON};
    case TEXT_OID:
    case VARCHAR_OID:
        return (weir_declaration){.type = WEIR_TEXT};
    case BPCHAR_OID:
        return (weir_declaration){.type = WEIR_TEXT, .kind = WEIR_KIND_FIXED};
    case TIME_OID:
    case TIMETZ_OID:
        return (weir_declaration){
            .type = WEIR_TEXT, .kind = WEIR_KIND_TIME, .zoned = oid == TIMETZ_OID};
    case INTERVAL_OID:
        return (weir_declaration){.type = WEIR_TEXT, .kind = WEIR_KIND_INTERVAL};
    case UUID_OID:
        return (weir_declaration){.type = WEIR_TEXT, .kind = WEIR_KIND_UUID};
    default:
        return (weir_declaration){.type = WEIR_TEXT, .kind = WEIR_KIND_OTHER};
    }
}

static bool has_moments(Oid oid)
{
    return oid == TIMESTAMPTZ_OID || oid == TIMESTAMPTZ_ARRAY_OID || oid == TSTZRANGE_OID ||
           oid == TSTZRANGE_ARRAY_OID || oid == TSTZMULTIRANGE_OID ||
           oid == TSTZMULTIRANGE_ARRAY_OID;
}

static unsigned nibble(char digit)
{
    return (unsigned)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
}

static weir_value read_bytes(const char *text, size_t size, weir_buffer *bytes)
{
    char *start = bytes->data + bytes->size;

    for (size_t i = strlen("\\x"); i + 1 < size; i += 2)
        bytes->data[bytes->size++] = (char)(nibble(text[i]) << 4 | nibble(text[i + 1]));
    return weir_db_value(WEIR_BYTES, start, (size_t)(bytes->data + bytes->size - start));
}

static weir_value read_value(weir_value_type type, const char *text, size_t size)
{
    if (type == WEIR_BOOLEAN)
        return weir_value_boolean(*text == 't');
    if (type == WEIR_FLOAT && strcmp(text, "NaN") == 0)
        return weir_value_float(NAN);
    if (type == WEIR_FLOAT && strstr(text, "Infinity") != NULL)
        return weir_value_float(*text == '-' ? -INFINITY : INFINITY);
    return weir_db_value(type, text, size);
}

static weir_value read_moments(weir_value_type type, const char *text, size_t size,
                               weir_buffer *bytes)
{
    weir_value moment;

    if (type == WEIR_TIMESTAMP && weir_value_read_iso_time(text, size, &moment) &&
        moment.integer >= (int64_t)WEIR_FIRST_DAY * WEIR_DAY_SECONDS &&
        moment.integer < (int64_t)(WEIR_LAST_DAY + 1) * WEIR_DAY_SECONDS) {
        moment.scale = 0;
        return moment;
    }
    size_t start = bytes->size;
    postgres_move_to_utc(text, bytes);
    return weir_db_value(type, bytes->data + start, bytes->size - start);
}

static weir_value read_field(const PGresult *result, int column, weir_buffer *bytes)
{
    Oid oid = PQftype(result, column);
    weir_value_type type = postgres_type_of(oid).type;
    const char *text = PQgetvalue(result, 0, column);
    size_t size = (size_t)PQgetlength(result, 0, column);

    if (type == WEIR_BYTES)
        return read_bytes(text, size, bytes);
    if (has_moments(oid))
        return read_moments(type, text, size, bytes);
    /* The padding is no part of the value: the server's own cast to text drops it. */
    while (oid == BPCHAR_OID && PQfmod(result, column) >= 0 && size > 0 && text[size - 1] == ' ')
        size--;
    return read_value(type, text, size);
}

bool postgres_read_row(const PGresult *result, weir_value *row, weir_buffer *bytes)
{
    int count = PQnfields(result);
    size_t room = 1;

    /* Values point into `bytes`, so it must not move. A moment may gain an era, and a digit. */
    for (int i = 0; i < count; i++) {
        Oid oid = PQftype(result, i);
        size_t size = oid == BYTEA_OID || has_moments(oid) ? (size_t)PQgetlength(result, 0, i) : 0;
        room += oid == BYTEA_OID ? size / 2 : size * 2;
    }
    bytes->size = 0;
    if (weir_buffer_reserve(bytes, room + WEIR_VALUE_ROOM) == NULL)
        return false;
    for (int i = 0; i < count; i++)
        row[i] = PQgetisnull(result, 0, i) ? (weir_value){0} : read_field(result, i, bytes);
    return !bytes->failed;
}
