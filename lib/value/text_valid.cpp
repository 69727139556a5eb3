/* Checking UTF-8, with the vector code that simdjson chooses for the processor. */
#include <weir/value.h>

#include <simdjson.h>
#include <utf8proc.h>

namespace
{

/* simdjson says only whether, not where, so it is asked about one stretch at a time. */
constexpr size_t stretch = 8192;
constexpr size_t longest_character = 4;

/* The last place at or before `end` that is not within a character. */
size_t boundary_before(const char *text, size_t end)
{
    size_t at = end;

    while (end - at < longest_character - 1 && (text[at] & 0xC0) == 0x80)
        at--;
    return at;
}

} // namespace

size_t weir_text_valid_prefix(const char *text, size_t size)
{
    size_t at = 0;

    while (at < size) {
        size_t end = size - at > stretch ? boundary_before(text, at + stretch) : size;
        if (!simdjson::validate_utf8(text + at, end - at))
            break;
        at = end;
    }
    while (at < size) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t length =
            utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t *>(text + at),
                             static_cast<utf8proc_ssize_t>(size - at), &character);
        if (length < 0)
            break;
        at += static_cast<size_t>(length);
    }
    return at;
}
