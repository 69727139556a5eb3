/* A template's text as a list of words, for the files that parse it. */
#ifndef WEIR_SQL_TEMPLATE_WORDS_H
#define WEIR_SQL_TEMPLATE_WORDS_H

#include "template.h"
#include "tokens.h"

#include <string.h>
#include <strings.h>

/* A token that is not space. */
typedef struct word {
    weir__token token;
    weir_name space;              /* before it */
    const char *computed;         /* for NAME() */
    const struct word *stored_in; /* these two are for a field, as in weir__marker */
    size_t stored_at;
} word;

typedef struct parser {
    weir__sql_template *template;
    const weir__sql_template_rules *rules;
    const weir_node *node;
    weir_error *error;
    weir_buffer words;     /* the last is the end */
    const word *plain_row; /* its opening bracket, or NULL */
} parser;

/* Whether it is one of the keywords, each of which is followed by a space. */
static inline bool is(const word *at, const char *keywords)
{
    weir_name text = at->token.text;

    for (const char *end; at->token.kind == WEIR__TOKEN_WORD && (end = strchr(keywords, ' '));
         keywords = end + 1) {
        if ((size_t)(end - keywords) == text.size &&
            strncasecmp(keywords, text.text, text.size) == 0)
            return true;
    }
    return false;
}

static inline bool is_sign(const word *at, char sign)
{
    return at->token.kind == WEIR__TOKEN_SIGN && at->token.text.text[0] == sign;
}

static inline bool is_name(const word *at)
{
    return at->token.kind == WEIR__TOKEN_WORD || at->token.kind == WEIR__TOKEN_QUOTED ||
           at->token.kind == WEIR__TOKEN_NAME;
}

static inline bool ends_clause(const word *at)
{
    return at->token.kind == WEIR__TOKEN_END || at->token.kind == WEIR__TOKEN_DO ||
           at->token.kind == WEIR__TOKEN_SKIP;
}

static inline bool is_value(const word *at)
{
    return at->token.kind == WEIR__TOKEN_FIELD || at->token.kind == WEIR__TOKEN_CODE;
}

/* template_words.c */

/** Fills `words` from the node's text, and computes each NAME(). */
weir_status weir__words_read(parser *self);
/** Reports a problem on the line of the job file that holds `at`, and returns WEIR_INVALID. */
weir_status weir__words_refuse(const parser *self, const char *at, const char *problem);
/** The name as the database knows it. NULL if memory ran out. */
const char *weir__word_name(const parser *self, const word *at);
/** Reads `name` or `schema.name`, and moves `*at` past it. */
weir_status weir__words_read_table(const parser *self, const word **at, weir__table_name *table);

/* template_effect.c */

/** Sets the template's verb and table from the statement that starts at `at`, and notes in its
 *  words which column each field is stored in. */
weir_status weir__template_find_effect(parser *self, const word *at);

#endif
