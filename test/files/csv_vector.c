#include "csv_agreement.h"
#include "support/support.h"

#include <criterion/criterion.h>

TestSuite(csv_vector, .timeout = 60);

enum { SIZE = 4 * WEIR__CSV_CHUNK };

static void check_at_every_cut(const weir__csv_dialect *dialect, const char *alphabet, int texts)
{
    test_random random = {strlen(alphabet)};
    char text[SIZE + WEIR__CSV_CHUNK];

    for (int round = 0; round < texts; round++) {
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = alphabet[test_random_below(&random, strlen(alphabet))];
        for (size_t size = 0; size <= SIZE; size++) {
            if (!csv_readers_agree(dialect, text, size))
                cr_assert_fail("the readers differ on [%.*s]", (int)size, text);
        }
    }
}

Test(csv_vector, agrees_with_the_scalar_reader_wherever_a_block_ends)
{
    const weir__csv_dialect commas = {.delimiter = ",", .delimiter_size = 1, .quote = '"'};

    check_at_every_cut(&commas, "\",\n\ra", 60);
    check_at_every_cut(&commas, "\"\"\",", 30);
    check_at_every_cut(&commas, "\",,,\n\r aaaaaaaaaaaaaaaaaaaaaaaaaaaa\xA2\xAC\x8A", 60);
}

Test(csv_vector, agrees_in_other_dialects)
{
    check_at_every_cut(&(weir__csv_dialect){.delimiter = "\t", .delimiter_size = 1, .quote = '\''},
                       "'\"\t,\n\raaa", 30);
    check_at_every_cut(
        &(weir__csv_dialect){.delimiter = ";", .delimiter_size = 1, .quote = WEIR__CSV_NO_QUOTE},
        "\";\n\xFFq", 30);
}
