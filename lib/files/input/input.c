/* Opens a source's files one after another, and reads them into blocks. */
#include "input.h"

#include "archive.h"
#include "files/common/system.h"

#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <weir/ranks.h>

enum { WHOLE_FILE_PORTION = 256 << 10 };

/* A pattern such as app.log* lists the live log first, so its time counts as well as its place. */
bool weir__input_is_live(const weir_input *input, size_t index)
{
    const struct weir_input_state *state = input->state;

    return input->grows && weir__input_file_is_regular(&state->files[index]) &&
           (index + 1 == state->count || index == state->newest);
}

static size_t find_newest(const weir__input_file *files, size_t count)
{
    size_t newest = 0;

    for (size_t i = 1; i < count; i++) {
        struct timespec own = files[i].found.st_mtim, best = files[newest].found.st_mtim;
        if (own.tv_sec != best.tv_sec ? own.tv_sec > best.tv_sec : own.tv_nsec >= best.tv_nsec)
            newest = i;
    }
    return newest;
}

static void free_files(weir__input_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        weir__stream_close(files[i].stream);
    free(files);
}

static void close_stream(struct weir_input_state *state)
{
    if (state->stream != NULL)
        state->consumed += weir__stream_consumed(state->stream);
    if (state->stream != NULL && state->ahead == NULL)
        weir__stream_exchange_ahead(state->stream, &state->ahead);
    weir__stream_close(state->stream);
    state->stream = NULL;
}

weir_status weir_input_configure(weir_context *context, void *self)
{
    weir_input *input = self;
    weir_error *error = weir_context_error(context);
    const char *encoding = input->encoding;

    if ((input->state = calloc(1, sizeof *input->state)) == NULL)
        return weir_error_no_memory(error);
    if (input->path.count == 0)
        return weir_node_refuse(weir_context_node(context), error, "`path` names no file");
    if (input->grows && weir_rank_count(context) > 1)
        return weir_ranks_refuse(context, "with `grows`, their shares would shift between runs");
    if (encoding == NULL || strcasecmp(encoding, "utf-8") == 0 || strcasecmp(encoding, "utf8") == 0)
        return WEIR_OK;

    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return weir_node_refuse(weir_context_node(context), error,
                                "unknown `encoding` \"%s\"; `iconv --list` shows the known ones",
                                encoding);
    iconv_close(converter);
    input->state->encoding = encoding;
    return WEIR_OK;
}

void weir_input_destroy(void *self)
{
    weir_input *input = self;

    if (input->state == NULL)
        return;
    close_stream(input->state);
    weir__ahead_free(input->state->ahead);
    free_files(input->state->files, input->state->count);
    weir__archive_release(input->state->archive);
    free(input->state);
    input->state = NULL;
}

/* What was taken from a pipe cannot be read again, so its stream moves to the new list. */
static void replace_files(struct weir_input_state *state, weir__input_file *files, size_t count)
{
    for (size_t old = 0; old < state->count; old++) {
        weir__input_file *from = &state->files[old];
        for (size_t i = 0; i < count && from->stream != NULL; i++) {
            if (files[i].stream == NULL && strcmp(files[i].name, from->name) == 0) {
                files[i].stream = from->stream;
                from->stream = NULL;
            }
        }
    }
    close_stream(state);
    free_files(state->files, state->count);
    state->files = files;
    state->count = count;
    state->newest = find_newest(files, count);
    state->next = 0;
}

