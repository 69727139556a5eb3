/* Cutting a template into words, and reading the names among them. */
#include "template_words.h"

#include <ctype.h>

weir_status weir__words_refuse(const parser *self, const char *at, const char *problem)
{
    weir_node located = *self->node;

    located.line = located.text_line == 0 ? located.line : located.text_line;
    for (const char *text = located.text; text < at; text++)
        located.line += *text == '\n';
    weir_node_refuse(&located, self->error, "%s", problem);
    return WEIR_INVALID;
}

weir_status weir__words_read(parser *self)
{
    const char *at = self->node->text, *space = at;
    word next = {.token.kind = WEIR__TOKEN_SPACE};

    while (next.token.kind != WEIR__TOKEN_END) {
        const char *problem = weir__token_read(at, self->rules->dialect->flags, &next.token);
        if (problem != NULL)
            return weir__words_refuse(self, at, problem);
        next.space = (weir_name){space, (size_t)(at - space)};
        at += next.token.text.size;
        if (next.token.kind == WEIR__TOKEN_SPACE)
            continue;
        if (next.token.kind == WEIR__TOKEN_NAME) {
            weir_status status =
                self->rules->name(self->rules->arg, next.token.inner, &next.computed);
            if (status != WEIR_OK)
                return status;
        }
        weir_buffer_append(&self->words, &next, sizeof next);
        space = at;
    }
    return self->words.failed || self->words.data == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}

const char *weir__word_name(const parser *self, const word *at)
{
    if (at->token.kind == WEIR__TOKEN_NAME)
        return at->computed;

    bool quoted = at->token.kind == WEIR__TOKEN_QUOTED;
    bool lowers = !quoted && (self->rules->dialect->flags & WEIR_DB_LOWERS_NAMES);
    char *name = weir_pool_text(self->rules->pool, at->token.inner.text, at->token.inner.size);
    char *to = name;

    for (const char *from = name; from != NULL && *from != '\0'; from++) {
        from += quoted && *from == at->token.text.text[0] && from[1] == *from;
        *to++ = lowers ? (char)tolower((unsigned char)*from) : *from;
    }
    if (to != NULL)
        *to = '\0';
    return name;
}

weir_status weir__words_read_table(const parser *self, const word **at, weir__table_name *table)
{
    *table = (weir__table_name){"", weir__word_name(self, (*at)++)};
    while (table->name != NULL && is_sign(*at, '.') && is_name(*at + 1)) {
        *table = (weir__table_name){table->name, weir__word_name(self, *at + 1)};
        *at += 2;
    }
    return table->name == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}
