/* One bug for each sanitizer. Left to itself Criterion passes all of them, so they are the proof
 * that a sanitizer run can fail. */
#include <criterion/criterion.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

TestSuite(planted, .timeout = 60);

/* Volatile, so that the compiler can neither see the bugs nor remove them. */
static volatile int number;
static volatile char *volatile memory;

Test(planted, overflow)
{
    memory = malloc(8);
    number = 8;
    memory[number] = 1;
    free((char *)memory);
}

Test(planted, leak)
{
    /* Several, since a stale copy of a pointer can hide one. */
    for (int i = 0; i < 16; i++)
        memory = malloc(8);
}

Test(planted, undefined)
{
    number = INT_MAX;
    number = number + 1;
}

static void *count(void *unused)
{
    for (int i = 0; i < 100000; i++)
        number = number + 1;
    return unused;
}

Test(planted, race)
{
    pthread_t thread;

    cr_assert(pthread_create(&thread, NULL, count, NULL) == 0);
    count(NULL);
    cr_assert(pthread_join(thread, NULL) == 0);
}
