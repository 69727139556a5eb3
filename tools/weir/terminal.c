#include "terminal.h"

#include "escapes.h"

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
