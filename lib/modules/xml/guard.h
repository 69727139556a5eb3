/* Every call into libxml2 or libxslt is made inside a guard, which catches its errors and lets it
 * open only the files that the job named. A guard holds for the thread that entered it, so the rest
 * of a program that uses those libraries is not affected. */
#ifndef WEIR_XML_GUARD_H
#define WEIR_XML_GUARD_H

#include <libxml/xmlerror.h>
#include <weir/context.h>

/** Set `files`, and zero the rest. It may be entered many times, and keeps the first fault. */
typedef struct xml_guard {
    weir_texts files;

    bool failed;
    bool invalid;  /* the fault is against a schema */
    unsigned line; /* or 0 */
    char cause[512];
    char remarks[512]; /* what libxslt printed, which may be only a warning or xsl:message */

    xmlStructuredErrorFunc outer_handler;
    void *outer_arg;
    xmlGenericErrorFunc outer_printer;
} xml_guard;

void xml_guard_enter(xml_guard *guard);
void xml_guard_leave(xml_guard *guard);

void xml_guard_fail(xml_guard *guard, unsigned line, const char *format, ...) WEIR_PRINTF(3, 4);

/** The fault in words, else the remarks. */
const char *xml_guard_cause(const xml_guard *guard);

/** Refuses a job for the fault in a stylesheet or schema, the first of the guard's files. */
weir_status xml_guard_refuse_file(weir_context *context, const xml_guard *guard);

#endif
