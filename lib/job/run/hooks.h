/* What a document does around its flow: the job's hooks and validators, the caller's, and the
 * rejects file. */
#ifndef WEIR_JOB_HOOKS_H
#define WEIR_JOB_HOOKS_H

#include "document.h"

/** For the flow's plan. */
weir__flow_hooks weir__hooks_for(weir__document_run *run);

/** Once the flow is made: compiles the document's own Lua. */
weir_status weir__hooks_compile(weir__document_run *run, weir_error *error);
void weir__hooks_free(weir__document_run *run);

#endif
