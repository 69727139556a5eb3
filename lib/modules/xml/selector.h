/* The `records_at` option: the little of XPath that can be decided at a start tag. */
#ifndef WEIR_XML_SELECTOR_H
#define WEIR_XML_SELECTOR_H

#include <stdbool.h>
#include <stddef.h>

/** Whether the path is of that kind. Moves `*path` past a leading dot, which changes nothing. */
bool xml_selector_check(const char **path);

/** Whether it selects the last of the open elements, whose local names are given from the root. */
bool xml_selector_matches(const char *path, const char *const *open, size_t depth);

#endif
