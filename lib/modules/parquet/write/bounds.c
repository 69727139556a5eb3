/* The least and greatest values of a chunk, by which readers pass over row groups. Each type has an
 * order of its own, and a wrong bound would hide rows, so where there is doubt there is none. */
#include "chunk.h"

#include "../format/numerals.h"

#include <math.h>

typedef int order(pq_bytes a, pq_bytes b);

static inline int by_bytes(pq_bytes a, pq_bytes b)
{
    size_t shared = pq_min(pq_left(&a), pq_left(&b));
    int first = shared > 0 && *a.at != *b.at ? *a.at - *b.at : memcmp(a.at, b.at, shared);

    return first != 0 ? first : (pq_left(&a) > shared) - (pq_left(&b) > shared);
}

static inline int by_signed_bytes(pq_bytes a, pq_bytes b)
{
    return (*a.at ^ *b.at) & 0x80 ? *b.at - *a.at : by_bytes(a, b);
}

static inline int by_signed(pq_bytes a, pq_bytes b)
{
    int64_t x = pq_load(a.at, pq_left(&a)), y = pq_load(b.at, pq_left(&b));

    return (x > y) - (x < y);
}

/* Extending the sign of 32 bits keeps their unsigned order. */
static inline int by_unsigned(pq_bytes a, pq_bytes b)
{
    uint64_t x = (uint64_t)pq_load(a.at, pq_left(&a)), y = (uint64_t)pq_load(b.at, pq_left(&b));

    return (x > y) - (x < y);
}

static inline double float_of(pq_bytes value)
{
    float single;
    double real;

    if (pq_left(&value) == sizeof(uint16_t))
        return pq_half_to_double((uint16_t)pq_take_number(&value, sizeof(uint16_t)));
    if (pq_left(&value) == sizeof single) {
        memcpy(&single, value.at, sizeof single);
        return single;
    }
    memcpy(&real, value.at, sizeof real);
    return real;
}

static inline int by_float(pq_bytes a, pq_bytes b)
{
    return (float_of(a) > float_of(b)) - (float_of(a) < float_of(b));
}

static inline __attribute__((always_inline)) pq_bounds find(const pq_node *leaf, pq_slice values,
                                                            order *compare)
{
    pq_bytes least = pq_slice_next_value(leaf, &values), greatest = least;

    for (size_t i = 1; i < values.values; i++) {
        pq_bytes value = pq_slice_next_value(leaf, &values);
        if (compare(value, greatest) > 0)
            greatest = value;
        else if (compare(value, least) < 0)
            least = value;
    }

    pq_bounds bounds = {.least_size = pq_left(&least), .greatest_size = pq_left(&greatest)};
    bounds.are_known = pq_max(bounds.least_size, bounds.greatest_size) <= PQ_LONGEST_BOUND;
    if (bounds.are_known) {
        memcpy(bounds.least, least.at, bounds.least_size);
        memcpy(bounds.greatest, greatest.at, bounds.greatest_size);
    }
    return bounds;
}

/* Readers differ on where NaN belongs. A bound of zero must take in both zeros. */
static pq_bounds find_floats(const pq_node *leaf, pq_slice values)
{
    size_t width = leaf->width;

    for (size_t i = 0; i < values.values; i++)
        if (isnan(float_of(pq_bytes_of(values.data + i * width, width))))
            return (pq_bounds){0};

    pq_bounds bounds = find(leaf, values, by_float);
    if (float_of(pq_bytes_of(bounds.least, width)) == 0)
        bounds.least[width - 1] = 0x80;
    if (float_of(pq_bytes_of(bounds.greatest, width)) == 0)
        bounds.greatest[width - 1] = 0;
    return bounds;
}

pq_bounds pq_bounds_of(const pq_node *leaf, pq_slice values)
{
    pq_kind kind = leaf->type->kind;

    if (values.values == 0 || kind == PQ_OLD_TIMESTAMP || kind == PQ_INTERVAL)
        return (pq_bounds){0};
    if (kind == PQ_FLOAT)
        return find_floats(leaf, values);
    if (leaf->physical == PQ_INT32 || leaf->physical == PQ_INT64)
        return leaf->type->is_unsigned ? find(leaf, values, by_unsigned)
                                       : find(leaf, values, by_signed);
    return kind == PQ_DECIMAL ? find(leaf, values, by_signed_bytes) : find(leaf, values, by_bytes);
}
