#include "window.h"

#include <string.h>

void weir__deflate_window_init(weir__deflate_window *window)
{
    for (size_t i = 0; i < sizeof window->literals; i++)
        window->literals[i] = (uint8_t)i;
    memset(window->text, 0, sizeof window->text);
}

/* A group of literals needs no look-ups, and the compiler makes vector code of it. */
void weir__resolve(const weir__deflate_window *window, const uint16_t *restrict symbols,
                   size_t count, char *restrict text)
{
    enum { GROUP = 64 };
    const char *bytes = (const char *)window;

    for (; count >= GROUP; count -= GROUP, symbols += GROUP, text += GROUP) {
        uint16_t any = 0;

        for (size_t i = 0; i < GROUP; i++) {
            any |= symbols[i];
            text[i] = (char)symbols[i];
        }
        if (any <= UINT8_MAX)
            continue;
#pragma GCC unroll 16
        for (size_t i = 0; i < GROUP; i++)
            text[i] = bytes[symbols[i]];
    }
    for (size_t i = 0; i < count; i++)
        text[i] = bytes[symbols[i]];
}
