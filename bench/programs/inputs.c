/*
 * Writes the input of a race to standard output. It is the same on every run.
 *
 *   bench-inputs words COUNT    text, ten words to a line
 *   bench-inputs log COUNT      an access log, of 20 requests a second
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { VOCABULARY_BITS = 18, PAGE_BITS = 12, ACTIVE_USERS = 20000, LOG_BEGINS = 1700000000 };

static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static uint64_t random_below(uint64_t limit)
{
    static uint64_t state;

    return mix(state += 0x9e3779b97f4a7c15) % limit;
}

/*
 * Each doubling of the rank is as likely as the last, which is close to Zipf's law. The vocabulary
 * is cut to 200,000 words, since at a power of two chance would decide whose hash table doubles.
 */
static void put_word(unsigned vocabulary_bits)
{
    uint64_t rarity = random_below(vocabulary_bits), first_rank = (uint64_t)1 << rarity;
    uint64_t letters = mix((first_rank + random_below(first_rank)) % 200000);

    for (uint64_t left = 2 + rarity / 4 + (letters >> 62); left > 0; left--, letters /= 26)
        putchar_unlocked('a' + (int)(letters % 26));
}

/* Users come and go as the log goes on, and a line may be up to a minute late. */
static void put_request(uint64_t number)
{
    uint64_t user = number / 10 + random_below(ACTIVE_USERS);
    time_t when = (time_t)(LOG_BEGINS + number / 20 - random_below(60));
    char date[32];

    (void)strftime(date, sizeof date, "%d/%b/%Y:%H:%M:%S", gmtime_r(&when, &(struct tm){0}));
    printf("2001:db8::%" PRIx64 ":%" PRIx64 " - - [%s +0000] \"GET /", user >> 16, user & 0xffff,
           date);
    put_word(PAGE_BITS);
    printf(".html HTTP/1.1\" 200 %" PRIu64 " \"https://example.com/", random_below(100000));
    put_word(PAGE_BITS);
    printf("\" \"Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/%" PRIu64 ".0\"\n",
           100 + user % 30);
}

int main(int argc, char **argv)
{
    if (argc != 3 || (strcmp(argv[1], "words") != 0 && strcmp(argv[1], "log") != 0)) {
        (void)fputs("usage: bench-inputs words|log COUNT\n", stderr);
        return 2;
    }
    for (uint64_t i = 0, count = strtoull(argv[2], NULL, 10); i < count; i++) {
        if (strcmp(argv[1], "log") == 0) {
            put_request(i);
        } else {
            put_word(VOCABULARY_BITS);
            putchar_unlocked(i % 10 == 9 ? '\n' : ' ');
        }
    }
    return fclose(stdout) != 0;
}
