/* Checking that text is JSON. Numbers of any size are, which is why simdjson is not asked. */
#include <ctype.h>
#include <string.h>
#include <weir/nested.h>

typedef struct reading {
    const char *at, *end;
    size_t depth_left;
} reading;

static bool take(reading *text, const char *choices)
{
    for (; text->at < text->end && *choices != '\0'; choices++) {
        if (*choices == *text->at) {
            text->at++;
            return true;
        }
    }
    return false;
}

static void skip_space(reading *text)
{
    while (text->at < text->end &&
           (*text->at == ' ' || *text->at == '\n' || *text->at == '\t' || *text->at == '\r'))
        text->at++;
}

static bool take_word(reading *text, const char *word)
{
    size_t size = strlen(word);
    bool found = (size_t)(text->end - text->at) >= size && memcmp(text->at, word, size) == 0;

    text->at += found ? size : 0;
    return found;
}

static bool take_digits(reading *text)
{
    const char *start = text->at;

    while (text->at < text->end && isdigit((unsigned char)*text->at))
        text->at++;
    return text->at > start;
}

static bool take_number(reading *text)
{
    take(text, "-");
    if ((!take(text, "0") && !take_digits(text)) || (take(text, ".") && !take_digits(text)))
        return false;
    if (!take(text, "eE"))
        return true;
    take(text, "+-");
    return take_digits(text);
}

static bool take_escape(reading *text)
{
    if (!take(text, "u"))
        return take(text, "\"\\/bfnrt");
    for (int i = 0; i < 4; i++)
        if (!take(text, "0123456789abcdefABCDEF"))
            return false;
    return true;
}

static bool take_rest_of_string(reading *text)
{
    while (text->at < text->end) {
        unsigned char next = (unsigned char)*text->at++;
        if (next == '"')
            return true;
        if (next < ' ' || (next == '\\' && !take_escape(text)))
            return false;
    }
    return false;
}

static bool take_key(reading *text)
{
    skip_space(text);
    if (!take(text, "\"") || !take_rest_of_string(text))
        return false;
    skip_space(text);
    return take(text, ":");
}

static bool take_value(reading *text);

static bool take_parts(reading *text, const char *closing)
{
    if (text->depth_left == 0)
        return false;
    skip_space(text);
    if (take(text, closing))
        return true;
    text->depth_left--;
    do {
        if ((*closing == '}' && !take_key(text)) || !take_value(text))
            return false;
    } while (take(text, ","));
    text->depth_left++;
    return take(text, closing);
}

static bool take_value(reading *text)
{
    skip_space(text);

    bool valid = take(text, "\"")  ? take_rest_of_string(text)
                 : take(text, "[") ? take_parts(text, "]")
                 : take(text, "{") ? take_parts(text, "}")
                                   : take_word(text, "true") || take_word(text, "false") ||
                                         take_word(text, "null") || take_number(text);
    skip_space(text);
    return valid;
}

bool weir_nested_read(const char *text, size_t size, size_t max_depth, weir_value *value)
{
    reading rest = {text, text + size, max_depth};

    if (!take_value(&rest) || rest.at != rest.end)
        return false;
    *value = (weir_value){
        .text = text, .size = (uint32_t)size, .type = WEIR_JSON, .flags = WEIR_SPELLED};
    return true;
}
