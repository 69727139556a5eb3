/* A row of a CSV file goes back as it came, so that the options which read that file read it too.
 * A record that was never text, such as a row of a sheet, is written under its columns' names. */
#include "row_text.h"

#include <string.h>
#include <xxhash.h>

enum { WIDEST_CHARACTER = 8 };

static void add_field(weir_buffer *out, const char *text, size_t size, bool may_be_bare)
{
    bool is_bare = may_be_bare;

    for (size_t i = 0; i < size && is_bare; i++)
        is_bare = text[i] == '\0' || strchr("\",;|\t\r\n", text[i]) == NULL;
    if (!is_bare)
        weir_buffer_append(out, "\"", 1);
    for (size_t i = 0; i < size; i++)
        weir_buffer_append(out, text[i] == '"' ? "\"\"" : &text[i], text[i] == '"' ? 2 : 1);
    if (!is_bare)
        weir_buffer_append(out, "\"", 1);
}

static void spell_values(weir__row_text *made, const weir_record *record)
{
    size_t count = record->columns->count;

    for (size_t i = 0; i < count; i++) {
        const weir_value *value = &record->values[i];
        const char *end = i + 1 < count ? &made->delimiter : "\n";
        char room[WEIR_VALUE_ROOM];
        size_t size;
        const char *text = weir_value_print(value, room, &size);

        add_field(&made->top, record->columns->names[i].text, record->columns->names[i].size, true);
        add_field(&made->row, text, size, size > 0 || (value->type == WEIR_NULL && count > 1));
        weir_buffer_append(&made->top, end, 1);
        weir_buffer_append(&made->row, end, 1);
    }
    made->dialect = 0;
}

/* Moves `text` to the empty `out` in the input's encoding, or leaves that empty if it cannot. */
static void encode(weir__row_text *made, weir_buffer *out)
{
    size_t size = made->text.size, left = WIDEST_CHARACTER * (size + 2);
    char *from = made->text.data, *to;

    made->text.size = 0;
    if (size > 0 && !made->converts)
        weir_buffer_append(out, from, size);
    if (size == 0 || !made->converts || (to = weir_buffer_reserve(out, left)) == NULL)
        return;

    bool is_whole = iconv(made->converter, &from, &size, &to, &left) == 0;
    iconv(made->converter, NULL, NULL, &to, &left);
    out->size = is_whole ? (size_t)(to - out->data) : 0;
}

static const char *line_end_of(const weir_table_info *table)
{
    const char *end = table->header + table->header_size;

    if (table->header_size > 0 && end[-1] == '\r')
        return "\r";
    return table->header_size > 1 && end[-2] == '\r' ? "\r\n" : "\n";
}

static void copy_row(weir__row_text *made, const weir_origin *origin)
{
    const weir_table_info *table = made->table;
    const char *line_end = line_end_of(table);

    for (uint64_t i = 0; i < table->skip; i++)
        weir_buffer_printf(&made->text, "%s", line_end);
    weir_buffer_append(&made->text, table->header, table->header_size);
    encode(made, &made->top);

    /* An encoding may start its text with a byte-order mark, which a row must not have. So the row
     * is encoded after a line feed, and what that gives alone is taken off again. */
    weir_buffer_printf(&made->text, "\n");
    encode(made, &made->row);

    size_t lead = made->row.size;
    made->row.size = 0;
    weir_buffer_printf(&made->text, "\n");
    weir_buffer_append(&made->text, origin->raw, origin->raw_size);
    weir_buffer_printf(&made->text, "%s", line_end);
    encode(made, &made->row);
    if (made->row.size > lead)
        memmove(made->row.data, made->row.data + lead, made->row.size -= lead);

    const char *encoding = table->encoding != NULL ? table->encoding : "";
    made->dialect = XXH3_64bits_withSeed(
        table->delimiter, strlen(table->delimiter),
        XXH3_64bits_withSeed(encoding, strlen(encoding), (unsigned char)table->quote));
}

static bool look_up_input(weir_context *context, weir__row_text *made, const char *file)
{
    if (made->converts)
        iconv_close(made->converter);
    made->converts = false;
    made->file = file;
    made->table = weir_table_info_find(context, file);
    if (made->table == NULL || made->table->encoding == NULL)
        return true;
    made->converter = iconv_open(made->table->encoding, "UTF-8");
    made->converts = (intptr_t)made->converter != -1;
    return made->converts;
}

bool weir__row_text_make(weir_context *context, weir__row_text *made,
                         const weir__rejection *rejection)
{
    const weir_origin *origin = &rejection->origin;

    made->top.size = made->row.size = 0;
    if (origin->raw == NULL && rejection->record != NULL && rejection->record->columns != NULL) {
        spell_values(made, rejection->record);
    } else if (origin->raw != NULL && origin->file != NULL) {
        if (origin->file != made->file && !look_up_input(context, made, origin->file))
            return false;
        if (made->table != NULL && strcmp(made->table->format, "csv") == 0)
            copy_row(made, origin);
    }
    return !made->top.failed && !made->row.failed && !made->text.failed;
}

void weir__row_text_free(weir__row_text *made)
{
    if (made->converts)
        iconv_close(made->converter);
    weir_buffer_free(&made->top);
    weir_buffer_free(&made->row);
    weir_buffer_free(&made->text);
}
