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
    FLOAT4_OID = 700,
    FLOAT8_OID = 701,
    DATE_OID = 1082,
    TIMESTAMP_OID = 1114,
    TIMESTAMPTZ_OID = 1184,
    NUMERIC_OID = 1700,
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

static weir_value_type type_of(Oid oid)
{
    switch (oid) {
    case BOOL_OID:
        return WEIR_BOOLEAN;
    case BYTEA_OID:
        return WEIR_BYTES;
    case INT2_OID:
    case INT4_OID:
    case INT8_OID:
        return WEIR_INTEGER;
    case FLOAT4_OID:
    case FLOAT8_OID:
        return WEIR_FLOAT;
    case DATE_OID:
        return WEIR_DATE;
    case TIMESTAMP_OID:
    case TIMESTAMPTZ_OID:
        return WEIR_TIMESTAMP;
    case NUMERIC_OID:
        return WEIR_DECIMAL;
    default:
        return WEIR_TEXT;
    }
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

bool postgres_read_row(const PGresult *result, weir_value *row, weir_buffer *bytes)
{
    int count = PQnfields(result);
    size_t room = 1;

    for (int i = 0; i < count; i++)
        room += PQftype(result, i) == BYTEA_OID ? (size_t)PQgetlength(result, 0, i) / 2 : 0;
    bytes->size = 0;
    if (weir_buffer_reserve(bytes, room) == NULL)
        return false;

    for (int i = 0; i < count; i++) {
        weir_value_type type = type_of(PQftype(result, i));
        const char *text = PQgetvalue(result, 0, i);
        size_t size = (size_t)PQgetlength(result, 0, i);

        if (PQgetisnull(result, 0, i))
            row[i] = (weir_value){0};
        else
            row[i] =
                type == WEIR_BYTES ? read_bytes(text, size, bytes) : read_value(type, text, size);
    }
    return true;
}
