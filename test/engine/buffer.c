#include "numbers.h"

#include <string.h>
#include <wchar.h>

TestSuite(buffer, .timeout = 60);

Test(buffer, grows_and_keeps_a_nul_after_printed_text)
{
    weir_buffer buffer = {0};

    weir_buffer_append(&buffer, NULL, 0);
    for (int i = 0; i < 1000; i++)
        weir_buffer_printf(&buffer, "%03d", i);
    weir_buffer_printf(&buffer, "%9000s", "end");
    cr_assert_eq(buffer.size, 12000);
    cr_assert_eq(strlen(buffer.data), 12000);
    cr_assert_eq(memcmp(buffer.data + 2994, "998999 ", 7), 0);
    weir_buffer_free(&buffer);
    cr_assert_not_null(weir_buffer_reserve(&buffer, 0));
    weir_buffer_free(&buffer);
}

Test(buffer, a_failure_sticks_and_spares_the_bytes)
{
    weir_buffer buffer = {0};

    weir_buffer_printf(&buffer, "kept");
    cr_assert_null(weir_buffer_reserve(&buffer, SIZE_MAX));
    weir_buffer_append(&buffer, "x", 1);
    weir_buffer_printf(&buffer, "y");
    cr_assert(buffer.failed);
    cr_assert_str_eq(buffer.data, "kept");
    weir_buffer_free(&buffer);

    weir_buffer_printf(&buffer, "%lc", (wint_t)0xD800);
    cr_assert(buffer.failed);
    weir_buffer_free(&buffer);
}

Test(buffer, an_error_can_wrap_its_own_message)
{
    weir_error error;

    cr_assert_eq(weir_error_set(NULL, WEIR_INVALID, "unheard"), WEIR_INVALID);
    weir_error_set(&error, WEIR_NOT_FOUND, "cause");
    weir_error_set(&error, WEIR_FAILED, "context: %s", error.message);
    cr_assert_str_eq(error.message, "context: cause");
    cr_assert_eq(error.status, WEIR_FAILED);
    cr_assert_str_eq(weir_status_text((weir_status)99), "unknown status");
}

Test(buffer, a_long_message_is_cut_between_characters)
{
    weir_error error;

    weir_error_set(&error, WEIR_FAILED, "%1019s€€", "x");
    cr_assert_str_eq(error.message + 1018, "x...");
    weir_error_set(&error, WEIR_FAILED, "%lc", (wint_t)0xD800);
    cr_assert_str_eq(error.message, "...");
}
