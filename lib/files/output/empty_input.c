/* An input of no bytes is far more often a failed download than news that all records are gone. */
#include "file_start.h"
#include "output.h"
#include "target.h"

#include <unistd.h>
#include <weir/file_use.h>
#include <weir/ranks.h>

/* Whether a file is there and has a byte, once it is unpacked. What cannot be read may have one. */
static weir_status has_content(weir_context *context, const char *path, bool *has)
{
    char byte;
    size_t size;
    weir_status status = weir__read_file_start(context, path, &byte, 1, &size);

    *has = status != WEIR_OK || size > 0;
    return status == WEIR_FAILED ? WEIR_OK : status;
}

static weir_status is_input_empty(weir_context *context, bool *is_empty)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);
    bool found = !weir_context_read_nothing(context);
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && !found && status == WEIR_OK; i++) {
        /* A download or a member of an archive has no path on the disk. */
        if (inputs[i].path != NULL && access(inputs[i].path, F_OK) != 0)
            found = inputs[i].size > 0;
        else if (inputs[i].path != NULL)
            status = has_content(context, inputs[i].path, &found);
    }
    *is_empty = !found;
    return status;
}

weir_status weir_file_target_check_empty(weir_context *context, const void *self,
                                         const weir_output *output)
{
    const weir_file_target *target = self;
    const char *path = weir__output_name(output);
    bool is_empty, loses = false;

    if (target->allow_empty || target->mode != WEIR_OUTPUT_REPLACE ||
        !weir__output_is_regular(output))
        return WEIR_OK;

    weir_status status = is_input_empty(context, &is_empty);
    if (status == WEIR_OK && is_empty)
        status = has_content(context, path, &loses);
    /* Parts also take the place of a whole file. */
    if (status == WEIR_OK && is_empty && !loses && weir_rank_count(context) > 1) {
        path = target->state->template.before;
        status = has_content(context, path, &loses);
    }
    if (status != WEIR_OK || !loses)
        return status;
    return weir_context_fail(
        context, "%s: the input is empty, so this file was not replaced; allow_empty permits that",
        path);
}
