/* Making a job, and reading its files. */
#include "job.h"

#include "builtins.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_MAX_SIZE = 16 << 20, READ_SIZE = 64 << 10 };

weir_job *weir_job_create(void)
{
    weir_job *job = calloc(1, sizeof *job);

    if (job == NULL)
        return NULL;
    job->documents.kind = WEIR_NODE_LIST;
    job->params.kind = WEIR_NODE_MAP;
    job->max_size = DEFAULT_MAX_SIZE;
    job->registry.builtins = &weir__builtins;
    return job;
}

void weir_job_destroy(weir_job *job)
{
    if (job == NULL)
        return;
    weir__registry_free(&job->registry);
    weir_pool_free(&job->pool);
    free(job);
}

const weir_error *weir_job_error(const weir_job *job)
{
    static const weir_error no_job = {WEIR_NO_MEMORY, "out of memory"};

    if (job == NULL)
        return &no_job;
    return job->error.status == WEIR_OK ? NULL : &job->error;
}

weir_status weir__job_status(const weir_job *job)
{
    return job == NULL ? WEIR_NO_MEMORY : job->error.status;
}

void weir__take_struct(void *into, size_t size, const void *given, size_t given_size)
{
    memset(into, 0, size);
    if (given != NULL)
        memcpy(into, given, given_size < size ? given_size : size);
}

void weir_job_set_max_size(weir_job *job, uint64_t bytes)
{
    if (job != NULL)
        job->max_size = bytes;
}

/* Stops just past the limit, so that an endless file is refused too. Returns 0 or an errno. */
static int read_bounded(FILE *file, uint64_t limit, weir_buffer *text)
{
    while (text->size <= limit && !feof(file)) {
        char *room = weir_buffer_reserve(text, READ_SIZE);
        if (room == NULL)
            return ENOMEM;
        text->size += fread(room, 1, READ_SIZE, file);
        if (ferror(file))
            return errno;
    }
    return 0;
}

weir_status weir_job_read_file(weir_job *job, const char *path)
{
    if (weir__job_status(job) != WEIR_OK)
        return weir__job_status(job);

    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = weir_pool_format(&job->pool, "%s", is_stdin ? "standard input" : path);
    if (name == NULL)
        return weir_error_no_memory(&job->error);
    if (job->path == NULL && !is_stdin)
        job->path = name;

    weir_buffer text = {0};
    FILE *file = is_stdin ? stdin : fopen(path, "rbe");
    int cause = file == NULL ? errno : read_bounded(file, job->max_size, &text);
    if (file != NULL && !is_stdin)
        fclose(file);
    if (cause != 0)
        weir_error_set(&job->error, cause == ENOMEM ? WEIR_NO_MEMORY : WEIR_INVALID,
                       "cannot read the job file %s: %s", name, strerror(cause));
    else
        weir__yaml_read(job, name, text.data != NULL ? text.data : "", text.size);
    weir_buffer_free(&text);
    return job->error.status;
}

weir_status weir_job_read_text(weir_job *job, const char *yaml)
{
    if (weir__job_status(job) != WEIR_OK)
        return weir__job_status(job);
    return weir__yaml_read(job, "job", yaml, strlen(yaml));
}

weir_status weir_job_set(weir_job *job, const char *name, const char *value)
{
    if (weir__job_status(job) != WEIR_OK)
        return weir__job_status(job);

    weir_node param = {.key = weir_pool_text(&job->pool, name, strlen(name)),
                       .text = weir_pool_text(&job->pool, value, strlen(value))};
    if (param.key == NULL || param.text == NULL ||
        weir_node_append(&job->pool, &job->params, param) == NULL)
        return weir_error_no_memory(&job->error);
    return WEIR_OK;
}

weir_status weir_job_set_hooks_sized(weir_job *job, size_t size, const weir_job_hooks *hooks)
{
    if (weir__job_status(job) != WEIR_OK)
        return weir__job_status(job);
    weir__take_struct(&job->hooks, sizeof job->hooks, hooks, size);
    return WEIR_OK;
}
