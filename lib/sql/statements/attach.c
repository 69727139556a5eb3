#include "attach.h"

#include "sql/sqlite/declare.h"
#include "tokens.h"

#include <string.h>
#include <strings.h>

/* The statement has been parsed, so its tokens are sound. */
static weir__token take_token(const char **at, unsigned flags)
{
    weir__token token;

    do {
        if (weir__token_read(*at, flags, &token) != NULL)
            return (weir__token){.kind = WEIR__TOKEN_END};
        *at += token.text.size;
    } while (token.kind == WEIR__TOKEN_SPACE);
    return token;
}

static bool is_word(weir__token token, const char *word)
{
    return token.kind == WEIR__TOKEN_WORD && token.text.size == strlen(word) &&
           strncasecmp(token.text.text, word, token.text.size) == 0;
}

/* SQLite takes a name in any quotes, or none, for a string here. NULL if memory ran out. */
static const char *unquote(weir__token token, weir_pool *pool)
{
    const char *text = token.text.text;
    size_t quotes = token.kind != WEIR__TOKEN_WORD, size = 0;
    char *plain = weir_pool_alloc(pool, token.text.size + 1, 1);

    for (size_t i = quotes; plain != NULL && i + quotes < token.text.size; i++) {
        plain[size++] = text[i];
        i += quotes && text[0] != '[' && text[i] == text[0];
    }
    return plain;
}

/* Code that fails here will fail again, and be reported, when its statement is run. */
static weir_status declare_computed(weir_context *context, const weir__marker *marker,
                                    weir_pool *pool)
{
    weir_value value;
    weir_status status = weir_expression_bind(context, marker->expression, NULL, NULL);

    if (status == WEIR_OK)
        status = weir__marker_constant(context, marker, pool, &value);
    if (status == WEIR_OK && value.type == WEIR_TEXT)
        return weir__sqlite_declare(context, value.text);
    return status == WEIR_NO_MEMORY ? status : WEIR_OK;
}

weir_status weir__sql_declare_attached(weir_context *context, const weir__sql_template *template,
                                       const weir_node *node, const weir_db_dialect *dialect,
                                       weir_pool *pool)
{
    const char *at = node->text;

    if (!(dialect->flags & WEIR_DB_IS_FILE) || !is_word(take_token(&at, dialect->flags), "ATTACH"))
        return WEIR_OK;
    weir__token file = take_token(&at, dialect->flags);
    if (is_word(file, "DATABASE"))
        file = take_token(&at, dialect->flags);
    if (!is_word(take_token(&at, dialect->flags), "AS"))
        return WEIR_OK;
    if (file.kind == WEIR__TOKEN_CODE)
        return declare_computed(context, &template->markers[0], pool);
    if (file.kind != WEIR__TOKEN_STRING && file.kind != WEIR__TOKEN_QUOTED &&
        file.kind != WEIR__TOKEN_WORD)
        return WEIR_OK;

    const char *name = unquote(file, pool);
    return name != NULL ? weir__sqlite_declare(context, name) : WEIR_NO_MEMORY;
}
