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
    const char *end;       /* of the rows that are being decoded */
    const char *valid_end; /* the next byte that is not UTF-8, or the block's end */
    uint64_t line, max_record;
    weir__csv_gap gap;
    weir_footer footer; /* what those rows are */
    bool gives_advice;  /* no row was bad so far, and the first will stop the job */
} decoder;

static weir_status explain(decoder *in, const weir__csv_row *row, uint64_t line,
                           weir__csv_verdict fault, weir_error *cause)
{
    bool gives_advice = in->gives_advice;

    in->gives_advice = false;
    weir__csv_explain(&in->layout->rules, row, line, fault, cause);
    if (gives_advice && weir__csv_advise_at(in->block, line, cause) == WEIR_NO_MEMORY)
        return weir_error_no_memory(weir_context_error(in->context));
    return WEIR_OK;
}

static weir_status reject(decoder *in, weir_record *record, weir__csv_verdict fault)
{
    weir_origin origin = weir_record_origin(record);
    weir__csv_row row = weir__csv_read_row(&in->layout->rules.dialect, origin.raw,
                                           origin.raw + origin.raw_size, NULL, 0);
    weir_error cause;
    weir_status status = explain(in, &row, origin.line, fault, &cause);

    return status == WEIR_OK ? weir_record_reject(in->context, record, "%s", cause.message)
                             : status;
}

static weir_status unquote_fields(decoder *in, weir_record *record)
{
    const weir__csv_dialect *dialect = &in->layout->rules.dialect;
    bool has_escapes = dialect->escape == WEIR__CSV_ALL_BY_BACKSLASH;

    for (size_t i = 0; i < record->columns->count; i++) {
        weir_value *value = &record->values[i];
        bool quoted = value->size > 0 && (unsigned char)value->text[0] == dialect->quote;
        if (!quoted && !has_escapes)
            continue;
        if (value->size == 2 && memcmp(value->text, "\\N", 2) == 0) {
            *value = (weir_value){0};
            continue;
        }
        weir__csv_field field = weir__csv_unquote(dialect, value);
        if (field == WEIR__CSV_BROKEN)
            return reject(in, record, WEIR__CSV_AFTER_QUOTE);
        /* Where \N is null, nothing is empty text. */
        if (value->size == 0)
            value->flags = WEIR_QUOTED;
        if (field == WEIR__CSV_ESCAPED) {
            char *room = weir_block_alloc(in->block, value->size);
            if (room == NULL)
                return weir_error_no_memory(weir_context_error(in->context));
            weir__csv_unescape(dialect, value, quoted, room);
        }
    }
    return WEIR_OK;
}

/* If the quote swallowed other rows, there is no telling how many, so none can be set aside. */
static weir_status check_unclosed(decoder *in, weir__csv_row *row)
{
    weir_error cause;

    while (row->text[row->size - 1] == '\n' || row->text[row->size - 1] == '\r')
        row->size--;
    if (weir__count_line_ends(row->text, row->size, true) == 0)
        return WEIR_OK;

    weir_status status = explain(in, row, in->line, WEIR__CSV_UNCLOSED, &cause);
    return status != WEIR_OK ? status
                             : weir_context_fail(in->context, "%s:%" PRIu64 ": %s", in->block->file,
                                                 in->line, cause.message);
}

static weir__csv_verdict judge(decoder *in, const weir__csv_row *row)
{
    const char *block_end = in->block->data + in->block->size;
    const weir__csv_rules *rules = &in->layout->rules;
    weir__csv_verdict verdict =
        weir__csv_follow_gap(rules, &in->gap, row, in->line, weir__csv_judge_row(rules, row));

    if (in->valid_end < row->next) {
        in->valid_end =
            row->next + weir_text_valid_prefix(row->next, (size_t)(block_end - row->next));
        return verdict == WEIR__CSV_NO_ROW ? verdict : WEIR__CSV_NOT_UTF8;
    }
    if (verdict != WEIR__CSV_RECORD || in->footer == WEIR_FOOTER_NONE)
        return verdict;
    return in->footer == WEIR_FOOTER_NOTES ? WEIR__CSV_DROPPED : WEIR__CSV_NOTE;
}

/* Only a row that is a record gets values, so that a bad one takes no room for them. */
static weir_status add_row(decoder *in, const weir__csv_row *row, weir__csv_verdict verdict)
{
    const weir__csv_rules *rules = &in->layout->rules;
    bool has_values =
        verdict == WEIR__CSV_RECORD ||
        (verdict > WEIR__CSV_DROPPED && row->fields == rules->count + rules->trailing);
    weir_record *record = weir_block_add(in->block, has_values ? in->layout->columns : NULL,
                                         in->line, row->text, row->size);

    if (record == NULL)
        return weir_error_no_memory(weir_context_error(in->context));
    if (has_values) {
        weir__csv_read_row(&rules->dialect, row->text, row->text + row->size, record->values,
                           rules->count);
        for (size_t i = row->fields; i < rules->count; i++)
            record->values[i] = weir_value_text(row->text, 0);
    }
    if (verdict != WEIR__CSV_DROPPED)
        return verdict == WEIR__CSV_RECORD ? unquote_fields(in, record)
                                           : reject(in, record, verdict);
    weir_record_drop(record);
    return WEIR_OK;
}

