/* The options that the source and the target share. */
#include "row.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *delimiter_by_name(const char *name)
{
    static const char *const names[][2] = {{"tab", "\t"},  {"\\t", "\t"}, {"comma", ","},
                                           {"space", " "}, {"pipe", "|"}, {"semicolon", ";"}};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i][0]) == 0)
            return names[i][1];
    }
    return name;
}

/* Takes \x01 for that byte. Returns the size, which is too large if the text is. */
static size_t read_delimiter(const char *text, char out[WEIR__CSV_LONGEST_DELIMITER + 1])
{
    size_t size = 0;

    for (; *text != '\0' && size <= WEIR__CSV_LONGEST_DELIMITER; size++) {
        bool is_code = text[0] == '\\' && text[1] == 'x' && isxdigit((unsigned char)text[2]) &&
                       isxdigit((unsigned char)text[3]);
        out[size] = (char)(is_code ? strtol((char[]){text[2], text[3], '\0'}, NULL, 16) : *text);
        text += is_code ? 4 : 1;
    }
    return size;
}

weir_status weir__csv_dialect_read(weir_context *context, const char *delimiter, const char *quote,
                                   weir__csv_dialect *dialect)
{
    const weir_node *node = weir_context_node(context);
    weir_error *error = weir_context_error(context);

    *dialect = (weir__csv_dialect){.quote = (unsigned char)quote[0]};
    if (quote[0] == '\0' || strcmp(quote, "none") == 0)
        dialect->quote = WEIR__CSV_NO_QUOTE;
    else if (quote[1] != '\0' || dialect->quote <= ' ' || dialect->quote > '~')
        return weir_node_refuse(node, error, "`quote` must be one ASCII character, or none");
    if (delimiter == NULL)
        return WEIR_OK;

    size_t size = read_delimiter(delimiter_by_name(delimiter), dialect->delimiter);
    delimiter = dialect->delimiter;
    if (size == 0 || size > WEIR__CSV_LONGEST_DELIMITER || strlen(delimiter) < size ||
        strpbrk(delimiter, "\r\n") != NULL || weir_text_valid_prefix(delimiter, size) < size ||
        memchr(delimiter, dialect->quote, size))
        return weir_node_refuse(node, error,
                                "`delimiter` must be 1 to %d bytes, with no quote or line end",
                                WEIR__CSV_LONGEST_DELIMITER);
    dialect->delimiter_size = size;
    return WEIR_OK;
}
