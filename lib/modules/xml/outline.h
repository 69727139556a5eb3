/* The paths that a document's elements have, for telling which of them are its records. */
#ifndef WEIR_XML_OUTLINE_H
#define WEIR_XML_OUTLINE_H

#include "stream.h"

typedef struct xml_path {
    struct xml_path *parent, *first_child, *next;
    uint64_t count;        /* of its elements so far */
    uint64_t parent_count; /* the parent's, when the last of them began */
    bool repeats;          /* within one parent */
    bool has_attributes, has_words;
    bool is_record; /* for the caller to set */
    char name[];
} xml_path;

/** All zeros is empty. Past a few thousand paths, no more are added. */
typedef struct xml_outline {
    xml_path *root, *current;
    size_t paths, untracked_depth;
} xml_outline;

/** An xml_handler's calls, with the outline as `arg`. */
weir_status xml_outline_start(void *arg, const xml_tag *tag);
weir_status xml_outline_text(void *arg, const char *text, size_t size);
weir_status xml_outline_end(void *arg);

/** The path most like a list of records, or NULL if the document holds nothing. */
const xml_path *xml_outline_guess(const xml_outline *outline);

/** Whether a path that is not marked as the records' looks like a list of records too. */
bool xml_path_is_list(const xml_path *path);

/** The path after this one in a walk of them all, or NULL. */
const xml_path *xml_path_after(const xml_path *path);

/** Appends /a/b, and a NUL that the size does not count. */
void xml_path_print(const xml_path *path, weir_buffer *out);

void xml_outline_free(xml_outline *outline);

#endif
