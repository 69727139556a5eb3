/* Bytes that are added at the end and read anywhere. The first and the newest are in memory, and
 * those between in a temporary file. */
#ifndef WEIR_XLSX_STORE_H
#define WEIR_XLSX_STORE_H

#include <weir/context.h>

/** Starts as zeros. */
typedef struct xlsx_store {
    weir_buffer head, tail;
    int file; /* open once there is a tail */
    bool spilled;
    size_t size;
} xlsx_store;

weir_status xlsx_store_add(weir_context *context, xlsx_store *store, const void *bytes,
                           size_t size);

/** The bytes must have been added by one call. */
weir_status xlsx_store_read(weir_context *context, const xlsx_store *store, size_t offset,
                            void *into, size_t size);

void xlsx_store_free(xlsx_store *store);

#endif
