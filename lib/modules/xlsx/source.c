/* The xlsx source: a record for each row of one sheet. A record's line is its row. */
#include "rows.h"

#include <weir/header.h>
#include <weir/seekable.h>

typedef struct xlsx_source {
    weir_input input;
    xlsx_table_options options;
    const char *header_row;

    const weir_columns *all; /* of the files seen so far */
    xlsx_table table;
    bool reading;
    uint64_t reported; /* of the file's bytes, as progress */
} xlsx_source;

/* Closes `file`, since the table has a descriptor of its own. */
static weir_status open_table(weir_context *context, xlsx_source *source, weir_seekable *file)
{
    xlsx_table *table = &source->table;
    const char *name = file->name;
    weir_status status =
        xlsx_table_open(context, table, name, weir_seekable_descriptor(file), &source->options);

    weir_seekable_close(file);
    if (status != WEIR_OK || table->columns == NULL)
        return status;
    return weir_header_merge(context, name, &source->all, &table->columns);
}

static weir_status start_file(weir_context *context, xlsx_source *source)
{
    weir_seekable *file = NULL;
    weir_status status = weir_seekable_open(context, &source->input, &file);

    source->reading = true;
    source->reported = 0;
    return status == WEIR_OK ? open_table(context, source, file) : status;
}

static void report_progress(xlsx_source *source, weir_block *block)
{
    const xlsx_part *part = &source->table.sheet.part;
    double share = part->fed < part->size ? (double)part->fed / (double)part->size : 1;
    uint64_t done = (uint64_t)(share * (double)source->table.workbook.archive.size);

    block->consumed = done - source->reported;
    source->reported = done;
}

static weir_status read_block(weir_context *context, void *self, weir_block *block, bool *end)
{
    xlsx_source *source = self;
    xlsx_sheet *sheet = &source->table.sheet;
    weir_status status = WEIR_OK;
    bool found = true, ended = false;

    if (!source->reading) {
        status = weir_input_next(context, &source->input, &found);
        if (status == WEIR_OK && found)
            status = start_file(context, source);
    }
    *end = !found;
    if (status != WEIR_OK || !found)
        return status;

    block->file = source->input.name;
    block->line = sheet->row;
    status = xlsx_rows_read(context, &source->table, &source->options, block, &ended);
    report_progress(source, block);
    if (status != WEIR_OK || !ended)
        return status;

    status = xlsx_strings_finish(context, &source->table.workbook.strings);
    xlsx_table_close(&source->table);
    source->reading = false;
    return status;
}

static weir_status describe(weir_context *context, void *self, weir_schema *schema)
{
    xlsx_source *source = self;
    weir_status status = weir_input_describe(context, self, schema);
    bool all_seen = true;

    source->all = NULL;
    for (size_t i = 0; status == WEIR_OK && i < weir_input_count(self); i++) {
        weir_seekable *file = NULL;
        status = weir_seekable_peek(context, self, i, &file);
        all_seen &= file != NULL;
        if (file == NULL)
            continue;
        status = open_table(context, source, file);
        xlsx_table_close(&source->table);
    }
    for (size_t i = 0; status == WEIR_OK && source->all != NULL && i < source->all->count; i++)
        status = weir_schema_add(context, schema, source->all->names[i].text, WEIR_NULL);
    schema->closed = schema->settled = status == WEIR_OK && all_seen && schema->count > 0;
    return status;
}

static weir_status configure(weir_context *context, void *self)
{
    xlsx_source *source = self;
    weir_status status = weir_table_place_read(
        context, source->header_row, source->options.columns.count > 0, &source->options.place);

    source->input.binary = true;
    source->input.part = source->options.sheet;
    return status == WEIR_OK ? weir_input_configure(context, self) : status;
}

static void close_source(weir_context *context, void *self)
{
    xlsx_source *source = self;

    xlsx_table_close(&source->table);
    source->reading = false;
    weir_input_close(context, self);
}

#define FIELD(name) offsetof(xlsx_source, options.name)

static const weir_option options[] = {
    WEIR_INPUT_PATH_OPTION,
    {"sheet", WEIR_OPTION_TEXT, FIELD(sheet),
     "its name, or its number from 1, if there are several", NULL, 0, NULL},
    {"header_row", WEIR_OPTION_TEXT, offsetof(xlsx_source, header_row),
     "the row with the columns' names, rows such as 1-2, or none; by default it is found", NULL, 0,
     NULL},
    {"skip", WEIR_OPTION_COUNT, FIELD(place.skip), "rows to pass over at the top", NULL, 0, NULL},
    {"last_row", WEIR_OPTION_COUNT, FIELD(place.last), "the row with which the table ends", NULL, 0,
     NULL},
    {"skip_headers", WEIR_OPTION_FLAG, FIELD(skip_headers), "drop rows that repeat the header",
     NULL, 0, NULL},
    {"as_is", WEIR_OPTION_FLAG, FIELD(place.as_is),
     "every row below the header is a record, even if it looks like a note or a header", NULL, 0,
     NULL},
    {"columns", WEIR_OPTION_TEXTS, FIELD(columns),
     "names for the columns from A on, where there is no header", NULL, 0, NULL},
    {"max_expansion", WEIR_OPTION_COUNT, FIELD(max_expansion),
     "how many times its size a large part may unpack to, beyond its values", "100",
     WEIR_OPTION_TUNING, NULL},
    {0},
};

const weir_source_type xlsx_source_type = {
    .about = {.name = "xlsx",
              .help = "streams the rows of one sheet of an Excel workbook",
              .options = options,
              .size = sizeof(xlsx_source),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = weir_input_destroy},
    .describe = describe,
    .open = weir_input_open,
    .read = read_block,
    .close = close_source,
    .divide = weir_input_divide,
};
