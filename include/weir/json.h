/* Records as JSON objects, for targets that write many of them. */
#ifndef WEIR_JSON_H
#define WEIR_JSON_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/** An encoder caches the JSON keys for each list of columns that it has seen. It serves one run,
 *  and one thread at a time. */
typedef struct weir_json_encoder weir_json_encoder;

/** These make and free an encoder. Their signatures let them serve as a component's `worker_open`
 *  and `worker_close`. They use neither `context` nor `self`. */
WEIR_API weir_status weir_json_encoder_open(weir_context *context, void *self, void **encoder);
WEIR_API void weir_json_encoder_close(void *self, void *encoder);

/** Appends one compact object, with values as weir_value_to_json() writes them, and then the byte
 *  `after`. If memory runs out, `out->failed` is set. */
WEIR_API void weir_json_encode(weir_json_encoder *encoder, const weir_columns *columns,
                               const weir_value *values, char after, weir_buffer *out);

#ifdef __cplusplus
}
#endif

#endif
