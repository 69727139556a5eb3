/* Numbers by which loads and runs are known. The hash of text is stored, so changing it changes
 * weir_progress's format. */
#ifndef WEIR_SQL_FINGERPRINT_H
#define WEIR_SQL_FINGERPRINT_H

#include <weir/component.h>

uint64_t weir__hash_text(uint64_t hash, const char *text);
uint64_t weir__hash_values(uint64_t hash, const weir_value *values, size_t count);

/** Never 0, and unlike what any other run or call gets. */
uint64_t weir__fresh_number(void);

/** Whether one of the document's inputs is a log. */
bool weir__inputs_grow(const weir_context *context);

#endif
