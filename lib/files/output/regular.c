#include "regular.h"

#include "files/common/system.h"

#include <string.h>
#include <unistd.h>

weir_status weir__regular_open(weir_context *context, weir__regular *file, const struct stat *old,
                               weir_error *error)
{
    const char *name = file->name;

    file->lock = -1;
    if (name[0] == '\0' || name[strlen(name) - 1] == '/')
        return weir_error_set(error, WEIR_FAILED, "\"%s\" is not the name of a file", name);
    if (!weir_place_find(&file->place, name))
        return weir__system_fail(error, name, "write");
    file->reservation.path = file->place.path;

    weir_status status = weir__reservation_take(&file->reservation, name, error);
    if (status == WEIR_OK && old != NULL)
        status = weir__replace_check_mode(name, file->mode, error);
    if (status != WEIR_OK)
        return status;
    if ((file->draft = weir_draft_open(&file->place)) == NULL)
        return weir__system_fail(error, name, "write");

    if (file->mode != WEIR_OUTPUT_APPEND)
        return WEIR_OK;
    if (old == NULL) {
        file->mode = WEIR_OUTPUT_CREATE;
        return WEIR_OK;
    }
    file->copied = (weir__copied){old->st_ctim, old->st_size};
    return weir__replace_copy_old(context, name, weir_draft_descriptor(file->draft), &file->lock,
                                  error);
}

static weir_status check_path(const weir__regular *file, weir_error *error)
{
    return weir__replace_check(file->name, file->place.path, file->mode, file->copied, error);
}

weir_status weir__regular_finish(weir__regular *file, weir_error *error)
{
    return weir_draft_finish(file->draft) ? check_path(file, error)
                                          : weir__system_fail(error, file->name, "write");
}

weir_status weir__regular_keep(weir__regular *file, weir_error *error)
{
    weir_status status = check_path(file, error);
    bool is_named;

    if (status != WEIR_OK ||
        weir_draft_keep(file->draft, file->mode != WEIR_OUTPUT_CREATE, &is_named))
        return status;
    if (is_named)
        return weir_error_set(error, WEIR_FAILED,
                              "%s: was written, but may not outlast a power cut", file->name);
    return weir__system_fail(error, file->name, "save");
}

void weir__regular_close(weir__regular *file)
{
    weir_draft_close(file->draft);
    if (file->lock >= 0)
        close(file->lock);
    weir__reservation_release(&file->reservation);
}