static weir_status decode_scalar(decoder *in, const char **at)
{
    weir__csv_row row = weir__csv_read_row(&in->layout->rules.dialect, *at,
                                           in->block->data + in->block->size, NULL, 0);

    if (row.size > in->max_record)
        return weir_input_too_long(in->context, in->block->file, in->line);

    weir_status status = row.unclosed ? check_unclosed(in, &row) : WEIR_OK;
    weir__csv_verdict verdict = judge(in, &row);
    if (status == WEIR_OK && verdict != WEIR__CSV_NO_ROW)
        status = add_row(in, &row, verdict);
    in->line += 1 + weir__count_line_ends(row.text, row.size, true);
    *at = row.next;
    return status;
}

static weir_status decode_rest(decoder *in, const char *at)
{
    weir_status status = WEIR_OK;

    while (at < in->end && status == WEIR_OK)
        status = decode_scalar(in, &at);
    return status;
}

/* One row, and after a blank line as many as it takes to see what follows that. */
static weir_status decode_odd(decoder *in, const char **at)
{
    weir_status status;

    do
        status = decode_scalar(in, at);
    while (status == WEIR_OK && in->gap.is_open && *at < in->end);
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

/* The first bytes of a row, in one word. Some may be past its end. */
typedef struct {
    uint64_t bytes, mask;
} row_start;

static row_start start_of(const char *text, size_t size)
{
    row_start start = {.bytes = size == 0};

    size = size < sizeof start.bytes ? size : sizeof start.bytes;
    if (size > 0)
        memcpy(&start.bytes, text, size);
    memset(&start.mask, 0xFF, size);
    return start;
}

/* Whether a row starts as the header does, as a comment, or with a byte-order mark. */
static inline bool is_suspect(const char *text, row_start header)
{
    uint64_t word;

    memcpy(&word, text, sizeof word);
    return __builtin_expect((word & header.mask) == header.bytes || memcmp(text, "# ", 2) == 0 ||
                                memcmp(text, "\xEF\xBB", 2) == 0,
                            0);
}

static weir_status decode_indexed(decoder *in, const weir__csv_index *index)
{
    const weir__csv_layout *layout = in->layout;
    const weir__csv_rules *rules = &layout->rules;
    const size_t count = rules->count, fields = count + rules->trailing;
    const row_start header = start_of(rules->header, rules->header_size);
    const uint32_t *ends = index->separators, *last = ends + index->separator_count;
    const uint32_t *line_end = index->line_ends, *oddity = index->oddities;
    const char *text = in->block->data;
    weir_status status = WEIR_OK;

    for (uint32_t start = 0; text + start < in->end && status == WEIR_OK;) {
        bool enough = (size_t)(last - ends) >= fields;
        uint32_t stop = enough ? ends[fields - 1] : start;
        if (stop - start < fields ||
            (stop != *line_end &&
             (rules->distrusts_quotes ||
              !end_one_row(text, ends, fields, rules->dialect.delimiter[0]))) ||
            is_suspect(text + start, header) || text + stop > in->valid_end ||
            stop - start > in->max_record || (rules->trailing && ends[count - 1] + 1 != stop)) {
            const char *at = text + start;
            status = decode_odd(in, &at);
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
            fill_values(record->values, count, text, start, ends, rules->dialect.quote);
            if ((fields == 1 || are_empty(record->values, count)) && !rules->as_is &&
                weir__csv_is_empty_row(
                    rules,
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

static weir_status decode_table(decoder *in, weir_buffer *scratch)
{
    const weir__csv_layout *layout = in->layout;
    weir_block *block = in->block;

    if (layout->vector == NULL || block->size > LARGEST_INDEXED)
        return decode_rest(in, block->data);

    size_t room = block->size + WEIR__CSV_CHUNK;
    uint32_t *offsets = (void *)weir_buffer_reserve(scratch, 3 * room * sizeof *offsets);
    if (offsets == NULL)
        return weir_error_no_memory(weir_context_error(in->context));
    weir__csv_index index = {offsets, offsets + room, offsets + 2 * room, 0};
    block->data[block->size] = '\0';
    layout->vector->index(&layout->rules.dialect, block->data, block->size, &index);
    return decode_indexed(in, &index);
}

weir_status weir__csv_decode(weir_context *context, weir_block *block, weir_buffer *scratch)
{
    const weir__csv_block *note = block->note;
    const char *end = block->data + block->size, *footer = note->footer.text;
    decoder in = {
        .context = context,
        .layout = note->layout,
        .block = block,
        .end = note->footer.verdict != WEIR_FOOTER_NONE ? footer : end,
        .valid_end = block->data + weir_text_valid_prefix(block->data, block->size),
        .line = block->line,
        .gap.top = note->layout->data_line,
        .max_record = weir_context_settings(context)->max_record,
        .gives_advice = !weir_context_settings(context)->rejects,
    };
    weir_status status = decode_table(&in, scratch);

    if (status != WEIR_OK || in.end == end)
        return status;
    if (note->footer.verdict == WEIR_FOOTER_NOTES)
        weir_header_note_footer(context, block->file, in.line);
    in.footer = note->footer.verdict;
    in.end = end;
    return decode_rest(&in, footer);
}
