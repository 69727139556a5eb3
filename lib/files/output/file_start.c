#include "file_start.h"

#include "files/common/system.h"
#include "files/input/input.h"

#include <fcntl.h>
#include <unistd.h>

weir_status weir__read_file_start(weir_context *context, const char *path, char *into, size_t room,
                                  size_t *size)
{
    struct stat found;
    weir_input input = {0};

    *size = 0;
    if (stat(path, &found) != 0 || !S_ISREG(found.st_mode) || found.st_size == 0)
        return WEIR_OK;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return weir__system_fail(weir_context_error(context), path, "read");

    weir_status status = weir__input_read_back(context, &input, path, descriptor);
    for (size_t more = 1; status == WEIR_OK && more > 0 && *size < room; *size += more)
        status = weir_input_read(context, &input, into + *size, room - *size, &more);
    weir_input_destroy(&input);
    close(descriptor);
    return status;
}
