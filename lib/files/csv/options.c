#include "options.h"

#include <stdlib.h>
#include <string.h>
#include <weir/header.h>

static weir_status refuse(weir_context *context, const char *cause)
{
    return weir_node_refuse(weir_context_node(context), weir_context_error(context), "%s", cause);
}

static weir_status read_widths(weir_context *context, weir__csv_settings *given)
{
    size_t count = given->width_list.count;

    if (given->delimiter != NULL || given->options.dialect.escape != WEIR__CSV_BY_DOUBLING)
        return refuse(context, "`widths` goes with neither `delimiter` nor `escape`");
    if ((given->widths = calloc(count, sizeof *given->widths)) == NULL)
        return weir_error_no_memory(weir_context_error(context));
    for (size_t i = 0; i < count; i++) {
        const char *text = given->width_list.items[i].text;
        char *end = NULL;
        given->widths[i] = strtoul(text, &end, 10);
        if (text[0] < '1' || text[0] > '9' || *end != '\0')
            return refuse(context, "`widths` must be a list of numbers from 1");
    }
    given->options.dialect = weir__csv_with_widths(given->options.dialect, given->widths, count);
    return WEIR_OK;
}

static weir_status read_dialect(weir_context *context, weir__csv_settings *given)
{
    weir__csv_dialect *dialect = &given->options.dialect, read;
    bool none = given->delimiter != NULL && strcmp(given->delimiter, "none") == 0;
    bool runs = given->delimiter != NULL && strcmp(given->delimiter, "spaces") == 0;
    weir_status status = weir__csv_dialect_read(context,
                                                none   ? NULL
                                                : runs ? " "
                                                       : given->delimiter,
                                                given->quote, &read);

    if (status != WEIR_OK)
        return status;
    if (dialect->comment != NULL &&
        (dialect->comment[0] == '\0' || strpbrk(dialect->comment, "\r\n") != NULL))
        return refuse(context, "`comment` must be some text, with no line end");
    read.escape = dialect->escape;
    read.comment = dialect->comment;
    read.space_before_quote = dialect->space_before_quote;
    read.runs = runs;
    *dialect = none ? weir__csv_with_delimiter(read, WEIR__CSV_NO_DELIMITER) : read;
    return given->width_list.count > 0 ? read_widths(context, given) : WEIR_OK;
}

static weir_status read_until(weir_context *context, weir__csv_settings *given)
{
    weir_error *error = weir_context_error(context), cause;
    weir_status status = weir__csv_until_create(given->until, &given->options.until, &cause);

    if (status == WEIR_INVALID)
        return weir_node_refuse(weir_context_node(context), error,
                                "`until` is not a regular expression: %s", cause.message);
    return status == WEIR_OK ? status : weir_error_no_memory(error);
}

weir_status weir__csv_configure(weir_context *context, void *self)
{
    weir__csv_settings *given = self;
    weir__csv_options *options = &given->options;
    weir_status status = weir_table_place_read(context, given->header_row,
                                               given->column_names.count > 0, &options->place);

    given->input.skip = options->place.skip;
    options->columns = given->column_names.count;
    if (status == WEIR_OK)
        status = weir_input_configure(context, self);
    if (status == WEIR_OK)
        status = read_dialect(context, given);
    if (status == WEIR_OK && options->columns > 0)
        status = weir_header_given(context, given->column_names, &given->named);
    return status == WEIR_OK && given->until != NULL ? read_until(context, given) : status;
}

void weir__csv_settings_destroy(weir__csv_settings *settings)
{
    weir__csv_until_destroy(settings->options.until);
    free(settings->widths);
    weir_input_destroy(settings);
}

#define FIELD(name) offsetof(weir__csv_settings, name)

static const char *const escapes[] = {"double", "backslash-quote", "backslash", "none", NULL};

const weir_option weir__csv_source_options[] = {
    WEIR_INPUT_OPTIONS,
    {"delimiter", WEIR_OPTION_TEXT, FIELD(delimiter),
     "what stands between fields, tab, spaces or none; by default it is found from the file", NULL,
     0, NULL},
    {"widths", WEIR_OPTION_TEXTS, FIELD(width_list),
     "how many characters each field has, where nothing stands between them", NULL, 0, NULL},
    {"quote", WEIR_OPTION_TEXT, FIELD(quote),
     "the character around a field that holds a delimiter, or none", "\"", 0, NULL},
    {"escape", WEIR_OPTION_CHOICE, FIELD(options.dialect.escape),
     "how a quote or a delimiter is written inside a field", "double", 0, escapes},
    {"space_before_quote", WEIR_OPTION_FLAG, FIELD(options.dialect.space_before_quote),
     "spaces may stand between a delimiter and an opening quote", NULL, 0, NULL},
    {"comment", WEIR_OPTION_TEXT, FIELD(options.dialect.comment),
     "what the lines to pass over start with, such as #", NULL, 0, NULL},
    {"skip", WEIR_OPTION_COUNT, FIELD(options.place.skip),
     "lines to pass over at the top of each file", NULL, 0, NULL},
    {"header_row", WEIR_OPTION_TEXT, FIELD(header_row),
     "the line with the columns' names, lines such as 1-2, or none; by default it is found", NULL,
     0, NULL},
    {"columns", WEIR_OPTION_TEXTS, FIELD(column_names),
     "the columns' names, where no header line follows", NULL, 0, NULL},
    {"row_names", WEIR_OPTION_FLAG, FIELD(options.row_names),
     "the header has no field for the first column, as R writes it", NULL, 0, NULL},
    {"short_rows", WEIR_OPTION_FLAG, FIELD(options.short_rows),
     "a row may leave out its last cells, which are then empty", NULL, 0, NULL},
    {"skip_headers", WEIR_OPTION_FLAG, FIELD(options.skip_headers),
     "drop rows that repeat the header", NULL, 0, NULL},
    {"as_is", WEIR_OPTION_FLAG, FIELD(options.place.as_is),
     "every row as wide as the header is a record, even if it is empty or looks like a note", NULL,
     0, NULL},
    {"until", WEIR_OPTION_TEXT, FIELD(until),
     "a regular expression for the first line that is no longer data", NULL, 0, NULL},
    WEIR_INPUT_GROWS_OPTION,
    {0},
};
