/* What the files of this folder share about a weir_input. */
#ifndef WEIR_FILES_INPUT_H
#define WEIR_FILES_INPUT_H

#include "stream.h"

#include <weir/seekable.h>

/** What this rank reads of a file. Zeros are all of it. */
typedef struct weir__input_range {
    uint64_t from, to; /* as stored */
    uint64_t line;     /* at `from`; 0 if the file is read from its top */
    bool is_elsewhere;
} weir__input_range;

typedef struct weir__input_file {
    const char *name;
    bool standard;        /* it is standard input */
    struct stat found;    /* as `describe` saw it */
    weir__stream *stream; /* a pipe's, from when it is first looked at until it is read */
    weir__input_range range;

    /* For a download or a member of an archive. `found` is its holder's, but for the size. */
    const char *holder; /* the archive's path, or the URL as it is shown; else NULL */
    off_t holder_size;
    bool is_download, is_member;
    int download;     /* the run's temporary file */
    size_t member;    /* its index in the archive */
    size_t mark_size; /* so much at the end of `name` stands for the URL's query */
} weir__input_file;

/** Whether it can be read more than once. */
static inline bool weir__input_file_is_regular(const weir__input_file *file)
{
    return !file->standard && S_ISREG(file->found.st_mode);
}

struct weir_input_state {
    const char *encoding; /* NULL for UTF-8 */
    weir__input_file *files;
    size_t count;
    size_t newest; /* the last of those that were written to last */

    weir__stream *stream;          /* being read; or before that, the regular file last looked at */
    struct weir__archive *archive; /* the last that was used, or NULL */
    weir__ahead *ahead;            /* between one file that it served and the next; else NULL */
    size_t peeked;
    size_t next;
    uint64_t consumed; /* by streams since closed */

    uint64_t line; /* for weir_input_read_lines(): the next, or 0 between files */
};

/** Appends a weir__input_file for each file that the paths name. */
weir_status weir__input_find(weir_context *context, const weir_input *input, weir_buffer *list);

/** Opens a file as it is stored. The caller closes it. */
weir_status weir__input_open_raw(weir_context *context, const weir_input *input, size_t index,
                                 weir__raw_reader *raw);

/** Any thread, while the call that got the context lasts: makes `text` what weir_input_peek() would
 *  first give. Returns false for anything but a regular file on disk, and at any fault. */
bool weir__input_copy_start(weir_context *context, const weir_input *input, size_t index,
                            size_t wanted, weir_buffer *text, bool *is_whole);

/** Makes the file's holder the state's `archive`. */
weir_status weir__input_open_archive(weir_context *context, const weir_input *input,
                                     const weir__input_file *file);

/** Takes over an open regular file. If memory ran out, it closes that and returns NULL. */
weir_seekable *weir__seekable_adopt(weir__raw_reader file);

/** Whether a log may still be added to, so that its unfinished last line waits. */
bool weir__input_is_live(const weir_input *input, size_t index);

/* content.c */

/** A file's bytes. Those of a log, or of a file whose name says it is compressed, are unpacked. */
typedef struct weir__content {
    weir__raw_reader file;
    weir__stream *unpacked;
} weir__content;

/** It must be closed also after a failure. `*size` is 0 at the end. */
weir_status weir__content_open(weir_context *context, const weir_input *input, size_t index,
                               weir__content *content);
/** Likewise for a regular file that is no input, as `found` describes it. */
weir_status weir__content_open_path(weir_context *context, const char *path,
                                    const struct stat *found, weir__content *content);
weir_status weir__content_read(weir_context *context, weir__content *content, char *into,
                               size_t room, size_t *size);
void weir__content_close(weir__content *content);

/** Whether a file is stored as plain text that starts with these bytes. It reads no further. */
bool weir__input_starts_with(const weir_input *input, size_t index, const char *text, size_t size);

/** The path as UTF-8 that lasts as long as the run, or NULL if memory ran out. */
const char *weir__input_spell_path(weir_context *context, const char *path);

/** Says that the files have positions, unless one is a pipe. */
weir_status weir__input_offer_positions(weir_context *context, const weir_input *input);

/* recognize.c */

weir_status weir__input_recognize(weir_context *context, void *self, weir_stored_position *stored,
                                  size_t stored_count, weir_input_match *matches);

/* input.c and lines.c */

/** For a source that wants no more of the file being read: fails if what it got proves corrupt. */
weir_status weir__input_abandon(weir_context *context, weir_input *input);

/** Fills an empty block, which must start with a record, from what helper threads have read ahead,
 *  and says which of its bytes are whole records. WEIR__AHEAD_MARGIN or more bytes follow it.
 *  Returns false if it is to be filled in the usual way. */
bool weir__input_fill_ahead(weir_context *context, weir_input *input, weir_block *block,
                            weir__record_finder finder, weir__stretch *records);

/** Which file weir_input_next() came to, and whether no other follows it. */
size_t weir__input_index(const weir_input *input);
bool weir__input_is_last(const weir_input *input);

/** What weir_input_read_lines() does with that file. The first call is made once for it. */
void weir__input_start_lines(weir_input *input);
weir_status weir__input_fill_lines(weir_context *context, weir_input *input, weir_block *block,
                                   bool *ended);

/** The line on which the reading of the current file starts, or 0 if it starts at the top. */
uint64_t weir__input_cut_line(const weir_input *input);

/** Whether a regular file's text is stored as it is read, and if so at which byte it starts. */
weir_status weir__input_text_offset(weir_context *context, weir_input *input, size_t index,
                                    bool *is_plain, uint64_t *offset);

/** Whether the file being read is the one that `grows`, whose unfinished last record is left. */
bool weir__input_is_growing(const weir_input *input);

/** Takes that record, the block's bytes from `size` on, out of the block and says so. */
void weir__input_leave_unfinished(weir_context *context, weir_block *block, size_t size);

/** Makes a zeroed `input` read what has been written to a regular file, which stays the caller's.
 *  `name` tells how it is compressed. It takes weir_input_destroy(), also after a failure. */
weir_status weir__input_read_back(weir_context *context, weir_input *input, const char *name,
                                  int descriptor);

#endif
