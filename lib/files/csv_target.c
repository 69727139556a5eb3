/* The csv target: every value as it is, in quotes if it would otherwise be read back as another. */
#include "csv.h"

#include <string.h>
#include <weir/output.h>

typedef char bytes16 __attribute__((vector_size(16)));
typedef uint64_t words2 __attribute__((vector_size(16)));
typedef uint32_t words4 __attribute__((vector_size(16)));

typedef struct {
    weir_file_target file;
    const char *delimiter, *quote;
    bool header;
    weir__csv_dialect dialect;
} csv_target;

/* The bytes that call for quotes besides CR and LF, in every lane. */
typedef struct {
    bytes16 delimiter, quote;
} specials;

static inline bytes16 find_specials(specials wanted, bytes16 bytes)
{
    return (bytes16)((bytes == wanted.delimiter) | (bytes == wanted.quote) | (bytes == '\n') |
                     (bytes == '\r'));
}

/* Copies text and says whether it has a special byte. Its two ends are taken in loads that may
 * overlap, so that short text needs no loop and nothing past it is read. */
static inline bool copy_text(specials wanted, char *out, const char *text, size_t size)
{
    bytes16 found = {0};

    if (size > 16) {
        bytes16 bytes;
        for (size_t at = 0; at < size - 16; at += 16) {
            memcpy(&bytes, text + at, 16);
            memcpy(out + at, &bytes, 16);
            found |= find_specials(wanted, bytes);
        }
        memcpy(&bytes, text + size - 16, 16);
        memcpy(out + size - 16, &bytes, 16);
        found |= find_specials(wanted, bytes);
    } else if (size >= 4) {
        size_t step = size >= 8 ? 4 : 0, offsets[] = {0, step, size - 4 - step, size - 4};
        words4 words;
        for (size_t i = 0; i < 4; i++) {
            uint32_t word;
            memcpy(&word, text + offsets[i], 4);
            memcpy(out + offsets[i], &word, 4);
            words[i] = word;
        }
        found = find_specials(wanted, (bytes16)words);
    } else if (size > 0) {
        uint32_t first = (unsigned char)(out[0] = text[0]);
        uint32_t middle = (unsigned char)(out[size / 2] = text[size / 2]);
        uint32_t last = (unsigned char)(out[size - 1] = text[size - 1]);
        uint32_t word = first * 0x01000001 | middle << 8 | last << 16;
        found = find_specials(wanted, (bytes16)((words4){0} + word));
    }
    return (((words2)found)[0] | ((words2)found)[1]) != 0;
}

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
    return size == 0 || (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0);
}

static weir_status refuse_unquoted(weir_context *context, size_t index)
{
    return weir_error_set(weir_context_error(context), WEIR_INVALID,
                          "field %zu cannot be written without quotes, and `quote` is none",
                          index + 1);
}

static inline __attribute__((always_inline)) weir_status
put_row(weir_context *context, const weir__csv_dialect *dialect, const weir_value *values,
        size_t count, bool wary, weir_buffer *buffer)
{
    const bool quoting = dialect->quote != WEIR__CSV_NO_QUOTE;
    const char quote = quoting ? (char)dialect->quote : '\n';
    const specials wanted = {(bytes16){0} + dialect->delimiter[0], (bytes16){0} + quote};
    const size_t delimiter_size = dialect->delimiter_size;
    size_t used = buffer->size;

    for (size_t i = 0; i < count; i++) {
        char room[WEIR_VALUE_ROOM];
        const char *text = values[i].text;
        size_t size = values[i].size;
        if (values[i].type != WEIR_TEXT) {
            size_t printed;
            text = weir_value_print(&values[i], room, &printed);
            size = printed;
        }

        size_t most = 2 * size + 2 + sizeof dialect->delimiter;
        if (buffer->capacity - used < most) {
            buffer->size = used;
            if (weir_buffer_reserve(buffer, most) == NULL)
                return WEIR_NO_MEMORY;
        }
        char *start = buffer->data + used, *out = start + size;
        bool special = copy_text(wanted, start, text, size);
        if (!quoting && (special || (count == 1 && size == 0)))
            return refuse_unquoted(context, i);
        if (special || (wary && quoting && could_mislead(text, size)))
            out = put_quoted(start, text, size, quote);
        memcpy(out, dialect->delimiter, sizeof dialect->delimiter);
        used += (size_t)(out - start) + delimiter_size;
    }
    if (count == 0)
        return weir_error_set(weir_context_error(context), WEIR_INVALID,
                              "a record with no columns cannot be written as CSV");
    buffer->size = used - delimiter_size;
    buffer->data[buffer->size++] = '\n';
    return WEIR_OK;
}

static weir_status put_wary_row(weir_context *context, const csv_target *target,
                                const weir_value *values, size_t count, weir_buffer *out)
{
    return put_row(context, &target->dialect, values, count, true, out);
}

static weir_status encode(weir_context *context, void *self, const weir_rows *rows, size_t index,
                          weir_buffer *out)
{
    const csv_target *target = self;

    if (rows->columns->count == 1)
        return put_wary_row(context, target, rows->values[index], 1, out);
    return put_row(context, &target->dialect, rows->values[index], rows->columns->count, false,
                   out);
}

static weir_status begin(weir_context *context, void *self, const weir_columns *columns,
                         weir_buffer *header, weir_buffer *footer)
{
    const csv_target *target = self;
    weir_buffer names = {0};

    (void)footer;
    if (!target->header || columns == NULL || columns->count == 0)
        return WEIR_OK;
    for (size_t i = 0; i < columns->count; i++) {
        weir_value name = weir_value_text(columns->names[i].text, columns->names[i].size);
        weir_buffer_append(&names, &name, sizeof name);
    }

    weir_status status = WEIR_NO_MEMORY;
    if (!names.failed)
        status = put_wary_row(context, target, (void *)names.data, columns->count, header);
    weir_buffer_free(&names);
    header->failed |= status == WEIR_NO_MEMORY;
    if (status == WEIR_INVALID)
        return weir_error_set(weir_context_error(context), WEIR_FAILED, "%s: in the header, %s",
                              target->file.path, weir_context_error(context)->message);
    return WEIR_OK;
}

static weir_status configure(weir_context *context, void *self)
{
    static const weir_file_format format = {
        .table = true, .appends = true, .begin = begin, .encode = encode};
    csv_target *target = self;
    const char *delimiter = target->delimiter;

    if (delimiter == NULL)
        delimiter = weir_path_has_extension(target->file.path, ".tsv") ? "\t" : ",";

    weir_status status =
        weir__csv_dialect_read(context, delimiter, target->quote, &target->dialect);
    return status == WEIR_OK ? weir_file_target_configure(context, self, &format) : status;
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
    {0},
};

const weir_target_type weir__csv_target = {
    .about = {.name = "csv",
              .help = "writes CSV and other delimited text",
              .options = options,
              .size = sizeof(csv_target),
              .configure = configure,
              .destroy = weir_file_target_destroy},
    WEIR_FILE_TARGET_CALLS,
};
