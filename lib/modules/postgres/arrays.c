/* Sending a column's values as one parameter, an array: binary where every value has an exact
 * encoding, and text otherwise. */
#include "postgres.h"

#include <endian.h>
#include <string.h>

enum { TEXT_FORMAT, BINARY_FORMAT };

/* A binary array names the type of its elements. 0 if weir does not know it. */
static Oid element_of(Oid array)
{
    static const Oid types[][2] = {
        {199, 114},   /* json */
        {1000, 16},   /* boolean */
        {1001, 17},   /* bytea */
        {1005, 21},   /* smallint */
        {1007, 23},   /* integer */
        {1009, 25},   /* text */
        {1014, 1042}, /* character */
        {1015, 1043}, /* character varying */
        {1016, 20},   /* bigint */
        {1021, 700},  /* real */
        {1022, 701},  /* double precision */
        {1115, 1114}, /* timestamp */
        {1182, 1082}, /* date */
        {1185, 1184}, /* timestamp with time zone */
        {1231, 1700}, /* numeric */
        {3807, 3802}, /* jsonb */
    };

    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (types[i][0] == array)
            return types[i][1];
    }
    return 0;
}

/* Returns false if the column must go as text. */
static bool write_binary(const weir_db_array *array, Oid element, weir_buffer *bytes)
{
    /* One dimension, no flags, the type, the length and the first index. */
    const uint32_t header[] = {htobe32(1), 0, htobe32(element), htobe32((uint32_t)array->count),
                               htobe32(1)};

    if (element == 0 || array->column->type == WEIR_NULL)
        return false;
    weir_buffer_append(bytes, header, sizeof header);
    for (size_t row = 0; row < array->count; row++) {
        const weir_value *value = &array->rows[row][array->place];
        char *out = weir_buffer_reserve(bytes, postgres_binary_room(value));

        if (out == NULL)
            return true;
        out = postgres_put_value(out, array->column, value);
        if (out == NULL)
            return false;
        bytes->size = (size_t)(out - bytes->data);
    }
    return true;
}

static void write_text(const weir_db_array *array, weir_buffer *bytes)
{
    weir_buffer field = {0};

    for (size_t row = 0; row < array->count; row++) {
        const weir_value *value = &array->rows[row][array->place];

        weir_buffer_append(bytes, row == 0 ? "{" : ",", 1);
        if (value->type == WEIR_NULL) {
            weir_buffer_append(bytes, "NULL", strlen("NULL"));
            continue;
        }
        field.size = 0;
        postgres_print(value, &field);
        char *out = weir_buffer_reserve(bytes, 2 * field.size + 2);
        if (out == NULL)
            break;
        *out++ = '"';
        for (size_t at = 0; at < field.size; at++) {
            if (field.data[at] == '"' || field.data[at] == '\\')
                *out++ = '\\';
            *out++ = field.data[at];
        }
        *out++ = '"';
        bytes->size = (size_t)(out - bytes->data);
    }
    weir_buffer_append(bytes, "}", sizeof "}");
    bytes->failed |= field.failed;
    weir_buffer_free(&field);
}

weir_db_result postgres_send_arrays(postgres *self, const char *name, const PGresult *description,
                                    const weir_db_array *arrays)
{
    int count = PQnparams(description);
    const char **starts = (const char **)weir_buffer_reserve(
        &self->pointers, (size_t)count * (sizeof *starts + 2 * sizeof(int)));

    if (starts == NULL)
        return weir_db_no_memory(&self->link);
    int *sizes = (int *)(starts + count), *formats = sizes + count;
    self->bytes.size = 0;
    for (int i = 0; i < count; i++) {
        size_t start = self->bytes.size;

        formats[i] = BINARY_FORMAT;
        if (!write_binary(&arrays[i], element_of(PQparamtype(description, i)), &self->bytes)) {
            formats[i] = TEXT_FORMAT;
            self->bytes.size = start;
            write_text(&arrays[i], &self->bytes);
        }
        sizes[i] = (int)(self->bytes.size - start);
    }
    if (self->bytes.failed)
        return weir_db_no_memory(&self->link);

    const char *start = self->bytes.data;
    for (int i = 0; i < count; start += sizes[i++])
        starts[i] = start;
    return PQsendQueryPrepared(self->connection, name, count, starts, sizes, formats, TEXT_FORMAT)
               ? WEIR_DB_OK
               : postgres_fail(self);
}
