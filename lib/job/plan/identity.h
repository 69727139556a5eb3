/* Spelling the parts of a document as text, by which a later run recognizes it. */
#ifndef WEIR_JOB_IDENTITY_H
#define WEIR_JOB_IDENTITY_H

#include "planner.h"

/* identity.c */

void weir__spell_node(weir_buffer *out, const weir_node *node);
void weir__spell_use(weir_buffer *out, const weir_component *about, const weir__use *use);
void weir__spell_allow(weir_buffer *out, const weir__condition *allow);

/* treatment.c */

/** Sets the target's `treatment`, once the flow has its identity. Returns false if memory ran out.
 */
bool weir__find_treatment(const weir__flow_plan *flow, weir__target_plan *target,
                          const weir__params *params);

#endif
