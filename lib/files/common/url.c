#include <ctype.h>
#include <string.h>
#include <weir/reader.h>

bool weir_path_is_url(const char *path)
{
    size_t size = 0;

    while (isalnum((unsigned char)path[size]) || path[size] == '+')
        size++;
    return size > 0 && strncmp(path + size, "://", 3) == 0;
}
