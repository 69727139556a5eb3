/* The lines source: a record for each line, whole or split by a pattern's named groups. */
#include "files/common/formats.h"

#include <stdlib.h>
#include <string.h>
#include <weir/input.h>
#include <weir/pattern.h>

/* A request that is not "METHOD path PROTOCOL", as scanners send, is kept whole in `path`. */
#define COMMON_LOG                                                                              \
    "^(?<client>\\S++) (?<ident>\\S++) (?>(?<user>.+?) \\[)(?<time>[^]]++)\\] "                 \
    "\"(?:(?<method>[A-Z][A-Z_-]*+) )?+"                                                        \
    "(?<path>(?:[^\"\\\\ ]++|\\\\.| (?!HTTP/[\\d.]++\"))*+)(?: (?<protocol>HTTP/[\\d.]++))?\" " \
    "(?<status>\\d{3}|-) (?<bytes>\\d++|-)"
#define QUOTED(name) " \"(?<" name ">(?:[^\"\\\\]++|\\\\.)*+)\""

enum { PLAIN, COMBINED, COMMON };

static const char *const format_names[] = {"plain", "combined", "common", NULL};
static const char *const format_patterns[] = {
    [COMBINED] = COMMON_LOG QUOTED("referrer") QUOTED("agent") "\\s*+$",
    [COMMON] = COMMON_LOG "\\s*+$",
};

typedef struct lines_source {
    weir_input input;
    const char *pattern;
    int format;

    weir_pattern *code; /* NULL if lines are taken whole */
    const weir_columns *columns;
    weir_value_type *types;   /* of each column */
    ptrdiff_t *group_columns; /* for each group, or -1 if it has no name */
    uint32_t groups;          /* the whole match included */
} lines_source;

typedef struct worker {
    weir_match *match;
    weir_buffer scratch;
} worker;

static weir_value_type log_column_type(const char *name)
{
    if (strcmp(name, "time") == 0)
        return WEIR_TIMESTAMP;
    return strcmp(name, "status") == 0 || strcmp(name, "bytes") == 0 ? WEIR_INTEGER : WEIR_TEXT;
}

/* Columns stand in the order of their groups. Alternatives may share a name. */
static weir_status name_columns(weir_context *context, lines_source *source)
{
    weir_name *names = calloc(source->groups, sizeof *names);
    size_t count = 0;

    source->types = calloc(source->groups, sizeof *source->types);
    source->group_columns = calloc(source->groups, sizeof *source->group_columns);
    if (names == NULL || source->types == NULL || source->group_columns == NULL) {
        free(names);
        return WEIR_NO_MEMORY;
    }
    for (uint32_t group = 0; group < source->groups; group++) {
        const char *name =
            source->code != NULL ? weir_pattern_group_name(source->code, group) : "line";
        size_t column = 0;
        while (name != NULL && column < count && strcmp(names[column].text, name) != 0)
            column++;
        source->group_columns[group] = name != NULL ? (ptrdiff_t)column : -1;
        if (name != NULL && column == count) {
            source->types[count] = source->format == PLAIN ? WEIR_TEXT : log_column_type(name);
            names[count++] = (weir_name){name, strlen(name)};
        }
    }
    source->columns = weir_context_columns(context, names, count);
    free(names);
    return source->columns != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status compile(weir_context *context, lines_source *source, const char *pattern)
{
    weir_error cause;
    weir_status status = weir_pattern_compile(pattern, WEIR_PATTERN_CHECKED, &source->code, &cause);

    if (status == WEIR_INVALID)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "pattern: %s", cause.message);
    return status;
}

static weir_status configure(weir_context *context, void *self)
{
    lines_source *source = self;
    const weir_node *node = weir_context_node(context);
    const char *pattern =
        source->pattern != NULL ? source->pattern : format_patterns[source->format];

    if (source->pattern != NULL && source->format != PLAIN)
        return weir_node_refuse(node, weir_context_error(context),
                                "give `pattern` or `format`, not both");
    weir_status status = pattern != NULL ? compile(context, source, pattern) : WEIR_OK;
    source->groups = source->code != NULL ? weir_pattern_group_count(source->code) : 1;
    if (status == WEIR_OK)
        status = name_columns(context, source);
    if (status != WEIR_OK)
        return status;
    if (source->columns->count == 0)
        return weir_node_refuse(node, weir_context_error(context),
                                "pattern has no named group, such as (?<level>\\w+)");
    return weir_input_configure(context, self);
}

static void destroy(void *self)
{
    lines_source *source = self;

    weir_pattern_free(source->code);
    free(source->types);
    free(source->group_columns);
    weir_input_destroy(self);
}

static weir_status describe(weir_context *context, void *self, weir_schema *schema)
{
    const lines_source *source = self;
    weir_status status = weir_input_describe(context, self, schema);

    for (size_t i = 0; i < source->columns->count && status == WEIR_OK; i++)
        status = weir_schema_add(context, schema, source->columns->names[i].text, source->types[i]);
    schema->closed = schema->settled = status == WEIR_OK;
    return status;
}

