#include "row.h"

#include <string.h>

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

static bool is_line_end(const char *at, const char *end)
{
    return at == end || *at == '\n' || *at == '\r';
}

static const char *pass_spaces(const char *at, const char *end, bool and_tabs)
{
    while (at < end && (*at == ' ' || (and_tabs && *at == '\t')))
        at++;
    return at;
}

static const char *pass_delimiter(const weir__csv_dialect *dialect, const char *at, const char *end)
{
    if (dialect->runs)
        return pass_spaces(at, end, true);
    at += dialect->delimiter_size;
    if (dialect->space_before_quote && is_quote(dialect, pass_spaces(at, end, false), end))
        return pass_spaces(at, end, false);
    return at + (dialect->spaced && at < end && *at == ' ');
}

static bool ends_field(const weir__csv_dialect *dialect, const char *at, const char *end)
{
    return is_line_end(at, end) || is_delimiter(dialect, at, end) || (dialect->runs && *at == '\t');
}

static const char *find_unusual_closing(const weir__csv_dialect *dialect, const char *at,
                                        const char *end, bool *escaped)
{
    bool by_backslash = dialect->escape != WEIR__CSV_NOT_ESCAPED;

    for (; at < end; at++) {
        if (by_backslash && at + 1 < end &&
            (*at == '\\' || (is_quote(dialect, at, end) && is_quote(dialect, at + 1, end)))) {
            *escaped = true;
            at++;
        } else if (is_quote(dialect, at, end) &&
                   (by_backslash || ends_field(dialect, at + 1, end))) {
            return at;
        }
    }
    return NULL;
}

/* The quote that closes a field whose content starts at `at`, or NULL. */
static const char *find_closing(const weir__csv_dialect *dialect, const char *at, const char *end,
                                bool *escaped)
{
    if (dialect->escape != WEIR__CSV_BY_DOUBLING)
        return find_unusual_closing(dialect, at, end, escaped);
    while ((at = memchr(at, dialect->quote, (size_t)(end - at))) != NULL &&
           is_quote(dialect, at + 1, end)) {
        *escaped = true;
        at += 2;
    }
    return at;
}

static inline const char *find_field_end(const weir__csv_dialect *dialect, const char *at,
                                         const char *end, bool *unclosed)
{
    bool escaped;

    if (is_quote(dialect, at, end)) {
        at = find_closing(dialect, at + 1, end, &escaped);
        *unclosed = at == NULL;
        at = at == NULL ? end : at + 1;
    }
    if (dialect->runs || dialect->escape == WEIR__CSV_ALL_BY_BACKSLASH) {
        while (!ends_field(dialect, at, end))
            at +=
                1 + (*at == '\\' && at + 1 < end && dialect->escape == WEIR__CSV_ALL_BY_BACKSLASH);
        return at;
    }
    while (!is_line_end(at, end) && !is_delimiter(dialect, at, end))
        at++;
    return at;
}

const char *weir__csv_line_end(const char *text, const char *end)
{
    while (!is_line_end(text, end))
        text++;
    return text;
}

const char *weir__csv_next_line(const char *text, const char *end)
{
    text = weir__csv_line_end(text, end);
    return text + (text < end) + (end - text > 1 && text[0] == '\r' && text[1] == '\n');
}

weir_value weir__csv_read_field(const weir__csv_dialect *dialect, const char **text,
                                const char *end)
{
    bool unclosed;
    const char *start = *text, *stop = find_field_end(dialect, start, end, &unclosed);

    *text = stop < end ? pass_delimiter(dialect, stop, end) : end;
    return weir_value_text(start, (size_t)(stop - start));
}

static void add_span(weir__csv_row *row, weir_value *spans, size_t room, const char *start,
                     const char *stop)
{
    if (row->fields < room)
        spans[row->fields] =
            (weir_value){.text = start, .size = (uint32_t)(stop - start), .type = WEIR_TEXT};
    row->fields++;
}

/* The last field takes all the rest of the line, so that nothing is lost. */
static const char *split_by_widths(const weir__csv_dialect *dialect, weir__csv_row *row,
                                   const char *end, weir_value *spans, size_t room)
{
    const char *at = row->text, *line_end = weir__csv_line_end(at, end);

    for (size_t i = 0; i < dialect->width_count; i++) {
        const char *start = at;
        for (size_t left = dialect->widths[i]; left > 0 && at < line_end; left--) {
            for (at++; at < line_end && (*at & 0xC0) == 0x80;)
                at++;
        }
        const char *stop = i + 1 == dialect->width_count ? line_end : at;
        start = pass_spaces(start, stop, false);
        while (stop > start && stop[-1] == ' ')
            stop--;
        add_span(row, spans, room, start, stop);
    }
    return line_end;
}

