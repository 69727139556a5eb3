/* The rejects file gets its name when a run ends, but a target may commit long before. So each
 * reject is first added to a hidden journal beside that file. A later run copies from it the
 * rejects of input that it does not read again, and the first to finish removes it. */
#include "rejects.h"

#include "files/common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

weir_status weir__rejects_name_journal(weir__rejects *file)
{
    const char *name = basename(file->path);

    if (!weir_output_is_direct(file->output))
        weir_buffer_printf(&file->journal_path, "%.*s.%.200s.journal", (int)(name - file->path),
                           file->path, name);
    return file->journal_path.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

/* Opening the file says why a folder could not be made. */
static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        (void)mkdir(path, 0777);
    }
}

/* It holds records, and so is no more open to others than the rejects file. */
static bool open_journal(weir__rejects *file)
{
    struct stat old;
    mode_t mode = stat(file->path, &old) == 0 ? (old.st_mode & 0006) | 0600 : 0666;

    make_folders(file->journal_path.data);
    int descriptor =
        open(file->journal_path.data, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, mode);
    if (descriptor < 0)
        return false;
    if ((file->journal = fdopen(descriptor, "a")) == NULL) {
        int cause = errno;
        close(descriptor);
        errno = cause;
        return false;
    }
    /* A kill may have cut the last line short. */
    return fputc('\n', file->journal) != EOF;
}

weir_status weir__rejects_write_journal(weir_context *context, weir__rejects *file)
{
    size_t size = file->ahead.size;

    file->ahead.size = 0;
    if (size == 0 ||
        ((file->journal != NULL || open_journal(file)) &&
         fwrite(file->ahead.data, size, 1, file->journal) == 1 && fflush(file->journal) == 0))
        return WEIR_OK;
    return weir__system_fail(weir_context_error(context), file->path, "write");
}

/* A journal that stays does no harm, as no line is copied from it twice. */
void weir__rejects_close_journal(weir__rejects *file, bool is_spent)
{
    if (file->journal != NULL)
        (void)fclose(file->journal);
    file->journal = NULL;
    if (is_spent && file->journal_path.size > 0)
        (void)unlink(file->journal_path.data);
    weir_buffer_free(&file->journal_path);
    weir_buffer_free(&file->ahead);
    file->journal_path = file->ahead = (weir_buffer){0};
}
