/* `weir peek`: runs the input into an overview, and shows that as tables or as JSON. */
#include "commands.h"
#include "escapes.h"
#include "grid.h"
#include "memory.h"
#include "monitor.h"
#include "overview.h"
#include "terminal.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_ROWS = 1000, NAME_WIDTH = 60, VALUE_WIDTH = 32 };

typedef struct findings {
    const char *format;
    overview seen;
    const weir_execution *execution;
} findings;

static const char *type_of(const column_overview *column)
{
    return weir_type_name(column->type == WEIR_NULL ? WEIR_TEXT : column->type);
}

static size_t count_rows(const overview *seen)
{
    return seen->rows.size / sizeof(sample_row);
}

static weir_value sample_at(const overview *seen, size_t row, size_t column)
{
    const sample_row *own = &((const sample_row *)seen->rows.data)[row];

    return column < own->count ? typed_as(own->values[column].value, seen->columns[column].type)
                               : (weir_value){0};
}

static uint64_t skipped_lines(const weir_table_info *table)
{
    uint64_t first = table->header_line != 0 ? table->header_line : table->data_line;

    return first > 0 ? first - 1 : 0;
}

/* As tables */

static void set_text(grid *table, size_t row, size_t column, const char *text)
{
    set_cell(table, row, column, text, strlen(text), NAME_WIDTH);
}

static void set_value(grid *table, size_t row, size_t column, weir_value value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(&value, room, &size);

    if (value.type == WEIR_BYTES)
        set_text(table, row, column, "(bytes)");
    else
        set_cell(table, row, column, text, size,
                 value.type == WEIR_TIMESTAMP ? WEIR_VALUE_ROOM : VALUE_WIDTH);
}

static void write_fact(weir_buffer *out, const char *name, const char *text)
{
    weir_buffer_printf(out, "%-11s", name);
    add_harmless(out, text, strlen(text));
    weir_buffer_printf(out, "\n");
}

static void write_facts(const findings *found, weir_buffer *out)
{
    const weir_table_info *table = found->seen.table;
    uint64_t skipped = table != NULL ? skipped_lines(table) : 0;

    write_fact(out, "format", found->format);
    if (table != NULL && table->delimiter[0] != '\0')
        write_fact(out, "delimiter",
                   strcmp(table->delimiter, "\t") == 0 ? "tab"
                                                       : format_text("\"%s\"", table->delimiter));
    if (table != NULL)
        write_fact(out, "header",
                   table->header_line == 0 ? "none"
                                           : format_text("line %" PRIu64, table->header_line));
    if (skipped > 0)
        write_fact(out, "skipped",
                   format_text("%" PRIu64 " line%s", skipped, skipped == 1 ? "" : "s"));
    write_fact(out, "records", weir_group_digits(found->seen.records).text);
}

static void write_columns(const overview *seen, weir_buffer *out)
{
    static const char *const titles[] = {"column", "type", "nulls", "least", "greatest"};
    grid table = make_grid(seen->column_count + 1, sizeof titles / sizeof *titles);

    for (size_t i = 0; i < table.columns; i++)
        set_text(&table, 0, i, titles[i]);
    table.is_right[2] = true;
    for (size_t i = 0; i < seen->column_count; i++) {
        const column_overview *column = &seen->columns[i];
        set_text(&table, i + 1, 0, column->name);
        set_text(&table, i + 1, 1, type_of(column));
        set_text(&table, i + 1, 2, weir_group_digits(count_nulls(seen, column)).text);
        set_value(&table, i + 1, 3, least_of(column));
        set_value(&table, i + 1, 4, greatest_of(column));
    }
    weir_buffer_printf(out, "\n");
    write_grid(&table, SIZE_MAX, out);
}

static void write_sample(const overview *seen, weir_buffer *out)
{
    grid table = make_grid(count_rows(seen) + 1, seen->column_count);

    for (size_t i = 0; i < seen->column_count; i++) {
        weir_value_type type = seen->columns[i].type;
        table.is_right[i] = type == WEIR_INTEGER || type == WEIR_DECIMAL || type == WEIR_FLOAT;
        set_text(&table, 0, i, seen->columns[i].name);
        for (size_t row = 0; row < count_rows(seen); row++)
            set_value(&table, row + 1, i, sample_at(seen, row, i));
    }
    weir_buffer_printf(out, "\n");
    write_grid(&table, output_width(), out);
}

static void write_tables(const findings *found, weir_buffer *out)
{
    const char *note;

    write_facts(found, out);
    if (found->seen.column_count > 0)
        write_columns(&found->seen, out);
    if (found->seen.column_count > 0 && count_rows(&found->seen) > 0)
        write_sample(&found->seen, out);
    for (size_t i = 0; (note = weir_execution_note(found->execution, i)) != NULL; i++) {
        weir_buffer_printf(out, "%s", i == 0 ? "\n" : "");
        add_harmless(out, note, strlen(note));
        weir_buffer_printf(out, "\n");
    }
}

