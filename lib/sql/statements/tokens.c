#include "tokens.h"

#include <string.h>

static const char blanks[] = " \t\r\n\f\v";
static const char field_start[] = "$log->{", code_start[] = "<<<", code_end[] = ">>>";
static const char do_label[] = "DO-CONDITION:", skip_label[] = "SKIP-CONDITION:";

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_word_byte(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_' || (unsigned char)byte >= 0x80U;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, blanks);
}

static const char *cut(weir__token *token, weir__token_kind kind, const char *end)
{
    token->kind = kind;
    token->text.size = (size_t)(end - token->text.text);
    return NULL;
}

static weir_name span(const char *start, const char *end)
{
    return (weir_name){start, (size_t)(end - start)};
}

static const char *find(weir_name text, const char *part)
{
    return memmem(text.text, text.size, part, strlen(part));
}

/* Cuts off a comment or a quoted string. A marker inside one is refused, since it would never be
 * filled in. */
static const char *cut_inert(weir__token *token, weir__token_kind kind, const char *end)
{
    weir_name text = span(token->text.text, end);
    const char *code = find(text, code_start);

    if (find(text, field_start) || find(text, "LASTID(") || find(text, do_label) ||
        find(text, skip_label) || (code != NULL && find(span(code, end), code_end)))
        return kind == WEIR__TOKEN_SPACE
                   ? "a marker stands inside a SQL comment; if YAML joined the lines, write the "
                     "statement as a | block"
                   : "a marker stands inside quotes; leave them out, as its value is bound";
    return cut(token, kind, end);
}

static const char *read_quoted(weir__token *token, weir__token_kind kind, const char *opening,
                               bool backslashes)
{
    char closing = *opening == '[' ? ']' : *opening;

    for (const char *at = opening + 1; *at != '\0'; at++) {
        if ((backslashes && *at == '\\' && at[1] != '\0') ||
            (*at == closing && at[1] == *opening && closing != ']')) {
            at++;
        } else if (*at == closing) {
            token->inner = span(opening + 1, at);
            return cut_inert(token, kind, at + 1);
        }
    }
    return "a quote is never closed";
}

static const char *read_comment(weir__token *token, const char *text, bool nests)
{
    size_t depth = 1;

    for (const char *at = text + 2; *at != '\0'; at++) {
        if (starts_with(at, "*/") && --depth == 0)
            return cut_inert(token, WEIR__TOKEN_SPACE, at + 2);
        if (nests && starts_with(at, "/*"))
            depth++, at++;
        else if (starts_with(at, "*/"))
            at++;
    }
    return "a comment is never closed";
}

static const char *read_dollar_quoted(weir__token *token, const char *text)
{
    size_t size = 1;

    while (is_word_byte(text[size]))
        size++;
    if (text[size++] != '$')
        return cut(token, WEIR__TOKEN_SIGN, text + 1);
    for (const char *at = text + size; (at = strchr(at, '$')) != NULL; at++) {
        if (strncmp(at, text, size) == 0)
            return cut_inert(token, WEIR__TOKEN_STRING, at + size);
    }
    return "a dollar quote is never closed";
}

static const char *read_field(weir__token *token, const char *text)
{
    const char *key = text + strlen(field_start);
    bool quoted = *key == '\'' || *key == '"';
    const char *end = strstr(key + quoted, !quoted ? "}" : *key == '"' ? "\"}" : "'}");

    if (end == NULL)
        return "$log->{ is never closed";
    token->inner = span(key + quoted, end);
    return token->inner.size == 0 ? "$log->{} needs a column's name"
                                  : cut(token, WEIR__TOKEN_FIELD, end + 1 + quoted);
}

static const char *read_code(weir__token *token, const char *text)
{
    const char *code = text + strlen(code_start);
    const char *end = strstr(code, code_end);

    if (end == NULL)
        return "<<< is never closed by >>>; if YAML cut the line at a #, write it as a | block";
    token->inner = span(code, end);
    return cut(token, WEIR__TOKEN_CODE, end + strlen(code_end));
}

static const char *read_name(weir__token *token, const char *code)
{
    const char *problem = read_code(token, code);

    if (problem != NULL)
        return problem;
    const char *end = skip_blanks(token->text.text + token->text.size);
    return *end == ')' ? cut(token, WEIR__TOKEN_NAME, end + 1) : "NAME(<<< CODE >>>) lacks its )";
}

static const char *read_word(weir__token *token, const char *text, unsigned flags)
{
    const char *end = text;

    if (starts_with(text, do_label))
        return cut(token, WEIR__TOKEN_DO, text + strlen(do_label));
    if (starts_with(text, skip_label))
        return cut(token, WEIR__TOKEN_SKIP, text + strlen(skip_label));
    if (starts_with(text, "NAME(") && starts_with(skip_blanks(text + strlen("NAME(")), code_start))
        return read_name(token, skip_blanks(text + strlen("NAME(")));
    if ((flags & WEIR_DB_DOLLAR_QUOTES) && (*text == 'E' || *text == 'e') && text[1] == '\'')
        return read_quoted(token, WEIR__TOKEN_STRING, text + 1, true);

    while (is_word_byte(*end) || (*end == '$' && !starts_with(end, field_start)))
        end++;
    token->inner = span(text, end);
    return cut(token, WEIR__TOKEN_WORD, end);
}

const char *weir__token_read(const char *text, unsigned flags, weir__token *token)
{
    bool like_mysql = flags & WEIR_DB_BACKSLASHES, like_postgres = flags & WEIR_DB_DOLLAR_QUOTES;

    *token = (weir__token){.text.text = text};
    if (*text == '\0')
        return cut(token, WEIR__TOKEN_END, text);
    if (strchr(blanks, *text) != NULL)
        return cut(token, WEIR__TOKEN_SPACE, skip_blanks(text));
    if ((starts_with(text, "--") && (!like_mysql || strchr(blanks, text[2]) != NULL)) ||
        (like_mysql && *text == '#'))
        return cut_inert(token, WEIR__TOKEN_SPACE, strchrnul(text, '\n'));
    if (starts_with(text, "/*"))
        return read_comment(token, text, like_postgres);
    if (*text == '\'' || (like_mysql && *text == '"'))
        return read_quoted(token, WEIR__TOKEN_STRING, text, like_mysql);
    if (*text == '"' || (*text == '`' && !like_postgres) ||
        (*text == '[' && (flags & WEIR_DB_BRACKETS)))
        return read_quoted(token, WEIR__TOKEN_QUOTED, text, false);
    if (starts_with(text, field_start))
        return read_field(token, text);
    if (starts_with(text, code_start))
        return read_code(token, text);
    if (*text == '$' && like_postgres)
        return read_dollar_quoted(token, text);
    return is_word_byte(*text) ? read_word(token, text, flags)
                               : cut(token, WEIR__TOKEN_SIGN, text + 1);
}
