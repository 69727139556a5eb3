/* Hashes of a load's input. They are stored, so changing one changes weir_progress's format. */
#ifndef WEIR_SQL_FINGERPRINT_H
#define WEIR_SQL_FINGERPRINT_H

#include <weir/component.h>

uint64_t weir__hash_text(uint64_t hash, const char *text);
uint64_t weir__hash_values(uint64_t hash, const weir_value *values, size_t count);

/** Whether all the document's inputs are regular files, and whether one of them grows. */
bool weir__inputs_are_files(const weir_context *context);
bool weir__inputs_grow(const weir_context *context);

/** Appends the absolute path of each of the first `limit` inputs, and a line feed. */
weir_status weir__inputs_list(weir_context *context, size_t limit, weir_buffer *paths);

/** Hashes up to `limit` bytes of the inputs as they are stored. */
weir_status weir__inputs_hash(weir_context *context, uint64_t limit, uint64_t *hash,
                              uint64_t *size);

/** The size of the first input's first two whole lines, by which a log is known as it grows. */
weir_status weir__inputs_head_size(weir_context *context, uint64_t *size);

#endif
