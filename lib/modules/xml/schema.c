#include "schema.h"

#include "guard.h"

weir_status xml_schema_load(weir_context *context, weir_texts files, xmlSchemaPtr *schema)
{
    xml_guard guard = {.files = files};

    if (files.count == 0 || *schema != NULL)
        return WEIR_OK;
    xml_guard_enter(&guard);
    xmlSchemaParserCtxtPtr parser = xmlSchemaNewParserCtxt(files.items[0].text);
    if (parser != NULL)
        *schema = xmlSchemaParse(parser);
    xmlSchemaFreeParserCtxt(parser);
    xml_guard_leave(&guard);

    if (*schema != NULL && !guard.failed)
        return WEIR_OK;
    xmlSchemaFree(*schema);
    *schema = NULL;
    return xml_guard_refuse_file(context, &guard);
}
