/* A job that is quick enough to sweep is too small for the helpers that inflate, so they are run
 * alone here, with tiny sections. */
#include "files/input/gzip_ahead.h"

#include "flow/common.h"
#include "flow/operators/operator.h"
#include "requests.h"
#include "support/support.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

TestSuite(failing_helpers, .timeout = 300);

/* Whatever fails, they give a start of the text. Returns whether they claim to have given it all.
 */
static bool inflate_ahead(const weir__raw_reader *file, const char *text, size_t size)
{
    weir__flow_plan plan = {.settings = {.threads = 2, .max_memory = 1 << 30}};
    weir__common common = {.plan = &plan};
    weir_context context = {.op = &(weir__operator){.common = &common}};
    weir__gzip_ahead *ahead = weir__gzip_ahead_start(&context, file, 8192);
    char part[4096];
    size_t done = 0, more;

    if (weir_context_error(&context)->status != WEIR_OK)
        cr_assert_fail("the job was left with an error");
    if (ahead == NULL)
        return false;
    for (; (more = weir__gzip_ahead_read(ahead, part, sizeof part)) > 0; done += more) {
        if (done + more > size || memcmp(part, text + done, more) != 0)
            cr_assert_fail("the text after byte %zu is wrong", done);
    }

    weir__gzip_progress progress = weir__gzip_ahead_progress(ahead);
    weir__gzip_ahead_free(ahead);
    if (progress.text != done || (progress.has_ended && done != size))
        cr_assert_fail("the serial reader would not go on from byte %zu", done);
    return progress.has_ended;
}

Test(failing_helpers, leave_the_rest_of_a_gzip_file_to_the_serial_reader)
{
    weir__raw_reader file = {.name = "in.gz", .regular = true, .end = UINT64_MAX};
    const char *text = test_shell("for n in $(seq 12); do seq ${n}000 ${n}999 | gzip; done >in.gz;"
                                  "gzip -dc in.gz")
                           .out;
    long gave_up = 0;

    file.descriptor = open(file.name, O_RDONLY | O_CLOEXEC);
    cr_assert_eq(fstat(file.descriptor, &file.expected), 0);
    faults_arm(LONG_MAX, false);
    cr_assert(inflate_ahead(&file, text, strlen(text)));

    long count = faults_requests();
    for (long number = 1; number <= count; number++) {
        for (int lasting = 0; lasting < 2; lasting++) {
            faults_arm(number, lasting);
            gave_up += !inflate_ahead(&file, text, strlen(text));
            faults_disarm();
        }
    }
    cr_assert_gt(gave_up, count / 2);
    close(file.descriptor);
}
