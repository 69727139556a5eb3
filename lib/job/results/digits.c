/* Not printf's own grouping, which follows the calling program's locale. */
#include <inttypes.h>
#include <stdio.h>
#include <weir/job.h>

weir_digits weir_group_digits(uint64_t number)
{
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    weir_digits grouped = {0};
    char *at = grouped.text;

    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return grouped;
}
