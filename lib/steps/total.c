/* A count is 8 bytes. A sum is a `sum_head`, followed by the digits of a number too long for it. A
 * mean is a count and a sum. A key is a packed value, and a value that was chosen has its position
 * and flags before that. */
#include "total.h"

#include "extreme.h"
#include "values.h"

#include <weir/spill.h>

enum {
    HAS_DECIMAL = 1, /* the sum is not of integers alone */
    HAS_FLOAT = 2,
    IS_SPELLED = 4,
    TOO_LARGE = 8,
    HAS_VALUE = 16,
    UNORDERED = 32, /* two values had no order between them */
};

typedef struct __attribute__((packed, may_alias)) sum_head {
    int64_t units; /* or how many bytes of digits follow */
    uint8_t scale, flags;
} sum_head;

/* Any total, taken apart. */
typedef struct total {
    uint64_t number; /* a count of values, or the position of the one that was chosen */
    uint8_t flags;
    weir_value value; /* null until there is one */
} total;

static bool is_count(weir__measure measure)
{
    return measure == WEIR__COUNT || measure == WEIR__COUNT_DISTINCT;
}

static bool adds(weir__measure measure)
{
    return measure == WEIR__SUM || measure == WEIR__MEAN;
}

static inline void put_sum(const weir_value *value, uint8_t flags, weir_buffer *out)
{
    bool is_spelled = value->flags & WEIR_SPELLED;
    sum_head *head = (void *)weir__extend(out, sizeof *head);

    if (head == NULL)
        return;
    head->units = is_spelled ? value->size : value->integer;
    head->scale = value->type == WEIR_DECIMAL && !is_spelled ? (uint8_t)value->scale : 0;
    head->flags = (uint8_t)((flags & ~IS_SPELLED) | (is_spelled ? IS_SPELLED : 0) |
                            (value->type != WEIR_NULL ? HAS_VALUE : 0));
    if (is_spelled)
        weir_buffer_append(out, value->text, value->size);
}

static inline weir_value plain_sum(const sum_head *head)
{
    return (weir_value){.integer = head->units,
                        .type = head->flags & HAS_DECIMAL ? WEIR_DECIMAL : WEIR_INTEGER,
                        .scale = head->scale};
}

/* Whether a sum of integers outgrew 64 bits on its way depends on the order, and does not show. */
static inline void take_sum(const char **bytes, total *sum)
{
    const sum_head *head = (const void *)*bytes;

    *bytes += sizeof *head;
    sum->flags = head->flags;
    if (head->flags & IS_SPELLED) {
        sum->value = (weir_value){.text = *bytes,
                                  .size = (uint32_t)head->units,
                                  .type = WEIR_DECIMAL,
                                  .flags = WEIR_SPELLED};
        *bytes += head->units;
    } else if (head->flags & HAS_VALUE) {
        sum->value = plain_sum(head);
    }
}

static bool has_number(weir__measure measure)
{
    return measure != WEIR__KEY && measure != WEIR__SUM;
}

static inline void put(weir__measure measure, uint64_t number, uint8_t flags,
                       const weir_value *value, weir_buffer *out)
{
    if (has_number(measure))
        weir__append(out, &number, sizeof number);
    if (adds(measure)) {
        put_sum(value, flags, out);
    } else if (!is_count(measure)) {
        if (measure != WEIR__KEY)
            weir__append(out, &flags, sizeof flags);
        weir_values_pack(value, 1, out);
    }
}

static inline void take(weir__measure measure, const char **bytes, total *taken)
{
    *taken = (total){0};
    if (has_number(measure)) {
        memcpy(&taken->number, *bytes, sizeof taken->number);
        *bytes += sizeof taken->number;
    }
    if (adds(measure)) {
        take_sum(bytes, taken);
    } else if (!is_count(measure)) {
        if (measure != WEIR__KEY)
            taken->flags = (uint8_t) * (*bytes)++;
        *bytes = weir_values_unpack(*bytes, &taken->value, 1);
    }
}

/* Text and floats are added as the decimals that they spell, so no sum depends on its order. */
static weir_status start_converted_sum(const weir__measurer *by, weir_value value, weir_buffer *out,
                                       weir_error *error)
{
    static const weir_value zero = {.type = WEIR_INTEGER};
    uint8_t flags = value.type == WEIR_FLOAT ? HAS_FLOAT : 0;
    weir_buffer digits = {0}, written_out = {0};
    weir_status status = WEIR_OK;

    if (value.type != WEIR_DECIMAL) {
        status = weir_value_convert(&value, WEIR_DECIMAL, &by->marks, &digits, error);
        if (status == WEIR_OK && value.scale == 0 && !(value.flags & WEIR_SPELLED))
            value.type = WEIR_INTEGER;
    }
    flags |= value.type == WEIR_DECIMAL ? HAS_DECIMAL : 0;

    /* Adding it to zero writes out an exponent, and refuses a number with too many digits. */
    weir_value sum = value;
    if (status == WEIR_OK && (value.flags & WEIR_SPELLED))
        status = weir_value_compute(WEIR_ADD, &zero, &value, &sum, &written_out, error);
    if (status == WEIR_OK)
        put(by->measure, 1, flags, &sum, out);
    if (digits.data != NULL || written_out.data != NULL) {
        weir_buffer_free(&digits);
        weir_buffer_free(&written_out);
    }
    return status;
}

