#include "execution.h"

#include <string.h>

void weir__explain_bottleneck(const weir__document_run *part, char advice[WEIR_MESSAGE_SIZE])
{
    weir_bottleneck found;

    weir_find_bottleneck(weir__flow_pipeline(part->flow), &found);
    memcpy(advice, found.stage != NULL ? found.advice : "",
           found.stage != NULL ? WEIR_MESSAGE_SIZE : 1);
}
