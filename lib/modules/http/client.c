#include "client.h"

#include "transfer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REDIRECTS = 5 };

static const double longest_time = 86400;

static bool is_header_name(const char *name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  "0123456789!#$%&'*+-.^_`|~";

    return name[0] != '\0' && name[strspn(name, allowed)] == '\0';
}

static bool has_control(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++)
        if ((*at < ' ' && *at != '\t') || *at == 0x7f)
            return true;
    return false;
}

static weir_status check_headers(const http_client *client, weir_error *error)
{
    const weir_node *headers = client->headers;

    if (headers != NULL && headers->kind != WEIR_NODE_MAP)
        return weir_node_refuse(headers, error, "headers must be a map of names to values");
    for (size_t i = 0; headers != NULL && i < headers->count; i++) {
        const weir_node *header = &headers->items[i];
        if (!is_header_name(header->key))
            return weir_node_refuse(header, error,
                                    "a header's name may hold only letters, digits and marks "
                                    "such as - and _");
        if (header->kind != WEIR_NODE_TEXT || has_control(header->text))
            return weir_node_refuse(
                header, error, "header %s must be text with no line break or control character",
                header->key);
        if (strcasecmp(header->key, "Content-Length") == 0 ||
            strcasecmp(header->key, "Transfer-Encoding") == 0 ||
            strcasecmp(header->key, client->key_header) == 0)
            return weir_node_refuse(header, error, "header %s is set by weir for each request",
                                    header->key);
    }
    return WEIR_OK;
}

static bool is_time(double seconds)
{
    return seconds >= 0 && seconds <= longest_time;
}

weir_status http_client_configure(weir_context *context, http_client *client)
{
    const weir_node *node = weir_context_node(context);
    weir_error *error = weir_context_error(context);

    weir_buffer server = http_server_of(client->url);
    client->server = server.data;
    if (server.failed)
        return weir_error_no_memory(error);
    if (client->server == NULL)
        return weir_node_refuse(
            node, error, "url must be a well-formed http:// or https:// URL, with no spaces");
    if (!is_time(client->timeout) || client->timeout < 0.001)
        return weir_node_refuse(node, error, "timeout must be from 0.001 to 86400 seconds");
    if (!is_time(client->retry_wait) || !is_time(client->max_wait))
        return weir_node_refuse(node, error,
                                "retry_wait and max_wait must be from 0 to 86400 seconds");
    if (!(client->rate_limit >= 0))
        return weir_node_refuse(node, error, "rate_limit must not be negative");
    if (!is_header_name(client->key_header))
        return weir_node_refuse(node, error, "idempotency_header is not a header's name");
    return check_headers(client, error);
}

void http_client_destroy(http_client *client)
{
    curl_easy_cleanup(client->curl);
    if (client->curl_started)
        curl_global_cleanup();
    free(client->server);
}

static weir_status wait_for_turn(weir_context *context, http_client *client)
{
    if (!weir_context_sleep(context, client->next_start - http_now()))
        return WEIR_CANCELLED;
    client->next_start = client->rate_limit > 0 ? http_now() + 1 / client->rate_limit : 0;
    return WEIR_OK;
}

static size_t keep_answer(char *bytes, size_t one, size_t size, void *arg)
{
    http_client *client = arg;
    size_t room = sizeof client->answer - client->answer_size;
    size_t kept = size < room ? size : room;

    memcpy(client->answer + client->answer_size, bytes, kept);
    client->answer_size += kept;
    return one * size;
}

static int give_up_if_stopped(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                              curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return weir_context_stopped(context);
}

static bool add_header(struct curl_slist **list, const char *name, const char *value)
{
    weir_buffer line = {0};

    /* To libcurl, "Name:" removes a header and "Name;" sends an empty one. */
    if (value != NULL && value[strspn(value, " \t")] == '\0')
        weir_buffer_printf(&line, "%s;", name);
    else
        weir_buffer_printf(&line, "%s: %s", name, value != NULL ? value : "");
    struct curl_slist *longer = line.failed ? NULL : curl_slist_append(*list, line.data);
    weir_buffer_free(&line);
    if (longer != NULL)
        *list = longer;
    return longer != NULL;
}

static bool list_headers(const http_client *client, const http_request *request,
                         struct curl_slist **list)
{
    bool has_type = false;

    for (size_t i = 0; client->headers != NULL && i < client->headers->count; i++) {
        const weir_node *header = &client->headers->items[i];
        has_type |= strcasecmp(header->key, "Content-Type") == 0;
        if (!add_header(list, header->key, header->text))
            return false;
    }
    /* With Expect, a large body waits a second for servers that never say "100 Continue". */
    return (has_type || add_header(list, "Content-Type", request->content_type)) &&
           add_header(list, client->key_header, request->key) && add_header(list, "Expect", NULL);
}

static bool prepare(weir_context *context, http_client *client, const weir_buffer *body,
                    struct curl_slist *headers)
{
    if (!client->curl_started)
        client->curl_started = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    if (client->curl_started && client->curl == NULL)
        client->curl = curl_easy_init();

