/* What a URL names is fetched whole into a temporary file before any of it is read. So a download
 * that breaks off commits no row, and a second pass sees the same bytes as the first. */
#include "location.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weir/output.h>
#include <weir/ranks.h>

enum { PORTION = 64 << 10, LONGEST_SCHEME = 31 };

static weir_status copy_stream(weir_context *context, const weir_reader *reader, void *stream,
                               uint64_t announced, int descriptor)
{
    weir_error *error = weir_context_error(context);
    uint64_t limit = weir_context_settings(context)->max_fetch, total = 0;
    weir_status status = WEIR_OK;
    char portion[PORTION];

    for (size_t size = 1; size > 0 && status == WEIR_OK; total += size) {
        if (total > limit || (announced != UINT64_MAX && announced > limit))
            return weir_context_fail(
                context, "is larger than the limit of %" PRIu64 " bytes; `max_fetch` raises it",
                limit);
        status = weir_context_stopped(context)
                     ? WEIR_CANCELLED
                     : reader->read(context, stream, portion, sizeof portion, &size, error);
        if (status == WEIR_OK)
            status = weir_write_all(descriptor, "its temporary copy", portion, size, error);
    }
    return status;
}

static weir_status fetch(weir_context *context, const weir_reader *reader, const char *url,
                         int descriptor)
{
    weir_error *error = weir_context_error(context);
    weir_location location = {url, .timeout = weir_context_settings(context)->max_silence};
    void *self = NULL, *stream = NULL;
    uint64_t size = UINT64_MAX;
    weir_status status = reader->open(&location, &self, error);

    if (status == WEIR_OK)
        status = reader->start(context, self, 0, &stream, &size, error);
    if (status == WEIR_OK) {
        status = copy_stream(context, reader, stream, size, descriptor);
        reader->stop(stream);
    }
    if (self != NULL)
        reader->close(self);
    return status;
}

static weir_status find_reader(const weir__path_parts *url, const weir_reader **reader,
                               weir_error *error)
{
    char scheme[LONGEST_SCHEME + 1] = "";

    for (size_t i = 0; i < LONGEST_SCHEME && url->whole[i] != ':'; i++)
        scheme[i] = (char)tolower((unsigned char)url->whole[i]);
    return weir__reader_find(strcmp(scheme, "https") == 0 ? "http" : scheme, url->shown, reader,
                             error);
}

static void discard(void *descriptor)
{
    if (*(int *)descriptor >= 0)
        close(*(int *)descriptor);
    free(descriptor);
}

static weir_status download_once(weir_context *context, const weir__path_parts *url,
                                 const weir_reader *reader, const char *key, int **descriptor)
{
    weir_error *error = weir_context_error(context);

    if ((*descriptor = weir_context_shared(context, key)) != NULL)
        return WEIR_OK;
    if ((*descriptor = malloc(sizeof **descriptor)) == NULL)
        return WEIR_NO_MEMORY;

    weir_status status = weir_scratch_open(*descriptor, error);
    if (status == WEIR_OK)
        status = fetch(context, reader, url->whole, **descriptor);
    if (status == WEIR_OK)
        return weir_context_share(context, key, *descriptor, discard);
    discard(*descriptor);
    return status;
}

weir_status weir__download(weir_context *context, const weir__path_parts *url, int *descriptor)
{
    weir_error *error = weir_context_error(context);
    const weir_reader *reader;
    weir_buffer key = {0};
    int *shared = NULL;
    weir_status status = find_reader(url, &reader, error);

    if (status != WEIR_OK)
        return status;
    if (weir_context_settings(context)->checking)
        return weir_error_set(error, WEIR_NOT_FOUND, "%s: is not fetched for a check", url->shown);
    if (weir_rank_count(context) > 1)
        return weir_ranks_refuse(context, "each could get other bytes from a URL; name a file");

    weir_buffer_printf(&key, "download of %s", url->whole);
    status = key.failed ? WEIR_NO_MEMORY : download_once(context, url, reader, key.data, &shared);
    weir_buffer_free(&key);
    if (status != WEIR_OK)
        return weir__reader_fail(status, url->shown, error);
    *descriptor = *shared;
    return WEIR_OK;
}
