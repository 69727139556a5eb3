/* Records as JSON objects, for targets that write many of them. */
#ifndef WEIR_JSON_H
#define WEIR_JSON_H

#include <weir/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Remembers the keys of the column lists that it has seen. It serves one run, and one thread at a
 *  time. */
typedef struct weir_json_encoder weir_json_encoder;

/** NULL if memory ran out. The caller destroys it; destroying NULL does nothing. */
WEIR_API weir_json_encoder *weir_json_encoder_create(void);
WEIR_API void weir_json_encoder_destroy(weir_json_encoder *encoder);

/** Appends one compact object, with values as weir_value_to_json() writes them, and then the byte
 *  `after`. If memory runs out, `out->failed` is set. */
WEIR_API void weir_json_encode(weir_json_encoder *encoder, const weir_columns *columns,
                               const weir_value *values, char after, weir_buffer *out);

#ifdef __cplusplus
}
#endif

#endif
