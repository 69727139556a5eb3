/* Regular expressions in the syntax of PCRE2, over UTF-8. */
#ifndef WEIR_PATTERN_H
#define WEIR_PATTERN_H

#include <stddef.h>
#include <stdint.h>
#include <weir/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Any number of threads may match with one pattern. */
typedef struct weir_pattern weir_pattern;

/** Room for the outcome of matching. One thread uses it at a time, with any pattern. */
typedef struct weir_match weir_match;

enum {
    WEIR_PATTERN_WHOLE = 1,     /* all of the text must match */
    WEIR_PATTERN_ANY_BYTES = 2, /* bytes that are not UTF-8 are no fault, and match nothing */
    WEIR_PATTERN_CHECKED = 4,   /* the caller matches only text that it knows to be UTF-8 */
};

/** The caller frees `*pattern`, which is NULL after a failure.
 *  Returns: WEIR_INVALID, with the cause and its place, or WEIR_NO_MEMORY. */
WEIR_API weir_status weir_pattern_compile(const char *text, unsigned flags, weir_pattern **pattern,
                                          weir_error *error);

/** `pattern` may be NULL. */
WEIR_API void weir_pattern_free(weir_pattern *pattern);

/** The count includes group 0, which is the whole match. A group's name belongs to the pattern, and
 *  is NULL if it has none. Groups in different alternatives may share a name. */
WEIR_API uint32_t weir_pattern_group_count(const weir_pattern *pattern);
WEIR_API const char *weir_pattern_group_name(const weir_pattern *pattern, uint32_t group);

/** Makes room for this many groups, which must be at least 1. Returns NULL if memory ran out.
 *  Freeing NULL does nothing. */
WEIR_API weir_match *weir_match_create(uint32_t groups);
WEIR_API void weir_match_free(weir_match *match);

/** Returns: WEIR_OK for a match, and WEIR_NOT_FOUND, with no message, for none. WEIR_FAILED, with
 *           the cause, or WEIR_NO_MEMORY if it could not be decided. */
WEIR_API weir_status weir_pattern_match(const weir_pattern *pattern, const char *text, size_t size,
                                        weir_match *match, weir_error *error);

/** Where a group lies in the text. `start` is SIZE_MAX if it took no part. */
typedef struct weir_match_group {
    size_t start, end;
} weir_match_group;

/** After a match: gives the first `*count` groups, which are valid until `match` is used again.
 *  Later groups took no part in the match, or `match` had no room for them. */
WEIR_API const weir_match_group *weir_match_groups(const weir_match *match, uint32_t *count);

#ifdef __cplusplus
}
#endif

#endif
