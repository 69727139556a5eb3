/* Text from files and servers, made safe to show on a terminal. */
#ifndef WEIR_COMMAND_ESCAPES_H
#define WEIR_COMMAND_ESCAPES_H

#include <weir/value.h>

/** Appends text with escapes for all that a terminal would act on. */
void add_harmless(weir_buffer *out, const char *text, size_t size);

/** Likewise for a message, in which each piece of advice keeps a line of its own. */
void add_message(weir_buffer *out, const char *text);

/** Likewise for JSON, which keeps its meaning and its line ends. */
void add_harmless_json(weir_buffer *out, const char *json);

/** Appends text as a JSON string that holds what a message would show. */
void add_json_text(weir_buffer *out, const char *text);

#endif
