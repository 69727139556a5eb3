#include "message.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <weir/version.h>

const char *weir_version(void)
{
    return WEIR_VERSION_STRING;
}

const char *weir_status_text(weir_status status)
{
#define TEXT_OF(name, text) [name] = (text),
    static const char *const texts[] = {WEIR_STATUSES(TEXT_OF)};
#undef TEXT_OF
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0U) == 0x80U;
}

void weir__format(char message[WEIR_MESSAGE_SIZE], const char *format, va_list arguments)
{
    static const char ellipsis[] = "...";
    int length = vsnprintf(message, WEIR_MESSAGE_SIZE, format, arguments);

    if (length >= 0 && length < WEIR_MESSAGE_SIZE)
        return;
    size_t end = length < 0 ? 0 : WEIR_MESSAGE_SIZE - sizeof ellipsis;
    while (end > 0 && continues_character(message[end]))
        end--;
    memcpy(message + end, ellipsis, sizeof ellipsis);
}

weir_status weir_error_set(weir_error *error, weir_status status, const char *format, ...)
{
    if (error == NULL)
        return status;

    /* Formatted aside, because an argument may be the old message. */
    weir_error fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    weir__format(fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
    return status;
}
