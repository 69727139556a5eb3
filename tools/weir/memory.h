/* Memory that lasts until the command ends. Running out of it ends the command, so it is only for
 * use before or after a run, on the main thread. */
#ifndef WEIR_COMMAND_MEMORY_H
#define WEIR_COMMAND_MEMORY_H

#include <weir/job.h>

/** `count` zeroed items. */
void *allocate(size_t count, size_t size);

char *format_text(const char *format, ...) WEIR_PRINTF(1, 2);

/** A copy with each `from` changed to `to`. */
char *replace_all(const char *text, const char *from, const char *to);

/** Takes over a buffer's bytes, as a string. */
char *take_text(weir_buffer *buffer);

/** Adds an item to a list or map that only this call has added to. Earlier items may move. */
weir_node *add_node(weir_node *parent, weir_node item);

void free_memory(void);

#endif
