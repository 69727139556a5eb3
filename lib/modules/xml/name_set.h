/* The attribute names of the tag that is being written, to find one that comes twice. */
#ifndef WEIR_XML_NAME_SET_H
#define WEIR_XML_NAME_SET_H

#include <weir/buffer.h>

/** Zero it. */
typedef struct xml_name_set {
    size_t *slots; /* each is where a name starts in the output, or 0 */
    size_t slot_count, count;
} xml_name_set;

/** Adds the name that starts at `start` in `out` and ends at an equals sign. False if the set has
 *  it already, or with `out->failed` set if memory ran out. */
bool xml_name_set_add(xml_name_set *set, weir_buffer *out, size_t start);

/** Leaves it empty. */
void xml_name_set_free(xml_name_set *set);

#endif
