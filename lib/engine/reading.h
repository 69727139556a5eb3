/* The order in which a run's sources are read: one after another, or several at the same time. */
#ifndef WEIR_ENGINE_READING_H
#define WEIR_ENGINE_READING_H

#include "source.h"

/* Reads and decodes them all, unless the pipeline stops. Those that were read last stay open. */
void weir__read_sources(weir__pipeline *pipeline, weir__source *sources, size_t count);

#endif
