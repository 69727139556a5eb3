/* Finding mistakes in a document before any has run, when its inputs may not be there yet. */
#ifndef WEIR_JOB_PREDICTED_SCHEMA_H
#define WEIR_JOB_PREDICTED_SCHEMA_H

#include "document.h"

/** Binds the flow to all that is known of its inputs. Those before it must be bound so. */
weir_status weir__bind_early(weir__document_run *run, weir_error *error);

/** Whether it reads what an earlier document writes. */
bool weir__is_fed(const weir__document_run *run);

#endif