weir_status weir_input_describe(weir_context *context, void *self, weir_schema *schema)
{
    weir_input *input = self;
    weir_buffer list = {0};
    weir_status status = weir__input_find(context, input, &list);

    (void)schema;
    if (status != WEIR_OK) {
        weir_buffer_free(&list);
        return status;
    }
    replace_files(input->state, (void *)list.data, list.size / sizeof(weir__input_file));

    for (size_t i = 0; i < input->state->count && status == WEIR_OK; i++) {
        const weir__input_file *file = &input->state->files[i];
        uint64_t size = S_ISREG(file->found.st_mode) ? (uint64_t)file->found.st_size : 0;
        status = weir_context_add_input(
            context, weir__input_file_is_regular(file) ? file->name : NULL, size);
        if (status == WEIR_OK && input->grows)
            weir_context_input_grows(context);
    }
    return status == WEIR_OK ? weir__input_offer_positions(context, input) : status;
}

size_t weir_input_count(const weir_input *input)
{
    return input->state->count;
}

const char *weir_input_name(const weir_input *input, size_t index)
{
    return input->state->files[index].name;
}

static weir_status open_file(weir_context *context, const weir_input *input, size_t index,
                             weir__stream **stream)
{
    weir__stream_plan plan = {.encoding = input->state->encoding, input->binary, input->skip};
    weir_status status = weir__input_open_raw(context, input, index, &plan.file);

    return status == WEIR_OK ? weir__stream_open(&plan, stream, weir_context_error(context))
                             : status;
}

/* Only the first pipe may be looked at: its writer may not start the next until it is drained. */
static bool may_peek(weir_context *context, const struct weir_input_state *state, size_t index)
{
    if (weir__input_file_is_regular(&state->files[index]))
        return true;
    for (size_t i = 0; i < index; i++) {
        if (!weir__input_file_is_regular(&state->files[i]))
            return false;
    }
    return !weir_context_settings(context)->checking;
}

weir_status weir_input_peek(weir_context *context, weir_input *input, size_t index, size_t wanted,
                            weir_input_start *start)
{
    struct weir_input_state *state = input->state;
    weir__input_file *file = &state->files[index];
    weir__stream **stream = weir__input_file_is_regular(file) ? &state->stream : &file->stream;

    *start = (weir_input_start){0};
    if (state->next == index + 1 && state->stream != NULL)
        return weir__stream_peek(context, state->stream, wanted, start);
    if (!may_peek(context, state, index))
        return WEIR_OK;
    if (state->peeked != index)
        close_stream(state);
    state->peeked = index;

    weir_status status = *stream == NULL ? open_file(context, input, index, stream) : WEIR_OK;
    return status == WEIR_OK ? weir__stream_peek(context, *stream, wanted, start) : status;
}

weir_status weir_input_open(weir_context *context, void *self)
{
    weir_input *input = self;

    (void)context;
    close_stream(input->state);
    input->state->next = 0;
    input->state->consumed = 0;
    input->state->line = 0;
    return WEIR_OK;
}

void weir_input_close(weir_context *context, void *self)
{
    weir_input *input = self;

    (void)context;
    close_stream(input->state);
    weir__ahead_free(input->state->ahead);
    input->state->ahead = NULL;
}

weir_status weir_input_next(weir_context *context, weir_input *input, bool *found)
{
    struct weir_input_state *state = input->state;

    close_stream(state);
    while (state->next < state->count && (state->files[state->next].range.is_elsewhere ||
                                          weir_source_skips(context, state->next)))
        state->next++;
    *found = state->next < state->count;
    if (!*found)
        return WEIR_OK;

    size_t index = state->next++;
    input->name = state->files[index].name;
    state->stream = state->files[index].stream;
    state->files[index].stream = NULL;
    return state->stream == NULL ? open_file(context, input, index, &state->stream) : WEIR_OK;
}

weir_status weir_input_read(weir_context *context, weir_input *input, char *into, size_t room,
                            size_t *size)
{
    return weir__stream_read(context, input->state->stream, into, room, size);
}

weir_status weir_input_fill(weir_context *context, weir_input *input, weir_block *block,
                            size_t room, bool *ended)
{
    size_t size = 0;

    if (weir_block_reserve(block, block->size + room) != WEIR_OK)
        return weir_error_no_memory(weir_context_error(context));
    weir_status status = weir_input_read(context, input, block->data + block->size, room, &size);
    block->size += size;
    block->file = input->name;
    block->consumed += weir_input_consumed(input);
    *ended = size == 0;
    return status;
}

