/* gzip is written and read by ISA-L, so the gzip program is the judge of both. */
#include "files/common/compression.h"
#include "support/support.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(gzip, .timeout = 120);

static void expect_unpacked(const weir_buffer *packed, size_t portion, const weir_buffer *plain)
{
    weir__unpacker *unpacker = weir__unpacker_create(WEIR__GZIP, 0, 1);
    size_t read = 0, written = 0;
    char out[1000];

    for (size_t in_size = 1, out_size = 1; in_size > 0 || out_size > 0;) {
        in_size = packed->size - read < portion ? packed->size - read : portion;
        out_size = sizeof out;
        const char *cause = weir__unpack(unpacker, packed->data + read, &in_size, out, &out_size);
        if (cause != NULL || out_size > plain->size - written ||
            memcmp(out, plain->data + written, out_size) != 0)
            cr_assert_fail("in portions of %zu, at byte %zu: %s", portion, read, cause);
        read += in_size;
        written += out_size;
    }
    cr_assert_eq(written, plain->size, "in portions of %zu", portion);
    cr_assert(weir__unpacker_is_whole(unpacker), "in portions of %zu", portion);
    weir__unpacker_destroy(unpacker);
}

Test(gzip, members_may_arrive_in_portions_of_any_size)
{
    cr_assert_eq(test_shell("set -e; seq 3000 >named; echo x >short; : >empty; "
                            "for f in named empty short named; do gzip -c $f; cat $f >&2;"
                            "done >packed 2>plain")
                     .status,
                 0);
    weir_buffer packed = {0}, plain = {0};
    packed.data = test_read("packed", &packed.size);
    plain.data = test_read("plain", &plain.size);
    for (size_t portion = 1; portion < 2 * packed.size; portion += 1 + portion / 40)
        expect_unpacked(&packed, portion, &plain);
}

Test(gzip, any_bytes_of_any_length_come_back_from_gunzip)
{
    static const size_t sizes[] = {0, 1, 9, (512 << 10) - 1, 512 << 10, (1 << 20) + 1};
    static const uint32_t alphabets[] = {1, 7, 256};
    weir__packer *packer = weir__packer_create(NULL, WEIR__GZIP);
    FILE *plain = fopen(test_path("plain"), "wb"), *packed = fopen(test_path("packed.gz"), "wb");
    char *bytes = malloc(2 << 20);
    test_random generator = {19};
    weir_buffer out = {0};

    for (size_t a = 0; a < sizeof alphabets / sizeof *alphabets; a++) {
        for (size_t i = 0; i < 2 << 20; i++)
            bytes[i] = (char)test_random_below(&generator, alphabets[a]);
        for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
            weir__pack(packer, bytes, sizes[s], true, &out);
            fwrite(bytes, 1, sizes[s], plain);
        }
    }
    cr_assert_not(out.failed);
    fwrite(out.data, 1, out.size, packed);
    fclose(plain);
    fclose(packed);
    cr_assert_eq(test_shell("gzip -t packed.gz && gzip -dc packed.gz | cmp - plain").status, 0);
    weir__packer_destroy(packer);
    weir_buffer_free(&out);
    free(bytes);
}
