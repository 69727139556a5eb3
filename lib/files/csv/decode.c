/* Splits a block of whole rows into records. A row with the right number of fields is
 * taken straight from the vector reader's index; any other is read again by the scalar reader. */
#include "csv.h"

#include "files/common/line_ends.h"
#include "files/common/system.h"

#include <inttypes.h>
#include <string.h>
#include <weir/header.h>

/* The index can take twelve times the text. Only a huge record makes a block so large. */
enum { LARGEST_INDEXED = 4 << 20 };

typedef struct {
    weir_context *context;
    const weir__csv_layout *layout;
    weir_block *block;
    const char *end;
    const char *valid_end; /* the next byte that is not UTF-8, or the end */
    uint64_t line, max_record;
} decoder;

static weir_status unquote_fields(const decoder *in, weir_record *record)
{
    const weir__csv_dialect *dialect = &in->layout->dialect;

    for (size_t i = 0; i < record->columns->count; i++) {
        weir_value *value = &record->values[i];
        if (value->size == 0 || (unsigned char)value->text[0] != dialect->quote)
            continue;
        weir__csv_field field = weir__csv_unquote(dialect, value);
        if (field == WEIR__CSV_BROKEN)
            return weir_record_reject(in->context, record,
                                      "field %zu has text after its closing quote; a quote inside "
                                      "quotes must be doubled, or set `quote: none`",
                                      i + 1);
        if (value->size == 0)
            value->flags = WEIR_QUOTED;
        if (field == WEIR__CSV_DOUBLED) {
            char *room = weir_block_alloc(in->block, value->size);
            if (room == NULL)
                return weir_error_no_memory(weir_context_error(in->context));
            weir__csv_undouble(dialect, value, room);
        }
    }
    return WEIR_OK;
}

static weir_status reject_width(const decoder *in, weir_record *record, const weir__csv_row *row)
{
    const weir__csv_layout *layout = in->layout;
    uint64_t breaks = weir__count_line_ends(row->text, row->size, true);
    size_t fields = row->fields, count = layout->columns->count, wanted = count + layout->trailing;
    bool near_top = in->line <= layout->data_line + 2 * WEIR_MOST_TITLES;
    const char *hint = "if the data ends above this line, set `until`";

    if (fields == wanted)
        return weir_record_reject(in->context, record,
                                  "a value follows the delimiter that ends the other lines; if it "
                                  "is a column, name them all with `columns` and `skip: 1`");
    if (breaks > 0)
        return weir_record_reject(in->context, record,
                                  "the row has %zu field%s, not %zu; quotes carry it on to line "
                                  "%" PRIu64 ", so a closing quote may be missing",
                                  fields, fields == 1 ? "" : "s", wanted, in->line + breaks);
    if (fields + 1 == wanted && layout->trailing && in->line == layout->data_line)
        hint = "if only the header ends with a delimiter, set `columns` and `skip: 1`";
    else if (fields == wanted + 1 && in->line == layout->data_line &&
             row->text[row->size - 1] == layout->dialect.delimiter[0])
        hint = "if all lines but the header end with a delimiter, set `columns` and `skip: 1`";
    else if (fields < wanted && in->line <= layout->data_line + 1)
        hint = "if the header is further down, set `skip`; if the data ends above this line, set "
               "`until`";
    else if (fields > wanted && count == 1)
        hint = "if this line is the header, set `skip` to the lines above it; if there is one "
               "column, set "
               "`delimiter: none`";
    else if (fields > wanted && near_top)
        hint = "a value that holds the delimiter needs quotes; if the header is further down, set "
               "`skip`";
    else if (fields > wanted)
        hint = "a value that holds the delimiter needs quotes";
    return weir_record_reject(in->context, record, "the row has %zu field%s, not %zu; %s", fields,
                              fields == 1 ? "" : "s", wanted, hint);
}

