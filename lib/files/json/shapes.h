/* Records that are not written as objects: arrays, and the members of one object. The parser takes
 * only objects, so such a record is written again as one. */
#ifndef WEIR_FILES_JSON_SHAPES_H
#define WEIR_FILES_JSON_SHAPES_H

#include <weir/buffer.h>

/** In the order of the option's choices. */
typedef enum weir__json_shape {
    WEIR__JSON_OBJECTS,
    WEIR__JSON_TABLE, /* arrays, of which the first has the names */
    WEIR__JSON_ROWS,  /* arrays */
    WEIR__JSON_KEYED, /* "key": {...} */
} weir__json_shape;

/** Each puts an object in `out`, with room for the parser after it, or returns false if the text is
 *  not of that shape. An array's items get empty keys, and a member's key becomes the value of
 * "key". */
bool weir__json_array_as_object(const char *text, size_t size, weir_buffer *out);
bool weir__json_member_as_object(const char *text, size_t size, weir_buffer *out);

#endif
