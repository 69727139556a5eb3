/* Making a new SQLite file of one table by writing its pages, which every core can help with.
 *
 * A link whose address `may_draft`, and whose file does not exist, connects to a *stand-in*: an
 * empty database in memory. The calls then come in this order.
 *
 * 1. The caller creates its table there, with ordinary SQL.
 * 2. Opening copies the stand-in's few pages to a draft, a file with no name. So SQLite itself has
 *    written the file's header and its schema.
 * 3. Workers encode rows (payload.h), and one thread at a time adds them in order. That plans their
 *    pages, which helper threads fill and write (leaves.h, btree.h).
 * 4. Finishing puts the tree's root in the place of the empty table's, and syncs the draft.
 * 5. Keeping gives the draft its name, unless that has been taken meanwhile.
 *
 * Nothing can be seen before the last step, so there is no journal, and a kill leaves nothing. */
#ifndef WEIR_SQL_SQLITE_PAGES_H
#define WEIR_SQL_SQLITE_PAGES_H

#include <weir/database.h>

typedef struct weir__pages weir__pages;

/** Whether a draft could take this path: it names no file, nor has one left a journal there. */
bool weir__pages_path_is_free(const char *path);

/** Whether the link, which is SQLite's, is to a stand-in. */
bool weir__pages_has_stand_in(const weir_db_link *link);

/** Leaves `*pages` NULL unless the stand-in holds just one table, with no key and no index. `path`
 *  must outlast it. */
weir_status weir__pages_open(weir_context *context, weir_db_link *link, const char *path,
                             weir__pages **pages);

/* These two are for any worker. The first readies an empty buffer for up to `most` rows. The second
 * adds one, and returns NULL or why SQLite would refuse it. If memory runs out, `group` fails. */
void weir__pages_start_group(weir_buffer *group, size_t most);
const char *weir__pages_encode(const weir__pages *pages, const weir_value *row, weir_buffer *group);

/** Takes the next group, which has at least one row, and leaves the buffer empty. */
weir_status weir__pages_add(weir__pages *pages, weir_buffer *group, weir_error *error);
weir_status weir__pages_finish(weir__pages *pages, weir_error *error);

/** The stand-in's commit cannot fail after this. If the path is no longer free, it only sets
 *  `*is_taken`. */
weir_status weir__pages_keep(weir__pages *pages, weir_db_link *link, bool *is_taken,
                             weir_error *error);

/** After finishing: gives `take` each row in order, until it fails. A failure's message is in
 *  `link`, which may be any. */
weir_db_result weir__pages_read(const weir__pages *pages, weir_db_link *link,
                                weir_db_result (*take)(void *arg, const weir_value *row),
                                void *arg);

/** Leaves no trace of a file that was not kept. `pages` may be NULL. */
void weir__pages_close(weir__pages *pages);

#endif
