#include "record/values/number.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

TestSuite(number_plain, .timeout = 60);

static void check_print(int64_t units, int scale)
{
    int64_t unit = weir__powers_of_ten[scale], magnitude = imaxabs(units);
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
                check_print(weir__powers_of_ten[power] + off, scale);
                check_print(-weir__powers_of_ten[power] + off, scale);
            }
        }
    }
}
