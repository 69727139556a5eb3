/* Moves through a JSON file's bytes, adding them to a block as they are needed. It finds where a
 * value ends by its strings and brackets alone, and leaves the rest to the parser. */
#ifndef WEIR_FILES_JSON_SCANNER_H
#define WEIR_FILES_JSON_SCANNER_H

#include "parser.h"

#include <weir/input.h>

typedef struct weir__json_scanner {
    weir_input *input;
    uint64_t line;
    bool file_ended;
    weir_status status; /* the first failure stands, with its message in the context */

    weir_context *context;
    weir_block *block;
    size_t at;
    size_t step_start; /* no more than max_record is read from here on */
    uint64_t step_line;
} weir__json_scanner;

/** The next byte that is not white space, which is left unread; or EOF, also after a failure. */
int weir__json_peek(weir__json_scanner *in);

/** Passes over the next value. Returns false after a failure. */
bool weir__json_cut_value(weir__json_scanner *in, weir__json_span *span);

/** These fail, and return false. The second quotes what comes next. */
bool weir__json_refuse(weir__json_scanner *in, uint64_t line, const char *cause);
bool weir__json_expected(weir__json_scanner *in, const char *what);

#endif
