#include "support/support.h"

#include <criterion/criterion.h>
#include <string.h>

Test(nearest, is_suggested_only_if_it_is_near, .timeout = 60)
{
    const char *far[] = {"weir load a.csv - --to feather",
                         "weir load a.csv b.csv --zebra",
                         "weir zebra",
                         "weir help zebra",
                         "weir load a.csv b.csv --type zebra=integer",
                         "weir load a.csv b.csv --type name=zebra"};

    test_write("a.csv", "id,name\n1,x\n");
    for (size_t i = 0; i < sizeof far / sizeof *far; i++) {
        test_result result = test_shell(far[i]);
        cr_expect(result.status == 2 && strstr(result.err, "nearest") == NULL, "%s", result.err);
    }
    test_assert_contains(test_shell("weir load a.csv b.csv --type full_name=text").err,
                         "nearest is \"name\"");
}
