#include "foreign.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SIGNATURE(offset, bytes, name)         \
    {                                          \
        offset, sizeof(bytes) - 1, bytes, name \
    }
#define UNPACK(kind) "compressed with " kind "; unpack it first"

enum { MARKUP_BYTES = 4096 };

const char *weir__name_binary_format(const char *text, size_t size)
{
    static const struct {
        size_t offset, size;
        const char *bytes, *name;
    } signatures[] = {
        SIGNATURE(0, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1",
                  "an old .xls workbook, or one with a password; save it again as plain .xlsx"),
        SIGNATURE(0, "PK\3\4", WEIR__ZIP_OR_WORKBOOK),
        SIGNATURE(0, "%PDF-", "a PDF document"),
        SIGNATURE(0, "PAR1\x15", "a Parquet file; read it as parquet"),
        SIGNATURE(0, "ARROW1\0", "an Arrow file"),
        SIGNATURE(0, "Obj\1", "an Avro file"),
        SIGNATURE(0, "SQLite format 3\0", "a SQLite database; read it as sqlite, with a query"),
        SIGNATURE(0, "\x89PNG", "a PNG image"),
        SIGNATURE(0, "\xFF\xD8\xFF", "a JPEG image"),
        SIGNATURE(257, "ustar\0", "a tar archive; unpack it first"),
        SIGNATURE(257, "ustar  \0", "a tar archive; unpack it first"),
        SIGNATURE(0, "7z\xBC\xAF\x27\x1C", UNPACK("7-Zip")),
        SIGNATURE(0, "Rar!\x1A\x07", UNPACK("RAR")),
        SIGNATURE(0, "\x04\x22\x4D\x18", UNPACK("lz4")),
        SIGNATURE(0, "LZIP\1", UNPACK("lzip")),
        SIGNATURE(0, "\x89LZO", UNPACK("lzop")),
        SIGNATURE(0, "\x5D\0\0", UNPACK("lzma")),
        SIGNATURE(0, "\x1F\x9D", UNPACK("compress")),
        SIGNATURE(0, "\xFF\x06\0\0sNaPpY", UNPACK("Snappy")),
        SIGNATURE(4, "1AY&SY", UNPACK("bzip2 once more")),
        SIGNATURE(0, "\3757zXZ", UNPACK("xz once more")),
        SIGNATURE(0, "\x1F\x8B\x08", UNPACK("gzip once more")),
    };

    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        if (size >= signatures[i].offset + signatures[i].size &&
            memcmp(text + signatures[i].offset, signatures[i].bytes, signatures[i].size) == 0)
            return signatures[i].name;
    }
    return NULL;
}

static bool has_word(const char *text, const char *end, const char *word)
{
    for (size_t size = strlen(word); (size_t)(end - text) >= size; text++) {
        if (strncasecmp(text, word, size) == 0)
            return true;
    }
    return false;
}

static const char *pass_space(const char *at, const char *end)
{
    while (at < end && isspace((unsigned char)*at))
        at++;
    return at;
}

/* A header such as <DATE>,<TIME> starts with a tag too, but no tag of it is ever closed. */
const char *weir__name_markup(const char *text, size_t size)
{
    const char *end = text + (size < MARKUP_BYTES ? size : MARKUP_BYTES),
               *at = pass_space(text, end);
    const char *close = end - at > 2 && *at == '<' ? memchr(at, '>', (size_t)(end - at)) : NULL;

    if (close == NULL)
        return NULL;
    close = pass_space(close + 1, end);

    bool is_html = has_word(at, end, "<html") || has_word(at, end, "<!doctype html") ||
                   (has_word(at, end, "<table") && has_word(at, end, "<td"));
    bool is_closed = has_word(at, end, "</") || has_word(at, end, "/>");
    if (at[1] != '?' && at[1] != '!' &&
        (!isalpha((unsigned char)at[1]) || !(is_closed || is_html) ||
         (close < end && strchr(",;|", *close) != NULL)))
        return NULL;
    return is_html
               ? "HTML, not CSV; if it holds a table, save that from a spreadsheet as .csv or .xlsx"
               : "XML, not CSV; read it as xml";
}
