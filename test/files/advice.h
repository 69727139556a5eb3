/* Loads a file as a user would: with no flags, and then with those of each `try:` line. */
#ifndef TEST_FILES_ADVICE_H
#define TEST_FILES_ADVICE_H

#include "formats.h"

static inline test_result load_with(const char *file, const char *flags)
{
    return test_shell(test_format("weir load %s - --to jsonl %s", file, flags));
}

/* The flags of the line of advice that gives these records; "" if they come with no flags; or NULL.
 * All advice must at least load. `first` gets the outcome of the first run. */
static inline const char *flags_that_read(const char *file, const char *records, test_result *first)
{
    const char *found = NULL;

    *first = load_with(file, "");
    if (first->status != 1)
        return first->status == 0 && strcmp(first->out, records) == 0 ? "" : NULL;
    for (const char *line = first->err; (line = strstr(line, "\ntry: ")) != NULL;) {
        line += strlen("\ntry: ");

        const char *flags = test_format("%.*s", (int)(strstr(line, "  # if ") - line), line);
        test_result result = load_with(file, flags);
        cr_expect_eq(result.status, 0, "%s\nthen %s", first->err, result.err);
        if (found == NULL && result.status == 0 && strcmp(result.out, records) == 0)
            found = flags;
    }
    return found;
}

static inline void expect_file_read(const char *file, const char *flags, const char *records)
{
    test_result first;
    const char *found = flags_that_read(file, records, &first);

    cr_expect(found != NULL && strcmp(found, flags) == 0,
              "wanted [%s], found [%s] for\n%.600s\nin\n%.600s%s", flags,
              found != NULL ? found : "nothing", test_read(file, NULL), first.out, first.err);
}

/* The load must give the records at once if `flags` is "", and else stop and offer those flags. */
static inline void expect_read(const char *text, const char *flags, const char *records)
{
    test_write("in.csv", text);
    expect_file_read("in.csv", flags, json(records));
}

/* It must stop, and offer nothing. */
static inline void expect_stop(const char *file, const char *cause)
{
    test_result result = load_with(file, "");

    cr_expect(result.status == 1 && strstr(result.err, cause) != NULL &&
                  strstr(result.err, "try:") == NULL,
              "wanted [%s] and no advice in: %s", cause, result.err);
}

#endif
