/* Keeping passwords out of a job's messages. */
#include "job.h"

#include <string.h>

void weir__hide_in_error(weir_error *error)
{
    weir_buffer hidden = {0};

    /* Most messages can hold none, and must not be lost when memory has run out. */
    if (strpbrk(error->message, "@=") == NULL)
        return;
    weir_hide_passwords(error->message, "***", &hidden);
    weir_error_set(error, error->status, "%s", hidden.failed ? "out of memory" : hidden.data);
    weir_buffer_free(&hidden);
}
