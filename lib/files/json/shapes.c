#include "shapes.h"

#include "files/common/json_outline.h"

#include <string.h>
#include <weir/record.h>

bool weir__json_array_as_object(const char *text, size_t size, weir_buffer *out)
{
    weir__json_members items = weir__json_members_of(text, size);

    out->size = 0;
    weir_buffer_append(out, "{", 1);
    while (text[0] == '[' && weir__json_next_member(&items)) {
        const char *key = items.count > 1 ? ",\"\":" : "\"\":";
        weir_buffer_append(out, key, strlen(key));
        weir_buffer_append(out, items.value, items.size);
    }
    weir_buffer_append(out, "}", 1);
    weir_buffer_reserve(out, WEIR_BLOCK_PADDING);
    return items.is_closed;
}

bool weir__json_member_as_object(const char *text, size_t size, weir_buffer *out)
{
    weir__json_members member = {.at = text, .end = text + size, .in_object = true};

    if (!weir__json_next_member(&member) || *member.value != '{')
        return false;

    weir__json_members inner = weir__json_members_of(member.value, member.size);
    out->size = 0;
    weir_buffer_append(out, "{\"key\":", strlen("{\"key\":"));
    weir_buffer_append(out, member.key, member.key_size);
    if (weir__json_next_member(&inner))
        weir_buffer_append(out, ",", 1);
    weir_buffer_append(out, member.value + 1, member.size - 1);
    weir_buffer_reserve(out, WEIR_BLOCK_PADDING);
    return true;
}
