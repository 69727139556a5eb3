#include "support/support.h"
#include "value/number.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

TestSuite(number_plain, .timeout = 60);

static void check_print(int64_t units, int scale)
{
    int64_t unit = weir_powers_of_ten[scale], magnitude = imaxabs(units);
    char wanted[WEIR_VALUE_ROOM], room[WEIR_VALUE_ROOM];
    size_t size = weir__plain_print(units, scale, room);
    int length = snprintf(wanted, sizeof wanted, "%s%" PRId64 "%s%.*" PRId64, units < 0 ? "-" : "",
                          magnitude / unit, scale > 0 ? "." : "", scale, magnitude % unit);

    if (size != (size_t)length || memcmp(room, wanted, size) != 0)
        cr_assert_fail("wanted %s, got %.*s", wanted, (int)size, room);
}

Test(number_plain, numbers_print_as_the_c_library_would)
{
    /* Short numbers are printed in two halves of four digits. */
    for (int64_t half = 0; half < 10000; half++)
        check_print(half * 10000 + (9999 - half), (int)(half % 9));
    for (int power = 0; power <= WEIR_DECIMAL_SCALE; power++) {
        for (int scale = 0; scale <= WEIR_DECIMAL_SCALE; scale++) {
            for (int64_t off = -1; off <= 1; off++) {
                check_print(weir_powers_of_ten[power] + off, scale);
                check_print(-weir_powers_of_ten[power] + off, scale);
            }
        }
    }
}

Test(number_plain, short_text_is_read_only_if_it_is_a_number_and_prints_back)
{
    /* Beside digits: their neighbours, and bytes that carry when digits are sought by adding. */
    static const char bytes[] = "00112345678999....-/: \xB0\xBA\xCF\xFF";
    test_random random = {11};
    regex_t plain;
    size_t numbers = 0;

    cr_assert_eq(regcomp(&plain, "^-?(0|[1-9][0-9]*)(\\.[0-9]+)?$", REG_EXTENDED | REG_NOSUB), 0);
    for (int round = 0; round < 100000; round++) {
        char text[12] = "", room[WEIR_VALUE_ROOM];
        size_t size = 1 + test_random_below(&random, 10), printed;
        size_t choices = round % 2 == 0 ? sizeof bytes - 1 : strcspn(bytes, ".") + 1;
        weir_value value;

        for (size_t i = 0; i < size; i++)
            text[i] = bytes[test_random_below(&random, choices)];
        bool read = weir_value_read_plain_number(text, size, &value);
        if (read != (regexec(&plain, text, 0, NULL, 0) == 0))
            cr_assert_fail("%s was %s", text, read ? "read" : "refused");
        const char *back = read ? weir_value_print(&value, room, &printed) : NULL;
        if (read && (printed != size || memcmp(back, text, size) != 0))
            cr_assert_fail("%s came back as %.*s", text, (int)printed, back);
        numbers += read;
    }
    regfree(&plain);
    cr_assert_gt(numbers, 10000);
}
