#include "place.h"

#include "memory.h"
#include "terminal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <weir/reader.h>

/* Each word is an extension, or with `is_scheme` the start of a URL. Either is a format too. */
static const struct spelling {
    const char *word, *component;
    bool is_scheme;
} spellings[] = {
    {"csv", "csv", false},        {"tsv", "csv", false},          {"jsonl", "jsonl", false},
    {"ndjson", "jsonl", false},   {"json", "json", false},        {"xml", "xml", false},
    {"xlsx", "xlsx", false},      {"xlsm", "xlsx", false},        {"parquet", "parquet", false},
    {"geojson", "json", false},   {"db", "sqlite", false},        {"sqlite", "sqlite", false},
    {"sqlite3", "sqlite", false}, {"postgres", "postgres", true}, {"postgresql", "postgres", true},
    {"mariadb", "mariadb", true}, {"mysql", "mysql", true},       {"http", "http", true},
    {"https", "http", true},
};

enum { SPELLING_COUNT = sizeof spellings / sizeof *spellings };

static size_t scheme_size(const char *operand)
{
    return weir_path_is_url(operand) ? strcspn(operand, ":") : 0;
}

static const char *component_for_word(const char *word)
{
    for (size_t i = 0; i < SPELLING_COUNT; i++)
        if (strcasecmp(word, spellings[i].word) == 0)
            return spellings[i].component;
    return word;
}

static const char *component_for_file(const char *path)
{
    for (size_t i = 0; i < SPELLING_COUNT; i++)
        if (!spellings[i].is_scheme &&
            weir_path_has_extension(path, format_text(".%s", spellings[i].word)))
            return spellings[i].component;
    return NULL;
}

/* Whether the URL names a file for a reader to fetch, and no database. */
static bool is_fetched(const char *operand)
{
    const char *scheme = format_text("%.*s", (int)scheme_size(operand), operand);
    const char *component = component_for_word(scheme);
    const void *reader;

    return strcmp(component, "http") == 0 ||
           weir_module_symbol(component, WEIR_READER_SYMBOL, &reader, NULL) == WEIR_OK;
}

static char *without_packing(const char *path)
{
    size_t size = weir_path_size_unpacked(path);

    size -= weir_path_has_extension(path, ".zip") ? strlen(".zip") : 0;
    return format_text("%.*s", (int)size, path);
}

static const char *component_for_input(const char *path)
{
    weir_buffer content = {0};

    weir_path_of_content(path, &content);
    return component_for_file(without_packing(take_text(&content)));
}

int find_place(const char *operand, weir_role role, const char *format, place *found)
{
    bool is_input = role == WEIR_ROLE_SOURCE;
    size_t scheme =
        is_input && weir_path_is_url(operand) && is_fetched(operand) ? 0 : scheme_size(operand);
    const char *name = format != NULL ? component_for_word(format)
                       : scheme > 0 ? component_for_word(format_text("%.*s", (int)scheme, operand))
                       : is_input   ? component_for_input(operand)
                                    : component_for_file(operand);
    weir_error error;

    if (name == NULL && role == WEIR_ROLE_TARGET)
        return refuse_usage(
            "cannot tell the format of the target \"%s\"; give --to FORMAT, or end it "
            "in .db, .sqlite, .csv, .tsv, .jsonl, .json, .xml, .xlsx or .parquet",
            operand);
    *found = (place){role, NULL, scheme > 0, format != NULL && strcasecmp(format, "tsv") == 0};
    if (weir_catalog_find(role, name != NULL ? name : "csv", &found->component, &error) != WEIR_OK)
        return report_error(&error);

    /* A source whose path is one text, as a database's is, opens that file by itself. */
    const weir_option *path = weir_option_find(found->component->options, "path");
    if (is_input && (path == NULL || path->kind != WEIR_OPTION_TEXTS))
        found->is_url = weir_path_is_url(operand);
    return EXIT_DONE;
}

static char *decode_escapes(char *name)
{
    char *to = name;

    for (const char *from = name; *from != '\0'; from++) {
        bool is_escape =
            from[0] == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        *to++ = (char)(is_escape ? strtol(format_text("%.2s", from + 1), NULL, 16) : *from);
        from += is_escape ? 2 : 0;
    }
    *to = '\0';
    return name;
}

const char *base_name_of(const char *operand)
{
    bool is_url = weir_path_is_url(operand);
    weir_buffer shown = {0};

    if (strcmp(operand, "-") == 0)
        return "stdin";
    if (is_url && !is_fetched(operand))
        return NULL;
    weir_path_show(operand, &shown);

    char *path = take_text(&shown), *archive = strcasestr(path, ".zip/");
    if (is_url && strchr(strstr(path, "://") + 3, '/') == NULL)
        return NULL;
    /* Members that a glob finds take their archive's name. */
    if (archive != NULL && strpbrk(basename(path), "*?[") != NULL)
        *strchr(archive, '/') = '\0';

    bool is_glob = strpbrk(basename(path), "*?[") != NULL && access(path, F_OK) != 0;
    char *name = without_packing(basename(path)), *dot = strrchr(name, '.');
    if (dot != NULL && dot > name)
        *dot = '\0';
    if (name[0] == '\0' || (is_glob && strpbrk(name, "*?[") != NULL))
        return NULL;
    return is_url ? decode_escapes(name) : name;
}
