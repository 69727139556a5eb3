/* Files that appear whole or not at all, and the target that every file format plugs into. */
#ifndef WEIR_OUTPUT_H
#define WEIR_OUTPUT_H

#include <weir/input.h>
#include <weir/scratch.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One file. It is used by one thread at a time.
 *
 * A name that ends in .gz, .zst, .bz2 or .xz is compressed. `-`, pipes and devices are written as
 * the bytes come, so they cannot be taken back. Missing folders are made, and removed again on
 * discarding.
 *
 * `context` may be NULL. With one, a wait ends when the run stops, and the file is declared as in
 * <weir/file_use.h>. A file that another output has open is refused. Messages name the file. */

typedef struct weir_output weir_output;

typedef enum weir_output_mode {
    WEIR_OUTPUT_REPLACE,
    WEIR_OUTPUT_CREATE, /* refuses a file that is there */
    WEIR_OUTPUT_APPEND,
} weir_output_mode;

/** The modes as jobs spell them, then NULL. */
WEIR_API extern const char *const weir_output_modes[];

/** On success the output must be closed, and before the run of `context` ends. */
WEIR_API weir_status weir_output_open(weir_context *context, const char *path,
                                      weir_output_mode mode, weir_output **output,
                                      weir_error *error);

/** Each call is a system call, so gather small pieces first. */
WEIR_API weir_status weir_output_write(weir_context *context, weir_output *output,
                                       const void *bytes, size_t size, weir_error *error);

/** Likewise, but spares a large file the copy: it may keep the buffer's memory, and leave other
 *  memory there. The buffer is empty afterwards. */
WEIR_API weir_status weir_output_hand_over(weir_context *context, weir_output *output,
                                           weir_buffer *bytes, weir_error *error);

/** Writes all of an open regular file, from its start. */
WEIR_API weir_status weir_output_copy(weir_context *context, weir_output *output, int descriptor,
                                      weir_error *error);

/** Whether what is written is beyond recall at once. */
WEIR_API bool weir_output_is_direct(const weir_output *output);

/** Does all that can fail short of giving the file its name. Nothing may be written after it. */
WEIR_API weir_status weir_output_finish(weir_context *context, weir_output *output,
                                        weir_error *error);

/** Keeps the file, finishing it if need be, or discards it, as it must after any call on it has
 *  failed. Frees `output`, which may be NULL. */
WEIR_API weir_status weir_output_close(weir_output *output, bool keep, weir_error *error);

/** Any thread: writes all the bytes to a file of the caller's own, such as a temporary one. `name`
 *  is for the message. */
WEIR_API weir_status weir_write_all(int descriptor, const char *name, const void *bytes,
                                    size_t size, weir_error *error);

/* The file target. It adds `mode`, and splitting by {column}, to the above.
 *
 * A format makes a weir_file_target the FIRST member of its `self`, starts its option table with
 * WEIR_FILE_TARGET_OPTIONS, and calls weir_file_target_configure() from its `configure`:
 *
 *     const weir_target_type mine = {
 *         .about = {..., .configure = configure, .destroy = weir_file_target_destroy},
 *         WEIR_FILE_TARGET_CALLS,
 *     };
 *
 * Each file is the header, its rows with the separator between them, and the footer. */

typedef struct weir_file_format {
    /* Rows come with `columns` and `values`, and `begin` gets all the columns that there will be.
     * If the schema is not settled, that takes a survey. */
    bool table;
    bool appends;          /* rows may be added to a file whose header is the same; no footer */
    bool single;           /* a file holds one row, and a second is an error */
    bool partitions;       /* readers take a folder key={column} for a value, as Hive spells it */
    const char *separator; /* may be NULL */

    /** Fills the empty header and footer. May be NULL. */
    weir_status (*begin)(weir_context *context, void *self, const weir_columns *columns,
                         weir_buffer *header, weir_buffer *footer);
    /** Any worker: appends row `index`. Returning WEIR_INVALID takes back what was appended and
     *  rejects the record, with the message in weir_context_error() as the reason. */
    weir_status (*encode)(weir_context *context, void *self, const weir_rows *rows, size_t index,
                          weir_buffer *out);
    /** Judges each finished file, which weir_input_read() gives back, before any is kept or a byte
     *  goes to a pipe. May be NULL. */
    weir_status (*check)(weir_context *context, void *self, weir_input *written);
    /** For a format that is no run of rows, under a split path only: makes each real file out of
     *  the finished `rows`, in the empty file `packed`. May be NULL. */
    weir_status (*pack)(weir_context *context, void *self, weir_input *rows, int packed);
} weir_file_format;

