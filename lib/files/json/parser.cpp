/* simdjson's on-demand parser checks only what it is asked for, so every value is visited. Numbers
 * are never converted by it: their digits are kept. */
#include "parser.h"

#include <charconv>
#include <cstring>
#include <new>
#include <simdjson.h>
#include <utility>
#include <vector>

namespace json = simdjson::ondemand;
using simdjson::error_code;

static_assert(WEIR_BLOCK_PADDING >= simdjson::SIMDJSON_PADDING);

namespace
{

constexpr size_t levels_beyond_limit = 4; /* that the parser enters before we refuse */

/* simdjson 1 has no code for this fault, so it borrows one that parsing never gives. */
constexpr error_code more_after_object = simdjson::INVALID_JSON_POINTER;

std::string_view without_space_after(std::string_view text)
{
    while (!text.empty() && weir__json_is_space(text.back()))
        text.remove_suffix(1);
    return text;
}

bool skip_digits(const char *&at)
{
    const char *start = at;
    while (*at >= '0' && *at <= '9')
        at++;
    return at != start;
}

/* The byte after the token is readable, and is not part of any number. */
bool is_number(std::string_view token)
{
    const char *at = token.data() + (token[0] == '-');

    if (*at == '0')
        at++;
    else if (!skip_digits(at))
        return false;
    if (*at == '.' && !skip_digits(++at))
        return false;
    if (*at == 'e' || *at == 'E') {
        at += at[1] == '+' || at[1] == '-' ? 2 : 1;
        if (!skip_digits(at))
            return false;
    }
    return at == token.data() + token.size();
}

/* Whether the escapes of a string, which starts at `at`, hold half of a surrogate pair without the
 * other half. Before version 3, simdjson lets some of those through. The string is known to be
 * closed. */
bool has_lone_surrogate(const char *at)
{
    bool wants_low = false;

    for (; simdjson::SIMDJSON_VERSION_MAJOR < 3 && *at != '"'; at++) {
        unsigned unit = 0;
        if (*at == '\\' && *++at == 'u')
            at = std::from_chars(at + 1, at + 5, unit, 16).ptr - 1;
        if (wants_low != (unit >= 0xDC00 && unit <= 0xDFFF))
            return true;
        wants_low = unit >= 0xD800 && unit <= 0xDBFF;
    }
    return wants_low;
}

const char *describe(error_code error)
{
    switch (error) {
    case simdjson::UTF8_ERROR:
        return "text is not UTF-8";
    case simdjson::UNCLOSED_STRING:
        return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
        return "a string holds a control character that is not escaped";
    case simdjson::STRING_ERROR:
        return "a string holds an unknown escape, or half of a surrogate pair";
    case simdjson::NUMBER_ERROR:
        return "a number is malformed";
    case simdjson::INCORRECT_TYPE:
        return "expected a value";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
        return "the object is not closed, or has more after it";
    case more_after_object:
        return "more follows the object";
    default:
        return "a comma, colon, bracket or key in double quotes is missing or out of place";
    }
}

} // namespace

struct weir__json_parser {
    uint64_t max_depth = 0;
    json::parser parser;
    json::document document;
    std::vector<weir_name> names;
    std::vector<weir_value> values;
    std::vector<char> compacted; /* never grows during a parse, since values point into it */
    size_t compacted_size = 0;
    const char *end = nullptr;
    const char *fault = nullptr; /* the value that was being read */
    bool has_escapes = false, rewritten = false;

    [[gnu::always_inline]] error_code read_key(json::field &field, std::string_view &key)
    {
        const char *start = field.key().raw();

        if (has_escapes)
            return has_lone_surrogate(start) ? simdjson::STRING_ERROR
                                             : field.unescaped_key().get(key);
        /* Only a colon and white space stand between the key's closing quote and the value. */
        const char *quote = field.value().raw_json_token().data() - 2;
        while (*quote != '"')
            quote--;
        key = {start, size_t(quote - start)};
        return simdjson::SUCCESS;
    }

    [[gnu::always_inline]] error_code read_string(json::value &from, std::string_view token,
                                                  weir_value &value)
    {
        std::string_view text = token.substr(1, token.size() - 2);

        if (has_escapes && text.find('\\') != text.npos) {
            if (has_lone_surrogate(text.data()))
                return simdjson::STRING_ERROR;
            SIMDJSON_TRY(from.get_string().get(text));
            rewritten = true;
        }
        value.type = WEIR_TEXT;
        value.flags = WEIR_CONVERTED | WEIR_STRING; /* "123" is text, and "" is not null */
        value.text = text.data();
        value.size = uint32_t(text.size());
        return simdjson::SUCCESS;
    }

