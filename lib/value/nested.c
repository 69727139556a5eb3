/* A nested value is valid JSON, so nothing here checks it. */
#include "nested.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>
#include <weir/nested.h>
#include <xxhash.h>

static bool is_space(char byte)
{
    return (unsigned char)byte <= ' ';
}

static const char *skip_space(const char *at)
{
    while (is_space(*at))
        at++;
    return at;
}

static const char *skip_string(const char *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at + 1;
}

/* Stops at the comma, colon or bracket after the part. */
static const char *skip_part(const char *at)
{
    for (size_t depth = 0; depth > 0 || strchr(",:]}", *at) == NULL;) {
        depth += *at == '[' || *at == '{';
        depth -= *at == ']' || *at == '}';
        at = *at == '"' ? skip_string(at) : at + 1;
    }
    return at;
}

static int32_t read_hex(const char *digits)
{
    int32_t code = 0;

    for (int i = 0; i < 4; i++)
        code = code * 16 + (digits[i] <= '9' ? digits[i] - '0' : (digits[i] | 0x20) - 'a' + 10);
    return code;
}

/* Reads what follows a backslash, and returns a pointer past it. */
static const char *read_escape(const char *at, int32_t *code)
{
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    const char *letter = strchr(letters, *at);

    if (*at != 'u') {
        *code = (unsigned char)(letter != NULL ? controls[letter - letters] : *at);
        return at + 1;
    }
    *code = read_hex(at + 1);
    at += 5;
    if ((*code & 0xFC00) == 0xD800 && at[0] == '\\' && at[1] == 'u' &&
        (read_hex(at + 2) & 0xFC00) == 0xDC00) {
        *code = 0x10000 + ((*code & 0x3FF) << 10 | (read_hex(at + 2) & 0x3FF));
        return at + 6;
    }
    if (!utf8proc_codepoint_valid(*code))
        *code = 0xFFFD;
    return at;
}

static weir_value read_string(const char *at, const char *end, weir_buffer *scratch)
{
    const char *slash = memchr(at, '\\', (size_t)(end - at));

    if (slash == NULL)
        return weir_value_text(at, (size_t)(end - at));
    for (; slash != NULL; slash = memchr(at, '\\', (size_t)(end - at))) {
        utf8proc_uint8_t bytes[4];
        int32_t code;
        weir_buffer_append(scratch, at, (size_t)(slash - at));
        at = read_escape(slash + 1, &code);
        weir_buffer_append(scratch, bytes, (size_t)utf8proc_encode_char(code, bytes));
    }
    weir_buffer_append(scratch, at, (size_t)(end - at));
    return weir_value_text(scratch->data, scratch->size);
}

char weir_nested_opening(const weir_value *value)
{
    const char *first = value->type == WEIR_JSON ? skip_space(value->text) : "";

    return *first == '[' || *first == '{' ? *first : '\0';
}

bool weir_nested_next(const weir_value *nested, size_t *at, weir_value *part, weir_buffer *scratch)
{
    const char *mark = skip_space(nested->text + *at);

    scratch->size = 0;
    if (*at == 0 ? *mark != '[' && *mark != '{' : *mark == ']' || *mark == '}')
        return false;

    const char *start = skip_space(mark + 1), *end = skip_part(start);
    if (end == start)
        return false;
    *at = (size_t)(end - nested->text);
    while (is_space(end[-1]))
        end--;

    size_t size = (size_t)(end - start);
    if (*start == '"') {
        *part = read_string(start + 1, end - 1, scratch);
        part->flags = WEIR_CONVERTED | WEIR_STRING; /* as the JSON sources have it */
    } else if (*start == '[' || *start == '{') {
        *part = (weir_value){.text = start,
                             .size = (uint32_t)size,
                             .type = WEIR_JSON,
                             .flags = nested->flags & WEIR_SPELLED};
    } else if (*start == 't' || *start == 'f') {
        *part = weir_value_boolean(*start == 't');
    } else {
        *part = *start == 'n' ? (weir_value){0} : weir_value_number(start, size);
    }
    return !scratch->failed;
}

void weir__nested_compact(const weir_value *nested, weir_buffer *out)
{
    const char *at = nested->text, *end = at + nested->size;

    while (at < end) {
        const char *start = at;
        while (at < end && !is_space(*at))
            at = *at == '"' ? skip_string(at) : at + 1;
        weir_buffer_append(out, start, (size_t)(at - start));
        at += at < end;
    }
}

static int by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(XXH128_hash_t));
}

/* Each key is hashed with the offset of its object, so one sort finds a repeat at any depth. */
static void hash_keys(const weir_value *nested, weir_buffer *hashes)
{
    weir_buffer objects = {0}, room = {0};
    const char *string = NULL, *string_end = NULL;

    for (const char *at = nested->text; at < nested->text + nested->size && !objects.failed; at++) {
        if (*at == '"') {
            string = at + 1;
            at = string_end = skip_string(at) - 1;
        } else if (*at == '{') {
            weir_buffer_append(&objects, &(uint64_t){(uint64_t)(at - nested->text)},
                               sizeof(uint64_t));
        } else if (*at == '}') {
            objects.size -= sizeof(uint64_t);
        } else if (*at == ':' && string != NULL && objects.data != NULL) {
            room.size = 0;
            weir_value key = read_string(string, string_end, &room);
            XXH128_hash_t hash = XXH3_128bits_withSeed(
                key.text, key.size, ((const uint64_t *)(objects.data + objects.size))[-1]);
            weir_buffer_append(hashes, &hash, sizeof hash);
        }
    }
    hashes->failed |= objects.failed || room.failed;
    weir_buffer_free(&objects);
    weir_buffer_free(&room);
}

bool weir_nested_repeats_key(const weir_value *nested, weir_buffer *scratch)
{
    const size_t size = sizeof(XXH128_hash_t);

    scratch->size = 0;
    hash_keys(nested, scratch);
    if (scratch->failed || scratch->size <= size)
        return false;
    qsort(scratch->data, scratch->size / size, size, by_bytes);
    for (size_t at = size; at < scratch->size; at += size)
        if (by_bytes(scratch->data + at - size, scratch->data + at) == 0)
            return true;
    return false;
}
