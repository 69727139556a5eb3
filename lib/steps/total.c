/* A total's bytes are the fields below that its measure needs, in their order. */
#include "total.h"

#include "extreme.h"
#include "values.h"

#include <weir/spill.h>

enum {
    HAS_DECIMAL = 1, /* the sum is not of integers alone */
    HAS_FLOAT = 2,
    TOO_LARGE = 4,
    UNORDERED = 8, /* two values had no order between them */
};

typedef struct total {
    uint64_t number;  /* a count, or the position of the value that was chosen; not in a sum */
    uint8_t flags;    /* not in a count or a key */
    weir_value value; /* null until there is one; not in a count */
} total;

static bool is_count(weir__measure measure)
{
    return measure == WEIR__COUNT || measure == WEIR__COUNT_DISTINCT;
}

static bool adds(weir__measure measure)
{
    return measure == WEIR__SUM || measure == WEIR__MEAN;
}

static inline void put(weir__measure measure, const total *from, weir_buffer *out)
{
    if (measure != WEIR__KEY && measure != WEIR__SUM)
        weir__append(out, &from->number, sizeof from->number);
    if (is_count(measure))
        return;
    if (measure != WEIR__KEY)
        weir__append(out, &from->flags, sizeof from->flags);
    weir_values_pack(&from->value, 1, out);
}

static inline total take(weir__measure measure, const char **bytes)
{
    total taken = {0};

    if (measure != WEIR__KEY && measure != WEIR__SUM) {
        memcpy(&taken.number, *bytes, sizeof taken.number);
        *bytes += sizeof taken.number;
    }
    if (is_count(measure))
        return taken;
    if (measure != WEIR__KEY)
        taken.flags = (uint8_t) * (*bytes)++;
    *bytes = weir_values_unpack(*bytes, &taken.value, 1);
    return taken;
}

/* Text and floats are added as the decimals that they spell, so no sum depends on its order. */
static weir_status start_sum(const weir__measurer *by, weir_value value, weir_buffer *out,
                             weir_error *error)
{
    static const weir_value zero = {.type = WEIR_INTEGER};
    total sum = {.number = 1, .flags = value.type == WEIR_FLOAT ? HAS_FLOAT : 0};
    weir_buffer digits = {0}, written_out = {0};
    weir_status status = WEIR_OK;

    if (value.type != WEIR_INTEGER && value.type != WEIR_DECIMAL) {
        status = weir_value_convert(&value, WEIR_DECIMAL, &by->marks, &digits, error);
        if (status == WEIR_OK && value.scale == 0 && !(value.flags & WEIR_SPELLED))
            value.type = WEIR_INTEGER;
    }
    sum.flags |= value.type == WEIR_DECIMAL ? HAS_DECIMAL : 0;
    sum.value = (weir_value){.integer = value.integer,
                             .type = value.type,
                             .scale = (int16_t)(value.type == WEIR_DECIMAL ? value.scale : 0)};
    /* Adding it to zero writes out an exponent, and refuses a number with too many digits. */
    if (status == WEIR_OK && (value.flags & WEIR_SPELLED))
        status = weir_value_compute(WEIR_ADD, &zero, &value, &sum.value, &written_out, error);
    if (status == WEIR_OK)
        put(by->measure, &sum, out);
    if (digits.data != NULL || written_out.data != NULL) {
        weir_buffer_free(&digits);
        weir_buffer_free(&written_out);
    }
    return status;
}

weir_status weir__total_start(const weir__measurer *by, const weir_value *value, uint64_t position,
                              weir_buffer *out, weir_error *error)
{
    weir__measure measure = by->measure;

    if (measure != WEIR__KEY && weir__is_blank(value))
        put(measure, &(total){0}, out);
    else if (adds(measure))
        return start_sum(by, *value, out, error);
    else if ((measure == WEIR__MIN || measure == WEIR__MAX) && weir__is_nan(value))
        return weir_error_set(error, WEIR_INVALID, WEIR__NAN_HAS_NO_ORDER);
    else
        put(measure, &(total){.number = is_count(measure) ? 1 : position, .value = *value}, out);
    return WEIR_OK;
}

