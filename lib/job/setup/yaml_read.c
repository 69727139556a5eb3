/* YAML into nodes. It is read from libyaml's events, since its document loader lets duplicate keys,
 * cycles and any depth through. An alias shares its anchor's items but is charged their full size
 * and depth, so whoever walks the tree later is bounded too. */
#include "dictionary.h"
#include "job.h"

#include <inttypes.h>
#include <string.h>
#include <yaml.h>

typedef struct anchor {
    weir_node node;
    uint64_t size;
    unsigned height;
    bool complete;
} anchor;

typedef struct reader {
    weir_job *job;
    const char *file, *text;
    size_t text_size;
    yaml_parser_t parser;
    yaml_event_t event;
    weir__dictionary anchors;
    uint64_t size;    /* of all nodes so far, with aliases expanded */
    unsigned deepest; /* under the node that is being read */
} reader;

static weir_status read_node(reader *in, unsigned depth, weir_node *node);

static weir_node here(const reader *in)
{
    unsigned line = (unsigned)in->event.start_mark.line + 1;
    return (weir_node){.file = in->file, .line = line, .text_line = line};
}

static weir_status refuse_here(reader *in, const char *message)
{
    weir_node place = here(in);
    return weir_node_refuse(&place, &in->job->error, "%s", message);
}

/* The start of a line, counted from 0, or the end of the text. */
static size_t offset_of_line(const reader *in, size_t line)
{
    size_t offset = 0;

    while (line > 0 && offset < in->text_size)
        line -= in->text[offset++] == '\n';
    return offset;
}

static const char *syntax_hint(const reader *in, size_t line)
{
    /* Words of libyaml's message, and what people have usually done to get it. */
    static const char *const hints[][2] = {
        {"cannot start",
         "; remove any ``` lines, and put quotes around text that starts with `, @ or %"},
        {"escape", "; in single quotes a backslash is only a backslash"},
        {"mapping values", "; check the indentation, and put quotes around text that has ': '"},
        {"expected ','",
         "; inside { } and [ ], put quotes around text that has ${name}, brackets or commas"},
        {"expected key", "; check the indentation, and put quotes around the whole of a text that "
                         "starts with one, or with { or ["},
        {"expected alphabetic", "; put quotes around text that starts with * or &"},
        {"sequence entries",
         "; start each entry of a list on a new line, and put quotes around a lone -"},
        {"<document start>", "; is this a job file? `weir load` takes a file of data"},
    };
    size_t at = offset_of_line(in, line);

    while (at < in->text_size && in->text[at] == ' ')
        at++;
    if (at < in->text_size && in->text[at] == '\t')
        return "; indent with spaces, not tabs";
    if (memmem(in->text, offset_of_line(in, line + 1), "\xc2\xa0", 2) != NULL)
        return "; the file has no-break spaces, which YAML does not take for spaces";
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++)
        if (strstr(in->parser.problem, hints[i][0]) != NULL)
            return hints[i][1];
    return "";
}

static weir_status refuse_syntax(reader *in)
{
    const yaml_parser_t *parser = &in->parser;
    weir_node place = {.file = in->file, .line = 1};
    weir_error *error = &in->job->error;

    if (parser->error == YAML_MEMORY_ERROR || parser->problem == NULL)
        return weir_error_no_memory(error);
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset && i < in->text_size; i++)
            place.line += in->text[i] == '\n';
        return weir_node_refuse(&place, error, "bad YAML: %s; save the job file as UTF-8 text",
                                parser->problem);
    }
    place.line = (unsigned)parser->problem_mark.line + 1;
    const char *hint = syntax_hint(in, parser->problem_mark.line);
    if (parser->context == NULL || parser->context_mark.line == parser->problem_mark.line)
        return weir_node_refuse(&place, error, "bad YAML: %s%s", parser->problem, hint);
    return weir_node_refuse(&place, error, "bad YAML: %s, %s from line %zu%s", parser->problem,
                            parser->context, parser->context_mark.line + 1, hint);
}

static weir_status advance(reader *in)
{
    yaml_event_delete(&in->event);
    return yaml_parser_parse(&in->parser, &in->event) ? WEIR_OK : refuse_syntax(in);
}

static weir_status charge(reader *in, uint64_t size, unsigned depth)
{
    weir_node place = here(in);

    in->size += size;
    if (depth > in->deepest)
        in->deepest = depth;
    if (depth > WEIR__MAX_JOB_DEPTH)
        return weir_node_refuse(&place, &in->job->error,
                                "the job nests deeper than the limit of %d levels",
                                WEIR__MAX_JOB_DEPTH);
    if (in->size > in->job->max_size)
        return weir_node_refuse(&place, &in->job->error,
                                "the job is over the limit of %" PRIu64
                                " bytes, counting aliases in full; --max-job-size raises it",
                                in->job->max_size);
    return WEIR_OK;
}

