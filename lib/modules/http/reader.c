/* The reader of http and https URLs: one GET, whose body is handed on as it comes. */
#include "transfer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <weir/reader.h>

enum { MAX_REDIRECTS = 10, STOP_CHECK_MS = 50 };

typedef struct download {
    const weir_location *location;
    CURL *curl;
    CURLM *multi;
    weir_buffer body; /* what one step of the transfer has brought */
    size_t taken;
    double last_heard;
    bool has_ended;
    CURLcode result;
} download;

static size_t on_header(char *bytes, size_t one, size_t size, void *self)
{
    (void)bytes;
    ((download *)self)->last_heard = http_now();
    return one * size;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *self)
{
    download *transfer = self;

    transfer->last_heard = http_now();
    weir_buffer_append(&transfer->body, bytes, one * size);
    return transfer->body.failed ? 0 : one * size;
}

/* The curl command takes its trusted certificates from these two variables, but libcurl reads
 * neither. */
static bool set_certificates(CURL *curl)
{
    const char *file = secure_getenv("CURL_CA_BUNDLE");

    if (file == NULL || *file == '\0')
        file = secure_getenv("SSL_CERT_FILE");
    return file == NULL || *file == '\0' || !curl_easy_setopt(curl, CURLOPT_CAINFO, file);
}

/* libcurl gives the user and password to no server but the first. */
static bool prepare(download *transfer)
{
    const char *url = transfer->location->url;
    bool is_secure = strncasecmp(url, "https:", strlen("https:")) == 0;
    CURL *curl = transfer->curl;

    return set_certificates(curl) && http_set_credentials(curl, url) &&
           !curl_easy_setopt(curl, CURLOPT_URL, url) &&
           !curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) &&
           !curl_easy_setopt(curl, CURLOPT_USERAGENT, "weir") &&
           http_set_protocols(curl, is_secure) &&
           !curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L) &&
           !curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS) &&
           !curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header) &&
           !curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer) &&
           !curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body) &&
           !curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer) &&
           !curl_multi_add_handle(transfer->multi, curl);
}

static weir_status open_url(const weir_location *location, void **self, weir_error *error)
{
    weir_buffer server = http_server_of(location->url);
    bool is_valid = server.size > 0, has_failed = server.failed;

    weir_buffer_free(&server);
    if (has_failed)
        return WEIR_NO_MEMORY;
    if (!is_valid)
        return weir_error_set(error, WEIR_FAILED,
                              "is not a well-formed URL; write a space as %%20, and likewise any "
                              "/, ?, # or @ in a password");

    download *transfer = calloc(1, sizeof *transfer);
    if (transfer == NULL || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(transfer);
        return WEIR_NO_MEMORY;
    }
    *transfer = (download){location, curl_easy_init(), .multi = curl_multi_init()};
    *self = transfer;
    return transfer->curl != NULL && transfer->multi != NULL && prepare(transfer) ? WEIR_OK
                                                                                  : WEIR_NO_MEMORY;
}

static void close_url(void *self)
{
    download *transfer = self;

    if (transfer->multi != NULL && transfer->curl != NULL)
        curl_multi_remove_handle(transfer->multi, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_multi_cleanup(transfer->multi);
    curl_global_cleanup();
    weir_buffer_free(&transfer->body);
    free(transfer);
}

/* libcurl's longer messages are left out, since they may quote the URL. */
static weir_status explain(const download *transfer, weir_error *error)
{
    switch (transfer->result) {
    case CURLE_OUT_OF_MEMORY:
    case CURLE_WRITE_ERROR:
        return WEIR_NO_MEMORY;
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2_STREAM:
        return weir_error_set(error, WEIR_FAILED, "the download was cut off");
    case CURLE_PEER_FAILED_VERIFICATION:
        return weir_error_set(error, WEIR_FAILED,
                              "the server's certificate is not trusted, or is for another name; "
                              "SSL_CERT_FILE names a file of trusted ones");
    case CURLE_TOO_MANY_REDIRECTS:
        return weir_error_set(error, WEIR_FAILED, "is redirected more than %d times",
                              MAX_REDIRECTS);
    case CURLE_UNSUPPORTED_PROTOCOL:
        return weir_error_set(error, WEIR_FAILED,
                              "is redirected to a protocol that is less safe, or the answer is "
                              "not HTTP");
    default:
        return weir_error_set(error, WEIR_FAILED, "cannot be fetched: %s",
                              curl_easy_strerror(transfer->result));
    }
}

/* Returns once some of the body has come, or all of it has. */
static weir_status wait_for_body(weir_context *context, download *transfer, weir_error *error)
{
    uint64_t timeout = transfer->location->timeout;

    transfer->body.size = transfer->taken = 0;
    transfer->last_heard = http_now();
    while (!transfer->has_ended) {
        int running, left;
        if (curl_multi_perform(transfer->multi, &running) != CURLM_OK)
            return WEIR_NO_MEMORY;

        const CURLMsg *message = curl_multi_info_read(transfer->multi, &left);
        if (message != NULL) {
            transfer->has_ended = true;
            transfer->result = message->data.result;
        }
        if (transfer->has_ended || transfer->body.size > 0)
            break;
        if (weir_context_stopped(context))
            return WEIR_CANCELLED;
        if (http_now() - transfer->last_heard > (double)timeout)
            return weir_error_set(error, WEIR_FAILED,
                                  "the download stalled for %" PRIu64
                                  " s; `max_silence` sets how long it may",
                                  timeout);
        if (curl_multi_poll(transfer->multi, NULL, 0, STOP_CHECK_MS, NULL) != CURLM_OK)
            return WEIR_NO_MEMORY;
    }
    return transfer->result == CURLE_OK ? WEIR_OK : explain(transfer, error);
}

/* Only 200 and 203 are accepted. The other statuses of success bring a part of the file, a promise
 * of it, or nothing. */
static weir_status start(weir_context *context, void *self, size_t index, void **stream,
                         uint64_t *size, weir_error *error)
{
    download *transfer = self;
    weir_status status = wait_for_body(context, transfer, error);
    curl_off_t length = -1;
    long code = 0;

    (void)index;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &code);
    if (status != WEIR_OK && (status != WEIR_FAILED || code < 400))
        return status;
    if (code != 200 && code != 203)
        return weir_error_set(error, WEIR_FAILED, "the server answered %ld", code);
    if (!curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length) &&
        length >= 0)
        *size = (uint64_t)length;
    *stream = transfer;
    return WEIR_OK;
}

static weir_status read_body(weir_context *context, void *stream, char *into, size_t room,
                             size_t *size, weir_error *error)
{
    download *transfer = stream;
    weir_status status =
        transfer->taken == transfer->body.size ? wait_for_body(context, transfer, error) : WEIR_OK;
    size_t left = transfer->body.size - transfer->taken;

    *size = left < room ? left : room;
    if (*size > 0)
        memcpy(into, transfer->body.data + transfer->taken, *size);
    transfer->taken += *size;
    return status;
}

static void stop(void *stream)
{
    (void)stream;
}

WEIR_READER(open_url, close_url, .start = start, .read = read_body, .stop = stop);
