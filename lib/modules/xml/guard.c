#include "guard.h"

#include <errno.h>
#include <libexslt/exslt.h>
#include <libxml/parserInternals.h>
#include <libxml/uri.h>
#include <libxml/xmlschemastypes.h>
#include <libxslt/xslt.h>
#include <libxslt/xsltutils.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* These two hooks are global to the process, so calls from outside a guard are passed on to the
 * hooks that were there before. */
static xmlExternalEntityLoader outer_loader;
static xmlGenericErrorFunc outer_printer;

static void keep_to_one_line(char *text)
{
    size_t size = weir_text_valid_prefix(text, strlen(text));

    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] < ' ')
            text[i] = ' ';
    text[size] = '\0';
}

void xml_guard_fail(xml_guard *guard, unsigned line, const char *format, ...)
{
    va_list arguments;

    if (guard->failed)
        return;
    guard->failed = true;
    guard->line = line;
    va_start(arguments, format);
    vsnprintf(guard->cause, sizeof guard->cause, format, arguments);
    va_end(arguments);
    keep_to_one_line(guard->cause);
}

#if LIBXML_VERSION >= 21200
typedef const xmlError reported_error;
#else
typedef xmlError reported_error;
#endif

static void catch_error(void *arg, reported_error *error)
{
    xml_guard *guard = arg;
    const char *message = error->message != NULL ? error->message : "unknown fault";
    int size = (int)strlen(message);

    /* An entity that is not declared would be left out, so that warning counts too. */
    if (guard->failed || error->code == XML_WAR_NS_URI ||
        (error->level < XML_ERR_ERROR && error->code != XML_WAR_UNDECLARED_ENTITY))
        return;
    while (size > 0 && message[size - 1] == '\n')
        size--;
    guard->invalid = error->domain == XML_FROM_SCHEMASV;
    xml_guard_fail(guard, (unsigned)error->line, "%.*s", size, message);
}

static xml_guard *current_guard(void)
{
    return xmlStructuredError == catch_error ? xmlStructuredErrorContext : NULL;
}

/* Before each fault, libxslt prints its location: "KIND error: file F line N element E". */
static void add_remark(xml_guard *guard, const char *text)
{
    const char *location = strstr(text, " error: file ");
    size_t used = strlen(guard->remarks);

    if (location != NULL)
        text = location + strlen(" error: file ");
    size_t size = strlen(text);
    size -= size > 0 && text[size - 1] == '\n';
    snprintf(guard->remarks + used, sizeof guard->remarks - used, "%s%.*s%s", used > 0 ? " " : "",
             (int)size, text, location != NULL ? ":" : "");
    keep_to_one_line(guard->remarks);
}

static void catch_remark(void *arg, const char *format, ...) WEIR_PRINTF(2, 3);
static void catch_remark(void *arg, const char *format, ...)
{
    xml_guard *guard = current_guard();
    char text[sizeof guard->remarks];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (guard == NULL) {
        outer_printer(arg, "%s", text);
        return;
    }
    add_remark(guard, text);
}

static const char *named_file(const xml_guard *guard, const char *path)
{
    struct stat wanted, named;

    if (path == NULL || stat(path, &wanted) != 0)
        return NULL;
    for (size_t i = 0; i < guard->files.count; i++)
        if (stat(guard->files.items[i].text, &named) == 0 && named.st_dev == wanted.st_dev &&
            named.st_ino == wanted.st_ino)
            return guard->files.items[i].text;
    return NULL;
}

static xmlParserInputPtr load_if_named(const char *url, const char *id, xmlParserCtxtPtr parser)
{
    xml_guard *guard = current_guard();

    if (guard == NULL)
        return outer_loader(url, id, parser);

    const char *path = named_file(guard, url);
    if (path == NULL && url != NULL) {
        char *unescaped = xmlURIUnescapeString(url, 0, NULL);
        path = named_file(guard, unescaped);
        xmlFree(unescaped);
    }
    if (path != NULL)
        return xmlNewInputFromFile(parser, path);
    xml_guard_fail(guard, 0, "refers to %s, which is not read because the job does not name it",
                   url != NULL ? url : "another file");
    return NULL;
}

static void start_libraries(void)
{
    xmlInitParser();
    xsltInit();
    exsltCommonRegister();
    exsltDateRegister();
    exsltFuncRegister();
    exsltMathRegister();
    exsltSetsRegister();
    exsltStrRegister();
    xmlSchemaInitTypes();
    outer_loader = xmlGetExternalEntityLoader();
    xmlSetExternalEntityLoader(load_if_named);
    outer_printer = xsltGenericError;
    xsltSetGenericErrorFunc(xsltGenericErrorContext, catch_remark);
}

void xml_guard_enter(xml_guard *guard)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_libraries);
    guard->outer_handler = xmlStructuredError;
    guard->outer_arg = xmlStructuredErrorContext;
    guard->outer_printer = xmlGenericError;
    xmlSetStructuredErrorFunc(guard, catch_error);
    xmlSetGenericErrorFunc(xmlGenericErrorContext, catch_remark);
}

void xml_guard_leave(xml_guard *guard)
{
    xmlSetStructuredErrorFunc(guard->outer_arg, guard->outer_handler);
    xmlSetGenericErrorFunc(xmlGenericErrorContext, guard->outer_printer);
}

const char *xml_guard_cause(const xml_guard *guard)
{
    if (guard->failed)
        return guard->cause;
    return guard->remarks[0] != '\0' ? guard->remarks : "cannot be used";
}

weir_status xml_guard_refuse_file(weir_context *context, const xml_guard *guard)
{
    const weir_node *file = &guard->files.items[0];
    weir_error *error = weir_context_error(context);
    struct stat found;

    for (size_t i = 0; i < guard->files.count; i++)
        if (stat(file[i].text, &found) != 0)
            return weir_node_refuse(&file[i], error, "%s: %s", file[i].text, strerror(errno));
    if (guard->line == 0)
        return weir_node_refuse(file, error, "%s: %s", file->text, xml_guard_cause(guard));
    return weir_node_refuse(file, error, "%s:%u: %s", file->text, guard->line, guard->cause);
}
