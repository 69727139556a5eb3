/* The `xsd` option, which the source, the step and the target share. */
#ifndef WEIR_XML_SCHEMA_H
#define WEIR_XML_SCHEMA_H

#include <libxml/xmlschemas.h>
#include <weir/context.h>

/** Compiles the first of `files`, which may include the others, unless there are none or `*schema`
 *  is set. Threads may share the result. The caller frees it with xmlSchemaFree(). */
weir_status xml_schema_load(weir_context *context, weir_texts files, xmlSchemaPtr *schema);

#define XML_XSD_HELP "an XML Schema to check against, then any files that it includes"

#endif
