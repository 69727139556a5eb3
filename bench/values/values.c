/* Nanoseconds to convert text to each type and print it again, beside the C library's calls. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weir/value.h>

enum { COUNT = 4096, REPEATS = 200, ROUNDS = 5 };

static char texts[COUNT][WEIR_VALUE_ROOM];
static size_t sizes[COUNT];
static weir_value values[COUNT];
static weir_buffer scratch;

static void make_texts(weir_value_type type)
{
    for (unsigned i = 0; i < COUNT; i++) {
        unsigned n = i * 2654435761U % 1000003;
        int size;

        if (type == WEIR_INTEGER)
            size = sprintf(texts[i], "%u", n);
        else if (type == WEIR_DECIMAL || type == WEIR_FLOAT)
            size = sprintf(texts[i], "%u.%u5", n / 100, n % 10);
        else
            size = sprintf(texts[i], "%u-%02u-%02uT%02u:%02u:00Z", 1990 + n % 40, 1 + n % 12,
                           1 + n % 28, n % 24, n % 60);
        sizes[i] = type == WEIR_DATE ? strlen("yyyy-mm-dd") : (size_t)size;
    }
}

static bool convert(weir_value_type type, int i)
{
    values[i] = weir_value_text(texts[i], sizes[i]);
    return weir_value_convert(&values[i], type, NULL, &scratch, NULL) == WEIR_OK;
}

static bool print(weir_value_type type, int i)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(&values[i], room, &size);

    return values[i].type == type && size == sizes[i] && memcmp(text, texts[i], size) == 0;
}

static bool convert_by_libc(weir_value_type type, int i)
{
    struct tm parts;

    if (type == WEIR_INTEGER)
        return strtoll(texts[i], NULL, 10) == values[i].integer;
    if (type == WEIR_DECIMAL || type == WEIR_FLOAT)
        return strtod(texts[i], NULL) > 0;
    return strptime(texts[i], type == WEIR_DATE ? "%F" : "%FT%T%z", &parts) != NULL;
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median round. A wrong answer ends the program. */
static double nanoseconds(bool (*step)(weir_value_type, int), weir_value_type type)
{
    double rounds[ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        clock_t start = clock();
        for (int i = 0; i < COUNT * REPEATS; i++) {
            if (!step(type, i % COUNT)) {
                fprintf(stderr, "wrong answer for %s\n", texts[i % COUNT]);
                exit(1);
            }
        }
        rounds[round] = (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (COUNT * REPEATS);
    }
    qsort(rounds, ROUNDS, sizeof *rounds, by_size);
    return rounds[ROUNDS / 2];
}

int main(void)
{
    const weir_value_type types[] = {WEIR_INTEGER, WEIR_DECIMAL, WEIR_FLOAT, WEIR_DATE,
                                     WEIR_TIMESTAMP};

    printf("%-10s %8s %8s %8s\n", "type", "convert", "by libc", "print");
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        make_texts(types[i]);
        printf("%-10s %8.1f", weir_type_name(types[i]), nanoseconds(convert, types[i]));
        printf(" %8.1f", nanoseconds(convert_by_libc, types[i]));
        printf(" %8.1f\n", nanoseconds(print, types[i]));
    }
    weir_buffer_free(&scratch);
    return 0;
}
