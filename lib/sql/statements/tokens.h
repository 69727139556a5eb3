/* SQL with markers in it, cut into tokens by the quoting rules of one database. */
#ifndef WEIR_SQL_TOKENS_H
#define WEIR_SQL_TOKENS_H

#include <weir/database.h>

typedef enum weir__token_kind {
    WEIR__TOKEN_END,
    WEIR__TOKEN_SPACE, /* comments too */
    WEIR__TOKEN_WORD,
    WEIR__TOKEN_QUOTED, /* a name */
    WEIR__TOKEN_STRING,
    WEIR__TOKEN_SIGN,  /* any other character */
    WEIR__TOKEN_FIELD, /* $log->{KEY} */
    WEIR__TOKEN_CODE,  /* <<< CODE >>> */
    WEIR__TOKEN_NAME,  /* NAME(<<< CODE >>>) */
    WEIR__TOKEN_DO,
    WEIR__TOKEN_SKIP,
} weir__token_kind;

typedef struct weir__token {
    weir__token_kind kind;
    weir_name text;  /* all of it; no NUL follows */
    weir_name inner; /* the key, the code, or the name without its quotes */
} weir__token;

/** Reads the first token by a dialect's flags. Returns NULL, or what is wrong with it. */
const char *weir__token_read(const char *text, unsigned flags, weir__token *token);

#endif
