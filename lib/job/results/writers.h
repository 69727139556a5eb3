/* What is written about a job or its run. Each call appends to `out`. */
#ifndef WEIR_JOB_WRITERS_H
#define WEIR_JOB_WRITERS_H

#include "timeline.h"

/* graph.c */
void weir__write_graph(const weir__plan *plan, weir_drawing format, weir_buffer *out);

/* stats_json.c */
void weir__write_stats(weir__results *results, weir_buffer *out);

/* report.c, and chart.c for it */
void weir__write_report(weir__results *results, const weir__timeline *timeline, const char *title,
                        weir_buffer *out);
void weir__write_chart(const weir__timeline *timeline, weir_buffer *out);

#endif