/* Whether the row's last field, which has no column, is empty. */
static bool ends_bare(const decoder *in, const weir_record *record, const weir__csv_row *row)
{
    const weir_value *last = &record->values[record->columns->count - 1];
    weir__csv_row rest = {.text = last->text + last->size};

    rest.size = (size_t)(row->text + row->size - rest.text);
    return weir__csv_row_is_empty(&in->layout->dialect, &rest);
}

/* "" is a value, unless the file puts quotes around everything. In a file of one column, nothing
 * else could show an empty value. */
static bool is_empty_row(const weir__csv_layout *layout, const weir__csv_row *row)
{
    if (layout->columns->count == 1 && row->fields == 1)
        return weir__csv_is_blank(row->text, row->size);
    return weir__csv_row_is_empty(&layout->dialect, row) &&
           (layout->quotes_all || memchr(row->text, layout->dialect.quote, row->size) == NULL);
}

static weir_status judge_row(decoder *in, weir_record *record, const weir__csv_row *row)
{
    const weir__csv_layout *layout = in->layout;
    size_t count = layout->columns->count;

    if (in->valid_end < row->next) {
        unsigned char byte = (unsigned char)*in->valid_end;
        in->valid_end =
            row->next + weir_text_valid_prefix(row->next, (size_t)(in->end - row->next));
        return weir_record_reject(in->context, record, WEIR_NOT_UTF8, byte);
    }
    if (row->unclosed)
        return weir_record_reject(in->context, record, WEIR__CSV_UNCLOSED);
    if (is_empty_row(layout, row)) {
        weir_record_drop(record);
        return WEIR_OK;
    }
    if (row->fields != count + layout->trailing ||
        (layout->trailing && !ends_bare(in, record, row)))
        return reject_width(in, record, row);
    return unquote_fields(in, record);
}

static weir_status decode_scalar(decoder *in, const char **at)
{
    const weir__csv_layout *layout = in->layout;
    size_t count = layout->columns->count;
    weir__csv_row row = weir__csv_read_row(&layout->dialect, *at, in->end, NULL, 0);
    weir_status status = WEIR_OK;

    if (row.size > in->max_record)
        return weir_input_too_long(in->context, in->block->file, in->line);
    if (row.unclosed) {
        /* If it swallowed other rows, there is no telling how many, so none can be set aside. */
        while (row.text[row.size - 1] == '\n' || row.text[row.size - 1] == '\r')
            row.size--;
        if (weir__count_line_ends(row.text, row.size, true) > 0)
            return weir_context_fail(in->context, "%s:%" PRIu64 ": " WEIR__CSV_UNCLOSED,
                                     in->block->file, in->line);
    }
    if (count == 1 || row.fields > 1 || !weir__csv_is_blank(row.text, row.size)) {
        /* A row of the wrong width gets no values, so that it takes no room for them. */
        bool fits = row.fields == count + layout->trailing;
        weir_record *record =
            weir_block_add(in->block, fits ? layout->columns : NULL, in->line, row.text, row.size);
        if (record == NULL)
            return weir_error_no_memory(weir_context_error(in->context));
        if (fits)
            weir__csv_read_row(&layout->dialect, *at, in->end, record->values, count);
        status = judge_row(in, record, &row);
    }
    in->line += 1 + weir__count_line_ends(row.text, row.size, true);
    *at = row.next;
    return status;
}

/* In two stores, where the compiler would make one for each field. */
static inline void set_text(weir_value *value, const char *text, uint32_t size)
{
    static const union {
        weir_value value;
        uint64_t words[2];
    } empty = {.value.type = WEIR_TEXT}, unit = {.value.size = 1};
    uint64_t rest = empty.words[1] + size * unit.words[1];

    value->text = text;
    memcpy((char *)value + sizeof rest, &rest, sizeof rest);
}

/* Takes a field that starts with `quote` to end with it too. */
static inline void fill_values(weir_value *values, size_t count, const char *text, size_t start,
                               const uint32_t *ends, int quote)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t end = ends[i];
        set_text(&values[i], text + start, (uint32_t)(end - start));
        if (__builtin_expect((unsigned char)text[start] == quote, 0)) {
            set_text(&values[i], text + start + 1, (uint32_t)(end - start - 2));
            if (__builtin_expect(end - start == 2, 0))
                values[i].flags = WEIR_QUOTED;
        }
        start = end + 1;
    }
}

