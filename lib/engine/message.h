/* Formatting into the fixed-size text of a weir_error. */
#ifndef WEIR_ENGINE_MESSAGE_H
#define WEIR_ENGINE_MESSAGE_H

#include <stdarg.h>
#include <weir/status.h>

/* Text that does not fit ends in "...", cut between UTF-8 characters. */
void weir__format(char message[WEIR_MESSAGE_SIZE], const char *format, va_list arguments)
    WEIR_PRINTF(2, 0);

#endif
