/* A reader fetches the bytes of an input that is not an ordinary file: a URL, or a member of a zip
 * archive. Every source that uses <weir/input.h> gets the readers with no code of its own.
 *
 * A module offers a reader with WEIR_READER(), beside its WEIR_MODULE(). The module NAME reads the
 * URLs that start with NAME://, and `http` also reads https://. A URL is fetched once in a run,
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

/** One thread at a time uses a `self` and its streams. A failure's message should give only the
 *  cause, because weir puts the input's name before it. It must not quote the URL. */
typedef struct weir_reader {
    /** If `open` has set `*self`, weir calls `close`, even if `open` failed. */
    weir_status (*open)(const weir_location *location, void **self, weir_error *error);
    void (*close)(void *self);

    /** Only for archives: how many members there are, and what each is. */
    size_t (*count)(void *self);
    weir_status (*describe)(void *self, size_t index, weir_member *member, weir_error *error);

    /** Starts reading a member, or with index 0 the URL. It sets `*size` if it knows the size,
     *  which is otherwise UINT64_MAX. If it succeeds, weir calls `stop` later. The context is for
     *  weir_context_stopped(). */
    weir_status (*start)(weir_context *context, void *self, size_t index, void **stream,
                         uint64_t *size, weir_error *error);
    /** Waits for some bytes. It sets `*size` to 0 only at the end, once it has checked that the
     *  data was whole. */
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

/** Appends a name whose extension gives the input's format. For a zip archive on disk, that is the
 *  name of the member that would be read. Otherwise it is what weir_path_show() gives. It connects
 *  to nothing. */
WEIR_API void weir_path_of_content(const char *path, weir_buffer *out);

#ifdef __cplusplus
}
#endif

#endif
