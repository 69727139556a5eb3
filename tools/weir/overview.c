/* Each worker sums up a block in `encode`, with values that point into the block. `write` gets the
 * sums in input order, while their block is still there, and copies what it keeps. */
#include "overview.h"

#include <stdlib.h>
#include <string.h>
#include <weir/survey.h>

/* That of a database which has every type. */
static const weir_storage storage = {.second_digits = 6,
                                     .offsets = true,
                                     .nan = true,
                                     .max_digits = WEIR_DECIMAL_DIGITS,
                                     .max_scale = WEIR_DECIMAL_DIGITS,
                                     .unsized_decimals = true};

typedef struct target {
    overview *seen;
    weir_survey *survey;
    weir_schema schema;
} target;

typedef struct block_sum {
    uint64_t filled, quoted;
    weir_value least[ORDERINGS], greatest[ORDERINGS];
} block_sum;

static weir_value worth_of(const weir_value *value)
{
    weir_value read = {0};

    if (value->type != WEIR_TEXT)
        return value->type == WEIR_JSON || value->type == WEIR_BYTES ? read : *value;
    if (*value->text > '9' || (!weir_value_read_plain_number(value->text, value->size, &read) &&
                               !weir_value_read_iso_time(value->text, value->size, &read)))
        return (weir_value){0};
    return read;
}

weir_value typed_as(weir_value value, weir_value_type type)
{
    if (value.type != WEIR_TEXT || (type == WEIR_TEXT && value.size > 0))
        return value;
    if (value.size == 0)
        return type == WEIR_TEXT && (value.flags & (WEIR_QUOTED | WEIR_CONVERTED))
                   ? value
                   : (weir_value){0};

    weir_value worth = worth_of(&value);
    return worth.type != WEIR_NULL ? worth : value;
}

static int compare_as_text(const weir_value *a, const weir_value *b)
{
    char a_room[WEIR_VALUE_ROOM], b_room[WEIR_VALUE_ROOM];
    size_t a_size = a->size, b_size = b->size;
    const char *a_text = a->type == WEIR_TEXT ? a->text : weir_value_print(a, a_room, &a_size);
    const char *b_text = b->type == WEIR_TEXT ? b->text : weir_value_print(b, b_room, &b_size);
    int order = memcmp(a_text, b_text, a_size < b_size ? a_size : b_size);

    return order != 0 ? order : (a_size > b_size) - (a_size < b_size);
}

/* Whether `value` lies beyond `end`: below it if `side` is -1, and above it if that is 1. */
static bool passes(const weir_value *value, const weir_value *end, ordering how, int side)
{
    int order = 0;

    if (value->type == WEIR_NULL || (value->type == WEIR_FLOAT && value->real != value->real))
        return false;
    if (end->type == WEIR_NULL)
        return true;
    if (how == BY_TEXT)
        order = compare_as_text(value, end);
    else if (value->type == WEIR_BOOLEAN && end->type == WEIR_BOOLEAN)
        order = (int)(value->integer - end->integer);
    else if (!weir_value_compare(value, end, &order))
        return false;
    return side < 0 ? order < 0 : order > 0;
}

static void stretch(block_sum *sum, const weir_value *value, ordering how)
{
    if (passes(value, &sum->least[how], how, -1))
        sum->least[how] = *value;
    if (passes(value, &sum->greatest[how], how, 1))
        sum->greatest[how] = *value;
}

static void add_value(block_sum *sum, const weir_value *value)
{
    if (value->type == WEIR_TEXT && value->size == 0) {
        sum->quoted += (value->flags & (WEIR_QUOTED | WEIR_CONVERTED)) != 0;
    } else if (value->type != WEIR_NULL) {
        weir_value worth = worth_of(value);
        sum->filled++;
        stretch(sum, &worth, BY_WORTH);
        stretch(sum, value, BY_TEXT);
    }
}

static weir_status encode(weir_context *context, void *arg, const weir_rows *rows)
{
    size_t width = rows->columns->count, size = width * sizeof(block_sum);
    block_sum *sums = (block_sum *)weir_buffer_reserve(rows->encoded, size + 1);

    (void)context;
    if (sums == NULL)
        return WEIR_NO_MEMORY;
    memset(sums, 0, size);
    rows->encoded->size = size;
    for (size_t row = 0; row < rows->count; row++)
        for (size_t i = 0; i < width; i++)
            add_value(&sums[i], &rows->values[row][i]);
    return weir_survey_add(((target *)arg)->survey, rows);
}

/* Returns false if memory ran out. What is cut becomes text that ends in three dots. */
static bool keep(kept_value *kept, weir_value value, bool may_cut)
{
    bool is_cut = may_cut && weir_value_has_bytes(&value) && value.size > LONGEST_KEPT_TEXT;
    size_t size = !is_cut ? value.size
                  : value.type == WEIR_BYTES
                      ? LONGEST_KEPT_TEXT
                      : weir_text_valid_prefix(value.text, LONGEST_KEPT_TEXT);

    kept->value = value;
    if (!weir_value_has_bytes(&value))
        return true;
    kept->bytes.size = 0;
    weir_buffer_append(&kept->bytes, value.text, size);
    weir_buffer_printf(&kept->bytes, "%s", is_cut && value.type != WEIR_BYTES ? "..." : "");
    if (is_cut && value.type != WEIR_BYTES)
        kept->value = (weir_value){.type = WEIR_TEXT};
    kept->value.text = kept->bytes.data;
    kept->value.size = (uint32_t)kept->bytes.size;
    if (kept->bytes.failed)
        kept->value = (weir_value){0};
    return !kept->bytes.failed;
}

