#include <weir/scratch.h>

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *weir_scratch_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");

    return folder != NULL && *folder != '\0' ? folder : P_tmpdir;
}

int weir_scratch_open_in(const char *folder)
{
    char name[PATH_MAX];
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

    /* Some file systems, NFS among them, cannot make a file without a name. */
    if (descriptor >= 0 || snprintf(name, sizeof name, "%s/.weir-XXXXXX", folder) >= PATH_MAX)
        return descriptor;
    descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor >= 0)
        (void)unlink(name); /* the file serves just as well if its name stays */
    return descriptor;
}

weir_status weir_scratch_open(int *descriptor, weir_error *error)
{
    const char *folder = weir_scratch_folder();

    if ((*descriptor = weir_scratch_open_in(folder)) >= 0)
        return WEIR_OK;
    return weir_error_set(error, WEIR_FAILED,
                          "cannot make a temporary file in %s: %m; TMPDIR chooses the folder",
                          folder);
}
