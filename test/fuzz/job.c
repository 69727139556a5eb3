/* Any bytes as a job file: read, printed and read again, planned, and drawn. Nothing runs, and no
 * file that the job names is opened. */
#include "job/setup/job.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool same_tree(const weir_node *a, const weir_node *b)
{
    if (a->kind != b->kind || a->count != b->count || (a->key == NULL) != (b->key == NULL) ||
        (a->key != NULL && strcmp(a->key, b->key) != 0) ||
        (a->kind == WEIR_NODE_TEXT && strcmp(a->text, b->text) != 0))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!same_tree(&a->items[i], &b->items[i]))
            return false;
    return true;
}

static void check_printing(const weir_job *job)
{
    weir_job *again = weir_job_create();
    weir_buffer text = {0};

    if (weir_job_print(job, &text, NULL) == WEIR_OK && text.size > 0 &&
        (weir__yaml_read(again, "printed", text.data, text.size) != WEIR_OK ||
         !same_tree(&job->documents, &again->documents)))
        abort();
    weir_buffer_free(&text);
    weir_job_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    weir_job *job = weir_job_create();
    weir_buffer drawing = {0};

    weir_job_set_max_size(job, 64 << 10);
    weir__yaml_read(job, "job", (const char *)data, size);
    check_printing(job);

    weir_execution *execution = weir_execution_create(job, NULL);
    weir_execution_draw(execution, (weir_drawing)(size % 3), &drawing, NULL);
    weir_buffer_free(&drawing);
    weir_execution_destroy(execution);
    weir_job_destroy(job);
    return 0;
}
