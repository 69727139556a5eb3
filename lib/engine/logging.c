#include "logging.h"

#include "message.h"

#include <stdlib.h>

weir_log_level weir__log_level_from_environment(void)
{
    const char *text = getenv("WEIR_DEBUG");
    long wanted = text != NULL ? strtol(text, NULL, 10) : 0;

    return wanted <= 0 ? WEIR_LOG_INHERIT : wanted == 1 ? WEIR_LOG_INFO : WEIR_LOG_DEBUG;
}

bool weir_logs(const weir_instance *self, weir_log_level level)
{
    return level >= WEIR_LOG_ERROR && level <= WEIR_LOG_DEBUG &&
           (level <= self->pipeline->forced_log_level || level <= atomic_load(&self->log_level));
}

/* A message may quote input, whose control characters must not drive the terminal. */
static void blank_controls(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at != '\0'; at++) {
        if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] <= 0x9F)
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7F)
            *at = '?';
    }
}

static void log_to_standard_error(const weir_instance *from, weir_log_level level,
                                  const char *message, void *arg)
{
    static const char *const names[] = {[WEIR_LOG_ERROR] = "error",
                                        [WEIR_LOG_WARN] = "warning",
                                        [WEIR_LOG_INFO] = "info",
                                        [WEIR_LOG_DEBUG] = "debug"};
    weir_error line;

    (void)arg;
    weir_error_set(&line, WEIR_OK, "%s: %s: %s", names[level], from->path, message);
    blank_controls(line.message);
    (void)fprintf(stderr, "%s\n", line.message); /* There is nowhere left to report a failure. */
}

void weir_log(const weir_instance *self, weir_log_level level, const char *format, ...)
{
    weir__pipeline *pipeline = self->pipeline;
    weir_logger *logger = pipeline->options.logger;
    char message[WEIR_MESSAGE_SIZE];
    va_list arguments;

    if (!weir_logs(self, level))
        return;
    va_start(arguments, format);
    weir__format(message, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&pipeline->logging);
    (logger != NULL ? logger : log_to_standard_error)(self, level, message,
                                                      pipeline->options.logger_arg);
    pthread_mutex_unlock(&pipeline->logging);
}
