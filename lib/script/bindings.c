#include "bindings.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <time.h>

static const weir_node *weir__params(const weir_context *context)
{
    return weir_context_settings(context)->params;
}

/* Writes 64 hexadecimal digits. */
static void weir__sha256(const char *text, size_t size, char *digits)
{
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];

    sha256_init(&hash);
    sha256_update(&hash, size, (const uint8_t *)text);
    sha256_digest(&hash, sizeof digest, digest);
    base16_encode_update(digits, sizeof digest, digest);
}

/* It is good to a few milliseconds, and cheap enough to read for each record. */
static double weir__coarse_seconds(void)
{
    struct timespec now = {0};

    (void)clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static size_t weir__max_depth(const weir_context *context)
{
    return weir_context_settings(context)->max_depth;
}

static size_t weir__max_columns(const weir_context *context)
{
    return weir_context_settings(context)->max_columns;
}

static void weir__read_number(const char *text, size_t size, weir_value *value)
{
    *value = weir_value_number(text, size);
}

static weir_status weir__store(weir_record *record, weir_column *column, const weir_value *value)
{
    return weir_record_set_copy(record, column, *value);
}

#define ADDRESS(result, name, ...) name,
const weir__functions weir__bound_functions = {WEIR__FUNCTIONS(ADDRESS)};

#define QUOTE(...) #__VA_ARGS__
#define TEXT_OF(...) QUOTE(__VA_ARGS__)
#define DECLARATION(result, name, ...) #result " (*" #name ")(" #__VA_ARGS__ ");"
const char weir__bound_declarations[] = TEXT_OF(WEIR__CODE WEIR__CALL) //
    "typedef struct {" WEIR__FUNCTIONS(DECLARATION) "} weir__functions;";
