/* What every call returns, and the error that goes with a failure. */
#ifndef WEIR_STATUS_H
#define WEIR_STATUS_H

#define WEIR_API __attribute__((visibility("default")))
#define WEIR_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#ifdef __cplusplus
extern "C" {
#endif

/* New codes go at the end, so that the numbers of the others stay put. */
#define WEIR_STATUSES(X)               \
    X(WEIR_OK, "ok")                   \
    X(WEIR_INVALID, "invalid use")     \
    X(WEIR_NO_MEMORY, "out of memory") \
    X(WEIR_NOT_FOUND, "not found")     \
    X(WEIR_CANCELLED, "cancelled")     \
    X(WEIR_FAILED, "failed")           \
    X(WEIR_STALLED, "nothing can run")

#define WEIR_STATUS_NAME(name, text) name,
typedef enum weir_status { WEIR_STATUSES(WEIR_STATUS_NAME) } weir_status;
#undef WEIR_STATUS_NAME

enum { WEIR_MESSAGE_SIZE = 1024 };

/** A failure in words. The caller owns it, and filling it never allocates. */
typedef struct weir_error {
    weir_status status;
    char message[WEIR_MESSAGE_SIZE];
} weir_error;

/** A few words for a status, in static storage. */
WEIR_API const char *weir_status_text(weir_status status);

/**
 * Fills `error`, which may be NULL, and returns `status`.
 *
 * An argument may be `error->message` itself, to put context in front of a cause. A message that
 * does not fit ends in "...", cut between UTF-8 characters.
 */
WEIR_API weir_status weir_error_set(weir_error *error, weir_status status, const char *format, ...)
    WEIR_PRINTF(3, 4);

/** The same, for WEIR_NO_MEMORY. */
static inline weir_status weir_error_no_memory(weir_error *error)
{
    weir_error_set(error, WEIR_NO_MEMORY, "%s", weir_status_text(WEIR_NO_MEMORY));
    return WEIR_NO_MEMORY;
}

#ifdef __cplusplus
}
#endif
#endif