static const char *split_at_delimiters(const weir__csv_dialect *dialect, weir__csv_row *row,
                                       const char *end, weir_value *spans, size_t room)
{
    const char *at = dialect->runs ? pass_spaces(row->text, end, true) : row->text;

    for (;;) {
        const char *start = at;
        at = find_field_end(dialect, at, end, &row->unclosed);
        add_span(row, spans, room, start, at);
        if (is_line_end(at, end))
            return at;
        at = pass_delimiter(dialect, at, end);
        if (dialect->runs && is_line_end(at, end))
            return at;
    }
}

weir__csv_row weir__csv_read_row(const weir__csv_dialect *dialect, const char *text,
                                 const char *end, weir_value *spans, size_t room)
{
    const char *comment = dialect->comment;
    weir__csv_row row = {.text = text,
                         .is_comment = comment != NULL && (size_t)(end - text) >= strlen(comment) &&
                                       memcmp(text, comment, strlen(comment)) == 0};
    const char *at = row.is_comment ? weir__csv_line_end(text, end)
                     : dialect->width_count > 0
                         ? split_by_widths(dialect, &row, end, spans, room)
                         : split_at_delimiters(dialect, &row, end, spans, room);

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

    if (dialect->width_count > 0)
        return weir__csv_is_blank(row->text, row->size);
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
    bool escaped = false;

    if (!is_quote(dialect, span->text, end))
        return dialect->escape == WEIR__CSV_ALL_BY_BACKSLASH &&
                       memchr(span->text, '\\', span->size) != NULL
                   ? WEIR__CSV_ESCAPED
                   : WEIR__CSV_READY;
    const char *closing = find_closing(dialect, span->text + 1, end, &escaped);
    if (closing == NULL)
        return WEIR__CSV_BROKEN;
    for (const char *after = closing + 1; after < end; after++) {
        if (*after != ' ')
            return WEIR__CSV_BROKEN;
    }
    span->text++;
    span->size = (uint32_t)(closing - span->text);
    return escaped ? WEIR__CSV_ESCAPED : WEIR__CSV_READY;
}

static char *put_undoubled(char *out, const char *at, const char *end, int quote)
{
    while (at < end) {
        const char *found = memchr(at, quote, (size_t)(end - at));
        size_t size = (size_t)((found != NULL ? found + 1 : end) - at);
        out = mempcpy(out, at, size);
        at += size + (found != NULL);
    }
    return out;
}

/* The letters are those of MySQL and PostgreSQL. Before anything else, a backslash is left out. */
static char meaning_of(char letter)
{
    static const char letters[] = "0bfnrtvZ", meanings[] = "\0\b\f\n\r\t\v\x1A";
    const char *found = memchr(letters, letter, sizeof letters - 1);

    return *(found != NULL ? meanings + (found - letters) : &letter);
}

/* Between quotes, two of them are still one. */
static char *put_unescaped(const weir__csv_dialect *dialect, char *out, const char *at,
                           const char *end, bool quoted)
{
    for (; at < end; at++) {
        bool is_escape = *at == '\\' && at + 1 < end;
        if (is_escape && dialect->escape == WEIR__CSV_ALL_BY_BACKSLASH)
            *out++ = meaning_of(*++at);
        else if ((is_escape && (at[1] == '\\' || is_quote(dialect, at + 1, end))) ||
                 (quoted && is_quote(dialect, at, end) && is_quote(dialect, at + 1, end)))
            *out++ = *++at;
        else
            *out++ = *at;
    }
    return out;
}

void weir__csv_unescape(const weir__csv_dialect *dialect, weir_value *value, bool quoted,
                        char *room)
{
    const char *end = value->text + value->size;
    char *out = dialect->escape == WEIR__CSV_BY_DOUBLING
                    ? put_undoubled(room, value->text, end, dialect->quote)
                    : put_unescaped(dialect, room, value->text, end, quoted);

    value->text = room;
    value->size = (uint32_t)(out - room);
}
