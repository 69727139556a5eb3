/* A copy of a record that a script keeps beyond its call.
 *
 * It is not one from weir_record_keep(), because Lua must own the memory: then it counts against
 * the script's limit, sets the collector's pace, and needs no finalizer. */
#ifndef WEIR_SCRIPT_HELD_RECORD_H
#define WEIR_SCRIPT_HELD_RECORD_H

#include <weir/record.h>

/** Only the fields of `record` may be used: it cannot be passed to weir_record_ functions. */
typedef struct weir__held_record {
    weir_record record;
    const char *file;
    uint64_t line;
} weir__held_record;

/** Copies a record into weir__held_record_size() bytes at `held`. */
size_t weir__held_record_size(const weir_record *record);
void weir__hold(const weir_record *record, weir__held_record *held);

/** Gives a record the columns and values of a held one. */
weir_status weir__assign(weir_record *record, const weir_record *held);

/** Gives `copy` the origin of a held record, so that rejecting it shows the held record's values
 *  and not another record's text. Returns false if the held record came from another file, which a
 *  record cannot name. */
bool weir__take_origin(weir_record *copy, const weir__held_record *held);

#endif
