/* One JSON object, checked and split into its members by simdjson. */
#ifndef WEIR_FILES_JSON_PARSER_H
#define WEIR_FILES_JSON_PARSER_H

#include <weir/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Where a value's text is. */
typedef struct weir__json_span {
    size_t start, size; /* in the block's data */
    uint64_t line;
    const char *names; /* of a table's row: its first array, which lasts as long as the run */
} weir__json_span;

/** One thread uses a parser at a time. */
typedef struct weir__json_parser weir__json_parser;

/** All of it lasts until the parser's next call. Bytes lie in the text itself where they can. */
typedef struct weir__json_parsed {
    /* Of an object, its members in the order written, repeats included. */
    const weir_name *names;
    const weir_value *values;
    size_t count;
    bool rewritten; /* the bytes of some value lie in the parser */
    /* If the text is refused: why, and about where. */
    const char *fault;
    size_t fault_at;
    bool too_deep;
} weir__json_parsed;

enum { WEIR__JSON_DEEPEST = 4096 }; /* the parser recurses, and this much fits any thread's stack */

/** NULL if memory ran out. */
weir__json_parser *weir__json_parser_create(uint64_t max_depth);
void weir__json_parser_destroy(weir__json_parser *parser);

/**
 * Parses an object. The text starts with '{', and WEIR_BLOCK_PADDING bytes after it may be read and
 * written. They are left as they were.
 *
 * Returns: WEIR_OK, WEIR_INVALID or WEIR_NO_MEMORY.
 */
weir_status weir__json_parse(weir__json_parser *parser, char *text, size_t size,
                             weir__json_parsed *parsed);

static inline bool weir__json_is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

#ifdef __cplusplus
}
#endif

#endif
