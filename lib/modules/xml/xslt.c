/* The xslt step. Workers share the compiled stylesheet and schema, which they only read. */
#include "schema.h"
#include "stream.h"
#include "watch.h"

#include <libxslt/security.h>
#include <libxslt/transform.h>
#include <libxslt/variables.h>
#include <libxslt/xsltutils.h>
#include <limits.h>

typedef struct xslt_step {
    weir_texts stylesheet, xsd;
    weir_column column, into;
    const weir_node *params;

    xsltStylesheetPtr compiled;
    xsltSecurityPrefsPtr limits;
    xmlSchemaPtr schema;
} xslt_step;

/* Text is UTF-8 by now, whatever it declares. An external DTD is never read. */
static xmlDocPtr parse(const weir_value *value)
{
    xmlParserCtxtPtr parser = xmlNewParserCtxt();
    bool is_text = value->type == WEIR_TEXT;

    if (parser == NULL)
        return NULL;
    parser->sax->externalSubset = NULL;
    xmlDocPtr document = xmlCtxtReadMemory(parser, value->text, (int)value->size, NULL, NULL,
                                           XML_PARSE_NOENT | XML_PARSE_DTDATTR | XML_PARSE_NOCDATA |
                                               XML_PARSE_NONET | XML_PARSE_BIG_LINES |
                                               (is_text ? XML_PARSE_IGNORE_ENC : 0));
    xmlFreeParserCtxt(parser);
    return document;
}

static bool apply(const xslt_step *step, xml_watch *watch, xmlDocPtr document, xmlChar **text,
                  int *size)
{
    xsltTransformContextPtr run = xsltNewTransformContext(step->compiled, document);
    bool ready = run != NULL && xsltSetCtxtSecurityPrefs(step->limits, run) == 0;

    for (size_t i = 0; ready && step->params != NULL && i < step->params->count; i++)
        ready = xsltQuoteOneUserParam(run, BAD_CAST step->params->items[i].key,
                                      BAD_CAST step->params->items[i].text) == 0;
    xml_watch_follow(watch, run);
    xmlDocPtr result =
        ready ? xsltApplyStylesheetUser(step->compiled, document, NULL, NULL, NULL, run) : NULL;
    xml_watch_follow(watch, NULL);
    bool applied = result != NULL && run->state == XSLT_STATE_OK &&
                   xsltSaveResultToString(text, size, result, step->compiled) == 0;

    xmlFreeDoc(result);
    xsltFreeTransformContext(run);
    return applied;
}

static weir_status keep_if_valid(weir_context *context, xslt_step *step, weir_record *record,
                                 const char *text, size_t size)
{
    weir_value value = weir_value_text(text, size);
    weir_status status = WEIR_OK;

    if (step->schema != NULL) {
        xml_stream stream = {.file = "the result", .schema = step->schema};
        if (size > 0)
            status = xml_stream_feed(context, &stream, text, size);
        if (status == WEIR_OK)
            status = xml_stream_feed(context, &stream, NULL, 0);
        xml_stream_close(&stream);
    }
    if (status == WEIR_FAILED) {
        weir_error cause = *weir_context_error(context);
        return weir_record_reject(context, record, "%s", cause.message);
    }
    if (weir_text_valid_prefix(text, size) < size)
        value.type = WEIR_BYTES; /* in the encoding that xsl:output asks for */
    return status == WEIR_OK ? weir_record_set_copy(record, &step->into, value) : status;
}

static weir_status transform(weir_context *context, xslt_step *step, xml_watch *watch,
                             weir_record *record)
{
    const weir_value *value = weir_record_get(record, &step->column);

    if (value == NULL || (value->type != WEIR_TEXT && value->type != WEIR_BYTES) ||
        value->size == 0 || value->size > INT_MAX)
        return weir_record_reject(context, record, "there is no XML document in the column \"%s\"",
                                  step->column.name);

    xml_guard reading = {0}, running = {.files = step->stylesheet};
    xml_guard_enter(&reading);
    xmlDocPtr document = parse(value);
    xml_guard_leave(&reading);

    xmlChar *text = NULL;
    int size = 0;
    bool parsed = document != NULL && !reading.failed;
    xml_guard_enter(&running);
    bool applied = parsed && apply(step, watch, document, &text, &size) && !running.failed;
    xmlFreeDoc(document);
    xml_guard_leave(&running);

    weir_status status;
    if (weir_context_stopped(context))
        status = WEIR_CANCELLED;
    else if (!parsed && reading.line > 0)
        status = weir_record_reject(context, record, "line %u of the document: %s", reading.line,
                                    reading.cause);
    else if (!parsed)
        status = weir_record_reject(context, record, "the document %s", xml_guard_cause(&reading));
    else if (!applied)
        status = weir_record_reject(context, record, "%s: %s", step->stylesheet.items[0].text,
                                    xml_guard_cause(&running));
    else
        status =
            keep_if_valid(context, step, record, text != NULL ? (char *)text : "", (size_t)size);
    if (applied && running.remarks[0] != '\0')
        weir_context_log(context, "%s: %s", step->stylesheet.items[0].text, running.remarks);
    xmlFree(text);
    return status;
}

