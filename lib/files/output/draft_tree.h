/* A hidden folder that holds the drafts of many files, which are moved into place together.
 *
 * The folder itself is the only list of them, so any number of files takes the same memory. */
#ifndef WEIR_FILES_DRAFT_TREE_H
#define WEIR_FILES_DRAFT_TREE_H

#include "reservation.h"

#include <weir/draft.h>

typedef struct weir__draft_tree weir__draft_tree;

/** Files are then named by the paths that they will have, which all lie in the folder `anchor`.
 *  The tree must be closed also if this fails. */
weir_status weir__draft_tree_open(weir_context *context, const char *anchor, weir_output_mode mode,
                                  weir__draft_tree **tree);

/** Opens a draft to read and add to; the caller closes it. A `*fresh` one is empty, or when
 *  appending, a copy of the file that it will replace. */
weir_status weir__draft_tree_file(weir_context *context, weir__draft_tree *tree, const char *path,
                                  int *descriptor, bool *fresh);

typedef weir_status weir__draft_tree_visitor(weir_context *context, void *arg, const char *path,
                                             int descriptor);

/** Gives each file to `complete`, and puts all on the disk. */
weir_status weir__draft_tree_finish(weir_context *context, weir__draft_tree *tree,
                                    weir__draft_tree_visitor *complete, void *arg);

/** Moves all the files into place, or if one cannot be, none. Frees `tree`, which may be NULL. */
weir_status weir__draft_tree_close(weir_context *context, weir__draft_tree *tree, bool keep);

#endif
