#include "fault.h"

#include "files/common/line_ends.h"

#include <inttypes.h>
#include <string.h>
#include <weir/input.h>

const char *weir__json_name_habit(const char *text, size_t size)
{
    static const char not_finite[] = "NaN and Infinity are not allowed; write null";
    static const char comment[] = "comments are not allowed";
    static const char *const habits[][2] = {
        {"NaN", not_finite},
        {"Infinity", not_finite},
        {"-Infinity", not_finite},
        {"//", comment},
        {"/*", comment},
        {"#", comment},
        {"'", "strings take double quotes"},
        {"```", "this is a Markdown fence"},
    };

    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (size >= strlen(habits[i][0]) && memcmp(text, habits[i][0], strlen(habits[i][0])) == 0)
            return habits[i][1];
    return NULL;
}

static size_t before_space(const char *text, size_t at)
{
    while (at > 0 && weir__json_is_space(text[--at]))
        continue;
    return at;
}

/* The parser stops at a closing bracket that follows a comma, or just after it. */
static bool has_last_comma(const char *text, size_t size, size_t at)
{
    if (at == size || (text[at] != ']' && text[at] != '}'))
        at = before_space(text, at);
    return (text[at] == ']' || text[at] == '}') && text[before_space(text, at)] == ',';
}

static const char *name_cause(const char *text, size_t size, const weir__json_parsed *parsed)
{
    size_t at = parsed->fault_at;

    if (has_last_comma(text, size, at))
        return WEIR__JSON_LAST_COMMA;
    const char *habit = weir__json_name_habit(text + at, size - at);
    return habit != NULL ? habit : parsed->fault;
}

static void explain_non_object(const char *text, size_t size, weir_buffer *reason)
{
    const char *habit = weir__json_name_habit(text, size);

    if (habit != NULL)
        weir_buffer_printf(reason, "not valid JSON: %s, near ", habit);
    else
        weir_buffer_printf(reason, "a record must be a JSON object, but this is %s",
                           text[0] == '[' ? "an array: " : "");
    weir_text_quote(text, size, reason);
}

/* The record's own line is in the message already. */
static void add_line(const char *text, size_t at, uint64_t first_line, weir_buffer *reason)
{
    uint64_t breaks = weir__count_line_ends(text, at, false);

    if (breaks > 0)
        weir_buffer_printf(reason, " (line %" PRIu64 ")", first_line + breaks);
}

static void explain_syntax(const char *text, const weir__json_span *span,
                           const weir__json_parsed *parsed, weir_buffer *reason)
{
    size_t at = parsed->fault_at;

    weir_buffer_printf(reason, "not valid JSON: %s", name_cause(text, span->size, parsed));
    if (at >= span->size)
        return;
    weir_buffer_printf(reason, ", near ");
    weir_text_quote(text + at, span->size - at, reason);
    add_line(text, at, span->line, reason);
}

void weir__json_explain(const char *text, const weir__json_span *span,
                        const weir__json_parsed *parsed, uint64_t max_depth, weir_buffer *reason)
{
    size_t valid = weir_text_valid_prefix(text, span->size);

    if (valid < span->size) {
        weir_buffer_printf(reason, WEIR_NOT_UTF8, (unsigned char)text[valid]);
        add_line(text, valid, span->line, reason);
    } else if (text[0] != '{') {
        explain_non_object(text, span->size, reason);
    } else if (parsed->too_deep) {
        weir_buffer_printf(reason, "nested deeper than the limit of %" PRIu64 "%s", max_depth,
                           max_depth < WEIR__JSON_DEEPEST ? "; `max_depth` raises it" : "");
    } else {
        explain_syntax(text, span, parsed, reason);
    }
}
