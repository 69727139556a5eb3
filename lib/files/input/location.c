#include "location.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <weir/module.h>
#include <xxhash.h>

#define ZIP ".zip"

/* A password with a raw / or ? makes a bad URL, and that is just the kind that a message names. */
static const char *find_host(const char *authority)
{
    size_t size = strcspn(authority, "/?#");
    const char *at = memrchr(authority, '@', size), *host = at != NULL ? at + 1 : authority;
    const char *colon = memchr(host, ':', size - (size_t)(host - authority));

    if (colon != NULL && host[0] != '[' &&
        colon + 1 + strspn(colon + 1, "0123456789") < authority + size)
        at = strrchr(authority, '@');
    return at != NULL ? at + 1 : authority;
}

void weir_path_show(const char *path, weir_buffer *out)
{
    if (!weir_path_is_url(path)) {
        weir_buffer_printf(out, "%s", path);
        return;
    }

    const char *authority = strstr(path, "://") + 3, *host = find_host(authority);
    weir_buffer_printf(out, "%.*s%.*s", (int)(authority - path), path, (int)strcspn(host, "?#"),
                       host);
}

bool weir__is_archive_name(const char *name)
{
    size_t size = strlen(name);

    return size >= strlen(ZIP) && strcasecmp(name + size - strlen(ZIP), ZIP) == 0;
}

static const char *keep(weir_context *context, weir_buffer *text)
{
    const char *kept = text->failed ? NULL : weir_context_text(context, text->data);

    weir_buffer_free(text);
    return kept;
}

/* Some sites serve an archive itself as a.zip/download, so there a member needs a dot or a star. */
static const char *find_members(const char *start, const char *end, bool is_url)
{
    const char *found = strcasestr(start, ZIP "/");

    if (found == NULL || found >= end)
        return end;
    found += strlen(ZIP);
    return !is_url || found + strcspn(found, ".*") < end ? found : end;
}

bool weir__path_split(weir_context *context, const char *path, weir__path_parts *parts)
{
    bool is_url = weir_path_is_url(path);
    const char *host = is_url ? find_host(strstr(path, "://") + 3) : path;
    const char *start = is_url ? host + strcspn(host, "/?#") : path;
    const char *query = start + strcspn(start, is_url ? "?#" : "");
    const char *slash = find_members(start, query, is_url);
    size_t query_size = strcspn(query, "#");
    weir_buffer text = {0};
    char mark[16] = "";

    *parts = (weir__path_parts){0};
    if (slash < query) {
        weir_buffer_printf(&text, "%.*s", (int)(query - slash - 1), slash + 1);
        if ((parts->members = keep(context, &text)) == NULL)
            return false;
    }
    weir_buffer_printf(&text, "%.*s%s", (int)(slash - path), path, query);
    if ((parts->whole = keep(context, &text)) == NULL)
        return false;
    weir_path_show(parts->whole, &text);
    parts->shown = keep(context, &text);
    if (query_size > 1)
        (void)snprintf(mark, sizeof mark, "?~%08x", (unsigned)XXH3_64bits(query, query_size));
    parts->mark = weir_context_text(context, mark);
    return parts->shown != NULL && parts->mark != NULL;
}

weir_status weir__reader_fail(weir_status status, const char *name, weir_error *error)
{
    if (status == WEIR_NO_MEMORY)
        return weir_error_no_memory(error);
    if (status == WEIR_CANCELLED)
        return weir_error_set(error, status, "%s", weir_status_text(status));
    return weir_error_set(error, WEIR_FAILED, "%s: %s", name, error->message);
}

weir_status weir__reader_find(const char *module, const char *name, const weir_reader **reader,
                              weir_error *error)
{
    const void *address = NULL;
    weir_status status = weir_module_symbol(module, WEIR_READER_SYMBOL, &address, error);

    *reader = address;
    return status == WEIR_OK ? status : weir__reader_fail(status, name, error);
}
