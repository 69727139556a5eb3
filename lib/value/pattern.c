#include <weir/pattern.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

enum { CAUSE_SIZE = 256 };

struct weir_pattern {
    pcre2_code *code;
    uint32_t match_options;
};

struct weir_match {
    pcre2_match_data *data;
    uint32_t count;
};

static const char *explain(int code, PCRE2_UCHAR cause[CAUSE_SIZE])
{
    pcre2_get_error_message(code, cause, CAUSE_SIZE);
    return (const char *)cause;
}

weir_status weir_pattern_compile(const char *text, unsigned flags, weir_pattern **pattern,
                                 weir_error *error)
{
    /* \C could end a group inside a character. */
    uint32_t options = PCRE2_UTF | PCRE2_DUPNAMES | PCRE2_NEVER_BACKSLASH_C;
    PCRE2_UCHAR cause[CAUSE_SIZE];
    PCRE2_SIZE offset = 0;
    int fault = 0;

    if (flags & WEIR_PATTERN_WHOLE)
        options |= PCRE2_ANCHORED | PCRE2_ENDANCHORED;
    if (flags & WEIR_PATTERN_ANY_BYTES)
        options |= PCRE2_MATCH_INVALID_UTF;

    *pattern = NULL;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, options, &fault, &offset, NULL);
    if (code == NULL && fault != PCRE2_ERROR_HEAP_FAILED)
        return weir_error_set(error, WEIR_INVALID, "%s, at character %zu", explain(fault, cause),
                              offset + 1);
    if (code == NULL || (*pattern = malloc(sizeof **pattern)) == NULL) {
        pcre2_code_free(code);
        return weir_error_no_memory(error);
    }
    (void)pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* without it, it is interpreted */
    **pattern = (weir_pattern){code, flags & WEIR_PATTERN_CHECKED ? PCRE2_NO_UTF_CHECK : 0};
    return WEIR_OK;
}

void weir_pattern_free(weir_pattern *pattern)
{
    if (pattern != NULL)
        pcre2_code_free(pattern->code);
    free(pattern);
}

uint32_t weir_pattern_group_count(const weir_pattern *pattern)
{
    uint32_t count = 0;

    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count + 1;
}

const char *weir_pattern_group_name(const weir_pattern *pattern, uint32_t group)
{
    uint32_t count = 0, entry_size = 0;
    PCRE2_SPTR entry = NULL;

    pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMETABLE, &entry);
    for (; count > 0; count--, entry += entry_size)
        if ((uint32_t)(entry[0] << 8 | entry[1]) == group)
            return (const char *)entry + 2;
    return NULL;
}

weir_match *weir_match_create(uint32_t groups)
{
    weir_match *match = calloc(1, sizeof *match);

    if (match != NULL && (match->data = pcre2_match_data_create(groups, NULL)) != NULL)
        return match;
    free(match);
    return NULL;
}

void weir_match_free(weir_match *match)
{
    if (match != NULL)
        pcre2_match_data_free(match->data);
    free(match);
}

weir_status weir_pattern_match(const weir_pattern *pattern, const char *text, size_t size,
                               weir_match *match, weir_error *error)
{
    PCRE2_SPTR subject = (PCRE2_SPTR)(size > 0 ? text : "");
    PCRE2_UCHAR cause[CAUSE_SIZE];
    uint32_t options = pattern->match_options;
    int result = pcre2_match(pattern->code, subject, size, 0, options, match->data, NULL);

    /* The compiled code has a small stack, which a long text may fill. */
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result =
            pcre2_match(pattern->code, subject, size, 0, options | PCRE2_NO_JIT, match->data, NULL);
    if (result >= 0) {
        match->count = result > 0 ? (uint32_t)result : pcre2_get_ovector_count(match->data);
        return WEIR_OK;
    }
    if (result == PCRE2_ERROR_NOMATCH)
        return WEIR_NOT_FOUND;
    if (result == PCRE2_ERROR_NOMEMORY)
        return weir_error_no_memory(error);
    return weir_error_set(error, WEIR_FAILED, "%s", explain(result, cause));
}

const weir_match_group *weir_match_groups(const weir_match *match, uint32_t *count)
{
    *count = match->count;
    return (const weir_match_group *)pcre2_get_ovector_pointer(match->data);
}