static weir_status read_scalar(reader *in, unsigned depth, weir_node *node)
{
    const char *text = (const char *)in->event.data.scalar.value;
    const char *tag = (const char *)in->event.data.scalar.tag;
    size_t size = in->event.data.scalar.length;
    yaml_scalar_style_t style = in->event.data.scalar.style;

    if (memchr(text, '\0', size) != NULL)
        return refuse_here(in, "text in a job cannot hold a NUL character");
    node->text = weir_pool_text(&in->job->pool, text, size);
    if (node->text == NULL)
        return weir_error_no_memory(&in->job->error);
    node->quoted =
        style != YAML_PLAIN_SCALAR_STYLE || (tag != NULL && strcmp(tag, YAML_STR_TAG) == 0);
    node->text_line += style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
    return charge(in, size + 1, depth);
}

static weir_status read_alias(reader *in, unsigned depth, weir_node *node)
{
    const char *name = (const char *)in->event.data.alias.anchor;
    const anchor *found = weir__dictionary_get(&in->anchors, name);

    if (found == NULL)
        return weir_node_refuse(node, &in->job->error,
                                "the alias *%s has no anchor before it; put quotes around text "
                                "that starts with *",
                                name);
    if (!found->complete)
        return weir_node_refuse(node, &in->job->error, "the alias *%s stands inside its own anchor",
                                name);
    *node = found->node;
    return charge(in, found->size, depth + found->height);
}

static weir_status append(reader *in, weir_node *parent, weir_node item)
{
    if (weir_node_append(&in->job->pool, parent, item) == NULL)
        return weir_error_no_memory(&in->job->error);
    return WEIR_OK;
}

static weir_status read_list(reader *in, unsigned depth, weir_node *list)
{
    weir_status status = charge(in, 1, depth);

    list->kind = WEIR_NODE_LIST;
    while (status == WEIR_OK && (status = advance(in)) == WEIR_OK &&
           in->event.type != YAML_SEQUENCE_END_EVENT) {
        weir_node item;
        if ((status = read_node(in, depth + 1, &item)) == WEIR_OK)
            status = append(in, list, item);
    }
    return status;
}

/* A merge key, `<<`, gives an entry with no key. */
static weir_status read_entry(reader *in, unsigned depth, weir__dictionary *keys, weir_node *entry)
{
    weir_node key;
    weir_status status = read_node(in, depth, &key);

    if (status != WEIR_OK)
        return status;
    if (key.kind != WEIR_NODE_TEXT)
        return weir_node_refuse(&key, &in->job->error,
                                "a key must be text; put quotes around text that starts with { "
                                "or [");
    if ((status = advance(in)) != WEIR_OK || (status = read_node(in, depth, entry)) != WEIR_OK)
        return status;
    entry->line = key.line;
    if (!key.quoted && strcmp(key.text, "<<") == 0)
        return WEIR_OK;

    entry->key = key.text;
    if (weir__dictionary_get(keys, key.text) != NULL)
        return weir_node_refuse(entry, &in->job->error, "the key \"%.200s\" is given twice",
                                key.text);
    return weir__dictionary_put(keys, key.text, key.text) ? WEIR_OK
                                                          : weir_error_no_memory(&in->job->error);
}

/* Adds the entries of a map, or of a list of maps, whose keys are not yet taken. */
static weir_status merge(reader *in, const weir_node *from, weir__dictionary *keys, weir_node *map)
{
    weir_status status = WEIR_OK;

    if (from->kind == WEIR_NODE_TEXT)
        return weir_node_refuse(from, &in->job->error, "<< takes a map or a list of maps");
    for (size_t i = 0; status == WEIR_OK && i < from->count; i++) {
        const weir_node *item = &from->items[i];
        if (from->kind == WEIR_NODE_LIST)
            status = merge(in, item, keys, map);
        else if (weir__dictionary_get(keys, item->key) == NULL)
            status = weir__dictionary_put(keys, item->key, item)
                         ? append(in, map, *item)
                         : weir_error_no_memory(&in->job->error);
    }
    return status;
}

static weir_status expand_merges(reader *in, weir__dictionary *keys, weir_node *map)
{
    weir_node written = *map;
    weir_status status = WEIR_OK;

    map->items = NULL;
    map->count = 0;
    for (size_t i = 0; status == WEIR_OK && i < written.count; i++)
        status = written.items[i].key != NULL ? append(in, map, written.items[i])
                                              : merge(in, &written.items[i], keys, map);
    return status;
}

