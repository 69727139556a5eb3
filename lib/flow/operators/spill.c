/* A component's spill, on the run's budget. */
#include "operator.h"

weir_status weir_spill_create(weir_context *context, weir_spill **spill)
{
    *spill =
        weir__spill_create(&context->op->common->session->budget, weir_context_settings(context));
    return *spill != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}