static bool are_empty(const weir_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i].size > 0)
            return false;
    }
    return true;
}

static const uint32_t *pass(const uint32_t *offsets, uint32_t start)
{
    while (*offsets < start)
        offsets++;
    return offsets;
}

/* Whether the first line end among these separators is the last of them. */
static bool end_one_row(const char *text, const uint32_t *ends, size_t count, char delimiter)
{
    size_t delimiters = 0;

    while (delimiters < count && text[ends[delimiters]] == delimiter)
        delimiters++;
    return delimiters == count - 1;
}

static weir_status decode_indexed(decoder *in, const weir__csv_index *index)
{
    const weir__csv_layout *layout = in->layout;
    const size_t count = layout->columns->count, fields = count + layout->trailing;
    const uint32_t *ends = index->separators, *last = ends + index->separator_count;
    const uint32_t *line_end = index->line_ends, *oddity = index->oddities;
    const char *text = in->block->data;
    weir_status status = WEIR_OK;

    for (uint32_t start = 0; text + start < in->end && status == WEIR_OK;) {
        bool enough = (size_t)(last - ends) >= fields;
        uint32_t stop = enough ? ends[fields - 1] : start;
        if (stop - start < fields ||
            (stop != *line_end && !end_one_row(text, ends, fields, layout->dialect.delimiter[0])) ||
            text + stop > in->valid_end || stop - start > in->max_record ||
            (layout->trailing && ends[count - 1] + 1 != stop)) {
            const char *at = text + start;
            status = decode_scalar(in, &at);
            start = (uint32_t)(at - text);
            ends = pass(ends, start);
            line_end = pass(line_end, start);
            oddity = pass(oddity, start);
            continue;
        }

        weir_record *record =
            weir_block_add(in->block, layout->columns, in->line++, text + start, stop - start);
        if (record == NULL)
            return weir_error_no_memory(weir_context_error(in->context));
        if (*oddity < stop) {
            fill_values(record->values, count, text, start, ends, WEIR__CSV_NO_QUOTE);
            status = unquote_fields(in, record);
            oddity = pass(oddity, stop);
        } else {
            fill_values(record->values, count, text, start, ends, layout->dialect.quote);
            if ((fields == 1 || are_empty(record->values, count)) &&
                is_empty_row(
                    layout,
                    &(weir__csv_row){.text = text + start, .size = stop - start, .fields = fields}))
                weir_record_drop(record);
        }
        start = stop + 1 + (text[stop] == '\r' && text[stop + 1] == '\n');
        ends += fields;
        while (__builtin_expect(*line_end++ != stop, 0))
            in->line++;
    }
    return status;
}

weir_status weir__csv_decode(weir_context *context, const weir__csv_layout *layout,
                             weir_block *block, weir_buffer *scratch)
{
    decoder in = {
        .context = context,
        .layout = layout,
        .block = block,
        .end = block->data + block->size,
        .valid_end = block->data + weir_text_valid_prefix(block->data, block->size),
        .line = block->line,
        .max_record = weir_context_settings(context)->max_record,
    };
    weir_status status = WEIR_OK;

    if (layout->vector == NULL || block->size > LARGEST_INDEXED) {
        for (const char *at = block->data; at < in.end && status == WEIR_OK;)
            status = decode_scalar(&in, &at);
        return status;
    }

    size_t room = block->size + WEIR__CSV_CHUNK;
    uint32_t *offsets = (void *)weir_buffer_reserve(scratch, 3 * room * sizeof *offsets);
    if (offsets == NULL)
        return weir_error_no_memory(weir_context_error(in.context));
    weir__csv_index index = {offsets, offsets + room, offsets + 2 * room, 0};
    block->data[block->size] = '\0';
    layout->vector->index(&layout->dialect, block->data, block->size, &index);
    return decode_indexed(&in, &index);
}
