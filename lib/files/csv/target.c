/* The csv target: every value as it is, in quotes if it would otherwise be read back as another. */
#include "csv.h"

#include "files/common/plain_text.h"
#include "files/output/target.h"
#include "respell.h"

#include <stdlib.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct {
    weir_file_target file;
    const char *delimiter, *quote;
    bool header, excel;
    bool lone_null_is_quoted; /* see open_target() */
    weir__csv_dialect dialect;
    special_bytes special; /* those that call for quotes, and a few more */
    bool bare_numbers;     /* no number holds one of them */
} csv_target;

static char *put_quoted(char *out, const char *text, size_t size, char quote)
{
    *out++ = quote;
    for (const char *end = text + size, *stop; text < end; text = stop) {
        const char *found = memchr(text, quote, (size_t)(end - text));
        stop = found != NULL ? found + 1 : end;
        out = mempcpy(out, text, (size_t)(stop - text));
        if (found != NULL)
            *out++ = quote;
    }
    *out++ = quote;
    return out;
}

/* A header, or a file of one column, is where a reader looks for the delimiter. */
static bool could_mislead(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == ',' || text[i] == ';' || text[i] == '\t' || text[i] == '|')
            return true;
    }
    return weir__csv_is_blank(text, size) || (size >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0);
}

static bool needs_quotes(special_bytes special, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte == special.one || byte == special.other || byte == '\n' || byte == '\r')
            return true;
    }
    return false;
}

/* An empty cell of a CSV file has no flags, and stands for null. */
static inline bool is_empty_text(const weir_value *value)
{
    return (value->size == 0) & (value->flags != 0) & (value->type == WEIR_TEXT);
}

/* Returns the field's end, or NULL if it needs quotes and there are none. */
static char *put_doubtful(const csv_target *target, char *out, const weir_value *value,
                          const char *text, size_t size, bool alone, bool wary)
{
    bool special = needs_quotes(target->special, text, size);

    if (target->dialect.quote == WEIR__CSV_NO_QUOTE) {
        if (special || (alone && weir__csv_is_blank(text, size)))
            return NULL;
    } else if (size == 0 ? is_empty_text(value) || (alone && target->lone_null_is_quoted)
                         : special || (wary && could_mislead(text, size))) {
        return put_quoted(out, text, size, (char)target->dialect.quote);
    }
    return size > 0 ? mempcpy(out, text, size) : out;
}

static inline bool is_plain_number(const weir_value *value)
{
    return (value->type == WEIR_INTEGER || value->type == WEIR_DECIMAL) &&
           !(value->flags & WEIR_SPELLED);
}

/* Returns WEIR_NOT_FOUND, having added nothing, if a value must be respelled first. */
SHARED weir_status put_row(piece_copier *copy, weir_context *context, const csv_target *target,
                           const weir_value *values, size_t count, bool wary, weir_buffer *buffer)
{
    const weir__csv_dialect dialect = target->dialect;
    const special_bytes special = target->special;
    char room[WEIR_VALUE_ROOM];
    const size_t start = buffer->size;
    cursor to;

    if (count == 0)
        return weir_error_set(weir_context_error(context), WEIR_INVALID,
                              "a record with no columns cannot be written as CSV");
    if (!take_cursor(&to, buffer, TEXT_PIECE))
        return WEIR_NO_MEMORY;
    for (const weir_value *value = values; value < values + count; value++) {
        const char *text = value->text;
        size_t size = value->size, printed;
        /* Printed in place, since a copy would have to wait for each digit to be stored. */
        bool in_place = value->type != WEIR_TEXT && target->bare_numbers && is_plain_number(value);
        if (value->type != WEIR_TEXT) {
            if (__builtin_expect(value->type == WEIR_BYTES, 0)) {
                buffer->size = start;
                return WEIR_NOT_FOUND;
            }
            if (!make_room(&to, buffer, WEIR_VALUE_ROOM + TEXT_PIECE))
                return WEIR_NO_MEMORY;
            text = weir_value_print(value, in_place ? to.at : room, &printed);
            size = printed;
        }
        if (!in_place && !make_room(&to, buffer, 2 * size + TEXT_PIECE))
            return WEIR_NO_MEMORY;
        if (__builtin_expect(in_place || (!wary && !is_empty_text(value) &&
                                          copy_plain(copy, to.at, text, size, special)),
                             1))
            to.at += size;
        else if ((to.at = put_doubtful(target, to.at, value, text, size, count == 1, wary)) == NULL)
            return weir_error_set(weir_context_error(context), WEIR_INVALID,
                                  "field %td cannot be written without quotes, and `quote` is none",
                                  value - values + 1);
        memcpy(to.at, dialect.delimiter, sizeof dialect.delimiter);
        to.at += dialect.delimiter_size;
    }
    to.at -= dialect.delimiter_size;
    *to.at++ = '\n';
    leave_cursor(to, buffer);
    return WEIR_OK;
}

static weir_status put_wary_row(weir_context *context, const csv_target *target,
                                const weir_value *values, size_t count, weir_buffer *out)
{
    return put_row(copy_piece, context, target, values, count, true, out);
}

