/* Numbers that C has no type for: wide decimals, and floats of 16 bits. */
#ifndef PQ_NUMERALS_H
#define PQ_NUMERALS_H

#include "bytes.h"

#include <weir/value.h>

/** Appends the digits of a two's complement number, its highest byte first, with `scale` of them
 *  after a point. Returns false if it has no bytes, or more than a decimal can need. */
bool pq_decimal_print(pq_bytes stored, int scale, weir_buffer *out);

/** The reverse, for an integer or decimal whose digits fit `width` bytes and `scale` decimals. */
void pq_decimal_store(const weir_value *number, int scale, uint8_t *out, size_t width);

double pq_half_to_double(uint16_t half);

/** The nearest below in magnitude, or an infinity. */
uint16_t pq_half_of(double real);

#endif
