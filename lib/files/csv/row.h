/* The scalar CSV reader. It is the definition of what CSV means here: the vector reader must agree
 * with it, and leaves to it every row that is out of the ordinary.
 *
 * A quote opens a field only at the field's start. In it, two quotes are one, and a single one
 * closes it. A row ends at an LF, a CR or both, outside quotes. The dialects that differ from this
 * are for the scalar reader alone. */
#ifndef WEIR_FILES_CSV_ROW_H
#define WEIR_FILES_CSV_ROW_H

#include <weir/context.h>

enum { WEIR__CSV_NO_QUOTE = -1, WEIR__CSV_LONGEST_DELIMITER = 15 };

/** How a quote is written inside quotes. In the order of the option's choices. */
typedef enum weir__csv_escape {
    WEIR__CSV_BY_DOUBLING,
    WEIR__CSV_QUOTES_BY_BACKSLASH, /* \" and \\ between quotes; any other backslash is text */
    WEIR__CSV_ALL_BY_BACKSLASH,    /* anywhere, with \t, \n and \N, as databases dump tables */
    WEIR__CSV_NOT_ESCAPED,         /* only a quote at the field's end closes it */
} weir__csv_escape;

typedef struct weir__csv_dialect {
    char delimiter[WEIR__CSV_LONGEST_DELIMITER + 1];
    size_t delimiter_size;
    int quote;               /* as an unsigned char */
    bool spaced;             /* a space after a delimiter is part of it */
    bool space_before_quote; /* so are any spaces between it and a quote */
    bool runs;               /* it is any number of spaces and tabs */
    int escape;              /* a weir__csv_escape */
    const char *comment;     /* what a line to pass over starts with, or NULL */
    const size_t *widths;    /* of the fields in characters, if nothing stands between them */
    size_t width_count;
} weir__csv_dialect;

/** The delimiter of a file of one column. No UTF-8 has this byte. */
#define WEIR__CSV_NO_DELIMITER '\xFF'

static inline weir__csv_dialect weir__csv_with_delimiter(weir__csv_dialect dialect, char delimiter)
{
    dialect.delimiter[0] = delimiter;
    dialect.delimiter[1] = '\0';
    dialect.delimiter_size = 1;
    return dialect;
}

/** `widths` must outlive the dialect. */
static inline weir__csv_dialect weir__csv_with_widths(weir__csv_dialect dialect,
                                                      const size_t *widths, size_t count)
{
    dialect = weir__csv_with_delimiter(dialect, ' ');
    dialect.quote = WEIR__CSV_NO_QUOTE;
    dialect.widths = widths;
    dialect.width_count = count;
    return dialect;
}

/** Whether quotes and the delimiter are all that give a row its form. */
static inline bool weir__csv_is_ordinary(const weir__csv_dialect *dialect)
{
    return !dialect->space_before_quote && !dialect->runs &&
           dialect->escape == WEIR__CSV_BY_DOUBLING && dialect->comment == NULL &&
           dialect->width_count == 0;
}

/** Reads the options `delimiter` and `quote`. Without the first, `delimiter_size` is 0. */
weir_status weir__csv_dialect_read(weir_context *context, const char *delimiter, const char *quote,
                                   weir__csv_dialect *dialect);

typedef struct weir__csv_row {
    const char *text, *next;
    size_t size; /* without the line end */
    size_t fields;
    bool is_comment;
    bool unclosed; /* the text ran out inside quotes */
    bool ended;    /* by a line end that more text could not lengthen */
} weir__csv_row;

/** Reads one row, putting its first `room` fields in `spans` as they stand, quotes and all. */
weir__csv_row weir__csv_read_row(const weir__csv_dialect *dialect, const char *text,
                                 const char *end, weir_value *spans, size_t room);

/** Takes the next field of a row that has been read, and moves `*text` past it. Not for `widths`.
 */
weir_value weir__csv_read_field(const weir__csv_dialect *dialect, const char **text,
                                const char *end);

/** The end of the line that starts at `text`, and the start of the next, whatever the quotes. */
const char *weir__csv_line_end(const char *text, const char *end);
const char *weir__csv_next_line(const char *text, const char *end);

/** Whether the text has nothing but spaces and tabs. */
bool weir__csv_is_blank(const char *text, size_t size);

/** Whether the row has nothing but delimiters and empty quotes. */
bool weir__csv_row_is_empty(const weir__csv_dialect *dialect, const weir__csv_row *row);

typedef enum weir__csv_field {
    WEIR__CSV_READY,
    WEIR__CSV_ESCAPED, /* it has doubled quotes or backslashes, for weir__csv_unescape() */
    WEIR__CSV_BROKEN,  /* it has text after its closing quote, and is left as it was */
} weir__csv_field;

/** Narrows a span to what is between its quotes, if it has any. */
weir__csv_field weir__csv_unquote(const weir__csv_dialect *dialect, weir_value *span);

/** Moves the value to `room`, which is at least as large. */
void weir__csv_unescape(const weir__csv_dialect *dialect, weir_value *value, bool quoted,
                        char *room);

#endif
