/* Masks that stand for 64 bytes of text, with bit i for byte i. */
#ifndef WEIR_FILES_BIT_MASKS_H
#define WEIR_FILES_BIT_MASKS_H

#include <stdint.h>

/** Each bit becomes the XOR of itself and all lower ones. Over quotes, that marks what is inside.
 */
static inline uint64_t portable_running_xor(uint64_t bits)
{
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

#endif