    /* Gives a number as a spelled decimal, and an array or object as its first byte alone. */
    [[gnu::always_inline]] error_code read(json::value &from, uint64_t depth, weir_value &value)
    {
        std::string_view token = from.raw_json_token();

        if (token.data() >= end)
            return simdjson::INCOMPLETE_ARRAY_OR_OBJECT;
        token = without_space_after(token);
        value = weir_value{};
        value.text = token.data();
        value.size = uint32_t(token.size());

        error_code error = simdjson::SUCCESS;
        if (token[0] == '{' || token[0] == '[') {
            value.type = WEIR_JSON;
            return check_nested(from, token[0], depth + 1);
        }
        if (token[0] == '"') {
            error = read_string(from, token, value);
        } else if (token[0] == '-' || (token[0] >= '0' && token[0] <= '9')) {
            value.type = WEIR_DECIMAL;
            error = is_number(token) ? simdjson::SUCCESS : simdjson::NUMBER_ERROR;
        } else if (token == "true" || token == "false") {
            value = weir_value_boolean(token[0] == 't');
        } else if (token == "null") {
            value = weir_value{};
        } else {
            error = simdjson::INCORRECT_TYPE;
        }
        /* Left to skip a string, simdjson would take a colon after it as part of it. */
        if (!error && token[0] == '"' && value.text == token.data() + 1)
            error = from.get_raw_json_string().error();
        if (error)
            fault = token.data();
        return error;
    }

    template <typename Take> error_code each_member(json::object object, uint64_t depth, Take take)
    {
        for (auto member : object) {
            json::field field;
            std::string_view key;
            weir_value value;
            SIMDJSON_TRY(std::move(member).get(field));
            SIMDJSON_TRY(read_key(field, key));
            SIMDJSON_TRY(read(field.value(), depth, value));
            SIMDJSON_TRY(take(key, value));
        }
        return simdjson::SUCCESS;
    }

    error_code check_nested(json::value &from, char bracket, uint64_t depth)
    {
        if (depth > max_depth)
            return simdjson::DEPTH_ERROR;
        if (bracket == '{') {
            json::object object;
            SIMDJSON_TRY(from.get_object().get(object));
            return each_member(object, depth,
                               [](std::string_view, weir_value &) { return simdjson::SUCCESS; });
        }

        json::array array;
        SIMDJSON_TRY(from.get_array().get(array));
        for (auto element : array) {
            json::value item;
            weir_value unused;
            SIMDJSON_TRY(element.get(item));
            SIMDJSON_TRY(read(item, depth, unused));
        }
        return simdjson::SUCCESS;
    }

    const char *next_token()
    {
        const char *at = nullptr;
        return document.current_location().get(at) ? end : at;
    }

    /* Takes in all of the array or object that has just been checked. */
    error_code compact(weir_value &value)
    {
        size_t written = size_t(next_token() - value.text), size = 0;
        char *to = compacted.data() + compacted_size;

        SIMDJSON_TRY(simdjson::minify(value.text, written, to, size));
        value.size = uint32_t(size);
        if (size < written) {
            value.text = to;
            compacted_size += size;
            rewritten = true;
        }
        return simdjson::SUCCESS;
    }

    error_code take_member(std::string_view key, weir_value &value)
    {
        if (value.type == WEIR_DECIMAL)
            value = weir_value_number(value.text, value.size);
        else if (value.type == WEIR_JSON)
            SIMDJSON_TRY(compact(value));
        names.push_back({key.data(), key.size()});
        values.push_back(value);
        return simdjson::SUCCESS;
    }

    error_code parse(const char *text, size_t size)
    {
        names.clear();
        values.clear();
        if (compacted.size() < size + WEIR_BLOCK_PADDING)
            compacted.resize(size + WEIR_BLOCK_PADDING);
        compacted_size = 0;
        end = text + size;
        fault = nullptr;
        has_escapes = std::memchr(text, '\\', size) != nullptr;
        rewritten = false;

        json::object object;
        SIMDJSON_TRY(parser.iterate(text, size, size + WEIR_BLOCK_PADDING).get(document));
        SIMDJSON_TRY(document.get_object().get(object));
        error_code error = each_member(object, 1, [this](std::string_view key, weir_value &value) {
            return take_member(key, value);
        });
        if (!error && next_token() != end)
            error = more_after_object;
        if (error && fault == nullptr)
            fault = next_token();
        return error;
    }
};

weir__json_parser *weir__json_parser_create(uint64_t max_depth)
{
    auto *parser = new (std::nothrow) weir__json_parser;

    /* Where it is not optimised, simdjson keeps a note for each level, so it must know the limit.
     */
    if (parser == nullptr || parser->parser.allocate(0, max_depth + levels_beyond_limit)) {
        delete parser;
        return nullptr;
    }
    parser->max_depth = max_depth;
    return parser;
}

void weir__json_parser_destroy(weir__json_parser *parser)
{
    delete parser;
}

weir_status weir__json_parse(weir__json_parser *parser, char *text, size_t size,
                             weir__json_parsed *parsed)
{
    /* simdjson looks at this byte when the brackets do not balance, so it must not be one. */
    char after = std::exchange(text[size], '\n');
    error_code error = simdjson::SUCCESS;

    try {
        error = parser->parse(text, size);
    } catch (const std::bad_alloc &) {
        error = simdjson::MEMALLOC;
    }
    text[size] = after;

    *parsed = {};
    if (error) {
        parsed->fault = describe(error);
        parsed->fault_at = parser->fault != nullptr ? size_t(parser->fault - text) : size;
        parsed->too_deep = error == simdjson::DEPTH_ERROR;
        return error == simdjson::MEMALLOC ? WEIR_NO_MEMORY : WEIR_INVALID;
    }
    parsed->names = parser->names.data();
    parsed->values = parser->values.data();
    parsed->count = parser->names.size();
    parsed->rewritten = parser->rewritten;
    return WEIR_OK;
}
