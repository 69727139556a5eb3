/* Made-up tables in random preambles, dialects and footers. Each must be read exactly, or stop with
 * advice that reads it exactly. */
#include "advice.h"

#include <weir/value.h>

TestSuite(csv_dressed, .timeout = 300);

enum { TABLES = 200, MOST_COLUMNS = 6 };

#define PICK(random, ...)                              \
    ((const char *[]){__VA_ARGS__})[test_random_below( \
        random, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))]

typedef enum { COUNT, AMOUNT, DAY, WORD, PHRASE, KINDS } column_kind;
typedef enum { DOUBLED, ALL_QUOTED, BACKSLASHED, APOSTROPHES, STYLES } quoting;

typedef struct {
    test_random random;
    size_t columns, rows;
    column_kind kinds[MOST_COLUMNS];
    const char *names[MOST_COLUMNS];
    const char *delimiter, *line_end;
    quoting style;
    bool has_header, padded, trailing, has_footer;
    bool has_bare_labels; /* with no colons, above two columns, so that they are like records */
    weir_buffer text, records;
} table;

static bool one_in(table *made, uint64_t chances)
{
    return test_random_below(&made->random, chances) == 0;
}

static const char *make_value(table *made, column_kind kind)
{
    test_random *random = &made->random;
    int number = (int)test_random_below(random, 1700);

    switch (kind) {
    case COUNT:
        return test_format("%d", number);
    case AMOUNT:
        return test_format("%d%c%02d", number - 500, made->delimiter[0] == ';' ? ',' : '.',
                           number % 100);
    case DAY:
        return test_format("2024-%02d-%02d", 1 + number % 12, 1 + number % 28);
    case WORD:
        return test_format("%s%s", PICK(random, "Ann", "bolt", "Köln", "red", "North"),
                           PICK(random, "a", "e", "o", "us", "ix"));
    default:
        return PICK(random, "call first", "nails, steel", "a 3\" hose",
                    made->style == APOSTROPHES ? "one line" : "two\nlines", "x; y", "", "see #4");
    }
}

static void put_cell(table *made, const char *text, bool is_first)
{
    const char *quote = made->style == APOSTROPHES ? "'" : "\"";

    if (made->style == DOUBLED && strpbrk(text, "\"\n") == NULL &&
        strstr(text, made->delimiter) == NULL)
        quote = "";
    weir_buffer_printf(&made->text, "%s%s", is_first ? "" : made->delimiter, quote);
    for (; *text != '\0'; text++)
        weir_buffer_printf(&made->text, "%s%c",
                           *text != *quote              ? ""
                           : made->style == BACKSLASHED ? "\\"
                                                        : quote,
                           *text);
    weir_buffer_printf(&made->text, "%s", quote);
}

/* A line of one or two cells, which a spreadsheet pads to the table's width. */
static void put_line(table *made, const char *first, const char *second)
{
    size_t cells = 1 + (second != NULL);

    if (first[0] != '\0')
        put_cell(made, first, true);
    if (second != NULL)
        put_cell(made, second, false);
    for (; made->padded && cells < made->columns + made->trailing; cells++)
        weir_buffer_printf(&made->text, "%s", made->delimiter);
    weir_buffer_printf(&made->text, "%s", made->line_end);
}

static void put_preamble(table *made)
{
    test_random *random = &made->random;
    uint64_t kind = test_random_below(random, 5),
             lines = 1 + test_random_below(random, one_in(made, 4) ? 200 : 4);
    const char *colon = PICK(random, ":", "");

    made->has_bare_labels = kind == 3 && made->columns == 2 && colon[0] == '\0';
    for (uint64_t i = 0; i < lines && kind > 1; i++) {
        if (kind == 2)
            put_line(made,
                     PICK(random, "Sales by region", "Report", "Made on 3 May 2024",
                          "Not checked, so far"),
                     NULL);
        else if (kind == 3)
            put_line(made, test_format("%s%s", PICK(random, "Account", "Made by", "Rate"), colon),
                     make_value(made, (column_kind)test_random_below(random, PHRASE)));
        else
            weir_buffer_printf(
                &made->text, "# %s%s",
                PICK(random, "gauge 17, east", "in metres", "by day; not checked so far; in euros"),
                made->line_end);
    }
    if (kind > 1 && (one_in(made, 2) || (kind == 3 && !made->has_header) || made->has_bare_labels))
        put_line(made, "", NULL);
}

