/* What was found out about each file is shared with the run under that file's name. */
#include <weir/header.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHARED_NAME "table of %s"

weir_status weir_table_info_publish(weir_context *context, const char *file,
                                    const weir_table_info *info)
{
    size_t delimiter_size = strlen(info->delimiter) + 1;
    weir_table_info *copy = malloc(sizeof *copy + delimiter_size + info->header_size);
    char name[PATH_MAX];

    if (copy == NULL)
        return weir_error_no_memory(weir_context_error(context));

    char *text = (char *)(copy + 1);
    *copy = *info;
    copy->delimiter = memcpy(text, info->delimiter, delimiter_size);
    copy->header =
        info->header_size > 0 ? memcpy(text + delimiter_size, info->header, info->header_size) : "";
    snprintf(name, sizeof name, SHARED_NAME, file);
    return weir_context_share(context, name, copy, free) == WEIR_OK
               ? WEIR_OK
               : weir_error_no_memory(weir_context_error(context));
}

const weir_table_info *weir_table_info_find(const weir_context *context, const char *file)
{
    char name[PATH_MAX];

    snprintf(name, sizeof name, SHARED_NAME, file);
    return weir_context_shared(context, name);
}
