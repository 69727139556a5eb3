#include <weir/advice.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <weir/value.h>

enum {
    MOST_CHANGES = 5, /* in one line */
    MOST_TRIALS = 64,
    MOST_LINES = 6,
    ROOM_FOR_OTHERS = 120, /* a message may yet be told which document or file it came from */
};

/* Adds to a string, unless that would not fit. */
static bool extend(char *text, size_t room, const char *between, const char *more)
{
    size_t size = strlen(text);

    if (size == 0)
        between = "";
    if (size + strlen(between) + strlen(more) >= room)
        return false;
    memcpy(stpcpy(text + size, between), more, strlen(more) + 1);
    return true;
}

/* The comment also makes harmless whatever is added to the end of the message later. */
static void add_line(weir_advice *advice)
{
    char line[sizeof advice->flags + sizeof advice->reason + 32];

    snprintf(line, sizeof line, "\ntry: %s  # if %s", advice->flags, advice->reason);
    advice->count += extend(advice->lines, sizeof advice->lines, "", line);
}

bool weir_advice_offer(weir_advice *advice, const void *options, const char *flags,
                       const char *format, ...)
{
    size_t count = advice->count;
    size_t flags_size = strlen(advice->flags), reason_size = strlen(advice->reason);
    char reason[sizeof advice->reason];
    va_list arguments;

    if (advice->depth == MOST_CHANGES || advice->trials == MOST_TRIALS || count == MOST_LINES ||
        !extend(advice->flags, sizeof advice->flags, " ", flags))
        return false;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    extend(advice->reason, sizeof advice->reason, ", and ", reason);

    advice->depth++;
    advice->trials++;
    if (advice->trial(advice, options))
        add_line(advice);
    advice->depth--;
    advice->flags[flags_size] = advice->reason[reason_size] = '\0';
    return advice->count > count;
}

weir_status weir_advice_append(const weir_advice *advice, weir_error *error)
{
    size_t size = strlen(error->message);

    if (advice->out_of_memory)
        return weir_error_no_memory(error);
    for (const char *line = advice->lines; *line != '\0';) {
        size_t length = 1 + strcspn(line + 1, "\n");
        if (size + length >= sizeof error->message - ROOM_FOR_OTHERS)
            break;
        memcpy(error->message + size, line, length);
        error->message[size += length] = '\0';
        line += length;
    }
    return error->status;
}

static bool is_shown_as_it_is(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte == 0x7F ||
            (byte == 0xC2 && i + 1 < size && (unsigned char)text[i + 1] < 0xA0))
            return false;
    }
    return weir_text_valid_prefix(text, size) == size;
}

bool weir_advice_spell(char *out, size_t room, const char *flag, const char *value, size_t size)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./,";
    bool bare = size > 0, fits = is_shown_as_it_is(value, size);

    for (size_t i = 0; i < size; i++)
        bare &= strchr(plain, value[i]) != NULL;
    out[0] = '\0';
    fits = fits && extend(out, room, "", flag) && extend(out, room, "", bare ? " " : " '");
    for (size_t i = 0; i < size && fits; i++)
        fits = extend(out, room, "", value[i] == '\'' ? "'\\''" : (char[]){value[i], '\0'});
    return fits && (bare || extend(out, room, "", "'"));
}
