#include "operator.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

weir_status weir__operator_make(weir__operator *op, weir_error *error)
{
    static const weir_option no_options[] = {{0}};
    const weir_component *about = op->about;
    void *self = calloc(1, about->size + 1);

    if (self == NULL)
        return weir_error_no_memory(error);

    weir_status status = weir_options_read(about->options != NULL ? about->options : no_options,
                                           op->use->options, self, error);
    if (status != WEIR_OK) {
        free(self);
        return status;
    }
    op->self = self;
    if (about->configure == NULL)
        return WEIR_OK;

    weir_context context;
    weir__context_init(&context, op);
    return weir__context_outcome(&context, about->configure(&context, self), error);
}

void weir__operator_unmake(weir__operator *op)
{
    if (op->self != NULL && op->about->destroy != NULL)
        op->about->destroy(op->self);
    free(op->self);
    op->self = NULL;
}

weir_status weir__operator_refuse_ranks(const weir__operator *op, const char *reason,
                                        weir_error *error)
{
    const char *name = op->about != NULL ? op->about->name : op->path;

    if (strcmp(name, op->path) == 0)
        return weir_node_refuse(op->use->node, error, "%s cannot run across ranks: %s", name,
                                reason);
    return weir_node_refuse(op->use->node, error, "%s (%s) cannot run across ranks: %s", op->path,
                            name, reason);
}

/* An `allow` makes a context for each record, so the long message is left alone. */
void weir__context_init(weir_context *context, weir__operator *op)
{
    memset(context, 0, offsetof(weir_context, error));
    context->op = op;
    context->error.status = WEIR_OK;
    context->error.message[0] = '\0';
}

void weir__context_expect_pauses(weir_context *context)
{
    context->op->pauses = true;
}

weir_status weir__context_open_worker(weir_context *context)
{
    const weir__operator *op = context->op;

    if (context->has_worker || op->about->worker_open == NULL)
        return WEIR_OK;

    void *worker = NULL;
    weir_status status = op->about->worker_open(context, op->self, &worker);
    context->has_worker = status == WEIR_OK;
    context->worker = context->has_worker ? worker : NULL;
    return status;
}

void weir__context_free(weir_context *context)
{
    if (context->has_worker && context->op->about->worker_close != NULL)
        context->op->about->worker_close(context->op->self, context->worker);
    weir_pool_free(&context->pool);
    weir_buffer_free(&context->records);
    weir_buffer_free(&context->positions);
}

weir_status weir__context_outcome(weir_context *context, weir_status status, weir_error *error)
{
    if (status == WEIR_OK)
        return WEIR_OK;
    /* A message of another status is left from a fault that the component dealt with. */
    if (context->error.status == status)
        return weir_error_set(error, status, "%s", context->error.message);
    if (status == WEIR_CANCELLED)
        return weir_error_set(error, status, "%s", weir_status_text(status));
    return weir_error_set(error, status, "%s: %s", context->op->name, weir_status_text(status));
}

weir_status weir__context_check(weir_context *context, weir_instance *self, weir_status status)
{
    if (weir__context_outcome(context, status, &context->error) == WEIR_OK)
        return WEIR_OK;
    return weir_fail_with(self, &context->error);
}

weir_status weir__fail_at(weir_error *error, weir_origin origin, const char *segment,
                          const char *text)
{
    char line[24] = "";

    if (origin.line > 0)
        (void)snprintf(line, sizeof line, ":%" PRIu64, origin.line);
    return weir_error_set(error, WEIR_FAILED, "%s%s: %s%s%s", origin.file, line,
                          segment != NULL ? segment : "", segment != NULL ? ": " : "", text);
}

weir_status weir__worker_add(void **state, weir__operator *op)
{
    weir__worker_contexts *old = *state;
    size_t count = old != NULL ? old->count : 0;
    weir__worker_contexts *worker =
        realloc(old, sizeof *worker + (count + 1) * sizeof *worker->contexts);

    *state = worker;
    if (worker == NULL) {
        free(old); /* its contexts hold nothing yet */
        return WEIR_NO_MEMORY;
    }
    weir__context_init(&worker->contexts[count], op);
    worker->count = count + 1;
    return WEIR_OK;
}

void weir__worker_destroy(void *state, void *unused)
{
    weir__worker_contexts *worker = state;

    (void)unused;
    for (size_t i = 0; worker != NULL && i < worker->count; i++)
        weir__context_free(&worker->contexts[i]);
    free(worker);
}
