/* Says in words what is wrong with text that is not JSON. */
#ifndef WEIR_FILES_JSON_FAULT_H
#define WEIR_FILES_JSON_FAULT_H

#include "parser.h"

#define WEIR__JSON_LAST_COMMA "a comma stands after the last item"

/** If the text starts with something that people often take for JSON, says so. Otherwise NULL. */
const char *weir__json_name_habit(const char *text, size_t size);

/** Appends why the span, which starts at `text`, is no record. `parsed` is the parser's refusal,
 *  and is not looked at unless the text starts as an object does. */
void weir__json_explain(const char *text, const weir__json_span *span,
                        const weir__json_parsed *parsed, uint64_t max_depth, weir_buffer *reason);

#endif
