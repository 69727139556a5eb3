/* What every transfer needs, whether it posts records or reads a URL. */
#ifndef WEIR_HTTP_TRANSFER_H
#define WEIR_HTTP_TRANSFER_H

#include <curl/curl.h>
#include <weir/context.h>

/** "scheme://host:port" of an http or https URL, for the caller to free. Otherwise empty. */
weir_buffer http_server_of(const char *url);

/** Sets the URL's user and password as options. Returns false if memory ran out. */
bool http_set_credentials(CURL *curl, const char *address);

/** Keeps a transfer and its redirects to HTTP and HTTPS. Returns false if memory ran out. */
bool http_set_protocols(CURL *curl, bool only_https);

/** Seconds on a clock that never goes back. */
double http_now(void);

#endif
