#include "files/common/plain_text.h"

#include <criterion/criterion.h>
#include <sys/mman.h>
#include <unistd.h>

TestSuite(plain_text, .timeout = 60);

enum { LONGEST = 3 * TEXT_PIECE };

static const special_bytes special = {',', '"', '\r'};

/* The text ends `gap` bytes before memory that cannot be read, and specials lie all round it. */
static bool copies_rightly(piece_copier *copy, char *end, size_t size, size_t gap)
{
    char *text = end - gap - size, out[LONGEST + TEXT_PIECE] = {0};

    memset(text - 1, ',', 1 + size + gap);
    for (size_t i = 0; i < size; i++)
        text[i] = "a\xC3\xA9 \x0E"[i % 5];
    bool right = copy_plain(copy, out, text, size, special) && memcmp(out, text, size) == 0;
    for (size_t i = 0; i < size; i++) {
        text[i] = ",\"\r\n"[i % 4];
        right = right && !copy_plain(copy, out, text, size, special);
        text[i] = 'a';
    }
    return right;
}

static void check_copier(piece_copier *copy)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), wrong = 0;
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    cr_assert_neq(memory, MAP_FAILED);
    cr_assert_eq(mprotect(memory + page, page, PROT_NONE), 0);
    for (size_t size = 0; size <= LONGEST; size++)
        for (size_t gap = 0; gap <= TEXT_PIECE + 1; gap++)
            wrong += !copies_rightly(copy, memory + page, size, gap);
    cr_assert_eq(wrong, 0);
    cr_assert_eq(munmap(memory, 2 * page), 0);
}

Test(plain_text, every_copier_finds_the_specials_in_the_text_and_no_others)
{
    check_copier(copy_piece);
#ifdef AVX2
    if (has_avx2())
        check_copier(avx2_copy_piece);
#endif
}