static bool add_sum(column_overview *column, const block_sum *sum)
{
    bool kept = true;

    column->filled += sum->filled;
    column->quoted += sum->quoted;
    for (ordering how = BY_WORTH; how < ORDERINGS; how++) {
        if (passes(&sum->least[how], &column->least[how].value, how, -1))
            kept &= keep(&column->least[how], sum->least[how], how == BY_TEXT);
        if (passes(&sum->greatest[how], &column->greatest[how].value, how, 1))
            kept &= keep(&column->greatest[how], sum->greatest[how], how == BY_TEXT);
    }
    return kept;
}

static bool add_row(overview *seen, const weir_value *values, size_t count)
{
    sample_row row = {calloc(count + 1, sizeof *row.values), count};
    bool kept = row.values != NULL && weir_buffer_reserve(&seen->rows, sizeof row) != NULL;

    if (!kept) {
        free(row.values);
        return false;
    }
    weir_buffer_append(&seen->rows, &row, sizeof row);
    for (size_t i = 0; i < count; i++)
        kept &= keep(&row.values[i], values[i], true);
    return kept;
}

static bool add_column(overview *seen, const char *name)
{
    /* The array doubles whenever its count is a power of two. */
    if ((seen->column_count & (seen->column_count - 1)) == 0) {
        column_overview *all = reallocarray(seen->columns, 2 * seen->column_count + 1, sizeof *all);
        if (all == NULL)
            return false;
        seen->columns = all;
    }
    seen->columns[seen->column_count++] = (column_overview){.name = name};
    return true;
}

static weir_status write_rows(weir_context *context, void *arg, const weir_rows *rows)
{
    overview *seen = ((target *)arg)->seen;
    const block_sum *sums = (const block_sum *)rows->encoded->data;
    size_t width = rows->columns->count;
    bool kept = true;

    while (kept && seen->column_count < width)
        kept = add_column(seen, rows->columns->names[seen->column_count].text);
    if (seen->records == 0 && rows->count > 0)
        seen->table = weir_table_info_find(context, weir_record_origin(rows->records[0]).file);
    for (size_t i = 0; kept && rows->count > 0 && i < width; i++)
        kept = add_sum(&seen->columns[i], &sums[i]);
    for (size_t i = 0; kept && i < rows->count && seen->records + i < seen->wanted_rows; i++)
        kept = add_row(seen, rows->values[i], width);
    seen->records += rows->count;
    return kept ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status open_target(weir_context *context, void *arg, const weir_schema *schema,
                               unsigned *needs)
{
    target *self = arg;

    self->seen = weir_context_arg(context);
    self->survey = weir_survey_create(storage);
    *needs = WEIR_NEEDS_TABLE;
    return self->survey != NULL ? weir_schema_copy(&self->schema, schema) : WEIR_NO_MEMORY;
}

/* With no records, the header is all that there is to show. */
static weir_status add_expected(weir_context *context, const target *self)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);

    if (count > 0 && inputs->path != NULL)
        self->seen->table = weir_table_info_find(context, inputs->path);
    for (size_t i = self->seen->column_count; i < self->schema.count; i++)
        if (!add_column(self->seen, self->schema.columns[i].name))
            return WEIR_NO_MEMORY;
    return WEIR_OK;
}

/* The records before a bad one are worth showing too, so this is not left to `finish`. */
static weir_status close_target(weir_context *context, void *arg, bool is_whole)
{
    target *self = arg;
    overview *seen = self->seen;
    weir_status status = seen->records == 0 ? add_expected(context, self) : WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < seen->column_count; i++) {
        column_overview *column = &seen->columns[i];
        ptrdiff_t at = weir_schema_find(&self->schema, column->name);
        const weir_schema_column *given = at >= 0 ? &self->schema.columns[at] : NULL;

        column->type = weir_survey_choose(self->survey, i, given).declared.type;
        status = weir_survey_advise(context, self->survey, i, column->name, given);
    }
    seen->is_ready = status == WEIR_OK && (is_whole || seen->records > 0);
    return status;
}

static void destroy(void *arg)
{
    target *self = arg;

    weir_survey_free(self->survey);
    weir_schema_free(&self->schema);
}

static const weir_target_type overview_target = {
    .about = {.name = "overview",
              .help = "sums up each column",
              .size = sizeof(target),
              .destroy = destroy},
    .open = open_target,
    .encode = encode,
    .write = write_rows,
    .close = close_target,
};

const weir_module overview_module = {
    WEIR_MODULE_VERSION, .targets = (const weir_target_type *const[]){&overview_target, NULL}};

void overview_free(overview *seen)
{
    sample_row *rows = (sample_row *)seen->rows.data;

    for (size_t i = 0; i < seen->column_count; i++) {
        for (ordering how = BY_WORTH; how < ORDERINGS; how++) {
            weir_buffer_free(&seen->columns[i].least[how].bytes);
            weir_buffer_free(&seen->columns[i].greatest[how].bytes);
        }
    }
    for (size_t row = 0; row < seen->rows.size / sizeof *rows; row++) {
        for (size_t i = 0; i < rows[row].count; i++)
            weir_buffer_free(&rows[row].values[i].bytes);
        free(rows[row].values);
    }
    weir_buffer_free(&seen->rows);
    free(seen->columns);
}

uint64_t count_nulls(const overview *seen, const column_overview *column)
{
    return seen->records - column->filled - (column->type == WEIR_TEXT ? column->quoted : 0);
}

static weir_value end_of(const column_overview *column, const kept_value *ends)
{
    if (column->type == WEIR_JSON || column->type == WEIR_BYTES)
        return (weir_value){0};
    return ends[column->type == WEIR_TEXT ? BY_TEXT : BY_WORTH].value;
}

weir_value least_of(const column_overview *column)
{
    return end_of(column, column->least);
}

weir_value greatest_of(const column_overview *column)
{
    return end_of(column, column->greatest);
}
