/* The csv target: every value as it is, in quotes if it would otherwise be read back as another. */
#include "csv.h"

#include <string.h>
#include <weir/output.h>

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier)
#endif

typedef unsigned char lanes __attribute__((vector_size(16)));
typedef uint64_t lane_words __attribute__((vector_size(16)));

enum { SHORT_TEXT = 32, SMALLEST_PAGE = 4096 };

typedef struct {
    weir_file_target file;
    const char *delimiter, *quote;
    bool header;
    weir__csv_dialect dialect;
    unsigned char specials[2][sizeof(lanes)]; /* the delimiter's first byte; the quote, or an LF */
} csv_target;

static inline size_t add_lanes(lanes counts)
{
    const uint64_t even = 0x00FF00FF00FF00FF, each = 0x0001000100010001;
    lane_words pairs = ((lane_words)counts & even) + ((lane_words)counts >> 8 & even);

    return (size_t)((pairs[0] + pairs[1]) * each >> 48);
}

/* Counts the bytes that call for quotes. It writes zeros on the `lanes` bytes after the text. */
static inline size_t count_specials(const csv_target *target, char *text, size_t size)
{
    const size_t most = UINT8_MAX * sizeof(lanes);
    lanes delimiter, quote, bytes;
    size_t count = 0;

    memcpy(&delimiter, target->specials[0], sizeof delimiter);
    memcpy(&quote, target->specials[1], sizeof quote);
    memset(text + size, 0, sizeof bytes);
    for (size_t at = 0; at < size;) {
        lanes counts = {0};
        for (size_t stop = size - at < most ? size : at + most; at < stop; at += sizeof bytes) {
            memcpy(&bytes, text + at, sizeof bytes);
            counts -= (lanes)(bytes == delimiter) | (lanes)(bytes == quote) |
                      (lanes)(bytes == '\n') | (lanes)(bytes == '\r');
        }
        count += add_lanes(counts);
    }
    return count;
}

/* As in the C library's string functions, reading on within a page cannot fault, and what is read
 * there is never used. The start of a page is left out, as empty text may point to none. */
static inline bool may_read_on(const char *text)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
    (void)text;
    return false;
#else
    return ((uintptr_t)text - 1) % SMALLEST_PAGE < SMALLEST_PAGE - SHORT_TEXT;
#endif
}

/* Copying a fixed size spares a call, and branches that could not be predicted. */
static inline void copy_text(char *out, const char *text, size_t size)
{
    if (__builtin_expect(size <= SHORT_TEXT && may_read_on(text), 1))
        memcpy(out, text, SHORT_TEXT);
    else if (size > 0)
        memcpy(out, text, size);
}

static inline const char *text_of(const weir_value *value, char room[WEIR_VALUE_ROOM], size_t *size)
{
    size_t printed;

    *size = value->size;
    if (__builtin_expect(value->type == WEIR_TEXT, 1))
        return value->text;

    const char *text = weir_value_print(value, room, &printed);
    *size = printed;
    return text;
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
    return weir__csv_is_blank(text, size) || (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0);
}

/* Most rows need no quotes, which one look at the whole row shows. Gives up on any other. */
static bool put_plain_row(const csv_target *target, const weir_value *values, size_t count,
                          weir_buffer *buffer)
{
    const char delimiter = target->dialect.delimiter[0];
    char room[WEIR_VALUE_ROOM];

    if (buffer->data == NULL)
        return false;
    char *start = buffer->data + buffer->size, *out = start;
    const char *limit = buffer->data + buffer->capacity;
    for (const weir_value *value = values; value < values + count; value++) {
        size_t size;
        const char *text = text_of(value, room, &size);
        if (size + SHORT_TEXT > (size_t)(limit - out))
            return false;
        copy_text(out, text, size);
        out += size;
        *out++ = delimiter;
    }
    if (count_specials(target, start, (size_t)(out - start)) != count)
        return false;
    out[-1] = '\n';
    buffer->size += (size_t)(out - start);
    return true;
}

static weir_status put_row(weir_context *context, const csv_target *target,
                           const weir_value *values, size_t count, bool wary, weir_buffer *buffer)
{
    const weir__csv_dialect *dialect = &target->dialect;
    const bool quoting = dialect->quote != WEIR__CSV_NO_QUOTE;
    char room[WEIR_VALUE_ROOM];

    if (count == 0)
        return weir_error_set(weir_context_error(context), WEIR_INVALID,
                              "a record with no columns cannot be written as CSV");
    for (size_t i = 0; i < count; i++) {
        size_t size;
        const char *text = text_of(&values[i], room, &size);
        char *start =
            weir_buffer_reserve(buffer, 2 * size + SHORT_TEXT + sizeof dialect->delimiter);
        if (start == NULL)
            return WEIR_NO_MEMORY;

        char *out = start + size;
        copy_text(start, text, size);
        bool special = count_specials(target, start, size) > 0;
        if (!quoting && (special || (count == 1 && weir__csv_is_blank(text, size))))
            return weir_error_set(weir_context_error(context), WEIR_INVALID,
                                  "field %zu cannot be written without quotes, and `quote` is none",
                                  i + 1);
        if (special || (wary && quoting && could_mislead(text, size)))
            out = put_quoted(start, text, size, (char)dialect->quote);
        memcpy(out, dialect->delimiter, sizeof dialect->delimiter);
        buffer->size += (size_t)(out - start) + dialect->delimiter_size;
    }
    buffer->size -= dialect->delimiter_size;
    buffer->data[buffer->size++] = '\n';
    return WEIR_OK;
}

static weir_status encode(weir_context *context, void *self, const weir_rows *rows, size_t index,
                          weir_buffer *out)
{
    const csv_target *target = self;
    size_t count = rows->columns->count;

    if (count > 1 && target->dialect.delimiter_size == 1 &&
        put_plain_row(target, rows->values[index], count, out))
        return WEIR_OK;
    return put_row(context, target, rows->values[index], count, count == 1, out);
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
        status = put_row(context, target, (void *)names.data, columns->count, true, header);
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
    int quote = target->dialect.quote;
    memset(target->specials[0], target->dialect.delimiter[0], sizeof(lanes));
    memset(target->specials[1], quote != WEIR__CSV_NO_QUOTE ? quote : '\n', sizeof(lanes));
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
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = weir_file_target_destroy},
    WEIR_FILE_TARGET_CALLS,
};
