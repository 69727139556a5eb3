/* A nested value is valid, compact JSON, so nothing here checks it. */
#include <string.h>
#include <utf8proc.h>
#include <weir/nested.h>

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

/* Reads what follows a backslash, and returns the place after it. */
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

bool weir_nested_next(const weir_value *nested, size_t *at, weir_value *part, weir_buffer *scratch)
{
    scratch->size = 0;
    if (*at + 2 >= nested->size)
        return false;

    const char *start = nested->text + *at + 1, *end = skip_part(start);
    size_t size = (size_t)(end - start);
    *at = (size_t)(end - nested->text);
    if (*start == '"')
        *part = read_string(start + 1, end - 1, scratch);
    else if (*start == '[' || *start == '{')
        *part = (weir_value){.text = start, .size = (uint32_t)size, .type = WEIR_JSON};
    else if (*start == 't' || *start == 'f')
        *part = weir_value_boolean(*start == 't');
    else
        *part = *start == 'n' ? (weir_value){0} : weir_value_number(start, size);
    return !scratch->failed;
}
