/* The report's chart of throughput, as SVG. Only whole numbers are printed, since the decimal mark
 * of any other would be the calling program's locale's. */
#include "writers.h"

#include <inttypes.h>

enum { LEFT = 60, RIGHT = 980, TOP = 10, BOTTOM = 190, MOST_BARS = 60, MOST_TICKS = 6 };

typedef struct bar {
    double start, end; /* in seconds */
    double rate;
    bool surveying;
} bar;

/* The count starts again with each document, and after a survey. */
static uint64_t read_between(const weir__sample *before, const weir__sample *after)
{
    bool restarted = after->document != before->document || after->surveying != before->surveying;
    return restarted ? after->read : after->read - before->read;
}

/* Joins samples into bars, since records are read a block at a time and single samples jump. */
static size_t make_bars(const weir__timeline *timeline, bar *bars)
{
    size_t stride = timeline->count / MOST_BARS + 1, count = 0;

    for (size_t first = 0; first + 1 < timeline->count;) {
        size_t last =
            first + 2 * stride < timeline->count - 1 ? first + stride : timeline->count - 1;
        double start = timeline->samples[first].seconds, end = timeline->samples[last].seconds;
        uint64_t read = 0;
        for (; first < last; first++)
            read += read_between(&timeline->samples[first], &timeline->samples[first + 1]);
        if (end > start)
            bars[count++] =
                (bar){start, end, (double)read / (end - start), timeline->samples[last].surveying};
    }
    return count;
}

/* The least of 1, 2, 5, 10, 20... that divides `range` into few enough ticks. */
static uint64_t tick_for(double range)
{
    for (uint64_t power = 1;; power *= 10)
        for (uint64_t factor = 1; factor <= 5; factor = factor * 5 / 2)
            if ((double)(power * factor * MOST_TICKS) >= range)
                return power * factor;
}

static int place(double value, double range, int from, int to)
{
    return from + (int)(value / range * (to - from));
}

static void draw_axes(weir_buffer *out, double top_rate, double seconds)
{
    uint64_t rate_tick = tick_for(top_rate), time_tick = tick_for(seconds * 1000);
    uint64_t unit = rate_tick >= 1000000 ? 1000000 : rate_tick >= 1000 ? 1000 : 1;

    for (uint64_t rate = 0; (double)rate <= top_rate; rate += rate_tick) {
        int y = place((double)rate, top_rate, BOTTOM, TOP);
        weir_buffer_printf(out,
                           "<line x1=%d x2=%d y1=%d y2=%d /><text x=%d y=%d text-anchor=end>"
                           "%" PRIu64 "%s</text>\n",
                           LEFT, RIGHT, y, y, LEFT - 8, y + 4, rate / unit,
                           rate == 0 || unit == 1 ? ""
                           : unit == 1000         ? "k"
                                                  : "M");
    }
    for (uint64_t ms = 0; (double)ms <= seconds * 1000; ms += time_tick)
        weir_buffer_printf(out, "<text x=%d y=%d text-anchor=middle>%" PRIu64 " %s</text>\n",
                           place((double)ms, seconds * 1000, LEFT, RIGHT), BOTTOM + 18,
                           time_tick >= 1000 ? ms / 1000 : ms, time_tick >= 1000 ? "s" : "ms");
}

void weir__write_chart(const weir__timeline *timeline, weir_buffer *out)
{
    bar bars[WEIR__SAMPLES];
    size_t count = make_bars(timeline, bars);
    double top_rate = 1;

    if (count == 0 || timeline->samples[timeline->count - 1].document == 0) {
        weir_buffer_printf(out, "<p>Nothing ran.\n");
        return;
    }
    double seconds = bars[count - 1].end;
    for (size_t i = 0; i < count; i++)
        if (bars[i].rate > top_rate)
            top_rate = bars[i].rate;

    weir_buffer_printf(out, "<svg viewBox=\"0 0 1010 215\" role=img "
                            "aria-label=\"Records read per second, over time\">\n");
    draw_axes(out, top_rate, seconds);
    bool surveyed = false;
    for (size_t i = 0; i < count; i++) {
        weir_buffer_printf(out, "<path%s d=\"M%d %dV%dH%dV%d\"/>\n",
                           bars[i].surveying ? " class=survey" : "",
                           place(bars[i].start, seconds, LEFT, RIGHT), BOTTOM,
                           place(bars[i].rate, top_rate, BOTTOM, TOP),
                           place(bars[i].end, seconds, LEFT, RIGHT), BOTTOM);
        surveyed |= bars[i].surveying;
    }
    weir_buffer_printf(out, "</svg>\n%s",
                       surveyed
                           ? "<small>Grey is a first pass, in which a target learns its columns "
                             "and their types.</small>\n"
                           : "");
}
