/* The target that every file format plugs into. */
#include "target.h"

#include "files/common/compression.h"
#include "output.h"
#include "parts.h"
#include "split.h"

#include <stdlib.h>
#include <string.h>
#include <weir/file_use.h>
#include <weir/ranks.h>

weir_status weir_file_target_configure(weir_context *context, void *self,
                                       const weir_file_format *format)
{
    weir_file_target *target = self;
    weir_error *error = weir_context_error(context);
    const weir_node *node = weir_context_node(context);
    weir__file_target_state *state = target->state = calloc(1, sizeof *state);

    if (state == NULL)
        return weir_error_no_memory(error);
    state->format = *format;
    if (target->mode == WEIR_OUTPUT_APPEND)
        weir_target_declare(context, WEIR_TARGET_APPENDS);
    state->separator_size = format->separator != NULL ? strlen(format->separator) : 0;
    if (target->mode == WEIR_OUTPUT_APPEND && !format->appends)
        return weir_node_refuse(node, error, "%s: mode append is not possible in this format",
                                target->path);
    if (target->path[0] == '\0')
        return weir_node_refuse(node, error, "`path` names no file");

    weir_error cause;
    weir_status status = weir__template_parse(&state->template, target->path, &cause);
    if (status == WEIR_OK && format->partitions)
        weir__template_find_partitions(&state->template);
    if (status == WEIR_INVALID)
        return weir_node_refuse(node, error, "%s", cause.message);
    if (status == WEIR_OK && format->pack != NULL &&
        (state->template.count == 0 || weir__compression_of_path(target->path) != WEIR__PLAIN))
        return weir_node_refuse(node, error,
                                "%s: in this format, a path with braces must have a {column}, and "
                                "cannot be compressed",
                                target->path);
    if (status != WEIR_OK)
        return weir_error_no_memory(error);
    if (state->template.count == 0)
        status = weir_context_use_file(context, state->template.before, WEIR_FILE_OUTPUT);
    return status == WEIR_OK ? weir__parts_check(context, target) : status;
}

void weir_file_target_destroy(void *self)
{
    weir_file_target *target = self;

    if (target->state == NULL)
        return;
    weir__template_free(&target->state->template);
    weir_buffer_free(&target->state->header);
    weir_buffer_free(&target->state->footer);
    free(target->state);
    target->state = NULL;
}

weir_status weir_file_target_bind(weir_context *context, void *self, const weir_schema *schema)
{
    const weir__template *template = &((weir_file_target *)self)->state->template;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < template->count && status == WEIR_OK; i++)
        status = weir_schema_require(context, schema, weir_context_node(context),
                                     template->slots[i].column.name, NULL);
    return status;
}

weir_status weir_file_target_open(weir_context *context, void *self, const weir_schema *schema,
                                  unsigned *needs)
{
    weir_file_target *target = self;
    weir__file_target_state *state = target->state;
    weir_error *error = weir_context_error(context);

    state->rows = 0;
    if (state->format.table)
        *needs |= WEIR_NEEDS_TABLE | (schema->settled ? 0 : WEIR_NEEDS_SURVEY);
    if (state->template.count > 0)
        return weir__split_open(context, target, &state->split);

    weir_status status =
        weir_rank_count(context) > 1
            ? weir__parts_open(context, target)
            : weir_output_open(context, state->template.before, (weir_output_mode)target->mode,
                               &state->output, error);
    if (status == WEIR_OK && state->format.check != NULL)
        status = weir__output_hold(state->output, error);
    if (status != WEIR_OK)
        weir_file_target_close(context, self, false);
    return status;
}

weir_output *weir_file_target_output(const weir_file_target *target)
{
    return target->state->output;
}

bool weir_file_target_may_guess(const weir_file_target *target)
{
    const weir_output *output = target->state->output;

    return output != NULL && weir__output_is_regular(output) && target->mode != WEIR_OUTPUT_APPEND;
}

