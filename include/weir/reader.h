/* Readers bring the bytes of an input that is no file of its own: what a URL names, or a member of
 * a zip archive. Every source on <weir/input.h> gets them with no code of its own.
 *
 * A module offers one with WEIR_READER(), beside its WEIR_MODULE(). The module NAME reads the URLs
 * that start with NAME://, and `http` those of https too. What a URL names is read once in a run,
 * into a temporary file. A member is unpacked each time that it is read. */
#ifndef WEIR_READER_H
#define WEIR_READER_H

#include <weir/seekable.h>

#ifdef __cplusplus
extern "C" {
#endif

/** What to read. It outlives the reader's `self`. */
typedef struct weir_location {
    const char *url;              /* as written, so it may hold secrets; NULL for an archive */
    const weir_seekable *archive; /* NULL for a URL */
    uint64_t timeout;             /* the seconds that a server may be silent */
} weir_location;

typedef struct weir_member {
    const char *name; /* good until the next call; NULL for what is no file, such as a folder */
    uint64_t size;    /* unpacked */
} weir_member;

/** One thread at a time uses a `self` and its streams. A failure's message gives only the cause:
 *  weir puts the input's name before it. It must not quote the URL. */
typedef struct weir_reader {
    /** `close` follows if this has set `*self`, also after a failure. */
    weir_status (*open)(const weir_location *location, void **self, weir_error *error);
    void (*close)(void *self);

    /** Only for archives: how many members there are, and what each is. */
    size_t (*count)(void *self);
    weir_status (*describe)(void *self, size_t index, weir_member *member, weir_error *error);

    /** Starts on a member, or with index 0 on what the URL names. `*size` is UINT64_MAX unless it
     *  is set. `stop` follows a success. The context is for weir_context_stopped(). */
    weir_status (*start)(weir_context *context, void *self, size_t index, void **stream,
                         uint64_t *size, weir_error *error);
    /** Waits for some bytes. It gives 0 only once it has given all, and they have proved sound. */
    weir_status (*read)(weir_context *context, void *stream, char *into, size_t room, size_t *size,
                        weir_error *error);
    void (*stop)(void *stream);
} weir_reader;

#define WEIR_READER_SYMBOL "weir_reader_entry"
#define WEIR_READER(...) \
    __attribute__((visibility("default"))) const weir_reader weir_reader_entry = {__VA_ARGS__}

/* The paths of inputs. Any thread may call. A NUL follows what is appended to `out`. */

/** Whether the path starts with a scheme and ://. */
WEIR_API bool weir_path_is_url(const char *path);

/** Appends the path as it may be shown: a URL loses its user, password, query and fragment. */
WEIR_API void weir_path_show(const char *path, weir_buffer *out);

/** Appends a name whose extension tells the input's format: that of the member which is read from
 *  a zip archive on disk, or else the path as it is shown. It connects to nothing. */
WEIR_API void weir_path_of_content(const char *path, weir_buffer *out);

#ifdef __cplusplus
}
#endif

#endif
