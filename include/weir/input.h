/* The files that a source reads: globs, pipes, URLs, archives, compression and encodings, the same
 * for every format.
 *
 * A source makes a weir_input the FIRST member of its `self`, starts its option table with
 * WEIR_INPUT_OPTIONS, and uses the calls below that take `self` as its own, or calls them from its
 * own. One thread uses an input at a time, so no call here is for `decode`, except
 * weir_lines_start() and weir_lines_next().
 *
 * A failure leaves its message, which names the file, in the context. Bytes are not checked to be
 * UTF-8: that is work for `decode`. */
#ifndef WEIR_INPUT_H
#define WEIR_INPUT_H

#include <weir/component.h>
#include <weir/position.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_input {
    /* Options. */
    weir_texts path;
    const char *encoding;
    bool grows;
    /* For the format to set in `configure`. */
    bool binary;       /* a byte-order mark is left in place */
    bool cr_ends_line; /* a carriage return ends a line even with no line feed after it */
    uint64_t skip;     /* lines passed over at the top of each file, however they end */
    const char *part;  /* which of a file's several sets of records is read, such as a sheet */
    /* Read-only: the file that weir_input_next() came to, named as in messages and origins. */
    const char *name;
    struct weir_input_state *state;
} weir_input;

/* clang-format off */
#define WEIR_INPUT_PATH_OPTION                                                        \
    {"path", WEIR_OPTION_TEXTS, offsetof(weir_input, path),                           \
     "a file, a glob, a URL, a.zip/*.csv, - for standard input, or a list of them",   \
     NULL, WEIR_OPTION_REQUIRED | WEIR_OPTION_MAIN, NULL}
#define WEIR_INPUT_OPTIONS                                                            \
    WEIR_INPUT_PATH_OPTION,                                                           \
    {"encoding", WEIR_OPTION_TEXT, offsetof(weir_input, encoding),                    \
     "the text's encoding if it is not UTF-8, such as windows-1252 or utf-16",        \
     NULL, 0, NULL}
/* For formats that have a record on each line. */
#define WEIR_INPUT_GROWS_OPTION                                                       \
    {"grows", WEIR_OPTION_FLAG, offsetof(weir_input, grows),                          \
     "the last file is still being added to: leave an unfinished line for next time", \
     NULL, 0, NULL}
/* clang-format on */

/** For `configure` and `destroy`. */
WEIR_API weir_status weir_input_configure(weir_context *context, void *self);
WEIR_API void weir_input_destroy(void *self);

/** For `describe`: finds the files, names them to the run, and gives them positions. The schema is
 *  left alone. Where loaded files may have been taken away, a glob may find none. */
WEIR_API weir_status weir_input_describe(weir_context *context, void *self, weir_schema *schema);

/** After that: how many files there are, and the name of each, which lasts as long as the run. */
WEIR_API size_t weir_input_count(const weir_input *input);
WEIR_API const char *weir_input_name(const weir_input *input, size_t index);

typedef struct weir_input_start {
    const char *text; /* good until the next call on the input; NULL if it may not be looked at */
    size_t size;
    bool whole; /* the file ends there */
} weir_input_start;

/** In `describe`: shows at least the first `wanted` bytes of a file, or all of it, without spending
 *  them. A pipe may not be looked at while the job is only being checked, nor behind another pipe.
 *  In `read`, it shows what comes next in the file being read, whose index must be given. */
WEIR_API weir_status weir_input_peek(weir_context *context, weir_input *input, size_t index,
                                     size_t wanted, weir_input_start *start);

/** For `divide`. The first gives each rank whole files. The second is for weir_input_read_lines(),
 * and also cuts files at line ends, unless they are compressed or have an `encoding`. */
WEIR_API weir_status weir_input_divide(weir_context *context, void *self);
WEIR_API weir_status weir_input_divide_lines(weir_context *context, void *self);

/** For `open` and `close`. After opening, the input stands before its first file. */
WEIR_API weir_status weir_input_open(weir_context *context, void *self);
WEIR_API void weir_input_close(weir_context *context, void *self);

/* Reading lines. */

/** For `read`: goes through all the files, putting whole lines of one of them in each block. Only a
 *  file's last line may lack its line end. A line longer than max_record is an error. */
WEIR_API weir_status weir_input_read_lines(weir_context *context, void *self, weir_block *block,
                                           bool *end);

typedef struct weir_lines {
    const char *text; /* the line, without its line end */
    size_t size;
    uint64_t number;
    const char *next, *end; /* private from here on */
    bool cr_ends_line;
} weir_lines;

/** In `decode`: for (weir_lines line = weir_lines_start(self, block); weir_lines_next(&line);) */
WEIR_API weir_lines weir_lines_start(const weir_input *input, const weir_block *block);
WEIR_API bool weir_lines_next(weir_lines *lines);

/* Reading anything else, a file at a time. */

/** Goes on to the next file, if there is one. Other ranks' files are passed over, and so are
 *  those that are already loaded. */
WEIR_API weir_status weir_input_next(weir_context *context, weir_input *input, bool *found);

/** Reads up to `room` bytes, waiting only if there are none. `*size` is 0 at the end of the file.
 *  A fault is reported only once all the bytes before it have been read. */
WEIR_API weir_status weir_input_read(weir_context *context, weir_input *input, char *into,
                                     size_t room, size_t *size);

/** Likewise, but adds them to the block's `data`, and sets its `file` and `consumed`. `*ended` is
 *  set when there were none. */
WEIR_API weir_status weir_input_fill(weir_context *context, weir_input *input, weir_block *block,
                                     size_t room, bool *ended);

/** Likewise for all the rest of the file, which is an error if it is longer than max_record. */
WEIR_API weir_status weir_input_fill_whole(weir_context *context, weir_input *input,
                                           weir_block *block);

/** Takes the block's bytes from `size` on out of it, to be read again. */
WEIR_API weir_status weir_input_put_back(weir_context *context, weir_input *input,
                                         weir_block *block, size_t size);

/** Whether a read would have to wait, so that records in hand should be passed on first. */
WEIR_API bool weir_input_would_wait(const weir_input *input);

/** The bytes, as stored, that were read since this was last asked: for a block's `consumed`. */
WEIR_API uint64_t weir_input_consumed(weir_input *input);

/** Fails with the message for a record, starting on `line`, that is longer than max_record. */
WEIR_API weir_status weir_input_too_long(weir_context *context, const char *file, uint64_t line);

/** The reason to give for text that is not UTF-8; it takes the first bad byte, as an unsigned. */
#define WEIR_NOT_UTF8 \
    "byte 0x%02X is not UTF-8; set `encoding` to the file's own, such as windows-1252 or utf-16"

#ifdef __cplusplus
}
#endif

#endif