    CURL *curl = client->curl;
    return curl != NULL && http_set_credentials(curl, client->url) &&
           !curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) && http_set_protocols(curl, false) &&
           !curl_easy_setopt(curl, CURLOPT_USERAGENT, "weir") &&
           !curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(client->timeout * 1000)) &&
           !curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers) &&
           !curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->size) &&
           !curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body->data) &&
           !curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_answer) &&
           !curl_easy_setopt(curl, CURLOPT_WRITEDATA, client) &&
           !curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, give_up_if_stopped) &&
           !curl_easy_setopt(curl, CURLOPT_XFERINFODATA, context) &&
           !curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

/* Only 307 and 308 keep the body, and only the same server may see the headers and credentials. */
static const char *redirect_to_follow(const http_client *client, long code)
{
    char *url = NULL;

    if ((code != 307 && code != 308) ||
        curl_easy_getinfo(client->curl, CURLINFO_REDIRECT_URL, &url) != CURLE_OK || url == NULL)
        return NULL;
    weir_buffer server = http_server_of(url);
    bool same = server.size > 0 && strcasecmp(server.data, client->server) == 0;
    weir_buffer_free(&server);
    return same ? url : NULL;
}

static CURLcode try_once(weir_context *context, http_client *client, long *code)
{
    const char *url = client->url;

    for (int redirects = 0; url != NULL && redirects <= MAX_REDIRECTS; redirects++) {
        *code = 0;
        client->answer_size = 0;
        if (wait_for_turn(context, client) != WEIR_OK)
            return CURLE_ABORTED_BY_CALLBACK;
        weir_context_tally(context, "requests", 1);

        CURLcode result = curl_easy_setopt(client->curl, CURLOPT_URL, url);
        if (result == CURLE_OK)
            result = curl_easy_perform(client->curl);
        if (result == CURLE_OK)
            result = curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, code);
        if (result != CURLE_OK)
            return result;
        url = redirect_to_follow(client, *code);
    }
    return CURLE_OK;
}

static bool is_transient(CURLcode result, long code)
{
    switch (result) {
    case CURLE_OK:
        return code == 408 || code == 425 || code == 429 ||
               (code >= 500 && code != 501 && code != 505);
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

static void put_off_next_try(http_client *client, uint64_t tries)
{
    curl_off_t asked = 0;

    if (curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &asked) != CURLE_OK)
        asked = 0;
    double wait = fmax((double)asked, ldexp(client->retry_wait, tries < 32 ? (int)tries - 1 : 31));
    /* Up to a quarter more, so that clients that failed together do not return together. */
    double jitter = 1 + fmod(http_now() * 1e6, 1) / 4;
    client->next_start =
        fmax(client->next_start, http_now() + fmin(wait * jitter, client->max_wait));
}

static weir_status explain(weir_context *context, const http_client *client, CURLcode result,
                           long code, uint64_t tries)
{
    weir_buffer text = {0};

    if (result == CURLE_OPERATION_TIMEDOUT)
        weir_buffer_printf(&text, "did not answer within the timeout of %g s", client->timeout);
    else if (result != CURLE_OK)
        weir_buffer_printf(&text, "gave no answer (%s)", curl_easy_strerror(result));
    else
        weir_buffer_printf(&text, "answered %ld", code);

    if (code >= 300 && code < 400) {
        weir_buffer_printf(&text, ", a redirect that is not followed; set url to where it leads");
    } else if (code >= 400 && code != 401 && code != 403 && client->answer_size > 0) {
        /* The bodies of 401 and 403 are left out, because they tend to quote the credentials. */
        weir_buffer_append(&text, " ", 1);
        weir_text_quote(client->answer, client->answer_size, &text);
    }
    if (tries > 1)
        weir_buffer_printf(&text, " on the last of %" PRIu64 " tries", tries);

    weir_status status = text.failed ? WEIR_NO_MEMORY
                                     : weir_context_fail(context, "%s %.*s", client->server,
                                                         (int)text.size, text.data);
    weir_buffer_free(&text);
    return status;
}

static weir_status keep_trying(weir_context *context, http_client *client, long *code)
{
    for (uint64_t tries = 1;; tries++) {
        CURLcode result = try_once(context, client, code);
        if (result == CURLE_OK && *code >= 200 && *code < 300)
            return WEIR_OK;
        if (result == CURLE_ABORTED_BY_CALLBACK)
            return WEIR_CANCELLED;
        if (tries > client->retries || !is_transient(result, *code))
            return explain(context, client, result, *code, tries);
        weir_context_tally(context, "retries", 1);
        put_off_next_try(client, tries);
    }
}

weir_status http_client_post(weir_context *context, http_client *client,
                             const http_request *request, long *code)
{
    struct curl_slist *headers = NULL;
    weir_status status = WEIR_NO_MEMORY;

    *code = 0;
    if (list_headers(client, request, &headers) && prepare(context, client, request->body, headers))
        status = keep_trying(context, client, code);
    curl_slist_free_all(headers);
    return status;
}
