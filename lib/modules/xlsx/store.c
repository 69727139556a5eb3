#include "store.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <weir/output.h>

enum { LARGEST_HEAD = 16 << 20, LARGEST_TAIL = 256 << 10 };

static const char file_name[] = "the temporary file of a workbook's strings";

weir_status xlsx_store_add(weir_context *context, xlsx_store *store, const void *bytes, size_t size)
{
    uint64_t share = weir_context_settings(context)->max_memory / 4;
    weir_status status = WEIR_OK;

    if (!store->spilled && store->size + size > (share < LARGEST_HEAD ? share : LARGEST_HEAD)) {
        status = weir_scratch_open(&store->file, weir_context_error(context));
        store->spilled = status == WEIR_OK;
    } else if (store->tail.size > LARGEST_TAIL) {
        status = weir_write_all(store->file, file_name, store->tail.data, store->tail.size,
                                weir_context_error(context));
        store->tail.size = 0;
    }
    if (status != WEIR_OK)
        return status;

    weir_buffer *last = store->spilled ? &store->tail : &store->head;
    weir_buffer_append(last, bytes, size);
    store->size += size;
    return last->failed ? WEIR_NO_MEMORY : WEIR_OK;
}

weir_status xlsx_store_read(weir_context *context, const xlsx_store *store, size_t offset,
                            void *into, size_t size)
{
    size_t tail_start = store->size - store->tail.size;

    if (size == 0)
        return WEIR_OK;
    if (offset < store->head.size)
        memcpy(into, store->head.data + offset, size);
    else if (offset >= tail_start)
        memcpy(into, store->tail.data + (offset - tail_start), size);
    else if (pread(store->file, into, size, (off_t)(offset - store->head.size)) != (ssize_t)size)
        return weir_context_fail(context, "%s: cannot read: %s", file_name, strerror(errno));
    return WEIR_OK;
}

void xlsx_store_free(xlsx_store *store)
{
    weir_buffer_free(&store->head);
    weir_buffer_free(&store->tail);
    if (store->spilled)
        close(store->file);
    *store = (xlsx_store){0};
}
