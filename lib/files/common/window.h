/* Deflate copies from the **window**, which is the last 32 KiB of text. A decoder that lacks the
 * window gives 16-bit **symbols** and not bytes. One below 256 is that byte, and 256 + i stands for
 * byte i of the window. Whoever learns the window can then **resolve** the symbols into text. */
#ifndef WEIR_FILES_WINDOW_H
#define WEIR_FILES_WINDOW_H

#include <stddef.h>
#include <stdint.h>

enum { WEIR__WINDOW = 32 << 10 };

/** The byte that each symbol stands for. */
typedef struct weir__deflate_window {
    uint8_t literals[256];
    char text[WEIR__WINDOW];
} weir__deflate_window;

/** Makes the window at a file's start. */
void weir__deflate_window_init(weir__deflate_window *window);

void weir__resolve(const weir__deflate_window *window, const uint16_t *symbols, size_t count,
                   char *text);

#endif
