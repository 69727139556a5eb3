/* Giving a new file the owners and rights of the one that it replaces.
 *
 * If the group cannot be kept, the old group's members come under the rights of others, and the new
 * group's members under those of the group. So each of the two is cut down to what such a person
 * certainly had before. */
#include <endian.h>
#include <errno.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <weir/draft.h>

static const char acl_name[] = "system.posix_acl_access";

/* As the kernel stores it. */
typedef struct {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[];
} stored_acl;

static void narrow_acl(stored_acl *acl, size_t size)
{
    size_t count = (size - sizeof *acl) / sizeof *acl->entries;
    uint16_t of_group = UINT16_MAX, of_others = UINT16_MAX;

    for (size_t i = 0; i < count; i++) {
        uint16_t tag = le16toh(acl->entries[i].e_tag);
        if (tag & (ACL_GROUP | ACL_OTHER))
            of_group &= acl->entries[i].e_perm;
        if (tag & (ACL_GROUP_OBJ | ACL_MASK))
            of_others &= acl->entries[i].e_perm;
    }
    for (size_t i = 0; i < count; i++) {
        uint16_t tag = le16toh(acl->entries[i].e_tag);
        if (tag == ACL_GROUP_OBJ)
            acl->entries[i].e_perm &= of_group;
        if (tag == ACL_OTHER)
            acl->entries[i].e_perm &= of_others;
    }
}

static mode_t narrow_mode(mode_t mode)
{
    mode_t of_both = mode & mode >> 3 & S_IRWXO;

    return (mode & S_IRWXU) | of_both << 3 | of_both;
}

static bool means_no_acl(int cause)
{
    return cause == ENODATA || cause == ENOTSUP;
}

/* A new file starts with its folder's default ACL, which may name people that the old file did not.
 * File systems such as FAT have no rights to set. */
static bool set_mode(int descriptor, mode_t mode)
{
    return (fremovexattr(descriptor, acl_name) == 0 || means_no_acl(errno) || errno == EPERM) &&
           (fchmod(descriptor, mode) == 0 || errno == EPERM || errno == ENOTSUP);
}

static bool copy_rights(int descriptor, const char *old, mode_t mode, bool has_group,
                        stored_acl *acl)
{
    ssize_t size = getxattr(old, acl_name, acl, XATTR_SIZE_MAX);

    if (size < (ssize_t)sizeof *acl)
        return (size >= 0 || means_no_acl(errno)) &&
               set_mode(descriptor, has_group ? mode : narrow_mode(mode));
    if (!has_group)
        narrow_acl(acl, (size_t)size);
    if (fsetxattr(descriptor, acl_name, acl, (size_t)size, 0) == 0)
        return true;
    /* In a container, an ACL may name users that cannot be named from there. */
    return errno == EINVAL && set_mode(descriptor, mode & S_IRWXU);
}

bool weir_file_inherit(int descriptor, const char *old)
{
    struct stat found;

    if (stat(old, &found) != 0 || access(old, W_OK) != 0)
        return false;
    stored_acl *acl = malloc(XATTR_SIZE_MAX);
    if (acl == NULL)
        return false;

    bool has_group = fchown(descriptor, found.st_uid, found.st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, found.st_gid) == 0;
    bool copied = copy_rights(descriptor, old, found.st_mode & ACCESSPERMS, has_group, acl);
    free(acl);
    return copied;
}
