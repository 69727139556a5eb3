/* What the ready-made file sources and targets share. */
#ifndef WEIR_ENGINE_READY_FILE_H
#define WEIR_ENGINE_READY_FILE_H

#include "failure.h"

#include <errno.h>
#include <string.h>

static inline weir_status weir__require_bytes(weir_instance *self, size_t item_size)
{
    return item_size == sizeof(weir_bytes)
               ? WEIR_OK
               : weir__fail(self, WEIR_INVALID, "item_size must be sizeof(weir_bytes)");
}

/* Fails the pipeline with the cause in errno. */
static inline weir_status weir__fail_system(weir_instance *self, const char *verb, const char *name)
{
    return weir__fail(self, errno == ENOMEM ? WEIR_NO_MEMORY : WEIR_FAILED, "cannot %s %s: %s",
                      verb, name, strerror(errno));
}

#endif
