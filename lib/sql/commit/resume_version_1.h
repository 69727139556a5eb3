/* The files of a load that version 1 recorded, as they are among this run's inputs. */
#ifndef WEIR_SQL_RESUME_VERSION_1_H
#define WEIR_SQL_RESUME_VERSION_1_H

#include "resume.h"

typedef struct weir__old_file {
    const char *name;
    size_t input;
} weir__old_file;

typedef struct weir__migration {
    weir_context *context;
    weir__resume *resume;
    const weir_input_note *notes;
    weir__old_file *by_path, *by_last_name;
    bool *wanted;
    bool afresh, repeats;

    /* Of the row in hand. */
    const weir__progress_row *old;
    weir_pool pool;
    weir__old_file *files; /* `input` is SIZE_MAX for one that is no input */
    size_t file_count;
    bool meets_new; /* one of its paths is an input that has no position */
    bool is_needed; /* one is a file that a later run may be given */
    uint64_t left, hash;
    size_t reading;
    bool has_more; /* records follow those that were counted */
} weir__migration;

/** Once, before the rest. False if memory ran out. */
bool weir__migration_index_inputs(weir__migration *work);

/** Whether that is an input, and has no position yet. */
bool weir__migration_is_new(const weir__migration *work, size_t input);

/** Fills `files` from the row in hand. One that has moved is found by its last name. */
weir_status weir__migration_list_files(weir__migration *work);

/** Whether the files start with the content that the row has a hash of, and if more follows. */
bool weir__migration_starts_with_content(const weir__migration *work, const weir__old_file *files,
                                         size_t count, bool *more);

/** Moves the wanted inputs' positions past so many records in all, and hashes those as version 1
 * did. */
weir_status weir__migration_count_records(weir__migration *work, uint64_t records);

#endif
