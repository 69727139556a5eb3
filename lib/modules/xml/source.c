/* The xml source: streams a document, and makes a record of each element at one path. */
#include "element.h"
#include "outline.h"
#include "schema.h"
#include "selector.h"

#include <inttypes.h>
#include <string.h>

enum { GUESS_FROM = 1 << 20, PATHS_IN_A_NOTE = 5 };

typedef struct xml_source {
    weir_input input;
    const char *records_at;
    weir_texts xsd;
    xml_element element;
    xmlSchemaPtr schema;

    /* Of the file being read. */
    xml_stream stream;
    weir_buffer portion;
    weir_buffer guess;   /* stands in for records_at */
    xml_outline outline; /* of what is outside the records */
    weir_buffer open;    /* the names of the open elements there */
    uint64_t records, record_line;

    /* Of the block. */
    weir_context *context;
    weir_block *block;
    const weir_columns *recent;
} xml_source;

static weir_status check_size(const xml_source *source, weir_status status)
{
    if (status != WEIR_OK ||
        xml_element_size(&source->element) <= weir_context_settings(source->context)->max_record)
        return status;
    return weir_input_too_long(source->context, source->input.name, source->record_line);
}

/* A guess must not leave a second list of records behind. */
static weir_status refuse_second_list(xml_source *source, const xml_path *list)
{
    weir_buffer other = {0};

    xml_path_print(list, &other);
    weir_status status =
        other.failed ? WEIR_NO_MEMORY
                     : weir_context_fail(source->context,
                                         "%s:%" PRIu64 ": there are records at both %s and %s; "
                                         "set `records_at` to the ones to read",
                                         source->input.name, xml_stream_tag_line(&source->stream),
                                         source->guess.data, other.data);
    weir_buffer_free(&other);
    return status;
}

static weir_status start_outside(xml_source *source, const xml_tag *tag, bool *is_record)
{
    const char *path = source->records_at != NULL ? source->records_at : source->guess.data;

    weir_buffer_append(&source->open, &tag->name.local, sizeof(char *));
    if (source->open.failed || xml_outline_start(&source->outline, tag) != WEIR_OK)
        return WEIR_NO_MEMORY;
    *is_record = xml_selector_matches(path, (const char *const *)source->open.data,
                                      source->open.size / sizeof(char *));

    xml_path *here = source->outline.current;
    here->is_record |= *is_record && source->outline.untracked_depth == 0;
    for (; source->records_at == NULL && !*is_record && here != NULL; here = here->parent)
        if (xml_path_is_list(here))
            return refuse_second_list(source, here);
    return WEIR_OK;
}

static weir_status on_start(void *self, const xml_tag *tag)
{
    xml_source *source = self;

    if (source->element.depth == 0) {
        bool is_record = false;
        weir_status status = start_outside(source, tag, &is_record);
        if (status != WEIR_OK || !is_record)
            return status;
        source->record_line = xml_stream_tag_line(&source->stream);
    }
    return check_size(source, xml_element_start(&source->element, &source->stream, tag));
}

static weir_status on_text(void *self, const char *text, size_t size)
{
    xml_source *source = self;

    if (source->element.depth == 0)
        return xml_outline_text(&source->outline, text, size);
    return check_size(source, xml_element_text(&source->element, text, size));
}

static weir_status on_end(void *self)
{
    xml_source *source = self;
    bool in_record = source->element.depth > 0;

    if (in_record)
        xml_element_end(&source->element);
    if (source->element.depth > 0)
        return WEIR_OK;
    source->open.size -= sizeof(char *);
    xml_outline_end(&source->outline);
    source->records += in_record;
    return in_record ? xml_element_add(source->context, &source->element, source->block,
                                       source->record_line, &source->recent)
                     : WEIR_OK;
}

static xml_stream stream_for(const xml_source *source, xml_handler handler)
{
    return (xml_stream){
        .file = source->input.name, .handler = handler, .is_utf8 = source->input.encoding != NULL};
}

/* Outlines the start of the file, and puts it back. A fault in it is found again when it is read.
 */
static weir_status guess_records(weir_context *context, xml_source *source, weir_block *block)
{
    xml_outline outline = {0};
    xml_stream stream = stream_for(
        source, (xml_handler){xml_outline_start, xml_outline_text, xml_outline_end, &outline});
    weir_status status = WEIR_OK;

    for (bool ended = false; status == WEIR_OK && !ended && block->size < GUESS_FROM;)
        status = weir_input_fill(context, &source->input, block, block->wanted, &ended);
    size_t size = block->size < GUESS_FROM ? block->size : GUESS_FROM;
    if (status == WEIR_OK && xml_stream_feed(context, &stream, block->data, size) == WEIR_NO_MEMORY)
        status = WEIR_NO_MEMORY;

    const xml_path *guess = xml_outline_guess(&outline);
    source->guess.size = 0;
    if (guess != NULL)
        xml_path_print(guess, &source->guess);
    else
        weir_buffer_printf(&source->guess, "/*/*");
    xml_stream_close(&stream);
    xml_outline_free(&outline);
    if (status != WEIR_OK || source->guess.failed)
        return status != WEIR_OK ? status : WEIR_NO_MEMORY;
    return weir_input_put_back(context, &source->input, block, 0);
}

