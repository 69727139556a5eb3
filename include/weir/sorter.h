/* Sorts any number of entries within the run's memory budget, on every core.
 *
 * An entry is a key and some data. Keys compare as bytes, and a key comes before any longer one
 * that starts with it. Equal keys come in no fixed order, so end each key with the record's
 * position. To put results back in input order, make the position the whole key.
 *
 * Workers add entries, each through a writer of its own. After the last, one thread at a time reads
 * them in order, while helper threads merge ahead of it. Or several threads each scan a range of
 * the keys. */
#ifndef WEIR_SORTER_H
#define WEIR_SORTER_H

#include <weir/spill.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_sorter weir_sorter;
typedef struct weir_sorter_writer weir_sorter_writer;

/** Only the first `limit` entries are kept; UINT64_MAX keeps all. The spill must outlive the
 *  sorter, and may serve other sorters and other uses too. */
WEIR_API weir_status weir_sorter_create(weir_context *context, weir_spill *spill, uint64_t limit,
                                        weir_sorter **sorter);

/** Also destroys its writers. `sorter` may be NULL. */
WEIR_API void weir_sorter_destroy(weir_sorter *sorter);

/** Any thread: makes a writer, which the sorter owns and one thread at a time may use. NULL if
 *  memory ran out. */
WEIR_API weir_sorter_writer *weir_sorter_add_writer(weir_sorter *sorter);

/** Adds a copy of an entry. */
WEIR_API weir_status weir_sorter_add(weir_sorter_writer *writer, const void *key, size_t key_size,
                                     const void *data, size_t size, weir_error *error);

/** Adds an entry whose data is the record, as weir_spill_pack() packs it. */
WEIR_API weir_status weir_sorter_add_record(weir_sorter_writer *writer, const void *key,
                                            size_t key_size, const weir_record *record,
                                            weir_error *error);

/** Whole entries, one after another. They may be copied elsewhere and taken apart there. */
typedef struct weir_entries {
    const char *bytes;
    size_t size;
} weir_entries;

typedef struct weir_entry {
    const char *key, *data;
    size_t key_size, size;
} weir_entry;

/** Gives the next entries in order: about `wanted` bytes of them, at least one, and none at the
 *  end. They are good until the next call. Nothing may be added after the first call. */
WEIR_API weir_status weir_sorter_read(weir_context *context, weir_sorter *sorter, size_t wanted,
                                      weir_entries *entries);

/** Likewise, but leaves the entries in the caller's buffer, in place of what it held. It mostly
 *  exchanges the buffer's memory for other memory, and copies nothing. */
WEIR_API weir_status weir_sorter_take(weir_context *context, weir_sorter *sorter, size_t wanted,
                                      weir_buffer *entries);

/** In place of reading a sorter that has no limit: gets ready for scans, of which up to `scans`, at
 *  least 1, will go on at once. Nothing may be added after it. */
WEIR_API weir_status weir_sorter_divide(weir_context *context, weir_sorter *sorter, size_t scans);

/** The entries are good during the call. Any status but WEIR_OK ends the scan. */
typedef weir_status weir_entries_visitor(void *arg, weir_entries entries);

/** Any thread: visits in order the entries whose keys are `from` or later, and before `to` unless
 *  its text is NULL. A scan uses its entries up, so no two ranges may overlap. */
WEIR_API weir_status weir_sorter_scan(const weir_sorter *sorter, weir_name from, weir_name to,
                                      weir_entries_visitor *visit, void *arg, weir_error *error);

/** Takes the first entry off, or returns false if there is none. */
WEIR_API bool weir_entries_next(weir_entries *entries, weir_entry *entry);

/* For entries whose data is a packed record, these two do the work of a source's `read` and
 * `decode`. The first fills the block's `data`. Any worker may then call the second. */

WEIR_API weir_status weir_sorter_read_block(weir_context *context, weir_sorter *sorter,
                                            weir_block *block, bool *end);
WEIR_API weir_status weir_sorter_decode_block(const weir_spill *spill, weir_block *block);

/** Writes a number so that keys compare as the numbers do, and reads it back. */
WEIR_API void weir_sorter_put_number(char key[8], uint64_t number);
WEIR_API uint64_t weir_sorter_get_number(const char key[8]);

#ifdef __cplusplus
}
#endif

#endif
