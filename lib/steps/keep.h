/* The `keep` option of `unique`: which of the records with one key is kept. */
#ifndef WEIR_STEPS_KEEP_H
#define WEIR_STEPS_KEEP_H

#include "column_list.h"
#include "group.h"

typedef enum weir__keep_rule {
    WEIR__KEEP_FIRST,
    WEIR__KEEP_LAST,
    WEIR__KEEP_MIN,
    WEIR__KEEP_MAX,
} weir__keep_rule;

typedef struct weir__keep {
    weir__keep_rule rule;
    weir__column_list column; /* the one that is compared, or none */
    weir_spelling marks;
} weir__keep;

/** `keep` starts as all zeros, and `node` may be NULL. The caller frees keep->column. */
weir_status weir__keep_read(weir_context *context, weir__keep *keep, const weir_node *node);
weir_status weir__keep_bind(weir_context *context, weir__keep *keep, const weir_schema *schema);

/** Rejects the record, and sets `*status`, if it cannot be compared with others. */
bool weir__keep_rejects(weir_context *context, const weir__keep *keep, weir_record *record,
                        weir_status *status);

/** Appends the state of the record's group. */
void weir__keep_add_state(const weir__keep *keep, const weir_record *record, weir_buffer *out);

/** Leaves a merged group with the position of the record that is kept. */
weir__merger weir__keep_merger(const weir__keep *keep);

/** Fails if the rule could not choose among a merged group's records. */
weir_status weir__keep_check(weir_context *context, const weir__keep *keep,
                             const weir__group *group);

#endif