static void merge_sums(weir__measure measure, const total *a, const total *b, weir_buffer *out)
{
    total sum = {.number = a->number + b->number, .flags = a->flags | b->flags};
    weir_buffer digits = {0};
    weir_status status =
        weir_value_compute(WEIR_ADD, &a->value, &b->value, &sum.value, &digits, NULL);

    if (status != WEIR_OK) {
        sum.value = a->value;
        sum.flags |= TOO_LARGE;
        out->failed |= status == WEIR_NO_MEMORY;
    }
    put(measure, &sum, out);
    if (digits.data != NULL)
        weir_buffer_free(&digits);
}

/* Of two equal values, such as 4.5 and 4.50, the one that came first is kept. */
static void merge_choices(const weir__measurer *by, const total *a, const total *b,
                          weir_buffer *out)
{
    weir_status status = WEIR_OK;
    int order = 0;

    if (by->measure == WEIR__MIN || by->measure == WEIR__MAX)
        status = weir__extreme_compare(&a->value, &b->value, &by->marks, &order);

    bool takes_a = order != 0 ? (order < 0) == (by->measure == WEIR__MIN)
                              : (a->number < b->number) != (by->measure == WEIR__LAST);
    total chosen = takes_a ? *a : *b;
    chosen.flags = a->flags | b->flags | (status == WEIR_INVALID ? UNORDERED : 0);
    out->failed |= status == WEIR_NO_MEMORY;
    put(by->measure, &chosen, out);
}

void weir__totals_merge(const weir__measurer *by, size_t count, const char *earlier,
                        const char *later, weir_buffer *out)
{
    for (const weir__measurer *end = by + count; by < end; by++) {
        const char *start = earlier;
        total a = take(by->measure, &earlier), b = take(by->measure, &later);

        if (is_count(by->measure))
            put(by->measure, &(total){.number = a.number + b.number}, out);
        else if (by->measure == WEIR__KEY || b.value.type == WEIR_NULL)
            weir__append(out, start, (size_t)(earlier - start));
        else if (a.value.type == WEIR_NULL)
            put(by->measure, &b, out);
        else if (adds(by->measure))
            merge_sums(by->measure, &a, &b, out);
        else
            merge_choices(by, &a, &b, out);
    }
}

static weir_status sum_result(weir__measure measure, total sum, weir_value *result,
                              weir_buffer *scratch, weir_error *error)
{
    weir_value count = weir_value_integer((int64_t)sum.number);
    weir_status status = WEIR_OK;

    if (sum.flags & TOO_LARGE)
        return weir_error_set(error, WEIR_INVALID, "the sum has more than %d digits",
                              WEIR_DECIMAL_DIGITS);
    /* Whether a sum of integers outgrew 64 bits on its way depends on the order, and must not show.
     */
    if (!(sum.flags & HAS_DECIMAL) && !(sum.value.flags & WEIR_SPELLED))
        sum.value.type = WEIR_INTEGER;
    *result = sum.value;
    if (measure == WEIR__MEAN)
        status = weir_value_compute(WEIR_DIVIDE, &sum.value, &count, result, scratch, error);
    if (status == WEIR_OK && (sum.flags & HAS_FLOAT)) {
        double real;
        (void)weir_value_to_double(result, &real);
        *result = weir_value_float(real);
    }
    return status;
}

weir_status weir__total_result(const weir__measurer *by, const char **bytes, weir_value *result,
                               weir_buffer *scratch, weir_error *error)
{
    total whole = take(by->measure, bytes);

    *result = is_count(by->measure) ? weir_value_integer((int64_t)whole.number) : whole.value;
    if (adds(by->measure) && whole.value.type != WEIR_NULL)
        return sum_result(by->measure, whole, result, scratch, error);
    if ((whole.flags & UNORDERED) && !weir__extreme_is_words(result, &by->marks))
        return weir_error_set(error, WEIR_INVALID, "this group has " WEIR__NO_ORDER);
    return WEIR_OK;
}
