/* `weir bench`. */
#include "commands.h"
#include "memory.h"
#include "terminal.h"

#include <string.h>

enum { MOST_REPEATS = 1000 };

/* Reads lists such as 1,2,4 into an array that ends with 0; NULL if none was given. */
static int read_numbers(const char *flag, weir_texts lists, size_t most, size_t **numbers)
{
    const weir_option table[] = {{flag, WEIR_OPTION_COUNT, .flags = WEIR_OPTION_MAIN}, {0}};
    weir_node words = {.kind = WEIR_NODE_LIST};

    for (size_t i = 0; i < lists.count; i++)
        for (char *rest = format_text("%s", lists.items[i].text); rest != NULL;)
            add_node(&words, (weir_node){.text = strsep(&rest, ",")});
    *numbers = words.count > 0 ? allocate(words.count + 1, sizeof **numbers) : NULL;
    for (size_t i = 0; i < words.count; i++) {
        uint64_t number = 0;
        if (weir_options_read(table, &words.items[i], &number, NULL) != WEIR_OK || number == 0 ||
            number > most)
            return refuse_usage("%s takes numbers from 1 to %zu, with commas between", flag, most);
        (*numbers)[i] = number;
    }
    return EXIT_DONE;
}

static int read_sweep(const flag_values *flags, weir_sweep *sweep)
{
    size_t *counts, *sizes, size = 0;
    int status;

    if ((status = read_numbers("--threads", flags->thread_counts, WEIR_MAX_THREADS, &counts)) ||
        (status = read_numbers("--batch-sizes", flags->batch_sizes, UINT32_MAX, &sizes)))
        return status;
    if (flags->repeat == 0 || flags->repeat > MOST_REPEATS)
        return refuse_usage("--repeat must be from 1 to %d", MOST_REPEATS);
    while (counts != NULL && counts[size] != 0)
        size++;
    int *threads = counts != NULL ? allocate(size + 1, sizeof *threads) : NULL;
    for (size_t i = 0; i < size; i++)
        threads[i] = (int)counts[i];
    *sweep = (weir_sweep){threads, sizes, .repeats = (unsigned)flags->repeat};
    return EXIT_DONE;
}

static weir_digits rate_of(const weir_trial *trial)
{
    return weir_group_digits((uint64_t)((double)trial->records / trial->seconds));
}

static bool show_trial(const weir_trial *trial, void *arg)
{
    bool *started = arg;

    if (!*started)
        printf("%7s  %10s  %9s  %14s\n", "threads", "batch_size", "seconds", "records/s");
    *started = true;
    printf("%7d  %10zu  %9.3f  %14s\n", trial->threads, trial->batch_size, trial->seconds,
           rate_of(trial).text);
    return fflush(stdout) == 0;
}

int bench_command(const invocation *call)
{
    weir_sweep sweep;
    weir_trial best;
    weir_buffer text = {0};
    weir_error error;
    bool started = false;
    int status = read_sweep(&call->flags, &sweep);

    if (status != EXIT_DONE)
        return status;
    if (weir_node_get(&call->own, "batch_size") != NULL)
        return refuse_usage("bench sets the batch size itself; give --batch-sizes");
    sweep.on_trial = show_trial;
    sweep.arg = &started;
    if (weir_job_bench(call->job, &call->options, &sweep, &best, &error) != WEIR_OK)
        return report_error(&error);
    weir_buffer_printf(&text, "best: --threads %d --batch-size %zu, at %s records/s\n",
                       best.threads, best.batch_size, rate_of(&best).text);
    return deliver(&text, "-");
}
