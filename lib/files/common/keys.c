#include <weir/keys.h>

#include <string.h>
#include <weir/header.h>

const weir_columns *weir_keys_columns(weir_block *block, const weir_name *keys, size_t count)
{
    weir_buffer copy = {0}, storage = {0};
    const weir_columns *columns = NULL;

    weir_buffer_append(&copy, keys, count * sizeof *keys);
    weir_name *names = (weir_name *)copy.data;
    if (!copy.failed && weir_header_names(names, count, false, &storage) == WEIR_OK)
        columns = weir_block_columns(block, names, count);
    weir_buffer_free(&copy);
    weir_buffer_free(&storage);
    return columns;
}

bool weir_keys_match(const weir_columns *columns, const weir_name *keys, size_t count)
{
    if (columns->count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (columns->names[i].size != keys[i].size ||
            memcmp(columns->names[i].text, keys[i].text, keys[i].size) != 0)
            return false;
    return true;
}
