#include "titles.h"

#include <weir/header.h>

/* Any one weak sign may be chance, so it takes two of them, or a strong one. */
enum { WEAK = 1, STRONG = 2, ENOUGH = 2 };

/* The values of one column are all of a kind, and a header is not like the rows below it. */
static int signs_of_contrast(const weir__csv_reading *read)
{
    if (weir__csv_is_most(read->measuring, read->wide))
        return STRONG;
    if (!weir__csv_is_most(read->unlike, read->wide))
        return 0;
    return read->unlike == read->wide && read->wide > 1 ? STRONG : WEAK;
}

/* People put a space after a comma, or write it inside a number. Programs that save tables do not.
 */
static int signs_of_a_program(const weir__csv_reading *read)
{
    const weir__csv_shape *header = &read->header;

    if (read->dialect.delimiter[0] == '\t')
        return STRONG;
    if (header->tight == 0 || header->numeric)
        return 0;

    bool is_grid =
        !(header->traits & WEIR__CSV_AMOUNT) && weir__csv_is_most(read->agreeing, read->rows);
    return is_grid || (header->traits & WEIR__CSV_QUOTES) ? STRONG : WEAK;
}

static int signs_of_a_title(const weir__csv_reading *read)
{
    return WEAK * read->set_apart + WEAK * read->wordy;
}

/* Most rows have one field: they are the values of one column, or a table's bad rows. */
static weir__csv_verdict judge_among_narrow_rows(const weir__csv_reading *read)
{
    int program = signs_of_a_program(read), contrast = signs_of_contrast(read);
    int signs = program + signs_of_a_title(read) + WEAK * (read->agreeing > 0);

    if (program > 0 && read->agreeing > 0 && contrast == STRONG)
        return WEIR__CSV_HEADER;
    /* One column may hold any other delimiter, but a bare comma would be refused there anyway. */
    if (signs + contrast + WEAK * (read->dialect.delimiter[0] == ',') > ENOUGH)
        return WEIR__CSV_IN_DOUBT;
    return WEIR__CSV_NO_HEADER;
}

weir__csv_verdict weir__csv_judge_header(const weir__csv_reading *read)
{
    if (read->header.row.fields == 0 || read->titles > WEIR_MOST_TITLES)
        return WEIR__CSV_NO_HEADER;
    if (read->titles == 0 || (read->rows == 0 && read->starved))
        return WEIR__CSV_HEADER;
    /* With nothing below them, numbers are the one record under a header that lacks a name. */
    if (read->padded && !read->first.misquoted)
        return read->rows > 0 || read->set_apart || !read->header.numeric ? WEIR__CSV_HEADER
                                                                          : WEIR__CSV_NO_HEADER;
    if (read->rows == 0 && !read->set_apart)
        return WEIR__CSV_NO_HEADER;
    if (read->rows > 0 && !weir__csv_is_most(read->wide, read->rows))
        return judge_among_narrow_rows(read);
    return signs_of_contrast(read) + signs_of_a_program(read) + signs_of_a_title(read) >= ENOUGH
               ? WEIR__CSV_HEADER
               : WEIR__CSV_IN_DOUBT;
}
