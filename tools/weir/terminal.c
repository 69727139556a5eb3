#include "terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

/* Guarded by the lock of stderr. */
static bool status_is_shown;

static bool logs_json;

void use_json_log(void)
{
    logs_json = true;
}

static bool is_terminal(void)
{
    const char *kind = getenv("TERM");
    return !logs_json && isatty(STDERR_FILENO) && (kind == NULL || strcmp(kind, "dumb") != 0);
}

static bool has_colour(void)
{
    const char *refusal = getenv("NO_COLOR");
    return is_terminal() && (refusal == NULL || refusal[0] == '\0');
}

/* The size of the character at `at` if it is a control, or turns the direction of text; else 0. */
static size_t control_size(const unsigned char *at)
{
    if (at[0] < ' ' || at[0] == 0x7f)
        return 1;
    if (at[0] == 0xc2 && at[1] < 0xa0)
        return 2;
    bool turns = at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
                                   (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
    return turns ? 3 : 0;
}

void add_harmless(weir_buffer *out, const char *text, size_t size)
{
    const char *end = text + size, *valid_end = text;

    while (text < end) {
        if (text >= valid_end)
            valid_end = text + weir_text_valid_prefix(text, (size_t)(end - text));
        size_t escaped = text == valid_end ? 1 : control_size((const unsigned char *)text);
        if (escaped == 0)
            weir_buffer_append(out, text++, 1);
        for (; escaped > 0; escaped--, text++) {
            if (*text == '\n' || *text == '\t')
                weir_buffer_printf(out, "\\%c", *text == '\n' ? 'n' : 't');
            else
                weir_buffer_printf(out, "\\x%02x", (unsigned char)*text);
        }
    }
}

void add_harmless_json(weir_buffer *out, const char *json)
{
    for (const unsigned char *at = (const unsigned char *)json; *at != '\0';) {
        size_t size = *at == '\n' ? 0 : control_size(at);
        unsigned code = size == 3 ? 0x2000U | (at[1] & 0x3FU) << 6 | (at[2] & 0x3FU) : at[size / 2];

        if (size == 0)
            weir_buffer_append(out, at++, 1);
        else
            weir_buffer_printf(out, "\\u%04x", code);
        at += size;
    }
}

/* Each piece of advice has a line of its own. */
static void add_message(weir_buffer *out, const char *text)
{
    for (const char *advice; (advice = strstr(text, "\ntry: --")) != NULL; text = advice + 1) {
        add_harmless(out, text, (size_t)(advice - text));
        weir_buffer_printf(out, "\n");
    }
    add_harmless(out, text, strlen(text));
}

static void add_text_line(weir_buffer *line, tone how, const char *message)
{
    static const char *const colours[] = {"", "\033[1m", "\033[2m", "\033[1;31m"};
    bool coloured = how != TONE_PLAIN && has_colour();
    const char *reset = coloured ? "\033[0m" : "";

    weir_buffer_printf(line, "%s", coloured ? colours[how] : "");
    if (how == TONE_ERROR)
        weir_buffer_printf(line, "weir:%s ", reset);
    add_message(line, message);
    weir_buffer_printf(line, "%s\n", reset);
}

typedef struct line_start {
    char text[80];
} line_start;

static line_start start_json_line(tone how)
{
    struct timespec now;
    struct tm parts;
    char second[24];
    line_start start;

    clock_gettime(CLOCK_REALTIME, &now);
    strftime(second, sizeof second, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    snprintf(start.text, sizeof start.text, "{\"time\":\"%s.%03dZ\",\"level\":\"%s\"", second,
             (int)(now.tv_nsec / 1000000), how == TONE_ERROR ? "error" : "info");
    return start;
}

void add_json_text(weir_buffer *out, const char *text)
{
    weir_buffer shown = {0};

    add_message(&shown, text);
    weir_value value = weir_value_text(shown.size > 0 ? shown.data : "", shown.size);
    weir_value_to_json(&value, out);
    out->failed |= shown.failed;
    weir_buffer_free(&shown);
}

static void add_json_line(weir_buffer *line, tone how, const char *message, const char *members)
{
    weir_buffer_printf(line, "%s,\"message\":", start_json_line(how).text);
    add_json_text(line, message + strspn(message, " "));
    weir_buffer_printf(line, "%s%s}\n", *members != '\0' ? "," : "", members);
}

void say_unlocked(const char *message)
{
    char line[WEIR_MESSAGE_SIZE];
    int size = logs_json ? snprintf(line, sizeof line, "%s,\"message\":\"%s\"}\n",
                                    start_json_line(TONE_ERROR).text, message)
                         : snprintf(line, sizeof line, "weir: %s\n", message);

    (void)!write(STDERR_FILENO, line, (size_t)size);
}

static void say_list(const char *members, tone how, const char *format, va_list arguments)
    WEIR_PRINTF(3, 0);

static void say_list(const char *members, tone how, const char *format, va_list arguments)
{
    weir_buffer hidden = {0}, line = {0};
    char *text = NULL;

    if (vasprintf(&text, format, arguments) >= 0) {
        weir_hide_passwords(text, "***", &hidden);
        free(text);
    }
    const char *message = hidden.failed || hidden.data == NULL ? "out of memory" : hidden.data;
    if (logs_json)
        add_json_line(&line, how, message, members);
    else
        add_text_line(&line, how, message);

    flockfile(stderr);
    show_status(NULL);
    if (line.failed)
        say_unlocked("out of memory");
    else
        fputs(line.data, stderr);
    funlockfile(stderr);
    weir_buffer_free(&hidden);
    weir_buffer_free(&line);
}

void say(tone how, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say_list("", how, format, arguments);
    va_end(arguments);
}

void say_with(const char *members, tone how, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say_list(members, how, format, arguments);
    va_end(arguments);
}

int refuse_usage(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say_list("", TONE_ERROR, format, arguments);
    va_end(arguments);
    return EXIT_USAGE;
}

int exit_status_of(const weir_error *error)
{
    return error->status == WEIR_INVALID ? EXIT_USAGE : EXIT_FAILED;
}

int report_error(const weir_error *error)
{
    say(TONE_ERROR, "%s", error->message);
    return exit_status_of(error);
}

size_t status_width(void)
{
    struct winsize size = {0};

    if (!is_terminal())
        return 0;
    /* Writing in the last column would move some terminals to the next line. */
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1U : 79;
}

size_t output_width(void)
{
    enum { USUAL_WIDTH = 120 };
    struct winsize size = {0};

    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                           : USUAL_WIDTH;
}

void show_status(const char *line)
{
    flockfile(stderr);
    if (line != NULL || status_is_shown)
        fprintf(stderr, ERASE_LINE "%s", line != NULL ? line : "");
    status_is_shown = line != NULL;
    funlockfile(stderr);
}

int deliver(weir_buffer *text, const char *path)
{
    weir_output *output = NULL;
    weir_error error = {WEIR_NO_MEMORY, "out of memory"};
    weir_status status = text->failed
                             ? WEIR_NO_MEMORY
                             : weir_output_open(NULL, path, WEIR_OUTPUT_REPLACE, &output, &error);

    if (status == WEIR_OK) {
        status = weir_output_write(NULL, output, text->data, text->size, &error);
        if (status == WEIR_OK)
            status = weir_output_close(output, true, &error);
        else
            weir_output_close(output, false, NULL);
    }
    weir_buffer_free(text);
    return status == WEIR_OK ? EXIT_DONE : report_error(&error);
}
