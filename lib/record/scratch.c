#include <weir/scratch.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool is_in_memory(const char *folder)
{
    struct statfs system;

    return statfs(folder, &system) == 0 &&
           (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

/* Data goes to a temporary file to get out of memory. Messages ask for the folder while they are
 * made, so errno is kept. */
const char *weir_scratch_folder(void)
{
    static const char on_disk[] = "/var/tmp";
    const char *folder = secure_getenv("TMPDIR");
    int cause = errno;

    if (folder == NULL || *folder == '\0') {
        bool moves = is_in_memory(P_tmpdir) && access(on_disk, W_OK) == 0 && !is_in_memory(on_disk);
        folder = moves ? on_disk : P_tmpdir;
    }
    errno = cause;
    return folder;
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
