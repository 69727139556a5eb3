#include "claim.h"

#include "files/common/system.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

weir_status weir__list_inputs(weir_context *context, weir_buffer *inputs, weir_error *error)
{
    size_t count = 0;
    const weir_input_note *notes = context != NULL ? weir_context_inputs(context, &count) : NULL;

    for (size_t i = 0; i < count; i++) {
        /* A size with no path is a file that was redirected to standard input. */
        struct stat found;
        if (notes[i].path != NULL ? stat(notes[i].path, &found) == 0
                                  : notes[i].size > 0 && fstat(STDIN_FILENO, &found) == 0)
            weir_buffer_append(inputs, &found, sizeof found);
    }
    return inputs->failed ? weir_error_no_memory(error) : WEIR_OK;
}

weir_status weir__check_old(const weir_buffer *inputs, const char *name, const struct stat *old,
                            weir_output_mode mode, weir_error *error)
{
    const struct stat *input = (const void *)inputs->data;

    for (size_t i = 0; i < inputs->size / sizeof *input; i++) {
        if (weir__same_file(&input[i], old))
            return weir_error_set(error, WEIR_FAILED,
                                  "%s: this output is also an input; write to another file", name);
    }
    if (mode == WEIR_OUTPUT_CREATE)
        return weir_error_set(error, WEIR_FAILED,
                              "%s: the file already exists; choose a mode, `--mode replace` or "
                              "`--mode append`, to change it",
                              name);
    return WEIR_OK;
}

weir_status weir__check_one_old(weir_context *context, const char *name, const struct stat *old,
                                weir_output_mode mode, weir_error *error)
{
    weir_buffer inputs = {0};
    weir_status status = weir__list_inputs(context, &inputs, error);

    if (status == WEIR_OK)
        status = weir__check_old(&inputs, name, old, mode, error);
    weir_buffer_free(&inputs);
    return status;
}

/* The claims are the process's, as the files are. The lock guards the list and nothing else. */
static pthread_mutex_t claims_lock = PTHREAD_MUTEX_INITIALIZER;
static weir__claim *claims;

static bool holds(const weir__claim *claim, const char *path)
{
    char twin[PATH_MAX];
    size_t length = strlen(claim->path);

    if (claim->stage == NULL)
        return strcmp(claim->path, path) == 0;
    return strncmp(claim->path, path, length) == 0 && path[length] == '/' &&
           snprintf(twin, sizeof twin, "%s%s", claim->stage, path + length) < PATH_MAX &&
           access(twin, F_OK) == 0;
}

static weir_status check_locked(const weir__claim *own, const char *path, const char *name,
                                weir_error *error)
{
    for (const weir__claim *claim = claims; claim != NULL; claim = claim->next) {
        if (claim != own && holds(claim, path))
            return weir_error_set(error, WEIR_FAILED,
                                  "%s: two outputs name this file; give each its own", name);
    }
    return WEIR_OK;
}

weir_status weir__claim_check(const weir__claim *own, const char *path, weir_error *error)
{
    pthread_mutex_lock(&claims_lock);
    weir_status status = check_locked(own, path, path, error);
    pthread_mutex_unlock(&claims_lock);
    return status;
}

weir_status weir__claim_take(weir__claim *claim, const char *name, weir_error *error)
{
    pthread_mutex_lock(&claims_lock);
    weir_status status =
        claim->stage == NULL ? check_locked(claim, claim->path, name, error) : WEIR_OK;
    if (status == WEIR_OK) {
        claim->next = claims;
        claims = claim;
    }
    pthread_mutex_unlock(&claims_lock);
    return status;
}

void weir__claim_release(weir__claim *claim)
{
    pthread_mutex_lock(&claims_lock);
    for (weir__claim **link = &claims; *link != NULL; link = &(*link)->next) {
        if (*link == claim) {
            *link = claim->next;
            break;
        }
    }
    pthread_mutex_unlock(&claims_lock);
}
