/*
 * Tries the engine under shaken schedules.
 *
 *   stress-engine pipelines COUNT [FIRST_SEED]   random pipelines, each against its inline run
 *   stress-engine chains COUNT [FIRST_SEED]      parallel chains of 32 stages
 *   stress-engine soak SECONDS [FIRST_SEED]      the same, for a time
 *
 * A seed fixes the pipeline and the pauses, but not the system's scheduler: repeat a failing one.
 */
#include "pipelines.h"
#include "shake.h"
#include "soak.h"
#include "watchdog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool try_chain(uint64_t seed)
{
    shake_reset(seed, seed % 2 ? 0 : 512);
    return soak(seed);
}

static bool parse(const char *text, uint64_t *number)
{
    char *end = NULL;

    *number = strtoull(text, &end, 10);
    return end != text && *end == '\0';
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    bool pipelines = strcmp(mode, "pipelines") == 0, timed = strcmp(mode, "soak") == 0;
    uint64_t amount = 0, first = 1, passed = 0;

    if ((!pipelines && !timed && strcmp(mode, "chains") != 0) || argc < 3 || argc > 4 ||
        !parse(argv[2], &amount) || (argc == 4 && !parse(argv[3], &first))) {
        (void)fputs("usage: stress-engine pipelines COUNT | chains COUNT | soak SECONDS, "
                    "then perhaps FIRST_SEED\n",
                    stderr);
        return 2;
    }

    watchdog_start();
    for (time_t began = time(NULL); (timed ? (uint64_t)(time(NULL) - began) : passed) < amount;) {
        uint64_t seed = first + passed++;

        watchdog_watch(seed);
        if (pipelines) {
            try_pipeline(seed);
        } else if (!try_chain(seed)) {
            (void)fprintf(stderr, "seed %" PRIu64 ": wrong results\n", seed);
            return 1;
        }
    }
    printf("%" PRIu64 " %s passed\n", passed, pipelines ? "pipelines" : "chains");
    return 0;
}