/* In an access log, a dash stands for no value. */
static weir_status type_log_values(weir_context *context, const lines_source *source,
                                   weir_record *record)
{
    static const weir_spelling log_time = {.format = "%d/%b/%Y:%H:%M:%S %z"};
    worker *state = weir_context_worker(context);
    weir_error error;

    for (size_t i = 0; i < source->columns->count; i++) {
        weir_value *value = &record->values[i];
        weir_value_type type = source->types[i];
        if (value->size == 1 && value->text[0] == '-')
            *value = (weir_value){0};
        if (type == WEIR_TEXT)
            continue;
        weir_status status = weir_value_convert(
            value, type, type == WEIR_TIMESTAMP ? &log_time : NULL, &state->scratch, &error);
        if (status == WEIR_INVALID)
            return weir_record_reject(context, record, "%s: %s", source->columns->names[i].text,
                                      error.message);
        if (status != WEIR_OK)
            return status;
    }
    return WEIR_OK;
}

static weir_status reject_mismatch(weir_context *context, const lines_source *source,
                                   weir_record *record)
{
    if (source->format == PLAIN)
        return weir_record_reject(context, record, "the line does not match `pattern`");
    return weir_record_reject(context, record,
                              "the line is not in the %s log format: it is cut off, or has other "
                              "fields, which `pattern` can read",
                              format_names[source->format]);
}

static weir_status split_line(weir_context *context, const lines_source *source,
                              const weir_lines *line, weir_record *record)
{
    weir_match *match = ((worker *)weir_context_worker(context))->match;
    weir_error cause;
    weir_status status = weir_pattern_match(source->code, line->text, line->size, match, &cause);

    if (status == WEIR_NOT_FOUND)
        return reject_mismatch(context, source, record);
    if (status == WEIR_FAILED)
        return weir_record_reject(context, record, "the pattern gave up on this line: %s",
                                  cause.message);
    if (status != WEIR_OK)
        return status;

    uint32_t count;
    const weir_match_group *span = weir_match_groups(match, &count);
    memset(record->values, 0, source->columns->count * sizeof *record->values);
    for (uint32_t group = 0; group < count; group++, span++)
        if (source->group_columns[group] >= 0 && span->start != SIZE_MAX)
            record->values[source->group_columns[group]] =
                weir_value_text(line->text + span->start, span->end - span->start);
    return source->format == PLAIN ? WEIR_OK : type_log_values(context, source, record);
}

static bool is_blank(const char *text, size_t size)
{
    weir_text_trim(&text, &size);
    return size == 0;
}

static weir_status decode(weir_context *context, void *self, weir_block *block)
{
    const lines_source *source = self;
    bool all_valid =
        block->size == 0 || weir_text_valid_prefix(block->data, block->size) == block->size;
    weir_status status = WEIR_OK;

    for (weir_lines line = weir_lines_start(self, block);
         status == WEIR_OK && weir_lines_next(&line);) {
        size_t valid = all_valid ? line.size : weir_text_valid_prefix(line.text, line.size);
        if (source->code != NULL && valid == line.size && is_blank(line.text, line.size))
            continue;

        weir_record *record =
            weir_block_add(block, source->columns, line.number, line.text, line.size);
        if (record == NULL)
            status = WEIR_NO_MEMORY;
        else if (valid < line.size)
            status =
                weir_record_reject(context, record, WEIR_NOT_UTF8, (unsigned char)line.text[valid]);
        else if (source->code != NULL)
            status = split_line(context, source, &line, record);
        else
            record->values[0] = weir_value_text(line.text, line.size);
    }
    return status;
}

static weir_status open_worker(weir_context *context, void *self, void **made)
{
    worker *state = calloc(1, sizeof *state);

    (void)context;
    if (state != NULL)
        state->match = weir_match_create(((lines_source *)self)->groups);
    if (state == NULL || state->match == NULL) {
        free(state);
        return WEIR_NO_MEMORY;
    }
    *made = state;
    return WEIR_OK;
}

static void close_worker(void *self, void *made)
{
    worker *state = made;

    (void)self;
    weir_match_free(state->match);
    weir_buffer_free(&state->scratch);
    free(state);
}

static const weir_option options[] = {
    WEIR_INPUT_OPTIONS,
    WEIR_INPUT_GROWS_OPTION,
    {"pattern", WEIR_OPTION_TEXT, offsetof(lines_source, pattern),
     "a regular expression whose named groups become columns", NULL, 0, NULL},
    {"format", WEIR_OPTION_CHOICE, offsetof(lines_source, format),
     "the whole line in the column `line`, or a web server's access log", "plain", 0, format_names},
    {0},
};

const weir_source_type weir__lines_source = {
    .about = {.name = "lines",
              .help = "reads a record from each line of a log or other text",
              .options = options,
              .size = sizeof(lines_source),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy,
              .worker_open = open_worker,
              .worker_close = close_worker},
    .describe = describe,
    .open = weir_input_open,
    .read = weir_input_read_lines,
    .decode = decode,
    .close = weir_input_close,
    .divide = weir_input_divide_lines,
};