/* The slow way, for a row that has bytes in it or is meant for a spreadsheet. */
static weir_status put_respelled_row(weir_context *context, const csv_target *target,
                                     const weir_value *values, size_t count, bool wary,
                                     weir_buffer *out)
{
    weir_value *respelled = weir__csv_respell(values, count, target->excel);
    weir_status status = respelled == NULL
                             ? WEIR_NO_MEMORY
                             : put_row(copy_piece, context, target, respelled, count, wary, out);

    free(respelled);
    return status;
}

SHARED weir_status encode_with(piece_copier *copy, weir_context *context, const csv_target *target,
                               const weir_value *values, size_t count, weir_buffer *out)
{
    bool wary = count == 1 || target->excel;
    weir_status status =
        wary ? WEIR_NOT_FOUND : put_row(copy, context, target, values, count, false, out);

    if (count == 1 && !target->excel)
        status = put_wary_row(context, target, values, count, out);
    return status != WEIR_NOT_FOUND ? status
                                    : put_respelled_row(context, target, values, count, wary, out);
}

static weir_status encode(weir_context *context, void *self, const weir_rows *rows, size_t index,
                          weir_buffer *out)
{
    return encode_with(copy_piece, context, self, rows->values[index], rows->columns->count, out);
}

#ifdef AVX2
AVX2 static weir_status avx2_encode(weir_context *context, void *self, const weir_rows *rows,
                                    size_t index, weir_buffer *out)
{
    return encode_with(avx2_copy_piece, context, self, rows->values[index], rows->columns->count,
                       out);
}
#endif

static weir_status begin(weir_context *context, void *self, const weir_columns *columns,
                         weir_buffer *header, weir_buffer *footer)
{
    const csv_target *target = self;
    weir_buffer names = {0};

    (void)footer;
    if (target->excel)
        weir_buffer_append(header, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK));
    if (!target->header || columns == NULL || columns->count == 0)
        return WEIR_OK;
    for (size_t i = 0; i < columns->count; i++) {
        weir_value name = weir_value_text(columns->names[i].text, columns->names[i].size);
        weir_buffer_append(&names, &name, sizeof name);
    }

    weir_status status = WEIR_NO_MEMORY;
    if (!names.failed)
        status =
            put_respelled_row(context, target, (void *)names.data, columns->count, true, header);
    weir_buffer_free(&names);
    header->failed |= status == WEIR_NO_MEMORY;
    if (status == WEIR_INVALID)
        return weir_error_set(weir_context_error(context), WEIR_FAILED, "%s: in the header, %s",
                              target->file.path, weir_context_error(context)->message);
    return WEIR_OK;
}

static weir_status configure(weir_context *context, void *self)
{
    weir_file_format format = {.table = true, .appends = true, .begin = begin, .encode = encode};
    csv_target *target = self;
    const char *delimiter = target->delimiter;

#ifdef AVX2
    if (has_avx2())
        format.encode = avx2_encode;
#endif
    if (delimiter == NULL)
        delimiter = weir_path_has_extension(target->file.path, ".tsv") ? "\t" : ",";

    weir_status status =
        weir__csv_dialect_read(context, delimiter, target->quote, &target->dialect);
    int quote = target->dialect.quote;
    target->special =
        (special_bytes){(unsigned char)target->dialect.delimiter[0],
                        quote != WEIR__CSV_NO_QUOTE ? (unsigned char)quote : '\n', '\r'};
    target->bare_numbers = strchr("-.0123456789e", target->special.one) == NULL &&
                           strchr("-.0123456789e", target->special.other) == NULL;
    return status == WEIR_OK ? weir_file_target_configure(context, self, &format) : status;
}

static weir_status open_target(weir_context *context, void *self, const weir_schema *schema,
                               unsigned *needs)
{
    weir_status status = weir_file_target_open(context, self, schema, needs);

    /* A null that is alone in its row makes a blank line, which readers drop. Where the column does
     * not hold text, "" is read as null too, and keeps the record. */
    ((csv_target *)self)->lone_null_is_quoted = schema->count == 1 &&
                                                schema->columns[0].type != WEIR_TEXT &&
                                                schema->columns[0].type != WEIR_NULL;
    if (status == WEIR_OK && weir_file_target_may_guess(self))
        *needs |= WEIR_MAY_GUESS;
    return status;
}

static const weir_option options[] = {
    WEIR_FILE_TARGET_OPTIONS,
    {"delimiter", WEIR_OPTION_TEXT, offsetof(csv_target, delimiter),
     "what stands between fields, or tab; by default a comma, and in a .tsv file a tab", NULL, 0,
     NULL},
    {"quote", WEIR_OPTION_TEXT, offsetof(csv_target, quote),
     "the character around a field that needs it; with none, such a record is rejected", "\"", 0,
     NULL},
    {"header", WEIR_OPTION_FLAG, offsetof(csv_target, header),
     "write the columns' names as the first line", "true", 0, NULL},
    {"excel", WEIR_OPTION_FLAG, offsetof(csv_target, excel),
     "for spreadsheets: add a byte-order mark, and keep text from running as a formula", NULL, 0,
     NULL},
    {0},
};

const weir_target_type weir__csv_target = {
    .about = {.name = "csv",
              .help = "writes CSV and other delimited text",
              .options = options,
              .size = sizeof(csv_target),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = weir_file_target_destroy},
    .bind = weir_file_target_bind,
    .open = open_target,
    .begin = weir_file_target_begin,
    .encode = weir_file_target_encode,
    .write = weir_file_target_write,
    .finish = weir_file_target_finish,
    .close = weir_file_target_close,
};
