/* What the files of the `lookup` step share. */
#ifndef WEIR_STEPS_LOOKUP_H
#define WEIR_STEPS_LOOKUP_H

#include "memory_store.h"

#include <weir/component.h>
#include <weir/sorter.h>

enum { WEIR__MISSING_REJECT, WEIR__MISSING_KEEP, WEIR__MISSING_DROP };

typedef struct weir__lookup {
    const char *from;
    const weir_node *key_node, *take_node;
    int missing;
    const weir__store *store;
    weir__column_list key, take;
    weir_column *into;               /* for each column taken */
    size_t *places;                  /* of each among the store's `kept`, if it has that */
    struct weir__spilled_join *join; /* NULL unless it holds records */
} weir__lookup;

typedef struct weir__lookup_worker {
    void *plans; /* see reshape.h */
    weir__table_cursor cursor;
    weir_buffer keys, twin, view, scratch;
    weir_sorter_writer *probes, *matches; /* of the join, once they are needed */
} weir__lookup_worker;

/** Refuses the job, because the record and the store both have this column. */
weir_status weir__lookup_refuse_clash(weir_context *context, const weir__lookup *self,
                                      const char *name);

/* lookup_match.c: one record and its matches. */

/** Appends the record's key. */
void weir__lookup_add_key(const weir__lookup *self, const weir_record *record, weir_buffer *key);

/** Makes the key that is tried if the record's own is not found, in own->twin. Returns false if
 *  memory ran out. */
bool weir__lookup_make_twin(const weir__lookup *self, weir__lookup_worker *own,
                            const weir_record *record);

/** Joins a record to its matches, or treats it as missing if `matches.record` is NULL. */
weir_status weir__lookup_apply(weir_context *context, weir__lookup *self, weir_record *record,
                               weir__matches matches);

/** Searches the table for each record, and applies what it finds. */
weir_status weir__lookup_search(weir_context *context, weir__lookup *self, weir_record **records,
                                size_t count);

/* lookup_spilled.c: the calls of a blocking step, for a table in a temporary file. */

weir_status weir__spilled_join_create(weir_context *context, struct weir__spilled_join **made);
void weir__spilled_join_destroy(struct weir__spilled_join *self);

/** Whether the join still takes records. */
bool weir__spilled_join_is_open(const struct weir__spilled_join *self);

weir_status weir__lookup_absorb(weir_context *context, void *arg, weir_record **records,
                                const uint64_t *positions, size_t count);
weir_status weir__lookup_plan(weir_context *context, void *arg, weir_round *round);
weir_status weir__lookup_combine(weir_context *context, void *arg, size_t task);
weir_status weir__lookup_revisit(weir_context *context, void *arg, weir_record **records,
                                 const uint64_t *positions, size_t count);

#endif
