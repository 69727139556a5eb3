/* The xlsx source: a record for each row of one sheet. A record's line is its row. */
#include "table.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weir/header.h>
#include <weir/output.h>

typedef struct xlsx_source {
    weir_input input;
    xlsx_table_options options;

    const weir_columns *all; /* of the files seen so far */
    xlsx_table table;
    bool reading;
    uint64_t reported; /* of the file's bytes, as progress */
} xlsx_source;

/* A zip archive is read from its end, which only a file that is not compressed again allows. */
static int open_in_place(const char *name)
{
    struct stat found;
    char start[2] = "";
    int descriptor =
        stat(name, &found) == 0 && S_ISREG(found.st_mode) ? open(name, O_RDONLY | O_CLOEXEC) : -1;

    if (descriptor >= 0 && (pread(descriptor, start, 2, 0) != 2 || memcmp(start, "PK", 2) != 0)) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

static weir_status copy_to_scratch(weir_context *context, weir_input *input, int *descriptor)
{
    char portion[32 << 10];
    size_t size = 0;
    weir_status status = weir_scratch_open(descriptor, weir_context_error(context));

    while (status == WEIR_OK &&
           (status = weir_input_read(context, input, portion, sizeof portion, &size)) == WEIR_OK &&
           size > 0)
        status = weir_write_all(*descriptor, "a workbook's temporary copy", portion, size,
                                weir_context_error(context));
    return status;
}

static weir_status open_table(weir_context *context, xlsx_source *source, const char *name,
                              int descriptor)
{
    xlsx_table *table = &source->table;
    weir_status status = xlsx_table_open(context, table, name, descriptor, &source->options);

    if (status != WEIR_OK || table->columns == NULL)
        return status;
    return weir_header_merge(context, name, &source->all, &table->columns);
}

static weir_status start_file(weir_context *context, xlsx_source *source)
{
    const char *name = source->input.name;
    int descriptor = open_in_place(name);
    weir_status status =
        descriptor < 0 ? copy_to_scratch(context, &source->input, &descriptor) : WEIR_OK;

    if (status == WEIR_OK)
        status = open_table(context, source, name, descriptor);
    if (descriptor >= 0)
        close(descriptor);
    source->reading = true;
    source->reported = 0;
    return status;
}

static weir_status add_row(weir_context *context, const xlsx_table *table, weir_block *block)
{
    const xlsx_sheet *sheet = &table->sheet;
    size_t count = table->columns->count;
    weir_record *record = weir_block_add(block, table->columns, sheet->row, NULL, 0);
    const xlsx_cell *bad = NULL;
    char letters[4];

    if (record == NULL)
        return WEIR_NO_MEMORY;
    memset(record->values, 0, count * sizeof *record->values);
    for (const xlsx_cell *cell = sheet->cells; cell < sheet->cells + sheet->count; cell++) {
        size_t index = cell->column - table->first_column;
        if (index >= count || cell->fault != NULL) {
            bad = bad != NULL ? bad : cell;
            continue;
        }
        record->values[index] = cell->value;
        if (weir_record_adopt(record, &record->values[index]) != WEIR_OK)
            return WEIR_NO_MEMORY;
    }
    if (bad == NULL)
        return WEIR_OK;
    return weir_record_reject(
        context, record, "cell %s%" PRIu64 " %s", xlsx_column_letters(bad->column, letters),
        sheet->row, bad->fault != NULL ? bad->fault : "is filled, but its column has no header");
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
    bool found = true;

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
    while (status == WEIR_OK && sheet->count > 0 && !weir_block_is_full(block)) {
        status = add_row(context, &source->table, block);
        if (status == WEIR_OK)
            status = xlsx_sheet_next(context, sheet);
    }
    report_progress(source, block);
    if (status != WEIR_OK || sheet->count > 0)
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
        const char *name = weir_input_name(self, i);
        int descriptor = open_in_place(name);
        all_seen &= descriptor >= 0;
        if (descriptor < 0)
            continue;
        status = open_table(context, source, name, descriptor);
        xlsx_table_close(&source->table);
        close(descriptor);
    }
    for (size_t i = 0; status == WEIR_OK && source->all != NULL && i < source->all->count; i++)
        status = weir_schema_add(context, schema, source->all->names[i].text, WEIR_NULL);
    schema->closed = schema->settled = status == WEIR_OK && all_seen && schema->count > 0;
    return status;
}

static weir_status configure(weir_context *context, void *self)
{
    xlsx_source *source = self;

    if (source->options.header_row > 0 &&
        (source->options.skip > 0 || source->options.columns.count > 0))
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "`header_row` goes with neither `skip` nor `columns`");
    source->input.binary = true;
    source->input.part = source->options.sheet;
    return weir_input_configure(context, self);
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
    {"header_row", WEIR_OPTION_COUNT, FIELD(header_row),
     "the row with the columns' names, if it is not found", NULL, 0, NULL},
    {"skip", WEIR_OPTION_COUNT, FIELD(skip), "rows to pass over at the top", NULL, 0, NULL},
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
