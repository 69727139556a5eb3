#include "fingerprint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { CHUNK_SIZE = 1 << 16, HEAD_LINES = 2 };

uint64_t weir__hash_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

uint64_t weir__hash_values(uint64_t hash, const weir_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char room[WEIR_VALUE_ROOM];
        size_t size;
        const char *text = weir_value_print(&values[i], room, &size);
        hash = XXH3_64bits_withSeed(text, size, hash);
    }
    return hash;
}

bool weir__inputs_are_files(const weir_context *context)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);

    for (size_t i = 0; i < count; i++) {
        if (inputs[i].path == NULL)
            return false;
    }
    return count > 0;
}

bool weir__inputs_grow(const weir_context *context)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);

    for (size_t i = 0; i < count; i++) {
        if (inputs[i].grows)
            return true;
    }
    return false;
}

/* Not every database takes a path that is not UTF-8. */
static void append_path(weir_buffer *paths, const char *path)
{
    for (size_t size = strlen(path); size > 0;) {
        size_t valid = weir_text_valid_prefix(path, size);
        weir_buffer_append(paths, path, valid);
        if (valid < size)
            weir_buffer_printf(paths, "\\x%02x", (unsigned char)path[valid++]);
        path += valid;
        size -= valid;
    }
    weir_buffer_printf(paths, "\n");
}

weir_status weir__inputs_list(weir_context *context, size_t limit, weir_buffer *paths)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);

    for (size_t i = 0; i < count && i < limit; i++) {
        char *path = realpath(inputs[i].path, NULL);
        if (path == NULL)
            return weir_context_fail(context, "%s: %m", inputs[i].path);
        append_path(paths, path);
        free(path);
    }
    return paths->failed ? WEIR_NO_MEMORY : WEIR_OK;
}

static weir_status close_input(weir_context *context, FILE *file, const char *path)
{
    weir_status status = ferror(file) ? weir_context_fail(context, "%s: %m", path) : WEIR_OK;

    fclose(file);
    return status;
}

static weir_status hash_file(weir_context *context, const char *path, uint64_t limit,
                             uint64_t *hash, uint64_t *size)
{
    char chunk[CHUNK_SIZE];
    FILE *file = fopen(path, "rbe");

    if (file == NULL)
        return weir_context_fail(context, "%s: %m", path);
    while (!weir_context_stopped(context)) {
        size_t got = fread(chunk, 1, limit - *size < CHUNK_SIZE ? limit - *size : CHUNK_SIZE, file);
        if (got == 0)
            break;
        *hash = XXH3_64bits_withSeed(chunk, got, *hash);
        *size += got;
    }
    weir_status status = close_input(context, file, path);
    return weir_context_stopped(context) ? WEIR_CANCELLED : status;
}

weir_status weir__inputs_hash(weir_context *context, uint64_t limit, uint64_t *hash, uint64_t *size)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);
    weir_status status = WEIR_OK;

    *hash = *size = 0;
    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        status = hash_file(context, inputs[i].path, limit, hash, size);
    return status;
}

weir_status weir__inputs_head_size(weir_context *context, uint64_t *size)
{
    size_t count;
    const char *path = weir_context_inputs(context, &count)[0].path;
    FILE *file = fopen(path, "rbe");
    int byte, lines = 0;

    *size = 0;
    if (file == NULL)
        return weir_context_fail(context, "%s: %m", path);
    for (uint64_t at = 1; at <= CHUNK_SIZE && lines < HEAD_LINES && (byte = getc(file)) != EOF;
         at++) {
        if (byte == '\n') {
            lines++;
            *size = at;
        }
    }
    return close_input(context, file, path);
}
