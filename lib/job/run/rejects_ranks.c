/* One set of rejects for all ranks. The others keep theirs in a temporary file until the records
 * have ended, and then hand them to rank 0 in turn, a portion at a time. */
#include "rejects.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weir/ranks.h>

enum { PORTION = 1 << 20 };

static weir_status fail(weir_context *context)
{
    return weir_context_fail(context, "cannot keep rejects in a temporary file: %s",
                             strerror(errno));
}

static weir_status open_held(weir_context *context, weir__rejects *file)
{
    int descriptor = -1;
    weir_status status = weir_scratch_open(&descriptor, weir_context_error(context));

    if (status == WEIR_OK && (file->held = fdopen(descriptor, "w+")) == NULL) {
        status = fail(context);
        close(descriptor);
    }
    return status;
}

weir_status weir__rejects_hold(weir_context *context, weir__rejects *file,
                               const weir_rejection *rejection, const char *name)
{
    const weir_origin *origin = &rejection->origin;
    weir_buffer *packed = &file->lines;
    weir_status status = file->held == NULL ? open_held(context, file) : WEIR_OK;

    if (status != WEIR_OK)
        return status;
    packed->size = 0;
    weir_buffer_append(packed, &origin->line, sizeof origin->line);
    weir_message_add_text(packed, origin->file, strlen(origin->file));
    weir_message_add_text(packed, origin->raw, origin->raw_size);
    weir_message_add_text(packed, rejection->segment, strlen(rejection->segment));
    weir_message_add_text(packed, rejection->reason, strlen(rejection->reason));
    weir_message_add_text(packed, name, strlen(name));
    if (packed->failed)
        return weir_error_no_memory(weir_context_error(context));
    if (fwrite(&packed->size, sizeof packed->size, 1, file->held) != 1 ||
        fwrite(packed->data, packed->size, 1, file->held) != 1)
        return fail(context);
    return WEIR_OK;
}

static weir_status read_portion(weir_context *context, FILE *held, weir_buffer *portion)
{
    size_t size;

    while (portion->size < PORTION && fread(&size, sizeof size, 1, held) == 1) {
        char *room = weir_buffer_reserve(portion, size);
        if (room == NULL)
            return weir_error_no_memory(weir_context_error(context));
        if (fread(room, size, 1, held) != 1)
            return fail(context);
        portion->size += size;
    }
    return ferror(held) ? fail(context) : WEIR_OK;
}

static weir_status add_portion(weir_context *context, const weir__flow_hooks *hooks,
                               weir_buffer portion)
{
    weir_status status = WEIR_OK;
    const char *file = "";

    while (status == WEIR_OK && portion.size > 0) {
        weir__rejection rejection = {0};

        weir_message_take(&portion, &rejection.origin.line, sizeof rejection.origin.line);
        const char *name = weir_message_take_text(&portion).text;
        if (strcmp(name, file) != 0 && (file = weir_context_text(context, name)) == NULL)
            return weir_error_no_memory(weir_context_error(context));
        weir_name raw = weir_message_take_text(&portion);
        rejection.origin.file = file;
        rejection.origin.raw = raw.text;
        rejection.origin.raw_size = raw.size;
        rejection.segment = weir_message_take_text(&portion).text;
        rejection.reason = weir_message_take_text(&portion).text;
        rejection.name = weir_message_take_text(&portion).text;
        status = hooks->on_reject(context, hooks->arg, &rejection);
    }
    return status;
}

/* The lowest rank that still holds rejects, or 0. */
static weir_status find_turn(weir_context *context, FILE *held, size_t *turn)
{
    const weir_buffer *received;
    bool holds = held != NULL && !feof(held);
    weir_status status =
        weir_ranks_gather(context, &(weir_buffer){.data = (char[]){'h'}, .size = holds}, &received);

    *turn = 0;
    for (size_t rank = weir_rank_count(context); status == WEIR_OK && rank-- > 0;)
        if (received[rank].size > 0)
            *turn = rank;
    return status;
}

weir_status weir__rejects_gather(weir_context *context, weir__rejects *file,
                                 const weir__flow_hooks *hooks)
{
    FILE *held = file->held;
    weir_buffer *sent = calloc(weir_rank_count(context), sizeof *sent);
    weir_status status = WEIR_OK;
    size_t turn;

    if (sent == NULL)
        return weir_error_no_memory(weir_context_error(context));
    if (held != NULL && fseek(held, 0, SEEK_SET) != 0)
        status = fail(context);
    while (status == WEIR_OK && (status = find_turn(context, held, &turn)) == WEIR_OK && turn > 0) {
        const weir_buffer *received = NULL;

        sent[0].size = 0;
        if (turn == weir_rank(context))
            status = read_portion(context, held, &sent[0]);
        if (status == WEIR_OK)
            status = weir_ranks_exchange(context, sent, &received);
        if (status == WEIR_OK)
            status = add_portion(context, hooks, received[turn]);
    }
    weir_buffer_free(&sent[0]);
    free(sent);
    return status;
}