weir_status weir_file_target_begin(weir_context *context, void *self, const weir_columns *columns)
{
    weir_file_target *target = self;
    weir__file_target_state *state = target->state;
    weir_error *error = weir_context_error(context);
    weir_status status = WEIR_OK;

    state->header.size = state->footer.size = 0;
    if (state->format.begin != NULL)
        status = state->format.begin(context, self, columns, &state->header, &state->footer);
    if (status == WEIR_OK && (state->header.failed || state->footer.failed))
        return weir_error_no_memory(error);
    if (status != WEIR_OK || state->output == NULL || weir_rank(context) > 0)
        return status;

    weir_buffer lead_in = {0};
    status = weir__file_target_lead_in(context, target, state->template.before,
                                       weir__output_descriptor(state->output), &lead_in);
    if (status == WEIR_OK)
        status = weir_output_write(context, state->output, lead_in.data, lead_in.size, error);
    weir_buffer_free(&lead_in);
    return status;
}

static weir_status reject(weir_context *context, weir_record *record)
{
    weir_error reason = *weir_context_error(context);

    return weir_record_reject(context, record, "%s", reason.message);
}

/* Every row is given the separator, since only `write` knows which comes first. */
weir_status weir_file_target_encode(weir_context *context, void *self, const weir_rows *rows)
{
    const weir__file_target_state *state = ((weir_file_target *)self)->state;
    weir_buffer *out = rows->encoded;

    for (size_t i = 0; i < rows->count; i++) {
        size_t start = out->size;
        if (state->split != NULL)
            weir__split_start_row(&state->template, rows->records[i], out);
        if (state->separator_size > 0)
            weir_buffer_append(out, state->format.separator, state->separator_size);

        weir_status status = state->format.encode(context, self, rows, i, out);
        if (out->failed)
            return weir_error_no_memory(weir_context_error(context));
        if (status == WEIR_OK && state->split != NULL)
            weir__split_end_row(out, start);
        if (status == WEIR_INVALID) {
            out->size = start;
            status = reject(context, rows->records[i]);
        }
        if (status != WEIR_OK)
            return status;
    }
    return WEIR_OK;
}

weir_status weir_file_target_write(weir_context *context, void *self, const weir_rows *rows)
{
    weir__file_target_state *state = ((weir_file_target *)self)->state;
    weir_buffer *encoded = rows->encoded;

    if (rows->count == 0)
        return WEIR_OK;
    if (state->split != NULL)
        return weir__split_write(context, state->split, encoded);
    if (state->format.single && state->rows + rows->count > 1)
        return weir_record_fail(context, rows->records[1 - state->rows], WEIR__SECOND_ROW,
                                state->template.before);

    size_t skipped = state->rows == 0 ? state->separator_size : 0;
    weir_status status = WEIR_OK;
    state->rows += rows->count;
    if (encoded->size > 0 && skipped == 0)
        status =
            weir_output_hand_over(context, state->output, encoded, weir_context_error(context));
    else if (encoded->size > 0)
        status = weir_output_write(context, state->output, encoded->data + skipped,
                                   encoded->size - skipped, weir_context_error(context));
    if (status == WEIR_OK && weir_output_is_direct(state->output))
        weir_context_delivered(context, rows->count);
    return status;
}

weir_status weir_file_target_finish(weir_context *context, void *self)
{
    weir__file_target_state *state = ((weir_file_target *)self)->state;
    weir_error *error = weir_context_error(context);

    if (state->split != NULL)
        return weir__split_finish(context, state->split);

    weir_status status = weir_file_target_check_empty(context, self, state->output);
    if (status == WEIR_OK && weir_rank_count(context) > 1)
        status = weir__parts_finish(context, self);
    if (status == WEIR_OK)
        status = weir_output_write(context, state->output, state->footer.data, state->footer.size,
                                   error);
    if (status == WEIR_OK)
        status = weir_output_finish(context, state->output, error);
    if (status == WEIR_OK)
        status = weir__file_target_check(context, self, state->template.before,
                                         weir__output_descriptor(state->output));
    return status;
}

weir_status weir_file_target_close(weir_context *context, void *self, bool keep)
{
    weir__file_target_state *state = ((weir_file_target *)self)->state;

    if (weir_rank_count(context) > 1)
        return weir__parts_close(context, self, keep);

    weir_status status = state->split != NULL
                             ? weir__split_close(context, state->split, keep)
                             : weir_output_close(state->output, keep, weir_context_error(context));

    state->split = NULL;
    state->output = NULL;
    return status;
}
