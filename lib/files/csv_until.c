#include "csv_until.h"

#include "system.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

enum { CAUSE_SIZE = 256 };

struct weir__csv_until {
    pcre2_code *code;
    pcre2_match_data *match;
    int fault;
};

static const char *explain(int code, PCRE2_UCHAR cause[CAUSE_SIZE])
{
    pcre2_get_error_message(code, cause, CAUSE_SIZE);
    return (const char *)cause;
}

weir_status weir__csv_until_create(weir_context *context, const char *pattern,
                                   weir__csv_until **until)
{
    weir_error *error = weir_context_error(context);
    weir__csv_until *made = *until = calloc(1, sizeof *made);
    PCRE2_UCHAR cause[CAUSE_SIZE];
    PCRE2_SIZE offset;
    int code;

    if (made == NULL || (made->match = pcre2_match_data_create(1, NULL)) == NULL)
        return weir__no_memory(error);
    made->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                               PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &code, &offset, NULL);
    if (made->code == NULL)
        return weir_node_refuse(weir_context_node(context), error,
                                "`until` is not a regular expression: %s at character %zu",
                                explain(code, cause), offset + 1);
    (void)pcre2_jit_compile(made->code, PCRE2_JIT_COMPLETE); /* without it, it is interpreted */
    return WEIR_OK;
}

void weir__csv_until_destroy(weir__csv_until *until)
{
    if (until == NULL)
        return;
    pcre2_code_free(until->code);
    pcre2_match_data_free(until->match);
    free(until);
}

bool weir__csv_until_matches(void *arg, const char *text, const char *end)
{
    weir__csv_until *until = arg;
    const char *stop = text;

    while (stop < end && *stop != '\n' && *stop != '\r')
        stop++;
    int result =
        pcre2_match(until->code, (PCRE2_SPTR)text, (size_t)(stop - text), 0, 0, until->match, NULL);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        until->fault = result;
    return result != PCRE2_ERROR_NOMATCH;
}

weir_status weir__csv_until_fault(weir_context *context, const weir__csv_until *until,
                                  const char *file)
{
    PCRE2_UCHAR cause[CAUSE_SIZE];

    if (until->fault == 0)
        return WEIR_OK;
    return weir_context_fail(context, "%s: `until` could not be tried on a line: %s", file,
                             explain(until->fault, cause));
}
