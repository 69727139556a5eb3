/* Posts one body to one URL. It keeps to the rate limit, retries, and follows redirects. */
#ifndef WEIR_HTTP_CLIENT_H
#define WEIR_HTTP_CLIENT_H

#include <curl/curl.h>
#include <weir/context.h>

enum { HTTP_ANSWER_KEPT = 256 };

/** The first group is filled from options, and the rest starts as zeros. */
typedef struct http_client {
    const char *url;
    const weir_node *headers;
    const char *key_header;
    uint64_t retries;
    double retry_wait, max_wait, rate_limit, timeout;

    char *server; /* the URL without what could be secret: user, password, path and query */
    bool curl_started;
    CURL *curl;
    double next_start;
    char answer[HTTP_ANSWER_KEPT];
    size_t answer_size;
} http_client;

typedef struct http_request {
    const char *content_type, *key;
    const weir_buffer *body;
} http_request;

/** Checks the options, and connects to nothing. http_client_destroy() follows in any case. */
weir_status http_client_configure(weir_context *context, http_client *client);
void http_client_destroy(http_client *client);

/** WEIR_OK once the server has answered 2xx. WEIR_FAILED leaves the reason in the context, and the
 *  last status in `*code`, or 0 if there was no answer. */
weir_status http_client_post(weir_context *context, http_client *client,
                             const http_request *request, long *code);

#endif
