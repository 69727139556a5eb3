#include "counters.h"

#include <weir/stats.h>

/* The names are kept as a set of statistics of their own, all at 0. */
static const char shared_name[] = "named counters";

static void destroy(void *names)
{
    weir_stats_destroy(names);
}

weir_status weir__name_counter(weir_context *context, const char *name)
{
    weir_stats *names = weir_context_shared(context, shared_name);

    if (names == NULL && ((names = weir_stats_create(0)) == NULL ||
                          weir_context_share(context, shared_name, names, destroy) != WEIR_OK))
        names = NULL;
    return names != NULL && weir_stats_count(names, name, 0) == WEIR_OK
               ? WEIR_OK
               : weir_error_no_memory(weir_context_error(context));
}

const char *weir__named_counter(const weir_context *context, size_t index)
{
    weir_stats *names = weir_context_shared(context, shared_name);
    weir_statistic found;

    return names != NULL && weir_stats_at(names, index, &found) ? found.name : NULL;
}