static void put_row(table *made, const char *const *cells)
{
    for (size_t i = 0; i < made->columns; i++)
        put_cell(made, cells[i], i == 0);
    weir_buffer_printf(&made->text, "%s%s", made->trailing ? made->delimiter : "", made->line_end);
}

static void put_record(table *made)
{
    const char *cells[MOST_COLUMNS] = {"", "", "", "", "", ""};

    for (size_t i = 0; i < made->columns; i++) {
        cells[i] = make_value(made, made->kinds[i]);
        weir_buffer_printf(&made->records, "%c\"%s\":", i == 0 ? '{' : ',', made->names[i]);
        weir_text_to_json(cells[i], strlen(cells[i]), &made->records);
    }
    weir_buffer_printf(&made->records, "}\n");
    put_row(made, cells);
}

static void put_footer(table *made)
{
    uint64_t kind = test_random_below(&made->random, 6);

    made->has_footer = kind >= 1 && kind <= 3;
    if (kind == 1 || kind == 2)
        put_line(made, "", NULL);
    if (kind == 1 || kind == 3)
        put_line(made, "Source: the land survey", NULL);
    if (kind == 2)
        put_line(made, test_format("(%zu rows were written)", made->rows), NULL);
    if (kind == 4)
        weir_buffer_printf(&made->text, "\x1A");
}

/* Some column holds numbers or dates, since a table of only words can hide that it has no header.
 */
static table make_table(uint64_t seed)
{
    static const char *const names[] = {"id", "Unit price", "day", "Name", "remark", "#2"};
    table made = {.random = {seed}};
    test_random *random = &made.random;

    made.columns = 2 + test_random_below(random, MOST_COLUMNS - 1);
    made.rows = 3 + test_random_below(random, one_in(&made, 4) ? 300 : 6);
    made.delimiter = PICK(random, ",", ",", ";", "\t", "|", "\x01");
    made.line_end = PICK(random, "\n", "\n", "\r\n", "\r");
    made.style = one_in(&made, 2) ? DOUBLED : (quoting)test_random_below(random, STYLES);
    made.has_header = !one_in(&made, 5);
    made.padded = one_in(&made, 2);
    made.trailing = one_in(&made, 8);
    for (size_t i = 0; i < made.columns; i++) {
        made.kinds[i] = (column_kind)test_random_below(random, KINDS);
        made.names[i] = made.has_header ? names[i] : test_format("column_%zu", i + 1);
    }
    made.kinds[test_random_below(random, made.columns)] =
        (column_kind)test_random_below(random, WORD);

    put_preamble(&made);
    if (made.has_header)
        put_row(&made, made.names);
    for (size_t i = 0; i < made.rows; i++)
        put_record(&made);
    put_footer(&made);
    return made;
}

Test(csv_dressed, is_read_exactly_or_with_the_advice)
{
    for (uint64_t seed = 1; seed <= TABLES; seed++) {
        table made = make_table(seed);
        test_result first;

        test_write("in.csv", test_keep(made.text.data));
        const char *flags = flags_that_read("in.csv", test_keep(made.records.data), &first);

        cr_expect_not_null(flags, "seed %d:\n%.400s\ngave\n%.200s\n%s", (int)seed, made.text.data,
                           first.out, first.err);
        if (made.has_header && made.style <= ALL_QUOTED && !made.has_footer &&
            !made.has_bare_labels)
            cr_expect_eq(first.status, 0, "seed %d needs no question:\n%.400s\n%s", (int)seed,
                         made.text.data, first.err);
    }
}