/* In `{a: f(x, y)}` the comma ends the value, and `y)` is a key with none. */
static weir_status refuse_split_call(reader *in, const weir_node *map, const weir_node *entry)
{
    if (map->count == 0 || entry->key == NULL || !weir__node_is_blank(entry))
        return WEIR_OK;

    const weir_node *before = &map->items[map->count - 1];
    int unclosed = 0;
    for (const char *at = before->text; at != NULL && !before->quoted && *at != '\0'; at++)
        unclosed += (*at == '(') - (*at == ')');
    if (unclosed <= 0 || before->line != entry->line)
        return WEIR_OK;
    return weir_node_refuse(before, &in->job->error,
                            "inside { } a comma ends a value, here after \"%.200s\"; put quotes "
                            "around the whole value",
                            before->text);
}

static weir_status read_map(reader *in, unsigned depth, weir_node *map)
{
    weir__dictionary keys = {0};
    weir_status status = charge(in, 1, depth);
    bool merges = false;

    map->kind = WEIR_NODE_MAP;
    while (status == WEIR_OK && (status = advance(in)) == WEIR_OK &&
           in->event.type != YAML_MAPPING_END_EVENT) {
        weir_node entry = {0};
        if ((status = read_entry(in, depth + 1, &keys, &entry)) == WEIR_OK &&
            (status = refuse_split_call(in, map, &entry)) == WEIR_OK)
            status = append(in, map, entry);
        merges |= entry.key == NULL;
    }
    if (status == WEIR_OK && merges)
        status = expand_merges(in, &keys, map);
    weir__dictionary_free(&keys);
    return status;
}

/* Refuses a tag that is not YAML's own, and notes an anchor if there is one. */
static weir_status read_properties(reader *in, anchor **noted)
{
    static const char own_tags[] = "tag:yaml.org,2002:";
    /* The data of all three kinds of event start with these two. */
    const char *name = (const char *)in->event.data.scalar.anchor;
    const char *tag = (const char *)in->event.data.scalar.tag;

    if (tag != NULL && strncmp(tag, own_tags, sizeof own_tags - 1) != 0)
        return refuse_here(in, "jobs have no YAML tags; put quotes around text that starts with !");
    if (name == NULL)
        return WEIR_OK;
    name = weir_pool_text(&in->job->pool, name, strlen(name));
    *noted = weir_pool_alloc(&in->job->pool, 1, sizeof **noted);
    if (name == NULL || *noted == NULL || !weir__dictionary_put(&in->anchors, name, *noted))
        return weir_error_no_memory(&in->job->error);
    return WEIR_OK;
}

/* Reads the node that starts with the current event, and stops on its last. */
static weir_status read_node(reader *in, unsigned depth, weir_node *node)
{
    *node = here(in);
    if (in->event.type == YAML_ALIAS_EVENT)
        return read_alias(in, depth, node);

    anchor *noted = NULL;
    weir_status status = read_properties(in, &noted);
    if (status != WEIR_OK)
        return status;

    uint64_t size_before = in->size;
    unsigned deepest_before = in->deepest;
    in->deepest = depth;
    if (in->event.type == YAML_SCALAR_EVENT)
        status = read_scalar(in, depth, node);
    else if (in->event.type == YAML_SEQUENCE_START_EVENT)
        status = read_list(in, depth, node);
    else
        status = read_map(in, depth, node);
    if (noted != NULL)
        *noted = (anchor){*node, in->size - size_before, in->deepest - depth, true};
    if (deepest_before > in->deepest)
        in->deepest = deepest_before;
    return status;
}

static weir_status read_documents(reader *in)
{
    weir_status status = WEIR_OK;

    while (status == WEIR_OK && (status = advance(in)) == WEIR_OK &&
           in->event.type != YAML_STREAM_END_EVENT) {
        weir_node document;
        if (in->event.type == YAML_DOCUMENT_START_EVENT && (status = advance(in)) == WEIR_OK &&
            (status = read_node(in, 0, &document)) == WEIR_OK && !weir__node_is_blank(&document))
            status = append(in, &in->job->documents, document);
    }
    return status;
}

weir_status weir__yaml_read(weir_job *job, const char *file, const char *text, size_t size)
{
    reader in = {.job = job, .file = file, .text = text, .text_size = size};

    if (size > job->max_size)
        return charge(&in, size, 0);
    if (!yaml_parser_initialize(&in.parser))
        return weir_error_no_memory(&job->error);
    yaml_parser_set_input_string(&in.parser, (const unsigned char *)text, size);

    weir_status status = read_documents(&in);
    yaml_event_delete(&in.event);
    yaml_parser_delete(&in.parser);
    weir__dictionary_free(&in.anchors);
    return status;
}
