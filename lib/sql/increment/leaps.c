#include "leaps.h"

#include "horizon.h"
#include "window.h"

#include <math.h>

weir_status weir__leaps_recall(weir_context *context, weir__leaps *leaps, const char *text,
                               const weir__relation *relation, weir__leap *filled)
{
    weir_status status = WEIR_OK;

    leaps->list.size = 0;
    leaps->last = (weir__bound){0};
    for (; *text != '\0' && status == WEIR_OK; text = weir__next_word(weir__next_word(text))) {
        weir__leap leap = {weir__bound_read(text), weir__bound_read(weir__next_word(text))};
        weir__bound greatest = {0};

        /* Only the lower half is searched, so no rounding can bring the gap's far end into it. */
        double middle = weir__bound_number(&leap.from) / 2 + weir__bound_number(&leap.to) / 2;
        if (!isfinite(middle))
            break;
        status = weir__horizon_find_below(context, relation, middle, &greatest);
        if (weir__bound_is_below(&leap.from, &greatest)) {
            *filled = weir__bound_exists(&filled->from) ? *filled : leap;
            leap.from = greatest;
        }
        if (weir__bound_is_below(&leap.from, &leap.to))
            weir_buffer_append(&leaps->list, &leap, sizeof leap);
        leaps->last = leap.to;
    }
    return status;
}

void weir__leaps_start(weir__leaps *leaps, const weir__bound *floor)
{
    if (weir__bound_exists(floor) && !weir__bound_is_below(floor, &leaps->last))
        leaps->last = *floor;
}

void weir__leaps_watch(weir__leaps *leaps, const weir__bound *value, weir__overlap overlap)
{
    if (!weir__bound_exists(value) || weir__bound_is_time(value) ||
        weir__bound_is_below(value, &leaps->last))
        return;
    if (weir__bounds_are_apart(&leaps->last, value, overlap) &&
        weir__bound_number(value) > 2 * fabs(weir__bound_number(&leaps->last)))
        weir_buffer_append(&leaps->list, &(weir__leap){leaps->last, *value}, sizeof(weir__leap));
    leaps->last = *value;
}

void weir__leaps_spell(const weir__leaps *leaps, const weir__bound *floor, weir_buffer *text)
{
    const weir__leap *items = (const weir__leap *)leaps->list.data;
    size_t count = leaps->list.size / sizeof *items;

    text->failed |= leaps->list.failed;
    for (size_t i = 0; i < count && weir__bound_is_below(&items[i].from, floor); i++) {
        weir_buffer_printf(text, " ");
        weir__bound_spell(&items[i].from, text);
        weir_buffer_printf(text, " ");
        weir__bound_spell(&items[i].to, text);
    }
}
