#include "identity.h"

#include "files/common/compression.h"
#include "files/common/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

enum { IDENTITY_SIZE = 96 };

static uint64_t hash_text(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}

static uint64_t mix(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    return XXH3_64bits((uint64_t[]){a, b, c, d}, 4 * sizeof a) | 1U;
}

static void hash_names(weir__identity *file, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash != NULL ? slash + 1 : path;
    bool is_packed = weir__compression_of_path(name) != WEIR__PLAIN;

    file->path = hash_text(path);
    file->last_name =
        XXH3_64bits(name, is_packed ? (size_t)(strrchr(name, '.') - name) : strlen(name));
}

weir__identity weir__identity_parse(const weir_position *position)
{
    weir__identity found = {0};
    uint64_t *numbers[] = {&found.content, &found.size, &found.part, &found.status};
    char *at = (char *)position->identity;

    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        *numbers[i] = strtoull(at, &at, 16);
        if (*at++ != ' ')
            return (weir__identity){0};
    }
    found.kind = *at;
    hash_names(&found, position->name);
    return found;
}

/* Where times are whole seconds, a file could change again with no sign of it. */
uint64_t weir__hash_status(const struct stat *status)
{
    uint64_t facts[] = {status->st_ino,
                        (uint64_t)status->st_size,
                        (uint64_t)status->st_mtim.tv_sec,
                        (uint64_t)status->st_mtim.tv_nsec,
                        (uint64_t)status->st_ctim.tv_sec,
                        (uint64_t)status->st_ctim.tv_nsec};
    bool may_change_unseen =
        status->st_ctim.tv_nsec == 0 && status->st_ctim.tv_sec + 2 >= time(NULL);

    return may_change_unseen ? 0 : XXH3_64bits(facts, sizeof facts) | 1U;
}

/* A download is new in each run, and the members of an archive share its inode and times. */
static uint64_t status_of(const weir__input_file *file)
{
    uint64_t status = file->is_download ? 0 : weir__hash_status(&file->found);

    return status != 0 && file->is_member
               ? mix(status, file->member, (uint64_t)file->holder_size, 0)
               : status;
}

/* A URL is known without its query, since a signed one changes each time. */
static weir_status spell_name(weir_context *context, const weir__input_file *file,
                              const char **name)
{
    const char *outer = file->holder != NULL ? file->holder : file->name;
    const char *inner = file->name + strlen(outer);
    char *resolved = file->is_download ? NULL : realpath(outer, NULL);
    weir_buffer path = {0};

    if (resolved == NULL && !file->is_download)
        return weir__system_fail(weir_context_error(context), outer, "read");
    weir_buffer_printf(&path, "%s%.*s", resolved != NULL ? resolved : outer,
                       (int)(strlen(inner) - file->mark_size), inner);
    *name = path.failed ? NULL : weir__input_spell_path(context, path.data);
    weir_buffer_free(&path);
    free(resolved);
    return *name != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

weir_status weir__identity_start(weir_context *context, const weir_input *input, size_t index,
                                 weir__identity *file, const char **name)
{
    const weir__input_file *found = &input->state->files[index];
    weir_status status = spell_name(context, found, name);

    if (status != WEIR_OK)
        return status;
    *file = (weir__identity){.part = input->part != NULL ? hash_text(input->part) : 0,
                             .status = status_of(found)};
    hash_names(file, *name);
    return WEIR_OK;
}

weir_status weir__identity_spell(weir_context *context, const weir__identity *file,
                                 const char **spelled)
{
    char text[IDENTITY_SIZE];

    (void)snprintf(text, sizeof text, "%016" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %c",
                   file->content, file->size, file->part, file->status, file->kind);
    *spelled = weir_context_text(context, text);
    return *spelled != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

uint64_t weir__key_of_path_and_status(const weir__identity *file)
{
    return file->status != 0 ? mix(file->path, file->part, file->status, 0) : 0;
}

uint64_t weir__key_of_name_and_status(const weir__identity *file)
{
    return file->status != 0 ? mix(file->last_name, file->part, file->status, 0) : 0;
}

uint64_t weir__key_of_path_and_content(const weir__identity *file)
{
    return mix(file->path, file->part, file->size, file->content);
}

uint64_t weir__key_of_name_and_content(const weir__identity *file)
{
    return mix(file->last_name, file->part, file->size, file->content);
}

uint64_t weir__key_of_log_content(const weir__identity *file)
{
    return file->kind != WEIR__WHOLE_FILE ? mix(0, file->part, file->size, file->content) : 0;
}

uint64_t weir__key_of_family(const weir__identity *file)
{
    return mix(file->last_name, file->part, 0, 0);
}