static weir_status start_file(weir_context *context, xml_source *source, weir_block *block)
{
    source->stream = stream_for(source, (xml_handler){on_start, on_text, on_end, source});
    source->stream.schema = source->schema;
    source->element.depth = source->open.size = 0;
    source->records = 0;
    source->record_line = 1;
    return source->records_at == NULL ? guess_records(context, source, block) : WEIR_OK;
}

static void end_file(xml_source *source)
{
    xml_stream_close(&source->stream);
    xml_outline_free(&source->outline);
}

static void note_guess(weir_context *context, const xml_source *source, weir_buffer *text)
{
    size_t count = 0;

    weir_buffer_printf(text, "%s: read the records at %s", source->input.name, source->guess.data);
    for (const xml_path *path = source->outline.root; path != NULL; path = xml_path_after(path)) {
        if (path->is_record || !(path->has_words || path->has_attributes) ||
            ++count > PATHS_IN_A_NOTE)
            continue;
        weir_buffer_printf(text, count == 1 ? ", and passed over " : ", ");
        xml_path_print(path, text);
        weir_buffer_printf(text, "%s", path->has_words ? "" : "/@*");
    }
    if (count > PATHS_IN_A_NOTE)
        weir_buffer_printf(text, " and %zu more", count - PATHS_IN_A_NOTE);
    if (count > 0 && !text->failed)
        weir_context_note(context, "%s", text->data);
}

/* A file with no records is fine if its list is empty. If it holds something else, records_at is
 * wrong. */
static weir_status judge_file(weir_context *context, const xml_source *source)
{
    const xml_path *guess = source->records == 0 ? xml_outline_guess(&source->outline) : NULL;
    weir_buffer text = {0};
    weir_status status = WEIR_OK;

    if (source->records_at == NULL) {
        note_guess(context, source, &text);
    } else if (guess != NULL) {
        xml_path_print(guess, &text);
        size_t size = text.size;
        bool leads_there = !text.failed && strncmp(source->records_at, text.data, size) == 0 &&
                           source->records_at[size] == '/' && !guess->repeats;
        if (leads_there)
            weir_context_note(context, "%s: there is nothing at %s", source->input.name,
                              source->records_at);
        else if (!text.failed)
            status = weir_context_fail(
                context, "%s: there is nothing at `records_at`, %s; the records seem to be at %s",
                source->input.name, source->records_at, text.data);
    }
    if (text.failed)
        status = WEIR_NO_MEMORY;
    weir_buffer_free(&text);
    return status;
}

static weir_status read_block(weir_context *context, void *self, weir_block *block, bool *end)
{
    xml_source *source = self;
    weir_status status = WEIR_OK;
    bool found = true, ended = false;

    if (source->stream.file == NULL) {
        status = weir_input_next(context, &source->input, &found);
        if (status == WEIR_OK && found)
            status = start_file(context, source, block);
    }
    *end = !found;
    if (status != WEIR_OK || !found)
        return status;

    source->context = context;
    source->block = block;
    source->recent = NULL;
    block->file = source->input.name;
    block->line = source->record_line;
    uint64_t enough = source->stream.fed + block->wanted;
    do
        status = xml_stream_feed_from(context, &source->stream, &source->input, &source->portion,
                                      &ended);
    while (status == WEIR_OK && !ended && source->stream.fed < enough &&
           !weir_block_is_full(block) && !weir_input_would_wait(&source->input));
    block->consumed += weir_input_consumed(&source->input);

    if (status == WEIR_OK && ended) {
        status = judge_file(context, source);
        end_file(source);
    }
    return status;
}

static weir_status configure(weir_context *context, void *self)
{
    xml_source *source = self;

    if (source->records_at != NULL && !xml_selector_check(&source->records_at))
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "records_at must be a path of element names, such as "
                                "/feed/entry, /feed/* or //entry");
    source->input.part = source->records_at;
    return weir_input_configure(context, self);
}

static weir_status describe(weir_context *context, void *self, weir_schema *schema)
{
    xml_source *source = self;
    weir_status status = xml_schema_load(context, source->xsd, &source->schema);

    return status == WEIR_OK ? weir_input_describe(context, self, schema) : status;
}

static void close_source(weir_context *context, void *self)
{
    end_file(self);
    weir_input_close(context, self);
}

static void destroy(void *self)
{
    xml_source *source = self;

    xmlSchemaFree(source->schema);
    xml_element_free(&source->element);
    weir_buffer_free(&source->portion);
    weir_buffer_free(&source->guess);
    weir_buffer_free(&source->open);
    weir_input_destroy(self);
}

static const weir_option options[] = {
    WEIR_INPUT_OPTIONS,
    {"records_at", WEIR_OPTION_TEXT, offsetof(xml_source, records_at),
     "the elements that are records, as /feed/entry or //entry; by default those that repeat", NULL,
     0, NULL},
    {"lists", WEIR_OPTION_TEXTS, offsetof(xml_source, element.lists),
     "children that are read as a list even where there is only one", NULL, 0, NULL},
    {"xsd", WEIR_OPTION_TEXTS, offsetof(xml_source, xsd), XML_XSD_HELP, NULL, WEIR_OPTION_READS,
     NULL},
    {0},
};

const weir_source_type xml_source_type = {
    .about = {.name = "xml",
              .help = "streams XML elements, with their attributes and children as columns",
              .options = options,
              .size = sizeof(xml_source),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .describe = describe,
    .open = weir_input_open,
    .read = read_block,
    .close = close_source,
    .divide = weir_input_divide,
};
