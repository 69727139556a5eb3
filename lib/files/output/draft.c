#include "draft.h"

#include "files/common/system.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool open_temporary(weir__draft *draft, mode_t permissions)
{
    const char *folder = draft->place.anchor;

    /* Without /proc, a nameless file could never be given a name. */
    if (access("/proc/self/fd", X_OK) == 0 &&
        (draft->descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, permissions)) >= 0)
        return true;
    if (weir__hidden_name(folder, draft->spare))
        draft->descriptor = open(draft->spare, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, permissions);
    if (draft->descriptor < 0)
        draft->spare[0] = '\0';
    return draft->descriptor >= 0;
}

weir_status weir__draft_open(weir_context *context, weir__draft *draft, const struct stat *old,
                             weir_error *error)
{
    const char *name = draft->name;

    draft->descriptor = draft->lock = -1;
    if (name[0] == '\0' || name[strlen(name) - 1] == '/')
        return weir_error_set(error, WEIR_FAILED, "\"%s\" is not the name of a file", name);
    if (!weir__place_find(&draft->place, name))
        return weir__system_fail(error, name, "write");
    draft->claim.path = draft->place.path;

    weir_status status = weir__claim_take(&draft->claim, name, error);
    if (status == WEIR_OK && old != NULL)
        status = weir__check_one_old(context, name, old, draft->mode, error);
    if (status != WEIR_OK)
        return status;
    if (!open_temporary(draft, old != NULL ? 0600 : 0666))
        return weir__system_fail(error, name, "write");

    if (old == NULL) {
        draft->mode = draft->mode == WEIR_OUTPUT_APPEND ? WEIR_OUTPUT_CREATE : draft->mode;
        return WEIR_OK;
    }
    draft->copied = (weir__copied){old->st_ctim, old->st_size};
    return weir__replace_begin(context, name, old, draft->mode, draft->descriptor, &draft->lock,
                               error);
}

static weir_status check_path(const weir__draft *draft, weir_error *error)
{
    return weir__replace_check(draft->name, draft->place.path, draft->mode, draft->copied, error);
}

weir_status weir__draft_finish(weir__draft *draft, weir_error *error)
{
    if (fsync(draft->descriptor) != 0)
        return weir__system_fail(error, draft->name, "write");
    draft->made_folders = true;
    if (!weir__place_make_folders(&draft->place))
        return weir__system_fail(error, draft->name, "make its folder");
    return check_path(draft, error);
}

static bool give_spare_name(weir__draft *draft)
{
    char own[WEIR__DESCRIPTOR_PATH_SIZE];

    return draft->spare[0] != '\0' ||
           (weir__hidden_name(draft->place.anchor, draft->spare) &&
            linkat(AT_FDCWD, weir__descriptor_path(draft->descriptor, own), AT_FDCWD, draft->spare,
                   AT_SYMLINK_FOLLOW) == 0);
}

weir_status weir__draft_keep(weir__draft *draft, weir_error *error)
{
    weir_status status = check_path(draft, error);

    if (status != WEIR_OK)
        return status;
    if (!give_spare_name(draft) ||
        !weir__replace_swap(draft->spare, draft->place.path, draft->mode))
        return weir__system_fail(error, draft->name, "save");
    if (weir__place_sync(&draft->place)) {
        draft->made_folders = false;
        return WEIR_OK;
    }

    status = weir__system_fail(error, draft->name, "save");
    if (!weir__replace_undo(draft->spare, draft->place.path))
        weir_error_set(error, status, "%s: was written, but may not outlast a power cut",
                       draft->name);
    return status;
}

void weir__draft_close(weir__draft *draft)
{
    if (draft->spare[0] != '\0')
        (void)unlink(draft->spare); /* there is none after a new file has taken its name */
    if (draft->made_folders)
        weir__place_remove_folders(&draft->place);
    if (draft->descriptor >= 0)
        close(draft->descriptor); /* any fault has been reported by fsync */
    if (draft->lock >= 0)
        close(draft->lock);
    weir__claim_release(&draft->claim);
}
