/* Columns for formats in which each record names its own, such as JSON and XML. */
#ifndef WEIR_KEYS_H
#define WEIR_KEYS_H

#include <weir/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Like weir_block_columns(), but first renames repeated keys as in a header: a, a_2, a_3. Only the
 *  thread that has the block may call. `keys` are copied. Returns NULL if memory ran out. */
WEIR_API const weir_columns *weir_keys_columns(weir_block *block, const weir_name *keys,
                                               size_t count);

/** Whether the columns are just these keys, in this order. Any thread may call. */
WEIR_API bool weir_keys_match(const weir_columns *columns, const weir_name *keys, size_t count);

#ifdef __cplusplus
}
#endif

#endif
