/*
 * Logging, by segment. Any thread may call.
 *
 * The environment's WEIR_DEBUG, read by weir_init(), overrides every level: 1 is WEIR_LOG_INFO
 * and 2 is WEIR_LOG_DEBUG.
 */
#ifndef WEIR_LOG_H
#define WEIR_LOG_H

#include <weir/segment.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Takes one message, lent for the call. Calls for one pipeline never overlap. It must not log. */
typedef void weir_logger(const weir_instance *from, weir_log_level level, const char *message,
                         void *arg);

/** Gives the message to the pipeline's logger if the level of `self` takes it in. */
WEIR_API void weir_log(const weir_instance *self, weir_log_level level, const char *format, ...)
    WEIR_PRINTF(3, 4);

/** Whether a message of this level would be logged. */
WEIR_API bool weir_logs(const weir_instance *self, weir_log_level level);

/** Sets the level of `self`, and of the instances under it that have none of their own. */
WEIR_API void weir_set_log_level(weir_instance *self, weir_log_level level);

#ifdef __cplusplus
}
#endif
#endif