bool weir__input_fill_ahead(weir_context *context, weir_input *input, weir_block *block,
                            weir__record_finder finder, weir__stretch *records)
{
    if (input->state->ahead != NULL)
        weir__stream_exchange_ahead(input->state->stream, &input->state->ahead);
    if (!weir__stream_fill_ahead(context, input->state->stream, block, finder, records))
        return false;
    block->file = input->name;
    block->consumed += weir_input_consumed(input);
    return true;
}

weir_status weir_input_fill_whole(weir_context *context, weir_input *input, weir_block *block)
{
    uint64_t limit = weir_context_settings(context)->max_record;
    weir_status status = WEIR_OK;

    for (bool ended = false; !ended && status == WEIR_OK;) {
        if (block->size > limit)
            return weir_input_too_long(context, input->name, 1);
        status =
            weir_input_fill(context, input, block, WHOLE_FILE_PORTION + block->size / 8, &ended);
    }
    return status;
}

weir_status weir_input_put_back(weir_context *context, weir_input *input, weir_block *block,
                                size_t size)
{
    size_t rest = block->size - size;

    block->size = size;
    return weir__stream_put_back(context, input->state->stream, block->data + size, rest);
}

bool weir_input_would_wait(const weir_input *input)
{
    return input->state->stream != NULL && weir__stream_would_wait(input->state->stream);
}

uint64_t weir_input_consumed(weir_input *input)
{
    struct weir_input_state *state = input->state;
    uint64_t consumed = state->consumed;

    state->consumed = 0;
    return consumed + (state->stream != NULL ? weir__stream_consumed(state->stream) : 0);
}

weir_status weir_input_too_long(weir_context *context, const char *file, uint64_t line)
{
    return weir_context_fail(context,
                             "%s:%" PRIu64 ": a record is longer than the limit of %" PRIu64
                             " bytes; `max_record` raises it",
                             file, line, weir_context_settings(context)->max_record);
}

weir_status weir__input_abandon(weir_context *context, weir_input *input)
{
    return weir__stream_abandon(context, input->state->stream);
}

size_t weir__input_index(const weir_input *input)
{
    return input->state->next - 1;
}

bool weir__input_is_last(const weir_input *input)
{
    return input->state->next == input->state->count;
}

uint64_t weir__input_cut_line(const weir_input *input)
{
    return input->state->files[weir__input_index(input)].range.line;
}

weir_status weir__input_text_offset(weir_context *context, weir_input *input, size_t index,
                                    bool *is_plain, uint64_t *offset)
{
    weir_input_start start;
    weir_status status = weir_input_peek(context, input, index, 1, &start);

    *is_plain = status == WEIR_OK && weir__stream_text_offset(input->state->stream, offset);
    return status;
}

bool weir__input_is_growing(const weir_input *input)
{
    return weir__input_is_live(input, weir__input_index(input));
}

void weir__input_leave_unfinished(weir_context *context, weir_block *block, size_t size)
{
    if (size < block->size)
        weir_context_note(context, "%s: left its unfinished last line for the next run",
                          block->file);
    block->size = size;
}

weir_status weir__input_read_back(weir_context *context, weir_input *input, const char *name,
                                  int descriptor)
{
    weir_error *error = weir_context_error(context);
    weir__stream_plan plan = {.file = {.name = name, .end = UINT64_MAX}};

    input->name = name;
    if ((input->state = calloc(1, sizeof *input->state)) == NULL)
        return weir_error_no_memory(error);
    if (lseek(descriptor, 0, SEEK_SET) != 0 ||
        (plan.file.descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) < 0)
        return weir__system_fail(error, name, "read");
    return weir__stream_open(&plan, &input->state->stream, error);
}
