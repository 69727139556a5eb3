/* What the tests of values share. Strings last until the test ends. */
#ifndef TEST_RECORD_VALUES_H
#define TEST_RECORD_VALUES_H

#include "support/support.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <weir/value.h>

#define FOR_EACH(item, array)                      \
    for (__typeof__ (&(array)[0])(item) = (array); \
         (item) < (array) + sizeof(array) / sizeof *(array); (item)++)

/* An `expected` that begins with ! is part of the message of a refusal. */
typedef struct {
    const char *text, *expected;
} example;

static inline const char *printed(weir_value value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(&value, room, &size);

    return test_format("%.*s", (int)size, text);
}

/* With nothing after it, so that the address sanitizer sees a read past its end. */
static inline weir_value text_value(const char *text)
{
    size_t size = strlen(text);

    return weir_value_text(test_keep(memcpy(malloc(size + !size), text, size)), size);
}

static inline weir_value number_value(const char *text)
{
    return weir_value_number(text, strlen(text));
}

static inline void expect_outcome(const char *what, weir_status status, weir_value value,
                                  const weir_error *error, const char *expected)
{
    const char *outcome = status == WEIR_OK ? printed(value) : error->message;

    if (expected[0] == '!')
        cr_expect(status == WEIR_INVALID && strstr(outcome, expected + 1), "%s gave %s", what,
                  outcome);
    else
        cr_expect(status == WEIR_OK && !strcmp(outcome, expected), "%s gave %s", what, outcome);
}

static inline void expect_converted(weir_value value, weir_value_type type, weir_spelling spelling,
                                    const char *expected)
{
    const char *before = printed(value);
    weir_buffer scratch = {0};
    weir_error error;

    cr_assert_eq(weir_spelling_check(&spelling, type, &error), WEIR_OK, "%s", error.message);
    weir_status status = weir_value_convert(&value, type, &spelling, &scratch, &error);
    expect_outcome(before, status, value, &error, expected);
    if (status != WEIR_OK)
        cr_expect_str_eq(printed(value), before);
    else if (*expected == '\0')
        cr_expect_eq(value.flags, 0);
    else
        cr_expect(value.type == type && (value.flags & WEIR_CONVERTED), "%s", before);
    cr_expect(scratch.size == 0 || (value.text == scratch.data && value.size == scratch.size));
    weir_buffer_free(&scratch);
}

#define EXPECT_EXAMPLES(type, spelling, ...)                                          \
    do {                                                                              \
        static const example examples[] = {__VA_ARGS__};                              \
        FOR_EACH (each, examples)                                                     \
            expect_converted(text_value(each->text), type, spelling, each->expected); \
    } while (0)

#define ANY ((weir_spelling){0})
#define FORMAT(text) ((weir_spelling){.format = (text)})
#define MARKS(decimal, thousands) ((weir_spelling){NULL, decimal, thousands})

#endif
