/* Looking into option tables. */
#ifndef WEIR_OPTIONS_OPTIONS_H
#define WEIR_OPTIONS_OPTIONS_H

#include <weir/options.h>

/** The row that takes the whole of `node`, if that is written in the short form; else NULL. */
const weir_option *weir__option_for_whole(const weir_option *table, const weir_node *node);

/** Offers the name of each row. */
void weir__options_offer(const weir_option *table, weir_nearest *nearest);

/** Reads one option's value into its field. */
weir_status weir__option_read(const weir_option *option, const weir_node *node, void *fields,
                              weir_error *error);

#endif
