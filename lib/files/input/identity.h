/* What a file is known by from one run to the next.
 *
 * A file is known by its last name and its content, both without any compression, and a log by how
 * its content starts. So that it need not be read, a file whose inode, size and times are all
 * unchanged is taken to have the content that was stored for it. No program can set a file's time
 * of change back.
 *
 * An identity is "CONTENT SIZE PART STATUS KIND": hashes in hexadecimal of the content, of the part
 * that is read and of the file's status, and a letter. It is stored, so it must stay readable. */
#ifndef WEIR_FILES_IDENTITY_H
#define WEIR_FILES_IDENTITY_H

#include "input.h"

/* A waiting log has an unfinished last line that was left for later, and is due when nothing is
 * added to that file any more. */
enum { WEIR__WHOLE_FILE = 'f', WEIR__LOG = 'l', WEIR__WAITING_LOG = 'w' };

typedef struct weir__identity {
    uint64_t content, size, part, status;
    char kind; /* 0 if it is no file's */
    uint64_t path, last_name;
    bool is_in_place; /* a stored file was found where it was, so no other is that one moved */
} weir__identity;

/** Gives what is known of one of the input's files before it is read, and its position's name. */
weir_status weir__identity_start(weir_context *context, const weir_input *input, size_t index,
                                 weir__identity *file, const char **name);

/** The text lasts as long as the run. */
weir_status weir__identity_spell(weir_context *context, const weir__identity *file,
                                 const char **spelled);

/** All zeros if the position is not a file's. */
weir__identity weir__identity_parse(const weir_position *position);

/** 0 if the file could change without changing its status. */
uint64_t weir__hash_status(const struct stat *status);

/** Two files are alike in one way if their keys are equal. A key of 0 means that it cannot tell. */
typedef uint64_t weir__key_maker(const weir__identity *file);

weir__key_maker weir__key_of_path_and_status, weir__key_of_name_and_status,
    weir__key_of_path_and_content, weir__key_of_name_and_content, weir__key_of_log_content;

/** A family is the files that could be versions of one another. */
weir__key_maker weir__key_of_family;

#endif