weir_status weir__total_start(const weir__measurer *by, const weir_value *value, uint64_t position,
                              weir_buffer *out, weir_error *error)
{
    static const weir_value none = {0};
    weir__measure measure = by->measure;
    bool is_plain = value->type == WEIR_INTEGER ||
                    (value->type == WEIR_DECIMAL && !(value->flags & WEIR_SPELLED));

    if (measure != WEIR__KEY && weir__is_blank(value))
        put(measure, 0, 0, &none, out);
    else if (adds(measure) && is_plain)
        put(measure, 1, value->type == WEIR_DECIMAL ? HAS_DECIMAL : 0, value, out);
    else if (adds(measure))
        return start_converted_sum(by, *value, out, error);
    else if ((measure == WEIR__MIN || measure == WEIR__MAX) && weir__is_nan(value))
        return weir_error_set(error, WEIR_INVALID, WEIR__NAN_HAS_NO_ORDER);
    else
        put(measure, is_count(measure) ? 1 : position, 0, value, out);
    return WEIR_OK;
}

static void merge_sums(weir__measure measure, const total *a, const total *b, weir_buffer *out)
{
    weir_buffer digits = {0};
    weir_value sum;
    weir_status status = weir_value_compute(WEIR_ADD, &a->value, &b->value, &sum, &digits, NULL);

    out->failed |= status == WEIR_NO_MEMORY;
    put(measure, a->number + b->number,
        (uint8_t)(a->flags | b->flags | (status == WEIR_OK ? 0 : TOO_LARGE)),
        status == WEIR_OK ? &sum : &a->value, out);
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
    const total *chosen = takes_a ? a : b;
    out->failed |= status == WEIR_NO_MEMORY;
    put(by->measure, chosen->number,
        (uint8_t)(a->flags | b->flags | (status == WEIR_INVALID ? UNORDERED : 0)), &chosen->value,
        out);
}

static void merge(const weir__measurer *by, const char **own, const char **other,
                  bool own_is_earlier, weir_buffer *out)
{
    total a, b;

    take(by->measure, own, &a);
    take(by->measure, other, &b);

    bool takes_own = by->measure == WEIR__KEY ? own_is_earlier : b.value.type == WEIR_NULL;
    const total *whole = takes_own ? &a : &b;
    if (is_count(by->measure))
        put(by->measure, a.number + b.number, 0, &a.value, out);
    else if (by->measure == WEIR__KEY || a.value.type == WEIR_NULL || b.value.type == WEIR_NULL)
        put(by->measure, whole->number, whole->flags, &whole->value, out);
    else if (adds(by->measure))
        merge_sums(by->measure, &a, &b, out);
    else
        merge_choices(by, &a, &b, out);
}

/* The usual cases. Returns the size of each of the two totals, or 0 if it has changed nothing. */
static inline size_t merge_in_place(weir__measure measure, char *own, const char *other)
{
    size_t size = has_number(measure) ? sizeof(uint64_t) : 0;

    if (adds(measure)) {
        sum_head *sum = (void *)(own + size);
        const sum_head *more = (const void *)(other + size);
        int64_t units;
        if (((sum->flags | more->flags) & IS_SPELLED) || sum->scale != more->scale ||
            __builtin_add_overflow(sum->units, more->units, &units))
            return 0;
        sum->units = units;
        sum->flags |= more->flags;
        size += sizeof *sum;
    } else if (!is_count(measure)) {
        return 0;
    }
    if (has_number(measure)) {
        uint64_t count, more;
        memcpy(&count, own, sizeof count);
        memcpy(&more, other, sizeof more);
        count += more;
        memcpy(own, &count, sizeof count);
    }
    return size;
}

void weir__totals_merge(const weir__measurer *by, size_t count, char *own, const char *other,
                        bool own_is_earlier, weir_buffer *out)
{
    const weir__measurer *end = by + count;
    size_t done = 0;

    for (size_t size;
         by < end && (size = merge_in_place(by->measure, own + done, other + done)) > 0; by++)
        done += size;
    if (by == end || (by->measure == WEIR__KEY && own_is_earlier))
        return;

    const char *own_rest = own + done, *other_rest = other + done;
    weir__append(out, own, done);
    for (; by < end; by++)
        merge(by, &own_rest, &other_rest, own_is_earlier, out);
}

static weir_status sum_result(weir__measure measure, total sum, weir_value *result,
                              weir_buffer *scratch, weir_error *error)
{
    weir_value count = weir_value_integer((int64_t)sum.number);
    weir_status status = WEIR_OK;

    if (sum.flags & TOO_LARGE)
        return weir_error_set(error, WEIR_INVALID, "the sum has more than %d digits",
                              WEIR_DECIMAL_DIGITS);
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

/* The usual cases, which go straight into the result. Returns whether this was one. */
static inline bool take_plain_result(weir__measure measure, const char **bytes, weir_value *result)
{
    const sum_head *sum = (const void *)*bytes;

    if (measure == WEIR__KEY) {
        *bytes = weir_values_unpack(*bytes, result, 1);
    } else if (is_count(measure)) {
        *result = (weir_value){.type = WEIR_INTEGER};
        memcpy(&result->integer, *bytes, sizeof result->integer);
        *bytes += sizeof result->integer;
    } else if (measure == WEIR__SUM && (sum->flags & ~HAS_DECIMAL) == HAS_VALUE) {
        *result = plain_sum(sum);
        *bytes += sizeof *sum;
    } else {
        return false;
    }
    return true;
}

weir_status weir__total_result(const weir__measurer *by, const char **bytes, weir_value *result,
                               weir_buffer *scratch, weir_error *error)
{
    total whole;

    if (take_plain_result(by->measure, bytes, result))
        return WEIR_OK;
    take(by->measure, bytes, &whole);
    *result = whole.value;
    if (adds(by->measure) && whole.value.type != WEIR_NULL)
        return sum_result(by->measure, whole, result, scratch, error);
    if ((whole.flags & UNORDERED) && !weir__extreme_is_words(result, &by->marks))
        return weir_error_set(error, WEIR_INVALID, "this group has " WEIR__NO_ORDER);
    return WEIR_OK;
}
