/* Writing jobs for a test's database, and reading what they leave. */
#include "database.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *replace(const char *text, const char *word, const char *by)
{
    const char *found = strstr(text, word);

    return found == NULL ? text
                         : test_format("%.*s%s%s", (int)(found - text), text, by,
                                       replace(found + strlen(word), word, by));
}

const char *job_write(const database *db, const char *name, const char *text)
{
    text = replace(text, "TABLE{", test_format("%s: {%s, ", db->name, db->option));
    text = replace(text, "IDENTITY", db->identity);
    text = replace(text, "KEY_TEXT", db->key_text);
    return test_write(name, replace(text, "DSN", test_format("'%s'", db->dsn)));
}

long stat_of(const char *file, const char *name)
{
    const char *key = test_format("\"%s\":", name), *text = test_read(file, NULL);
    const char *found = strstr(text, key);

    cr_assert_not_null(found, "no %s in %s", key, text);
    return strtol(found + strlen(key), NULL, 10);
}

char *rejected_lines(void)
{
    static const char key[] = "\"line\":";
    char *lines = "";

    for (char *at = test_read("rejects.jsonl", NULL); (at = strstr(at, key)) != NULL;)
        lines = test_format("%s%ld ", lines, strtol(at + strlen(key), &at, 10));
    return lines;
}

const char *write_numbered(const char *name, const char *header, const char *format, int first,
                           int last)
{
    FILE *file = fopen(test_path(name), header == NULL ? "a" : "w");

    cr_assert_not_null(file);
    fputs(header == NULL ? "" : header, file);
    for (int i = first; i <= last; i++)
        fprintf(file, format, i, i, i);
    cr_assert_eq(fclose(file), 0);
    return name;
}

test_result assert_status_at(test_result result, int status, const char *part, const char *file,
                             int line)
{
    cr_assert_eq(result.status, status, "%s:%d: status %d: %s", file, line, result.status,
                 result.err);
    cr_assert_null(strstr(result.err, DATABASE_PASSWORD), "%s:%d: %s", file, line, result.err);
    /* A sanitizer's exit status is that of an expected failure. */
    cr_assert(strstr(result.err, "Sanitizer") == NULL &&
                  strstr(result.err, "runtime error") == NULL,
              "%s:%d: %s", file, line, result.err);
    test_assert_contains_at(result.err, part, file, line);
    return result;
}
