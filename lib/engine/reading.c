#include "reading.h"

#include "failure.h"
#include "spawn.h"

#include <string.h>

/* The caller has counted it among the `readers`, so that no other is told that it has stalled. */
static void *read_to_end(void *arg)
{
    weir__source *source = arg;
    weir__pipeline *pipeline = source->read->pipeline;

    weir__source_open(source);
    while (weir__source_read_once(source))
        continue;
    atomic_fetch_add(&pipeline->source_changes, 1);
    atomic_fetch_sub(&pipeline->readers, 1);
    weir__event_wake(&pipeline->source);
    weir__source_drain(source);
    return NULL;
}

static void start_reader(weir__source *source)
{
    weir__pipeline *pipeline = source->read->pipeline;
    int cause = weir__spawn(&source->thread, source->read->label, read_to_end, source);

    source->is_reading = cause == 0;
    if (cause != 0) {
        weir__fail(source->read, WEIR_FAILED, "cannot start a thread: %s", strerror(cause));
        atomic_fetch_sub(&pipeline->readers, 1);
    }
}

/* The first of `sources` is concurrent, and is read on this thread. */
static void read_on_threads(weir__pipeline *pipeline, weir__source *sources, size_t count)
{
    for (size_t i = 0; i < count; i++)
        atomic_fetch_add(&pipeline->readers, sources[i].description.concurrent);
    for (size_t i = 1; i < count; i++)
        if (sources[i].description.concurrent)
            start_reader(&sources[i]);
    read_to_end(&sources[0]);
    for (size_t i = 1; i < count; i++)
        if (sources[i].is_reading)
            pthread_join(sources[i].thread, NULL);
}

static void read_in_turns(weir__pipeline *pipeline, weir__source *sources, size_t count)
{
    atomic_store(&pipeline->readers, 1);
    for (size_t i = 0; i < count; i++)
        if ((sources[i].is_reading = sources[i].description.concurrent))
            weir__source_open(&sources[i]);

    for (bool has_more = true; has_more;) {
        has_more = false;
        for (size_t i = 0; i < count; i++) {
            if (sources[i].is_reading &&
                !(sources[i].is_reading = weir__source_read_once(&sources[i])))
                weir__source_drain(&sources[i]);
            has_more |= sources[i].is_reading;
        }
    }
    atomic_store(&pipeline->readers, 0);
}

void weir__read_sources(weir__pipeline *pipeline, weir__source *sources, size_t count)
{
    bool has_read_concurrent = false;

    for (size_t i = 0; i < count && !weir__stopped(pipeline); i++) {
        bool is_concurrent = sources[i].description.concurrent;

        if (is_concurrent && has_read_concurrent)
            continue;
        for (size_t other = 0; other < count; other++)
            weir__source_end(&sources[other]);
        if (is_concurrent) {
            (pipeline->is_inline ? read_in_turns : read_on_threads)(pipeline, sources + i,
                                                                    count - i);
            has_read_concurrent = true;
        } else {
            atomic_fetch_add(&pipeline->readers, 1);
            read_to_end(&sources[i]);
        }
    }
}
