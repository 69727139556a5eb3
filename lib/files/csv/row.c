#include "row.h"

#include <string.h>

static const char *delimiter_by_name(const char *name)
{
    static const char *const names[][2] = {{"tab", "\t"},  {"\\t", "\t"}, {"comma", ","},
                                           {"space", " "}, {"pipe", "|"}, {"semicolon", ";"}};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i][0]) == 0)
            return names[i][1];
    }
    return name;
}

weir_status weir__csv_dialect_read(weir_context *context, const char *delimiter, const char *quote,
                                   weir__csv_dialect *dialect)
{
    const weir_node *node = weir_context_node(context);
    weir_error *error = weir_context_error(context);

    *dialect = (weir__csv_dialect){.quote = (unsigned char)quote[0]};
    if (quote[0] == '\0' || strcmp(quote, "none") == 0)
        dialect->quote = WEIR__CSV_NO_QUOTE;
    else if (quote[1] != '\0' || dialect->quote <= ' ' || dialect->quote > '~')
        return weir_node_refuse(node, error, "`quote` must be one ASCII character, or none");
    if (delimiter == NULL)
        return WEIR_OK;

    delimiter = delimiter_by_name(delimiter);
    size_t size = strlen(delimiter);
    if (size == 0 || size > WEIR__CSV_LONGEST_DELIMITER || strpbrk(delimiter, "\r\n") != NULL ||
        weir_text_valid_prefix(delimiter, size) < size || memchr(delimiter, dialect->quote, size))
        return weir_node_refuse(node, error,
                                "`delimiter` must be 1 to %d bytes, with no quote or line end",
                                WEIR__CSV_LONGEST_DELIMITER);
    memcpy(dialect->delimiter, delimiter, size);
    dialect->delimiter_size = size;
    return WEIR_OK;
}

static bool is_quote(const weir__csv_dialect *dialect, const char *at, const char *end)
{
    return at < end && (unsigned char)*at == dialect->quote;
}

static bool is_delimiter(const weir__csv_dialect *dialect, const char *at, const char *end)
{
    size_t size = dialect->delimiter_size;

    return *at == dialect->delimiter[0] &&
           (size == 1 || ((size_t)(end - at) >= size && !memcmp(at, dialect->delimiter, size)));
}

static const char *pass_delimiter(const weir__csv_dialect *dialect, const char *at, const char *end)
{
    at += dialect->delimiter_size;
    return at + (dialect->spaced && at < end && *at == ' ');
}

/* The quote that closes a field whose content starts at `at`, or NULL. */
static const char *find_closing(const weir__csv_dialect *dialect, const char *at, const char *end,
                                bool *doubled)
{
    while ((at = memchr(at, dialect->quote, (size_t)(end - at))) != NULL &&
           is_quote(dialect, at + 1, end)) {
        *doubled = true;
        at += 2;
    }
    return at;
}

static inline const char *find_field_end(const weir__csv_dialect *dialect, const char *at,
                                         const char *end, bool *unclosed)
{
    bool doubled;

    if (is_quote(dialect, at, end)) {
        at = find_closing(dialect, at + 1, end, &doubled);
        *unclosed = at == NULL;
        at = at == NULL ? end : at + 1;
    }
    while (at < end && *at != '\n' && *at != '\r' && !is_delimiter(dialect, at, end))
        at++;
    return at;
}

weir_value weir__csv_read_field(const weir__csv_dialect *dialect, const char **text,
                                const char *end)
{
    bool unclosed;
    const char *start = *text, *stop = find_field_end(dialect, start, end, &unclosed);

    *text = stop < end ? pass_delimiter(dialect, stop, end) : end;
    return weir_value_text(start, (size_t)(stop - start));
}

weir__csv_row weir__csv_read_row(const weir__csv_dialect *dialect, const char *text,
                                 const char *end, weir_value *spans, size_t room)
{
    weir__csv_row row = {.text = text};
    const char *at = text;

    for (;; at = pass_delimiter(dialect, at, end)) {
        const char *start = at;
        at = find_field_end(dialect, at, end, &row.unclosed);
        if (row.fields < room)
            spans[row.fields] =
                (weir_value){.text = start, .size = (uint32_t)(at - start), .type = WEIR_TEXT};
        row.fields++;
        if (at == end || *at == '\n' || *at == '\r')
            break;
    }
    row.size = (size_t)(at - text);
    row.ended = at < end && (*at == '\n' || at + 1 < end);
    row.next = at + (at < end) + (row.ended && at[0] == '\r' && at[1] == '\n');
    return row;
}

bool weir__csv_is_blank(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] != ' ' && text[i] != '\t')
            return false;
    }
    return true;
}

bool weir__csv_row_is_empty(const weir__csv_dialect *dialect, const weir__csv_row *row)
{
    const char *end = row->text + row->size;

    for (const char *at = row->text;; at = pass_delimiter(dialect, at, end)) {
        if (is_quote(dialect, at, end) && is_quote(dialect, at + 1, end))
            at += 2;
        if (at == end)
            return true;
        if (!is_delimiter(dialect, at, end))
            return false;
    }
}

weir__csv_field weir__csv_unquote(const weir__csv_dialect *dialect, weir_value *span)
{
    const char *end = span->text + span->size;
    bool doubled = false;

    if (!is_quote(dialect, span->text, end))
        return WEIR__CSV_READY;
    const char *closing = find_closing(dialect, span->text + 1, end, &doubled);
    if (closing == NULL)
        return WEIR__CSV_BROKEN;
    for (const char *after = closing + 1; after < end; after++) {
        if (*after != ' ')
            return WEIR__CSV_BROKEN;
    }
    span->text++;
    span->size = (uint32_t)(closing - span->text);
    return doubled ? WEIR__CSV_DOUBLED : WEIR__CSV_READY;
}

void weir__csv_undouble(const weir__csv_dialect *dialect, weir_value *value, char *room)
{
    const char *end = value->text + value->size;
    char *out = room;

    for (const char *at = value->text; at < end;) {
        const char *quote = memchr(at, dialect->quote, (size_t)(end - at));
        size_t size = (size_t)((quote != NULL ? quote + 1 : end) - at);
        out = mempcpy(out, at, size);
        at += size + (quote != NULL);
    }
    value->text = room;
    value->size = (uint32_t)(out - room);
}
