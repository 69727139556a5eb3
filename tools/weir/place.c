#include "place.h"

#include "memory.h"
#include "terminal.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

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
    {"mariadb", "mariadb", true}, {"mysql", "mariadb", true},     {"http", "http", true},
    {"https", "http", true},
};

enum { SPELLING_COUNT = sizeof spellings / sizeof *spellings };

static size_t scheme_size(const char *operand)
{
    size_t size =
        strspn(operand, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+");
    return strncmp(operand + size, "://", 3) == 0 ? size : 0;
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

int find_place(const char *operand, weir_role role, const char *format, place *found)
{
    size_t scheme = scheme_size(operand);
    const char *name = format != NULL ? component_for_word(format)
                       : scheme > 0 ? component_for_word(format_text("%.*s", (int)scheme, operand))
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
    return EXIT_DONE;
}

const char *base_name_of(const char *operand)
{
    char *name = format_text("%s", basename(operand));
    char *dot = strrchr(name, '.');

    if (strcmp(operand, "-") == 0)
        return "stdin";
    if (dot != NULL && (strcasecmp(dot, ".gz") == 0 || strcasecmp(dot, ".zst") == 0)) {
        *dot = '\0';
        dot = strrchr(name, '.');
    }
    if (dot != NULL && dot > name)
        *dot = '\0';
    bool is_glob = strpbrk(name, "*?[") != NULL && access(operand, F_OK) != 0;
    return name[0] == '\0' || is_glob || scheme_size(operand) > 0 ? NULL : name;
}