typedef struct weir_file_target {
    const char *path;
    int mode; /* a weir_output_mode */
    bool allow_empty;
    struct weir_file_target_state *state;
} weir_file_target;

/* clang-format off */
#define WEIR_FILE_TARGET_OPTIONS                                                             \
    {"path", WEIR_OPTION_TEXT, offsetof(weir_file_target, path),                             \
     "the file, or - for standard output; .gz, .zst, .bz2 and .xz compress, {column} splits",           \
     NULL, WEIR_OPTION_REQUIRED | WEIR_OPTION_MAIN, NULL},                                   \
    {"mode", WEIR_OPTION_CHOICE, offsetof(weir_file_target, mode),                           \
     "what to do about a file that is there: create refuses it", "replace", 0, weir_output_modes}, \
    {"allow_empty", WEIR_OPTION_FLAG, offsetof(weir_file_target, allow_empty),               \
     "an input of zero bytes may replace a file that has content", NULL, 0, NULL}
#define WEIR_FILE_TARGET_CALLS                                                               \
    .bind = weir_file_target_bind, .open = weir_file_target_open,                            \
    .begin = weir_file_target_begin, .encode = weir_file_target_encode,                      \
    .write = weir_file_target_write, .finish = weir_file_target_finish,                      \
    .close = weir_file_target_close
/* clang-format on */

/** `format` is copied. */
WEIR_API weir_status weir_file_target_configure(weir_context *context, void *self,
                                                const weir_file_format *format);
WEIR_API void weir_file_target_destroy(void *self);

/** The calls of a weir_target_type. A format may wrap any of them in one of its own. */
WEIR_API weir_status weir_file_target_bind(weir_context *context, void *self,
                                           const weir_schema *schema);
WEIR_API weir_status weir_file_target_open(weir_context *context, void *self,
                                           const weir_schema *schema, unsigned *needs);
WEIR_API weir_status weir_file_target_begin(weir_context *context, void *self,
                                            const weir_columns *columns);
WEIR_API weir_status weir_file_target_encode(weir_context *context, void *self,
                                             const weir_rows *rows);
WEIR_API weir_status weir_file_target_write(weir_context *context, void *self,
                                            const weir_rows *rows);
WEIR_API weir_status weir_file_target_finish(weir_context *context, void *self);
WEIR_API weir_status weir_file_target_close(weir_context *context, void *self, bool keep);

/** For the `finish` of a format that has the options above but opens its `output` itself: fails if
 *  an empty input would replace a file that has content. */
WEIR_API weir_status weir_file_target_check_empty(weir_context *context, const void *self,
                                                  const weir_output *output);

/** Whether an open target can start over at little cost and unseen. It is for each format to say
 *  WEIR_MAY_GUESS, since one may have a survey or calls of its own that know nothing of guesses. */
WEIR_API bool weir_file_target_may_guess(const weir_file_target *target);

/** An open target's file, or NULL if its path is split. A format that is no run of rows may write
 *  it directly, and then has its rows counted by a `write` with nothing `encoded`. */
WEIR_API weir_output *weir_file_target_output(const weir_file_target *target);

/** How long a path is without the extension of its compression, and a URL without its query. */
WEIR_API size_t weir_path_size_unpacked(const char *path);

/** Whether that much of a path ends in `extension` (".tsv"), in any letter case. */
WEIR_API bool weir_path_has_extension(const char *path, const char *extension);

#ifdef __cplusplus
}
#endif

#endif
