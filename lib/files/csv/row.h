/* The scalar CSV reader. It is the definition of what CSV means here: the vector reader must agree
 * with it, and leaves to it every row that is out of the ordinary.
 *
 * A quote opens a field only at the field's start. In it, two quotes are one, and a single one
 * closes it. A row ends at an LF, a CR or both, outside quotes. */
#ifndef WEIR_FILES_CSV_ROW_H
#define WEIR_FILES_CSV_ROW_H

#include <weir/context.h>

enum { WEIR__CSV_NO_QUOTE = -1, WEIR__CSV_LONGEST_DELIMITER = 15 };

typedef struct weir__csv_dialect {
    char delimiter[WEIR__CSV_LONGEST_DELIMITER + 1];
    size_t delimiter_size;
    int quote;   /* as an unsigned char */
    bool spaced; /* a space after a delimiter is part of it */
} weir__csv_dialect;

/** Reads the options `delimiter` and `quote`. Without the first, `delimiter_size` is 0. */
weir_status weir__csv_dialect_read(weir_context *context, const char *delimiter, const char *quote,
                                   weir__csv_dialect *dialect);

typedef struct weir__csv_row {
    const char *text, *next;
    size_t size; /* without the line end */
    size_t fields;
    bool unclosed; /* the text ran out inside quotes */
    bool ended;    /* by a line end that more text could not lengthen */
} weir__csv_row;

/** Reads one row, putting its first `room` fields in `spans` as they stand, quotes and all. */
weir__csv_row weir__csv_read_row(const weir__csv_dialect *dialect, const char *text,
                                 const char *end, weir_value *spans, size_t room);

/** Takes the next field of a row that has been read, and moves `*text` past it. */
weir_value weir__csv_read_field(const weir__csv_dialect *dialect, const char **text,
                                const char *end);

/** Whether the text has nothing but spaces and tabs. */
bool weir__csv_is_blank(const char *text, size_t size);

/** Whether the row has nothing but delimiters and empty quotes. */
bool weir__csv_row_is_empty(const weir__csv_dialect *dialect, const weir__csv_row *row);

typedef enum weir__csv_field {
    WEIR__CSV_READY,
    WEIR__CSV_DOUBLED, /* it has doubled quotes, for weir__csv_undouble() */
    WEIR__CSV_BROKEN,  /* it has text after its closing quote, and is left as it was */
} weir__csv_field;

/** Narrows a span to what is between its quotes, if it has any. */
weir__csv_field weir__csv_unquote(const weir__csv_dialect *dialect, weir_value *span);

/** Moves the value to `room`, which is at least as large. */
void weir__csv_undouble(const weir__csv_dialect *dialect, weir_value *value, char *room);

#endif