static weir_status process(weir_context *context, void *self, weir_record **records, size_t count)
{
    xml_watch watch;
    weir_status status = xml_watch_open(context, &watch);

    if (status != WEIR_OK)
        return status;
    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        status = transform(context, self, &watch, records[i]);
    xml_watch_close(&watch);
    return status;
}

static weir_status compile(weir_context *context, xslt_step *step)
{
    static const xsltSecurityOption forbidden[] = {
        XSLT_SECPREF_WRITE_FILE, XSLT_SECPREF_CREATE_DIRECTORY, XSLT_SECPREF_READ_NETWORK,
        XSLT_SECPREF_WRITE_NETWORK};
    xml_guard guard = {.files = step->stylesheet};

    xml_guard_enter(&guard);
    if (step->limits == NULL)
        step->limits = xsltNewSecurityPrefs();
    bool limited = step->limits != NULL;
    for (size_t i = 0; limited && i < sizeof forbidden / sizeof *forbidden; i++)
        limited = xsltSetSecurityPrefs(step->limits, forbidden[i], xsltSecurityForbid) == 0;
    if (limited)
        step->compiled = xsltParseStylesheetFile(BAD_CAST step->stylesheet.items[0].text);
    xml_guard_leave(&guard);

    if (step->compiled != NULL && step->compiled->errors == 0 && !guard.failed)
        return WEIR_OK;
    xsltFreeStylesheet(step->compiled);
    step->compiled = NULL;
    return limited ? xml_guard_refuse_file(context, &guard) : WEIR_NO_MEMORY;
}

static void keep_mark(void *mark)
{
    (void)mark;
}

static weir_status bind(weir_context *context, void *self, weir_schema *schema)
{
    xslt_step *step = self;
    weir_status status = step->compiled == NULL ? compile(context, step) : WEIR_OK;

    if (status == WEIR_OK)
        status = xml_schema_load(context, step->xsd, &step->schema);
    if (status == WEIR_OK)
        status = weir_context_share(context, XML_TRANSFORMED, (char *)XML_TRANSFORMED, keep_mark);
    if (status == WEIR_OK)
        status = weir_schema_require(context, schema, weir_context_node(context), step->column.name,
                                     NULL);
    return status == WEIR_OK ? weir_schema_set(context, schema, step->into.name, WEIR_NULL)
                             : status;
}

static weir_status configure(weir_context *context, void *self)
{
    xslt_step *step = self;
    const weir_node *params = step->params;
    bool is_map = params == NULL || params->kind == WEIR_NODE_MAP;

    if (step->into.name == NULL)
        step->into.name = step->column.name;
    for (size_t i = 0; is_map && params != NULL && i < params->count; i++)
        is_map = params->items[i].kind == WEIR_NODE_TEXT;
    if (!is_map)
        return weir_node_refuse(params, weir_context_error(context),
                                "params must be a map of names to text");
    if (step->stylesheet.count == 0)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "stylesheet names no file");
    return WEIR_OK;
}

static void destroy(void *self)
{
    xslt_step *step = self;

    xsltFreeStylesheet(step->compiled);
    xsltFreeSecurityPrefs(step->limits);
    xmlSchemaFree(step->schema);
}

static const weir_option options[] = {
    {"stylesheet", WEIR_OPTION_TEXTS, offsetof(xslt_step, stylesheet),
     "an XSLT 1.0 stylesheet, then any files that it includes or reads", NULL,
     WEIR_OPTION_REQUIRED | WEIR_OPTION_MAIN | WEIR_OPTION_READS, NULL},
    {"params", WEIR_OPTION_NODE, offsetof(xslt_step, params),
     "a map of the stylesheet's parameters, passed as text", NULL, 0, NULL},
    {"column", WEIR_OPTION_TEXT, offsetof(xslt_step, column.name),
     "the column that holds the document", "content", 0, NULL},
    {"into", WEIR_OPTION_TEXT, offsetof(xslt_step, into.name),
     "the column for the result, if it is another", NULL, 0, NULL},
    {"xsd", WEIR_OPTION_TEXTS, offsetof(xslt_step, xsd),
     "an XML Schema that the result must fit, then any files that it includes", NULL,
     WEIR_OPTION_READS, NULL},
    {0},
};

const weir_step_type xslt_step_type = {
    .about = {.name = "xslt",
              .help = "transforms a whole XML document",
              .options = options,
              .size = sizeof(xslt_step),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .bind = bind,
    .process = process,
};
