#include "until.h"

#include "row.h"

#include <stdlib.h>
#include <weir/pattern.h>

struct weir__csv_until {
    weir_pattern *pattern;
    weir_match *match;
    weir_error fault;
};

weir_status weir__csv_until_create(const char *pattern, weir__csv_until **until, weir_error *error)
{
    weir__csv_until *made = *until = calloc(1, sizeof *made);

    if (made == NULL || (made->match = weir_match_create(1)) == NULL)
        return weir_error_no_memory(error);
    return weir_pattern_compile(pattern, WEIR_PATTERN_ANY_BYTES, &made->pattern, error);
}

void weir__csv_until_destroy(weir__csv_until *until)
{
    if (until == NULL)
        return;
    weir_pattern_free(until->pattern);
    weir_match_free(until->match);
    free(until);
}

bool weir__csv_until_matches(weir__csv_until *until, const char *text, const char *end)
{
    const char *stop = weir__csv_line_end(text, end);

    return weir_pattern_match(until->pattern, text, (size_t)(stop - text), until->match,
                              &until->fault) != WEIR_NOT_FOUND;
}

weir_status weir__csv_until_fault(weir_context *context, const weir__csv_until *until,
                                  const char *file)
{
    if (until->fault.status == WEIR_OK)
        return WEIR_OK;
    return weir_context_fail(context, "%s: `until` could not be tried on a line: %s", file,
                             until->fault.message);
}
