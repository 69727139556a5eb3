/* The bytes of an open file, pipe or member of an archive, as they are stored. */
#ifndef WEIR_FILES_RAW_READER_H
#define WEIR_FILES_RAW_READER_H

#include <sys/stat.h>
#include <weir/context.h>

typedef struct weir__raw_reader {
    const char *name;              /* for messages */
    int descriptor;                /* -1 for a member */
    bool is_shared;                /* others read the same open file, so its offset is not used */
    struct weir__archive *archive; /* a member's, of which it is a user */
    void *member;                  /* the stream of that archive's reader */
    bool regular;                  /* then it must stay as `expected`, */
    bool grows;                    /* or with this, only not shrink */
    struct stat expected;
    uint64_t offset, end; /* the descriptor stands at the first, and is read up to the second */
    bool ended;
} weir__raw_reader;

/** Gives 0 at the end, after setting `fault`, or if it would have to wait and may not. */
size_t weir__raw_read(weir_context *context, weir__raw_reader *file, char *into, size_t room,
                      bool wait, weir_error *fault);

/** Any thread: fails unless a regular file is still as expected. */
weir_status weir__raw_check(const weir__raw_reader *file, weir_error *fault);

/** Reads a member to its end, where its checksum is compared. Anything else is left alone. */
weir_status weir__raw_verify_rest(weir_context *context, weir__raw_reader *file);

bool weir__raw_would_wait(const weir__raw_reader *file);

void weir__raw_close(const weir__raw_reader *file);

#endif
