#include "decoder.h"

#include "fault.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/keys.h>

enum { RECENT_LISTS = 8 };

struct weir__json_decoder {
    weir__json_parser *parser;
    uint64_t max_depth, max_columns;
    /* Of this block, the latest first. Most files have a few lists of keys, over and over. */
    const weir_columns *recent[RECENT_LISTS];
    weir_buffer text;
};

weir__json_decoder *weir__json_decoder_create(const weir_settings *settings)
{
    weir__json_decoder *decoder = calloc(1, sizeof *decoder);

    if (decoder == NULL)
        return NULL;
    decoder->max_depth =
        settings->max_depth < WEIR__JSON_DEEPEST ? settings->max_depth : WEIR__JSON_DEEPEST;
    decoder->max_columns = settings->max_columns;
    decoder->parser = weir__json_parser_create(decoder->max_depth);
    if (decoder->parser != NULL)
        return decoder;
    free(decoder);
    return NULL;
}

void weir__json_decoder_destroy(weir__json_decoder *decoder)
{
    weir__json_parser_destroy(decoder->parser);
    weir_buffer_free(&decoder->text);
    free(decoder);
}

void weir__json_decoder_start(weir__json_decoder *decoder)
{
    memset(decoder->recent, 0, sizeof decoder->recent);
}

static const weir_columns *recent_columns(const weir__json_decoder *decoder,
                                          const weir__json_parsed *object)
{
    for (size_t i = 0; i < RECENT_LISTS && decoder->recent[i] != NULL; i++)
        if (weir_keys_match(decoder->recent[i], object->names, object->count))
            return decoder->recent[i];
    return NULL;
}

static const weir_columns *new_columns(weir_context *context, weir__json_decoder *decoder,
                                       weir_block *block, const weir__json_parsed *object)
{
    const weir_columns *columns = weir_keys_columns(block, object->names, object->count);

    if (columns == NULL)
        return NULL;
    if (!weir_keys_match(columns, object->names, object->count))
        weir_context_note(context, "%s: a key that an object repeats is kept with _2, _3 after it",
                          block->file);
    memmove(&decoder->recent[1], &decoder->recent[0], sizeof decoder->recent - sizeof columns);
    decoder->recent[0] = columns;
    return columns;
}

/* Whether the keys can be columns. If not, the reason is appended. */
static bool check_keys(const weir__json_decoder *decoder, const weir__json_parsed *object,
                       weir_buffer *reason)
{
    if (object->count > decoder->max_columns) {
        weir_buffer_printf(reason,
                           "an object has %zu keys, more than the limit of %" PRIu64
                           "; `max_columns` raises it",
                           object->count, decoder->max_columns);
        return false;
    }
    for (size_t i = 0; i < object->count; i++) {
        if (memchr(object->names[i].text, '\0', object->names[i].size) != NULL) {
            weir_buffer_printf(reason, "a key holds \\u0000, which a column's name cannot");
            return false;
        }
    }
    return true;
}

/* A file of one object with a list of objects in it is more often an envelope than a record. */
static weir_status refuse_envelope(weir_context *context, weir_buffer *key, const char *file,
                                   const weir__json_parsed *object)
{
    for (size_t i = 0; i < object->count; i++) {
        const weir_value *value = &object->values[i];
        if (value->type != WEIR_JSON || memmem(value->text, value->size, "[{", 2) == NULL)
            continue;
        weir_text_quote(object->names[i].text, object->names[i].size, key);
        if (key->failed)
            return WEIR_NO_MEMORY;
        return weir_context_fail(context,
                                 "%s: is one object, with a list of objects under %.*s; set "
                                 "`records_at` to the list's path, or to / for a single record",
                                 file, (int)key->size, key->data);
    }
    return WEIR_OK;
}

static weir_status add_record(weir_block *block, const weir__json_span *span,
                              const weir_columns *columns, const weir__json_parsed *object)
{
    const char *text = block->data + span->start;
    weir_record *record = weir_block_add(block, columns, span->line, text, span->size);

    if (record == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < object->count; i++)
        record->values[i] = object->values[i];
    for (size_t i = 0; i < object->count && object->rewritten; i++) {
        weir_value *value = &record->values[i];
        if (weir_value_has_bytes(value) && (uintptr_t)value->text - (uintptr_t)text > span->size &&
            weir_record_adopt(record, value) != WEIR_OK)
            return WEIR_NO_MEMORY;
    }
    return WEIR_OK;
}

static weir_status add_rejected(weir_context *context, weir_block *block,
                                const weir__json_span *span, const weir_buffer *reason)
{
    weir_record *record =
        weir_block_add(block, NULL, span->line, block->data + span->start, span->size);

    if (record == NULL || reason->failed)
        return WEIR_NO_MEMORY;
    return weir_record_reject(context, record, "%.*s", (int)reason->size, reason->data);
}

weir_status weir__json_decode(weir_context *context, weir__json_decoder *decoder, weir_block *block,
                              const weir__json_span *span, bool lone)
{
    char *text = block->data + span->start;
    weir__json_parsed object = {0};
    weir_status status = text[0] == '{'
                             ? weir__json_parse(decoder->parser, text, span->size, &object)
                             : WEIR_INVALID;

    decoder->text.size = 0;
    if (status == WEIR_INVALID) {
        weir__json_explain(text, span, &object, decoder->max_depth, &decoder->text);
        return add_rejected(context, block, span, &decoder->text);
    }
    if (status == WEIR_OK && lone)
        status = refuse_envelope(context, &decoder->text, block->file, &object);
    if (status != WEIR_OK)
        return status;

    const weir_columns *columns = recent_columns(decoder, &object);
    if (columns == NULL) {
        if (!check_keys(decoder, &object, &decoder->text))
            return add_rejected(context, block, span, &decoder->text);
        columns = new_columns(context, decoder, block, &object);
    }
    return columns != NULL ? add_record(block, span, columns, &object) : WEIR_NO_MEMORY;
}
