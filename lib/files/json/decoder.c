#include "decoder.h"

#include "fault.h"
#include "files/common/json_outline.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>
#include <weir/keys.h>

enum { RECENT_LISTS = 8 };

struct weir__json_decoder {
    weir__json_parser *parser;
    uint64_t max_depth, max_columns;
    /* Of this block, the latest first. Most files have a few lists of keys, over and over. */
    const weir_columns *recent[RECENT_LISTS];
    weir_buffer text;
    bool has_top;

    weir__json_shape shape;
    weir_buffer object;          /* a record of another shape, written again */
    const weir_columns *columns; /* of this block's last array */
    const char *names;           /* which they were made from */
};

weir__json_decoder *weir__json_decoder_create(const weir_settings *settings, weir__json_shape shape)
{
    weir__json_decoder *decoder = calloc(1, sizeof *decoder);

    if (decoder == NULL)
        return NULL;
    decoder->max_depth =
        settings->max_depth < WEIR__JSON_DEEPEST ? settings->max_depth : WEIR__JSON_DEEPEST;
    decoder->shape = shape;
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
    weir_buffer_free(&decoder->object);
    free(decoder);
}

void weir__json_decoder_start(weir__json_decoder *decoder, bool has_top)
{
    decoder->has_top = has_top;
    decoder->columns = NULL;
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

static weir_status advise(const weir_block *block, weir_error *error)
{
    weir_advice advice;

    weir__json_advise(block->data, block->size, false, &advice);
    return weir_advice_append(&advice, error);
}

/* A file of one object with a list of objects in it is more often an envelope than a record, and
 * one of like objects is more often a record for each key. */
static weir_status refuse_envelope(weir_context *context, weir_buffer *key, const weir_block *block,
                                   const weir__json_span *span, const weir__json_parsed *object)
{
    if (weir__json_is_keyed(block->data + span->start, span->size)) {
        weir_context_fail(
            context,
            "%s: is one object of like objects, which could be one record or a record for each key",
            block->file);
        return advise(block, weir_context_error(context));
    }
    for (size_t i = 0; i < object->count; i++) {
        const weir_value *value = &object->values[i];
        if (value->type != WEIR_JSON || memmem(value->text, value->size, "[{", 2) == NULL)
            continue;
        weir_text_quote(object->names[i].text, object->names[i].size, key);
        if (key->failed)
            return WEIR_NO_MEMORY;
        weir_context_fail(context,
                          "%s: is one object, with a list of objects under %.*s; set "
                          "`records_at` to the list's path, or to / for a single record",
                          block->file, (int)key->size, key->data);
        return advise(block, weir_context_error(context));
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

static weir_status add_object(weir_context *context, weir__json_decoder *decoder, weir_block *block,
                              const weir__json_span *span, const weir__json_parsed *object)
{
    const weir_columns *columns = recent_columns(decoder, object);

    if (columns == NULL) {
        if (!check_keys(decoder, object, &decoder->text))
            return add_rejected(context, block, span, &decoder->text);
        columns = new_columns(context, decoder, block, object);
    }
    return columns != NULL ? add_record(block, span, columns, object) : WEIR_NO_MEMORY;
}

/* After WEIR_INVALID, `text` has the reason. */
static weir_status parse_as_object(weir__json_decoder *decoder, const char *text, size_t size,
                                   weir__json_parsed *object)
{
    bool is_keyed = decoder->shape == WEIR__JSON_KEYED;
    bool fits = (is_keyed ? weir__json_member_as_object
                          : weir__json_array_as_object)(text, size, &decoder->object);

    if (decoder->object.failed)
        return WEIR_NO_MEMORY;

    weir_status status =
        fits ? weir__json_parse(decoder->parser, decoder->object.data, decoder->object.size, object)
             : WEIR_INVALID;
    if (!fits)
        weir_buffer_printf(&decoder->text, "the record is not a well-formed %s, as `shape` says",
                           is_keyed ? "object" : "array");
    else if (status == WEIR_INVALID)
        weir_buffer_printf(&decoder->text, "not valid JSON: %s", object->fault);
    object->rewritten = true;
    return status;
}

/* Without `values`, the columns are numbered. After WEIR_INVALID, `text` has the reason. */
static weir_status name_columns(weir__json_decoder *decoder, weir_block *block,
                                const weir_value *values, size_t count)
{
    weir_name *names = calloc(count + 1, sizeof *names + WEIR_VALUE_ROOM);
    weir_status status = WEIR_NO_MEMORY;
    weir_buffer storage = {0};

    if (names == NULL)
        return status;
    for (size_t i = 0; i < count; i++)
        names[i].text =
            weir_value_print(values != NULL ? &values[i] : &(weir_value){0},
                             (char *)(names + count) + i * WEIR_VALUE_ROOM, &names[i].size);
    if (!check_keys(decoder, &(weir__json_parsed){.names = names, .count = count}, &decoder->text))
        status = WEIR_INVALID;
    else if (weir_header_names(names, count, true, &storage) == WEIR_OK &&
             (decoder->columns = weir_block_columns(block, names, count)) != NULL)
        status = WEIR_OK;
    weir_buffer_free(&storage);
    free(names);
    return status;
}

static weir_status decode_other_shape(weir_context *context, weir__json_decoder *decoder,
                                      weir_block *block, const weir__json_span *span)
{
    weir__json_parsed object = {0};
    weir_status status = WEIR_OK;

    if (span->names != NULL && (decoder->columns == NULL || decoder->names != span->names)) {
        decoder->names = span->names;
        if ((status = parse_as_object(decoder, span->names, strlen(span->names), &object)) ==
            WEIR_OK)
            status = name_columns(decoder, block, object.values, object.count);
        if (status == WEIR_INVALID && !decoder->text.failed)
            return weir_context_fail(context, "%s: in the array of names, %s", block->file,
                                     decoder->text.data);
    }
    if (status == WEIR_OK)
        status = parse_as_object(decoder, block->data + span->start, span->size, &object);
    if (status == WEIR_OK && decoder->shape == WEIR__JSON_KEYED)
        return add_object(context, decoder, block, span, &object);
    if (status == WEIR_OK && span->names == NULL &&
        (decoder->columns == NULL || decoder->columns->count != object.count))
        status = name_columns(decoder, block, NULL, object.count);
    if (status == WEIR_OK && decoder->columns->count == object.count)
        return add_record(block, span, decoder->columns, &object);
    if (status == WEIR_OK)
        weir_buffer_printf(&decoder->text, "the array has %zu items, not %zu", object.count,
                           decoder->columns->count);
    return status == WEIR_NO_MEMORY ? status : add_rejected(context, block, span, &decoder->text);
}

static weir_status reject_value(weir_context *context, weir__json_decoder *decoder,
                                weir_block *block, const weir__json_span *span,
                                const weir__json_parsed *object)
{
    const char *text = block->data + span->start;
    weir_error advice = {0};

    weir__json_explain(text, span, object, decoder->max_depth, &decoder->text);
    if (decoder->has_top && text[0] == '[' && !weir_context_settings(context)->rejects) {
        decoder->has_top = false;
        advise(block, &advice);
        weir_buffer_printf(&decoder->text, "%s", advice.message);
    }
    return add_rejected(context, block, span, &decoder->text);
}

weir_status weir__json_decode(weir_context *context, weir__json_decoder *decoder, weir_block *block,
                              const weir__json_span *span, bool lone)
{
    char *text = block->data + span->start;
    weir__json_parsed object = {0};

    decoder->text.size = 0;
    if (decoder->shape != WEIR__JSON_OBJECTS)
        return decode_other_shape(context, decoder, block, span);

    weir_status status = text[0] == '{'
                             ? weir__json_parse(decoder->parser, text, span->size, &object)
                             : WEIR_INVALID;
    if (status == WEIR_INVALID)
        return reject_value(context, decoder, block, span, &object);
    if (status == WEIR_OK && lone)
        status = refuse_envelope(context, &decoder->text, block, span, &object);
    return status == WEIR_OK ? add_object(context, decoder, block, span, &object) : status;
}
