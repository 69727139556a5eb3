/* What a cell's text and number mean, for reading and for writing. */
#ifndef WEIR_XLSX_CELL_H
#define WEIR_XLSX_CELL_H

#include <weir/value.h>

enum {
    XLSX_MOST_ROWS = 1048576,
    XLSX_MOST_COLUMNS = 16384,
    XLSX_DIGITS = 15,         /* that a spreadsheet keeps of a number */
    XLSX_SERIAL_1970 = 25569, /* the number that stands for 1970-01-01 */
    XLSX_MARCH_1900 = 61,     /* earlier ones count a 29 February that never was */
    XLSX_NUMBER_ROOM = 96,
};

typedef enum xlsx_shown_as {
    XLSX_NUMBER,
    XLSX_DATE,
    XLSX_TIMESTAMP,
    XLSX_TIME,
    XLSX_DURATION,
} xlsx_shown_as;

/** What matters of a cell's number format. */
typedef struct xlsx_format {
    uint8_t shown_as;
    uint8_t padded_to; /* digits, as 00000 does to a postal code */
} xlsx_format;

xlsx_format xlsx_format_of_code(const char *code);
xlsx_format xlsx_format_built_in(unsigned long id);

/** Reads a stored number. The value's bytes, if any, lie in `room`. Returns NULL, or what is wrong.
 */
const char *xlsx_read_number(const char *text, size_t size, xlsx_format format, bool from_1904,
                             char room[XLSX_NUMBER_ROOM], weir_value *value);

/** The number without the noise that arithmetic leaves and a spreadsheet hides: 0.3 for
 *  0.30000000000000004. One that is not so near a round number stays as it is. */
double xlsx_as_meant(double number);

/** Counts a number's digits, less the zeros at both ends. */
size_t xlsx_significant_digits(const char *text, size_t size);

/** A workbook spells a character that XML cannot hold as _x000D_. The first call undoes that in
 *  place and returns the new size. The second appends a NUL that the size does not count. */
size_t xlsx_unescape(char *text, size_t size);
void xlsx_escape(const char *text, size_t size, weir_buffer *out);

#endif
