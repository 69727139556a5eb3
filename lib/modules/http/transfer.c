#include "transfer.h"

#include <string.h>
#include <time.h>

weir_buffer http_server_of(const char *url)
{
    CURLU *parts = curl_url();
    char *scheme = NULL, *host = NULL, *port = NULL;
    weir_buffer server = {0};

    if (parts != NULL && curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK &&
        (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0))
        weir_buffer_printf(&server, "%s://%s:%s", scheme, host, port);
    curl_free(scheme);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parts);
    return server;
}

/* Gives libcurl the URL's user or password as an option, which a redirect's URL cannot lose. */
static bool set_credential(CURL *curl, CURLU *url, CURLUPart part, CURLoption option)
{
    char *text = NULL;
    CURLUcode found = curl_url_get(url, part, &text, CURLU_URLDECODE);
    bool set = found != CURLUE_OUT_OF_MEMORY && curl_easy_setopt(curl, option, text) == CURLE_OK;

    curl_free(text);
    return set;
}

bool http_set_credentials(CURL *curl, const char *address)
{
    CURLU *url = curl_url();
    bool set = url != NULL && curl_url_set(url, CURLUPART_URL, address, 0) == CURLUE_OK &&
               set_credential(curl, url, CURLUPART_USER, CURLOPT_USERNAME) &&
               set_credential(curl, url, CURLUPART_PASSWORD, CURLOPT_PASSWORD);

    curl_url_cleanup(url);
    return set;
}

bool http_set_protocols(CURL *curl, bool only_https)
{
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    return !curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, only_https ? "https" : "http,https");
#else
    long allowed = only_https ? CURLPROTO_HTTPS : CURLPROTO_HTTP | CURLPROTO_HTTPS;
    return !curl_easy_setopt(curl, CURLOPT_PROTOCOLS, allowed);
#endif
}

double http_now(void)
{
    struct timespec time = {0};

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}
