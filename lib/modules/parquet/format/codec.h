/* Compressing and decompressing one page. Any thread may call. */
#ifndef PQ_CODEC_H
#define PQ_CODEC_H

#include "bytes.h"
#include "numbers.h"

/** Returns WEIR_INVALID unless the bytes make exactly `size`. The codec may not be LZO. */
weir_status pq_decompress(pq_codec codec, pq_bytes in, uint8_t *out, size_t size);

/** Appends to `out`, and sets its `failed` if memory ran out. Not for LZO or the old LZ4. */
void pq_compress(pq_codec codec, const weir_buffer *in, weir_buffer *out);

#endif
