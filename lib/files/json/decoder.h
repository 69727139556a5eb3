/* Turns the text of one JSON object into a record. */
#ifndef WEIR_FILES_JSON_DECODER_H
#define WEIR_FILES_JSON_DECODER_H

#include "parser.h"
#include "shapes.h"

#include <weir/context.h>

/** One worker's. */
typedef struct weir__json_decoder weir__json_decoder;

/** NULL if memory ran out. */
weir__json_decoder *weir__json_decoder_create(const weir_settings *settings,
                                              weir__json_shape shape);
void weir__json_decoder_destroy(weir__json_decoder *decoder);

/** Before each block. If it has the top of a file of values, it can show what the options lack. */
void weir__json_decoder_start(weir__json_decoder *decoder, bool has_top);

/** Adds the span's record to the block, rejected if the text is not a valid object. The span starts
 *  with no white space. A `lone` one is a whole file that nothing said is a record. */
weir_status weir__json_decode(weir_context *context, weir__json_decoder *decoder, weir_block *block,
                              const weir__json_span *span, bool lone);

#endif