/* As JSON */

static void add_string(weir_buffer *out, const char *before, const char *text)
{
    weir_buffer_printf(out, "%s", before);
    weir_text_to_json(text, strlen(text), out);
}

static void add_json(weir_buffer *out, const char *before, weir_value value)
{
    weir_buffer_printf(out, "%s", before);
    weir_value_to_json(&value, out);
}

static void add_json_facts(const findings *found, weir_buffer *out)
{
    const weir_table_info *table = found->seen.table;

    add_string(out, "{\n  \"format\": ", found->format);
    if (table != NULL && table->delimiter[0] != '\0')
        add_string(out, ",\n  \"delimiter\": ", table->delimiter);
    else
        weir_buffer_printf(out, ",\n  \"delimiter\": null");
    add_json(out, ",\n  \"header_line\": ",
             table != NULL && table->header_line != 0
                 ? weir_value_integer((int64_t)table->header_line)
                 : (weir_value){0});
    weir_buffer_printf(out, ",\n  \"skipped_lines\": %" PRIu64 ",\n  \"records\": %" PRIu64,
                       table != NULL ? skipped_lines(table) : 0, found->seen.records);
}

static void add_json_columns(const overview *seen, weir_buffer *out)
{
    weir_buffer_printf(out, ",\n  \"columns\": [");
    for (size_t i = 0; i < seen->column_count; i++) {
        const column_overview *column = &seen->columns[i];
        add_string(out, i == 0 ? "\n    {\"name\": " : ",\n    {\"name\": ", column->name);
        add_string(out, ", \"type\": ", type_of(column));
        weir_buffer_printf(out, ", \"nulls\": %" PRIu64, count_nulls(seen, column));
        add_json(out, ", \"min\": ", least_of(column));
        add_json(out, ", \"max\": ", greatest_of(column));
        weir_buffer_printf(out, "}");
    }
    weir_buffer_printf(out, "\n  ]");
}

static void add_json_rows(const overview *seen, weir_buffer *out)
{
    weir_buffer_printf(out, ",\n  \"rows\": [");
    for (size_t row = 0; row < count_rows(seen); row++) {
        weir_buffer_printf(out, "%s\n    {", row == 0 ? "" : ",");
        for (size_t i = 0; i < seen->column_count; i++) {
            add_string(out, i == 0 ? "" : ", ", seen->columns[i].name);
            add_json(out, ": ", sample_at(seen, row, i));
        }
        weir_buffer_printf(out, "}");
    }
    weir_buffer_printf(out, "\n  ]");
}

static void write_json(const findings *found, weir_buffer *out)
{
    weir_buffer json = {0};
    const char *note;

    add_json_facts(found, &json);
    add_json_columns(&found->seen, &json);
    add_json_rows(&found->seen, &json);
    weir_buffer_printf(&json, ",\n  \"notes\": [");
    for (size_t i = 0; (note = weir_execution_note(found->execution, i)) != NULL; i++)
        add_string(&json, i == 0 ? "\n    " : ",\n    ", note);
    weir_buffer_printf(&json, "\n  ]\n}\n");
    add_harmless_json(out, take_text(&json));
}

/* Running */

static int run_peek(const weir_job *job, const invocation *call, findings *found)
{
    weir_execution *execution = weir_execution_create(job, &call->options);
    monitor watcher = {execution, .shows_progress = status_width() > 0,
                       .limit = call->options.limit};
    weir_error error = {WEIR_NO_MEMORY, "out of memory"};
    weir_buffer text = {0};
    int status = EXIT_DONE;

    if (execution == NULL || monitor_start(&watcher, &error) != WEIR_OK) {
        weir_execution_destroy(execution);
        return report_error(&error);
    }
    weir_status outcome = weir_execution_run(execution, &error);
    int caught = monitor_stop(&watcher);

    found->execution = execution;
    if (found->seen.is_ready) {
        (call->flags.json ? write_json : write_tables)(found, &text);
        status = deliver(&text, "-");
    }
    if (outcome != WEIR_OK)
        status = report_error(&error);
    weir_execution_destroy(execution);
    return outcome != WEIR_OK && caught != 0 ? EXIT_SIGNALLED + caught : status;
}

int peek_command(const invocation *call)
{
    findings found = {.seen.wanted_rows = call->flags.rows};
    weir_node document;
    int status = call->flags.rows > MOST_ROWS ? refuse_usage("--rows is at most %d", MOST_ROWS)
                                              : describe_inputs(call, &document, &found.format);

    if (status != EXIT_DONE)
        return status;
    add_node(add_node(&document, (weir_node){WEIR_NODE_MAP, .key = "target"}),
             (weir_node){WEIR_NODE_MAP, .key = "overview"});

    weir_job *job = weir_job_create();
    weir_job_define_module(job, &overview_module, &found.seen);
    weir_job_add_document(job, &document);
    status = run_peek(job, call, &found);
    weir_job_destroy(job);
    overview_free(&found.seen);
    return status;
}
